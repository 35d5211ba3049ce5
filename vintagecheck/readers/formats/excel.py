"""One sheet of an XLSX, XLS or ODS workbook as a table."""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import polars as pl

from vintagecheck.model.arrays import Ints
from vintagecheck.model.errors import InputError, MultipleTablesError, format_suggestion, summarize_error
from vintagecheck.model.formatting import format_list
from vintagecheck.readers import limits
from vintagecheck.readers.archive import build_password_error, check_member
from vintagecheck.readers.formats import layout
from vintagecheck.readers.formats.label_rows import count_label_rows
from vintagecheck.readers.formats.workbook import ods, xlsx
from vintagecheck.readers.formats.workbook.header import find_header
from vintagecheck.readers.formats.workbook.sheet import UNCALCULATED, MergedRange, Sheet
from vintagecheck.readers.names import match_names
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.stream import Stream
from vintagecheck.readers.table import InMemory, Table

_DAMAGE_ERRORS = (
    *(fastexcel.FastExcelError, pl.exceptions.PanicException, ParseError, ValueError, LookupError),
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError),
)


def read_excel(stream: Stream, options: ReadOptions) -> Table:
    with _translate_errors(stream.name):
        sheets = _open_sheets(stream)
        sheet_name, head = _choose_sheet(stream, sheets, options)
        merged_ranges = sheets[sheet_name].read_merged_ranges()
        header = find_header(head, merged_ranges, options)
        if header is None:
            sheets[sheet_name].read_columns(0, percent_as_text=False)  # Reports a stray cell, the likelier cause.
            location = " on that row" if options.header_row else ""
            raise InputError(f"{stream.name}: sheet {sheet_name!r} has no header{location}.")
        first_row = header.rows.stop + _count_label_rows(header.names, head[header.rows.stop :], options)
        columns = sheets[sheet_name].read_columns(first_row, percent_as_text=options.verbatim)
    names, frame = _select_used_columns(header.names, columns)
    frame, lines, repeated_headers = layout.drop_non_rows(frame, np.arange(frame.height) + first_row + 1, names)
    frame, lines, footnotes = layout.drop_footnotes(frame, lines)
    frame = _fill_merged_cells(frame, lines, merged_ranges)
    _reject_uncalculated_formulas(f"{stream.name}#{sheet_name}", names, frame, lines)
    metadata = {"format": "excel", **stream.identify(), "sheet": sheet_name, "header_row": header.rows.start + 1}
    if label_lines := list(range(header.rows.stop + 1, first_row + 1)):
        metadata["label_rows"] = label_lines
    named_columns = [
        (name, column) for name, column in zip(names, frame, strict=True) if name.strip() or column.count()
    ]
    return Table(
        stream.name,
        [name for name, _ in named_columns],
        frame.height,
        InMemory([column for _, column in named_columns]),
        options,
        metadata,
        lines,
        repeated_headers + footnotes,
        paths=stream.paths,
    )


def list_sheets(stream: Stream) -> list[str]:
    """Return the names of the sheets that are visible and not empty."""
    with _translate_errors(stream.name):
        sheets = _open_sheets(stream).items()
        return [name for name, sheet in sheets if sheet.is_visible and sheet.read_head(limits.HEADER_SEARCH_ROWS)]


