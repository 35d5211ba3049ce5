"""The reader of CSV and other delimited text, which processes a file block by block."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import polars as pl

from vintagecheck.model.errors import InputError
from vintagecheck.readers import limits
from vintagecheck.readers.blocks import Blocks
from vintagecheck.readers.column import create_categorical_type
from vintagecheck.readers.formats import layout
from vintagecheck.readers.formats.block_parser import BlockParser
from vintagecheck.readers.formats.dialect import Dialect, find_line_offset, sniff_dialect
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.separators import infer_prevailing_separator
from vintagecheck.readers.source_text import LINE_END, SourceText, find_output_codec
from vintagecheck.readers.spill import SpooledBytes
from vintagecheck.readers.stream import Stream
from vintagecheck.readers.table import MalformedRow, Table

STORAGE_MEMORY_SHARE = 0.2  # Of `--memory`, for each table. The rest is for the other input and for measuring.
VERBATIM_STORAGE_MEMORY_SHARE = 0.25  # There is no other input.
SOURCE_TEXT_MEMORY_SHARE = 0.05
SEPARATOR_SAMPLE_ROWS = 500  # Of the first block, for the manifest's decimal separator.


def read_delimited(stream: Stream, options: ReadOptions) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    blocks: Iterable[bytes] = stream.iter_utf8_blocks(options.encoding, options.memory_bytes)
    content = SpooledBytes(options.memory_bytes * SOURCE_TEXT_MEMORY_SHARE)
    if options.verbatim:
        blocks = content.record_blocks(blocks)
    try:
        table, dialect, field_indices = _read_table(stream, _align_blocks(stream.name, blocks), options)
    except csv.Error:
        raise limits.build_cell_length_error(stream.name) from None
    if not options.verbatim:
        return table
    header_lines = [dialect.header_line, *dialect.label_lines]
    other_lines = np.array(header_lines + [row.line for row in table.malformed_rows], np.intp)
    byte_order_mark, codec = find_output_codec(stream.head, table.metadata["encoding"])
    source_text = SourceText(
        content=content,
        byte_order_mark=byte_order_mark,
        codec=codec,
        delimiter=dialect.delimiter,
        skip_initial_space=dialect.skip_initial_space,
        header_lines=header_lines,
        header_omits_first_field=dialect.header_omits_first_field,
        record_lines=np.sort(np.append(other_lines, () if table.lines is None else table.lines)),
        field_indices=field_indices,
    )
    return replace(table, source_text=source_text)


def _read_table(stream: Stream, blocks: Iterator[bytes], options: ReadOptions) -> tuple[Table, Dialect, list[int]]:
    """Return the table, its dialect, and the field index of each of its columns."""
    block = next(blocks, b"")
    dialect = sniff_dialect(stream.name, block, options)
    blocks = chain([block[find_line_offset(block, dialect.first_data_line - 1) :]], blocks)
    parser = BlockParser(stream.name, dialect)
    memory_share = VERBATIM_STORAGE_MEMORY_SHARE if options.verbatim else STORAGE_MEMORY_SHARE
    storage = Blocks(options.memory_bytes * memory_share, options.shared)
    block_lines, malformed_rows, decimal_separator = [], [], options.decimal
    unused_indices = {index for index, name in enumerate(dialect.header) if not name.strip()}
    categorical_types = {
        index: create_categorical_type()
        for index, name in enumerate(dialect.header)
        if layout.holds([name], options.categorical)
    }
    for block, is_last in _mark_last_block(blocks):
        parsed = parser.parse_block(block)
        frame, lines, repeated_headers = layout.drop_non_rows(parsed.frame, parsed.lines, dialect.header)
        ragged_rows = parsed.ragged_rows
        if is_last:
            frame, lines, ragged_rows = layout.drop_footnotes(frame, lines, ragged_rows)
            _check_is_complete(stream.name, block, ragged_rows, parser.next_line - 1)
        _check_cell_lengths(stream.name, frame)
        decimal_separator = decimal_separator or infer_prevailing_separator(
            _sample_text_columns(frame, dialect, options)
        )
        unused_indices = {index for index in unused_indices if not frame.to_series(index).count()}
        for index, dtype in categorical_types.items():
            frame.replace_column(index, frame.to_series(index).rechunk().cast(dtype))
        storage.append(frame)
        block_lines.append(lines)
        malformed_rows += repeated_headers + ragged_rows
    field_indices = [index for index in range(len(dialect.header)) if index not in unused_indices]
    storage.finish(field_indices)
    metadata = {"format": "csv", **stream.identify(), **stream.facts}
    metadata |= {"delimiter": dialect.delimiter, "decimal": decimal_separator, "header_row": dialect.header_line}
    metadata |= {"label_rows": dialect.label_lines} if dialect.label_lines else {}
    header, lines = [dialect.header[index] for index in field_indices], np.concatenate(block_lines)
    malformed_rows.sort(key=lambda row: row.line)
    table = Table(
        stream.name, header, len(lines), storage, options, metadata, lines, malformed_rows, paths=stream.paths
    )
    return table, dialect, field_indices


def _sample_text_columns(frame: pl.DataFrame, dialect: Dialect, options: ReadOptions) -> Iterator[pl.Series]:
    for index, dtype in enumerate(frame.dtypes):
        if dtype == pl.String and not layout.holds([dialect.header[index]], options.identifiers):
            yield frame.to_series(index).head(SEPARATOR_SAMPLE_ROWS)


def _mark_last_block(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    for block, next_block in pairwise(chain(blocks, [None])):
        assert block is not None
        yield block, next_block is None


def _align_blocks(name: str, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield blocks that end at the end of a record, with LF or CRLF line ends."""
    remainder = b""
    for raw_block, is_last in _mark_last_block(blocks):
        block, remainder = remainder + raw_block, b""
        if is_last:
            block = block.removesuffix(b"\x1a")
        elif block.endswith(b"\r"):
            # The line feed of this line end may start the next block.
            remainder = b"\r\r" if block.endswith(b"\r\r") else b"\r"
            block = block.removesuffix(remainder)
        if b"\r" in block and (block.endswith(b"\r") or re.search(rb"\r[^\n]", block)):
            block = LINE_END.sub(b"\n", block)
        end = len(block) if is_last else _find_last_record_end(block)
        remainder = block[end:] + remainder
        if len(remainder) > limits.LINE_BYTES:
            raise InputError(
                f"{name} has a line over the limit of {limits.LINE_BYTES >> 20} MiB, so it is not a table."
            )
        if end:
            yield block[:end]


