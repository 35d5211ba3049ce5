"""Output of a delimited input's rows as delimited text, in the input's encoding, quoting and line ends."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat

import numpy as np

from vintagecheck.metrics.violations import REPLAY_COLUMNS
from vintagecheck.readers.source_text import SourceText
from vintagecheck.reports.split_rows import Rows


def format_source_rows(rows: Rows, source: SourceText, delimiter: str) -> Iterator[bytes]:
    """Yield the blocks of a file with the header and `rows`."""
    if rows.reasons is None and rows.data_names == rows.table.names and delimiter == source.delimiter:
        return source.encode_blocks(source.iter_joined_records(np.append(source.header_lines, rows.lines)))
    return source.encode_blocks(_rebuild_records(rows, source, delimiter))


def _rebuild_records(rows: Rows, source: SourceText, delimiter: str) -> Iterator[bytes]:
    """Yield blocks of records that have `delimiter`, and this run's replay columns in place of earlier ones."""
    # Rejected rows are replayed on their own, too few for label rows to be detected above them.
    header_lines = source.header_lines if rows.reasons is None else source.header_lines[:1]
    indices = [index for index, name in enumerate(rows.table.names) if name not in REPLAY_COLUMNS]
    replay_cells = repeat(()) if rows.reasons is None else chain([REPLAY_COLUMNS], rows.replay_frame.iter_rows())
    malformed_rows = {row.line: row for row in rows.malformed_rows}
    all_lines = np.append(header_lines, rows.lines)
    line_end, lines = source.line_end, iter(all_lines)
    for records in source.iter_records(all_lines):
        rebuilt_records = []
        for record, line, appended_cells in zip(records, lines, replay_cells, strict=False):
            if line in malformed_rows:
                fields = _format_cells(rows.fit_cells(malformed_rows[line]), delimiter)
            else:
                source_fields = source.split_fields(record, is_header=line == header_lines[0])
                fields = [_requote_field(source_fields[index], delimiter) for index in indices]
            fields += _format_cells(appended_cells, delimiter)
            rebuilt_records.append(delimiter.encode().join(fields) + line_end)
        yield b"".join(rebuilt_records)


def _format_cells(cells: Sequence[object], delimiter: str) -> list[bytes]:
    fields = [b"" if cell is None else str(cell).encode() for cell in cells]
    special_bytes = set(f'{delimiter}"\r\n'.encode())
    return [field if special_bytes.isdisjoint(field) else _quote_field(field) for field in fields]


def _requote_field(field: bytes, delimiter: str) -> bytes:
    """Quote an unquoted source field that contains the output's `delimiter`."""
    return _quote_field(field) if delimiter.encode() in field and not field.lstrip(b" ").startswith(b'"') else field


def _quote_field(field: bytes) -> bytes:
    return b'"' + field.replace(b'"', b'""') + b'"'
