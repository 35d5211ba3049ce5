"""Inference of the delimiter, header and column types of a text file from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from vintagecheck.model.errors import InputError
from vintagecheck.model.formatting import format_count
from vintagecheck.readers import limits
from vintagecheck.readers.formats import layout
from vintagecheck.readers.formats.label_rows import count_label_rows
from vintagecheck.readers.formats.storage_types import StorageTypes, infer_storage_types
from vintagecheck.readers.options import ReadOptions

BINARY_SAMPLE_BYTES = 4096
MAX_STRAY_CONTROL_BYTES = 2  # Tolerated in text of any length,
MAX_CONTROL_BYTE_SHARE = 0.01  # in addition to this share of its bytes.
DELIMITER_SAMPLE_CHARACTERS = 16384  # Bounds the time of the sniffer.
MIN_MISMATCHED_ROWS = 2  # A single row of the wrong width is a malformed row, not a malformed header.
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_UTF16_PREFIXES = {"utf-16-le": rb"(?:[\t\n\r -\xff]\0){4}", "utf-16-be": rb"(?:\0[\t\n\r -\xff]){4}"}


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    skip_initial_space: bool
    """Whether a space may separate a delimiter from an opening quote."""
    header: list[str]
    """Padded with empty names if the rows end in a delimiter."""
    header_line: int
    header_omits_first_field: bool
    label_lines: list[int]
    """The first line of each row of labels or units under the header."""
    first_data_line: int
    is_last_field_always_filled: bool
    storage_types: StorageTypes


def count_named_fields(header: Sequence[str]) -> int:
    """Return the width of `header` without its trailing empty names."""
    return max(position for position, name in enumerate(header, start=1) if name.strip())


def sniff_dialect(name: str, block: bytes, options: ReadOptions) -> Dialect:
    """Infer the dialect from `block`, the start of the file `name` as UTF-8."""
    head = block[: find_line_offset(block, limits.HEADER_SEARCH_ROWS + (options.header_row or 0))]
    _check_is_text(name, head)
    text = head.decode(errors="ignore")
    declaration = re.match(r'(?i)"?sep=(.)"?\r?\n', text)
    delimiter = options.delimiter or (declaration[1] if declaration else _sniff_delimiter(text))
    if declaration:
        text = "\n" + text[declaration.end() :]
    skip_initial_space = f'{delimiter} "' in text
    records, first_lines = _parse_records(name, text, delimiter, skip_initial_space)
    # R's write.table writes no header field for its quoted row numbers.
    has_row_numbers = re.match(rf'".*\n"1"{re.escape(delimiter)}', text) is not None
    omits_first_field = has_row_numbers and len(records[1]) == len(records[0]) + 1 and records[1][-1] != ""
    if omits_first_field:
        records[0].insert(0, "")
    header_index = _find_header(name, records, first_lines, options)
    row_indices = [index for index in range(header_index + 1, len(records)) if any(records[index])]
    rows = [records[index] for index in row_indices]
    header = _fit_header(records[header_index], rows)
    # A gate that names its key reports each such row as a finding instead.
    if not layout.holds(header, options.identifiers):
        _check_field_counts(name, header, first_lines[header_index], rows)
    label_count = 0 if options.header_row else count_label_rows(header, rows, options.identifiers)
    full_rows = [cells for cells in rows[label_count:] if len(cells) == len(header)]
    return Dialect(
        delimiter=delimiter,
        skip_initial_space=skip_initial_space,
        header=header,
        header_line=first_lines[header_index],
        header_omits_first_field=omits_first_field,
        label_lines=[first_lines[index] for index in row_indices[:label_count]],
        first_data_line=first_lines[max([header_index, *row_indices[:label_count]]) + 1],
        is_last_field_always_filled=bool(full_rows) and all(cells[-1].strip() for cells in full_rows),
        storage_types=infer_storage_types(header, full_rows, delimiter == "," and '"' not in text, options),
    )


def find_line_offset(block: bytes, line_count: int) -> int:
    """Return the offset after the first `line_count` lines, or the length of `block` if it has fewer."""
    offset = 0
    for _ in range(line_count):
        offset = block.find(b"\n", offset) + 1
        if offset == 0:
            return len(block)
    return offset


def _check_is_text(name: str, head: bytes) -> None:
    sample = head[:BINARY_SAMPLE_BYTES]
    if len(_CONTROL_BYTE.findall(sample)) > MAX_STRAY_CONTROL_BYTES + len(sample) * MAX_CONTROL_BYTE_SHARE:
        # In UTF-16 text, but not in an array of integers, every control byte is zero.
        is_wide_text = set(_CONTROL_BYTE.findall(sample)) == {b"\0"}
        for encoding, prefix in _UTF16_PREFIXES.items():
            if is_wide_text and re.match(prefix, sample):
                raise InputError(
                    f"{name} appears to be UTF-16 text without a byte order mark. Set --encoding {encoding}, "
                    "or --old-encoding or --new-encoding for one input."
                )
        raise InputError(f"{name} is in an unsupported binary format. Export it as CSV or Parquet.")
    if re.match(rb"(?i)\s*(?:<!doctype|<html|<\?xml|%PDF)", head):
        raise InputError(f"{name} is a web page or document, not a table. Check that its download succeeded.")


def _sniff_delimiter(text: str) -> str:
    sample = text[:DELIMITER_SAMPLE_CHARACTERS]
    unquoted = re.sub(r'"[^"]*"(?:"[^"]*")*', "x", sample)
    candidates = [delimiter for delimiter in ",;\t|" if delimiter in unquoted]
    if len(candidates) <= 1:
        return candidates[0] if candidates else ","
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(unquoted.rpartition("\n")[0] or unquoted, delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def _parse_records(name: str, text: str, delimiter: str, skip_initial_space: bool) -> tuple[list[list[str]], list[int]]:
    """Return the records of `text`, and the first line of each followed by the line after the last."""
    reader = csv.reader(io.StringIO(text, newline="\n"), delimiter=delimiter, skipinitialspace=skip_initial_space)
    records, first_lines = [], [1]
    for cells in reader:
        limits.check_width(name, len(cells))
        records.append(cells)
        first_lines.append(reader.line_num + 1)
    return records, first_lines


def _find_header(name: str, records: list[list[str]], first_lines: list[int], options: ReadOptions) -> int:
    if options.header_row is None:
        index = layout.header_index(records, options.identifiers)
    else:
        index = next((index for index, line in enumerate(first_lines[1:]) if line > options.header_row), None)
    if index is None or not layout.filled(records[index]):
        detail = f" on line {options.header_row}. Check --header-row" if options.header_row else ": it is blank"
        raise InputError(f"{name} has no header{detail}.")
    return index


def _fit_header(header: list[str], rows: list[list[str]]) -> list[str]:
    """Resize `header` to the modal width of `rows`, if the two differ only by trailing delimiters."""
    if not rows:
        return header
    [(width, _)] = Counter(map(len, rows)).most_common(1)
    if width < len(header) and not layout.filled(header[width:]):
        return header[:width]
    if width > len(header) and not any(layout.filled(cells[len(header) :]) for cells in rows if len(cells) == width):
        return header + [""] * (width - len(header))
    return header


def _check_field_counts(name: str, header: list[str], header_line: int, rows: list[list[str]]) -> None:
    """Refuse a file in which no sampled row has the width of `header`, since fields cannot be assigned to columns."""
    min_width = count_named_fields(header)
    if not rows or any(min_width <= len(cells) <= len(header) for cells in rows):
        return
    [(width, row_count)] = Counter(map(len, rows)).most_common(1)
    if row_count >= MIN_MISMATCHED_ROWS:
        raise InputError(
            f"{name}: the header on line {header_line} has {format_count(len(header), 'field')}, but the rows below "
            f"it have {width}. Give every column one name, or set --header-row or --delimiter."
        )