def _find_last_record_end(block: bytes) -> int:
    last_line_end = end = block.rfind(b"\n") + 1
    quote_count = block.count(b'"', 0, end) if b'"' in block else 0
    while quote_count % 2 and last_line_end - end < limits.CELL_CHARACTERS and end:
        line_start = block.rfind(b"\n", 0, end - 1) + 1
        quote_count, end = quote_count - block.count(b'"', line_start, end), line_start
    # A quote that stays open beyond the cell limit is a literal character, such as an inch mark.
    return last_line_end if quote_count % 2 else end


def _check_is_complete(name: str, last_block: bytes, ragged_rows: list[MalformedRow], last_line: int) -> None:
    has_short_last_row = any(row.line == last_line and row.reason == "too few fields" for row in ragged_rows)
    if has_short_last_row and not last_block.endswith(b"\n"):
        raise InputError(f"{name} is truncated: it ends in the middle of line {last_line}. Copy it again.")


def _check_cell_lengths(name: str, frame: pl.DataFrame) -> None:
    for column in (frame.to_series(index) for index, dtype in enumerate(frame.dtypes) if dtype == pl.String):
        # Byte lengths are stored, whereas characters must be counted.
        may_exceed_limit = (column.str.len_bytes() > limits.CELL_CHARACTERS).any()
        if may_exceed_limit and (column.str.len_chars() > limits.CELL_CHARACTERS).any():
            raise limits.build_cell_length_error(name)
