"""XLS sheets. xlrd reads those with errors, booleans, number styles or merged ranges, and fastexcel the others."""

import io
import re
import struct
from dataclasses import dataclass
from typing import Any

import fastexcel
import polars as pl
import xlrd

from vintagecheck.readers import limits
from vintagecheck.readers.formats.workbook.fast_columns import ColumnLoader
from vintagecheck.readers.formats.workbook.sheet import (
    CellSheet,
    MergedRange,
    NumberStyle,
    Sheet,
    classify_number_format,
    convert_number,
)

_EMPTY_TYPES = (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK)
_BIFF8 = 80
# Record types of MS-XLS, section 2.3.
_FORMULA, _MERGED_CELLS, _DIMENSIONS, _BOOLEAN_OR_ERROR = 0x0006, 0x00E5, 0x0200, 0x0205
_INSPECTED_TYPES = frozenset({_FORMULA, _MERGED_CELLS, _DIMENSIONS, _BOOLEAN_OR_ERROR})
_RECORD_HEADER = struct.Struct("<HH")
_BOOLEAN_OR_ERROR_RESULT = re.compile(rb"(?s).{6}[\x01\x02].{5}\xff\xff")


@dataclass(frozen=True)
class PlainSheet:
    """A sheet of only text, numbers and dates, which fastexcel reads correctly and over ten times faster."""

    loader: ColumnLoader
    is_visible: bool

    def read_head(self, row_count: int) -> list[list[str]]:
        return self.loader.load_head(row_count)

    def read_merged_ranges(self) -> list[MergedRange]:
        return []

    def read_columns(self, first_row: int, percent_as_text: bool) -> list[pl.Series]:
        return self.loader.load_columns(first_row)


def open_sheets(name: str, content: bytes) -> dict[str, Sheet]:
    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
        )
        if not _is_plain(book):
            return {sheet.name: _convert_sheet(name, book, sheet) for sheet in book.sheets()}
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, AssertionError) as error:
        raise ValueError(str(error)) from None
    reader = fastexcel.read_excel(content)
    states = {key: reader.load_sheet(key, n_rows=1, dtypes="string").visible for key in book.sheet_names()}
    return {key: PlainSheet(ColumnLoader(reader, key), state == "visible") for key, state in states.items()}


def _is_plain(book: Any) -> bool:
    """Check the workbook's records, without decoding its cells, for anything that fastexcel misreads."""
    if book.biff_version != _BIFF8 or any(
        _get_number_style(book, xf.xf_index) for xf in book.xf_list if not xf.is_style
    ):
        return False
    records, offset = book.mem, book.base
    last_offset = min(len(records), offset + book.stream_len) - _RECORD_HEADER.size
    while offset <= last_offset:
        record_type, length = _RECORD_HEADER.unpack_from(records, offset)
        offset += _RECORD_HEADER.size + length
        if record_type in _INSPECTED_TYPES and not _is_plain_record(record_type, records[offset - length : offset]):
            return False
    return True


def _is_plain_record(record_type: int, data: bytes) -> bool:
    if record_type == _DIMENSIONS:
        _, row_count, _, column_count = struct.unpack_from("<IIHH", data)
        return row_count * column_count <= limits.DENSITY_EXEMPT_CELLS
    if record_type == _MERGED_CELLS:
        return data.startswith(b"\0\0")  # The number of ranges.
    return record_type == _FORMULA and not _BOOLEAN_OR_ERROR_RESULT.match(data)


def _get_number_style(book: Any, xf_index: int) -> NumberStyle | None:
    number_format = book.format_map.get(book.xf_list[xf_index].format_key)
    return classify_number_format(number_format.format_str or "") if number_format else None


def _convert_sheet(name: str, book: Any, sheet: Any) -> CellSheet:
    cells = {
        (row, column): _convert_cell(book, cell)
        for row in range(sheet.nrows)
        for column, cell in enumerate(sheet.row(row))
        if cell.ctype not in _EMPTY_TYPES and cell.value != ""
    }
    merged_ranges = [
        MergedRange(range(row_start, row_stop), range(column_start, column_stop))
        for row_start, row_stop, column_start, column_stop in sheet.merged_cells
    ]
    return CellSheet(f"{name}#{sheet.name}", sheet.visibility == 0, cells, merged_ranges)


def _convert_cell(book: Any, cell: Any) -> Any:
    if cell.ctype == xlrd.XL_CELL_TEXT:
        return cell.value
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "#ERROR!")
    style = _get_number_style(book, cell.xf_index)
    value = convert_number(float(cell.value), style)
    if value is None or (cell.ctype == xlrd.XL_CELL_DATE and style is None):
        return xlrd.xldate_as_datetime(cell.value, book.datemode)
    return value