@contextmanager
def _translate_errors(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE_ERRORS as error:
        if "encrypted" in str(error).lower():
            raise build_password_error(name) from None
        raise InputError(
            f"{name} is truncated, damaged or not a workbook ({summarize_error(error)}). Save or copy it again."
        ) from None


def _open_sheets(stream: Stream) -> dict[str, Sheet]:
    name, content = stream.name, stream.read_bytes()
    if not content.startswith(b"PK"):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise build_password_error(name)
        from vintagecheck.readers.formats.workbook import xls

        return xls.open_sheets(name, content)
    archive = zipfile.ZipFile(io.BytesIO(content))
    for member in archive.infolist():
        check_member(name, member)
    decompressed_bytes, paths = sum(member.file_size for member in archive.infolist()), archive.namelist()
    limits.check_compression_ratio(name, len(content), decompressed_bytes)
    limits.check_in_memory_size(name, decompressed_bytes)
    if "xl/workbook.bin" in paths:
        raise InputError(f"{name} is an XLSB workbook, which is an unsupported format. Save it as XLSX.")
    if "META-INF/manifest.xml" in paths and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise build_password_error(name)
    return ods.open_sheets(name, archive) if "content.xml" in paths else xlsx.open_sheets(name, content, archive)


def _choose_sheet(stream: Stream, sheets: dict[str, Sheet], options: ReadOptions) -> tuple[str, list[list[str]]]:
    """Return the name of the sheet to read, and its first rows. A hidden sheet is read only if it is named."""
    name, requested_name = stream.name, stream.sheet_name
    if requested_name is None:
        candidates = [sheet_name for sheet_name, sheet in sheets.items() if sheet.is_visible]
        if not candidates:
            raise InputError(f"{name} has no visible sheet. Name one as {name}#SHEET. {format_suggestion('', sheets)}")
    elif not (candidates := list(match_names([requested_name], sheets).values())):
        raise InputError(f"{name} has no sheet {requested_name!r}. {format_suggestion(requested_name, sheets)}")
    row_count = limits.HEADER_SEARCH_ROWS + (options.header_row or 0)
    heads = {sheet_name: sheets[sheet_name].read_head(row_count) for sheet_name in candidates}
    candidates = [sheet_name for sheet_name in candidates if heads[sheet_name]] or candidates[:1]
    if len(candidates) > 1:
        candidates = [key for key in candidates if _is_headed_by_key(sheets[key], heads[key], options)] or candidates
    if len(candidates) > 1:
        raise MultipleTablesError(
            f"{name} has several sheets that could be meant ({format_list(candidates, 8)}). "
            f"Name one: {name}#{candidates[0]}"
        )
    return candidates[0], heads[candidates[0]]


def _is_headed_by_key(sheet: Sheet, head: list[list[str]], options: ReadOptions) -> bool:
    if not any(layout.holds(row, options.identifiers) for row in head):
        return False
    header = find_header(head, sheet.read_merged_ranges(), options)
    if header is None or not layout.holds(header.names, options.identifiers):
        return False
    # A sheet of notes lists the key among the column names, one in each row, below a header of its own.
    widths = [len(layout.filled(row)) for row in head]
    return options.header_row is not None or header.rows.start <= widths.index(max(widths))


def _count_label_rows(names: list[str], rows: list[list[str]], options: ReadOptions) -> int:
    first_column = next(index for index, name in enumerate(names) if name.strip())
    return count_label_rows(names[first_column:], [row[first_column:] for row in rows], options.identifiers)


def _select_used_columns(header: list[str], columns: list[pl.Series]) -> tuple[list[str], pl.DataFrame]:
    """Drop the columns that have neither a name nor a value. The frame's columns are named by their sheet index."""
    width, height = max(len(header), len(columns)), len(columns[0]) if columns else 0
    names = header + [""] * (width - len(header))
    columns = columns + [pl.repeat(None, height, dtype=pl.String, eager=True)] * (width - len(columns))
    indexes = [index for index in range(width) if names[index].strip() or columns[index].count()]
    return [names[index] for index in indexes], pl.DataFrame({str(index): columns[index] for index in indexes})


def _fill_merged_cells(frame: pl.DataFrame, lines: Ints, merged_ranges: Sequence[MergedRange]) -> pl.DataFrame:
    """Repeat the value of each vertically merged range in all of its rows, in the range's first column."""
    source_rows: dict[str, Ints] = defaultdict(lambda: np.arange(frame.height))
    column_names = set(frame.columns)
    for area in merged_ranges:
        start, stop = np.searchsorted(lines, [area.rows.start + 1, area.rows.stop + 1]).tolist()
        if stop - start > 1 and lines[start] == area.rows.start + 1 and str(area.columns.start) in column_names:
            source_rows[str(area.columns.start)][start:stop] = start
    return frame.with_columns(frame[name].gather(rows) for name, rows in source_rows.items())


def _reject_uncalculated_formulas(name: str, header: Sequence[str], frame: pl.DataFrame, lines: Ints) -> None:
    for column_name, column in zip(header, frame, strict=True):
        rows = (column == UNCALCULATED).arg_true().head(1).to_list() if column.dtype == pl.String else []
        if rows or UNCALCULATED in column_name:
            location = f"row {lines[rows[0]]}, column {column_name!r}" if rows else "header"
            raise InputError(
                f"{name}, {location}: a formula has no saved result, so its value is unknown. "
                "Recalculate and save the workbook in Excel or LibreOffice, or write values instead of formulas."
            )
