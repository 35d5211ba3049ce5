"""Streaming of tables into a workbook. Text stays text, and a truncated sheet says so."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile
from zlib import Z_BEST_SPEED

import openpyxl
from lxml.etree import LxmlError, SerialisationError
from openpyxl.cell import WriteOnlyCell
from openpyxl.formatting.rule import Rule
from openpyxl.styles import Alignment, Font, NamedStyle, PatternFill
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.styles.numbers import NumberFormat
from openpyxl.utils import get_column_letter
from openpyxl.utils.exceptions import WorkbookAlreadySaved
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.writer.excel import ExcelWriter

from vintagecheck.model.formatting import MAX_EXACT_INTEGER
from vintagecheck.reports.overview import sanitize_text

# Limits of the XLSX format.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
_MAX_TITLE_LENGTH = 31
_MAX_ROW_HEIGHT = 409

FIRST_DATA_ROW = 2
_RESERVED_ROW_COUNT = 3  # The header, a blank row and the truncation note.
_TRUNCATION_SUFFIX = " ... (cut)"
_WIDTH_SAMPLE_SIZE = 200  # The rows from which a column's width is estimated.
_MAX_STYLED_ROWS = 1_000  # `Column.style` is slow to write, and the worst rows come first.
_MAX_COLUMN_WIDTH = 60
_FILTER_BUTTON_WIDTH = 6
_PADDING_WIDTH = 3
_LINE_HEIGHT = 15  # In points, for an 11-point font.
_LINE_FILL_RATIO = 0.85  # Wrapping at spaces leaves part of each line empty.
_NUMBER_WIDTH = 11  # The General format shows up to 11 characters.
# Spreadsheets decode _x0041_ as "A" unless its first underscore is itself escaped.
_ESCAPE_SEQUENCE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
_STATUS_COLORS = {
    "error": "F8CBAD",
    "fail": "F8CBAD",
    "warning": "FFE699",
    "info": "DDEBF7",
    "accepted": "D9D9D9",
    "ok": "E2EFDA",
    "pass": "E2EFDA",
}

type Condition = tuple[str, DifferentialStyle]
"""A formula about the cell `{0}`, and the style that applies if it is true."""


def _create_fill(color: str) -> PatternFill:
    return PatternFill("solid", fgColor=color, bgColor=color)


def _create_number_style(builtin_id: int, code: str) -> DifferentialStyle:
    return DifferentialStyle(numFmt=NumberFormat(builtin_id, code))


# openpyxl writes a styled cell much more slowly than a bare value, whereas a conditional format costs nothing per cell.
STATUS: tuple[Condition, ...] = tuple(
    (f'LEFT({{0}},{len(status)})="{status}"', DifferentialStyle(fill=_create_fill(color)))
    for status, color in _STATUS_COLORS.items()
)
PERCENT: tuple[Condition, ...] = (("ISNUMBER({0})", _create_number_style(10, "0.00%")),)
STATISTIC: tuple[Condition, ...] = (
    ("AND(ABS({0})>=10000,{0}=INT({0}))", _create_number_style(3, "#,##0")),
    ("ABS({0})>=10000", _create_number_style(4, "#,##0.00")),
    ("AND({0}<>INT({0}),ABS({0})>=0.001)", _create_number_style(164, "0.000")),
    ("{0}<>INT({0})", _create_number_style(11, "0.00E+00")),
)


@dataclass(frozen=True)
class Column:
    name: str
    conditions: tuple[Condition, ...] = ()
    style: str | None = None
    """`wrapped` for long text, or `input` for cells that a reviewer fills in."""
    width: int | None = None
    choices: tuple[str, ...] = ()
    """The entries of the drop-down list."""


@dataclass(frozen=True)
class Link:
    text: str
    sheet: str
    row_number: int

    def __str__(self) -> str:
        return self.text


class Workbook:
    def __init__(self) -> None:
        self._book = openpyxl.Workbook(write_only=True)
        create_font = partial(Font, name="Calibri", size=11)
        header_font, header_fill = create_font(bold=True, color="FFFFFF"), _create_fill("1F3864")
        wrapped = Alignment(wrap_text=True)
        for style in (
            NamedStyle("header", header_font, header_fill),
            # The indent leaves room for the filter button.
            NamedStyle("number header", header_font, header_fill, alignment=Alignment("right", indent=2)),
            NamedStyle("wrapped", create_font(), alignment=wrapped),
            NamedStyle("input", create_font(), _create_fill("FFF9DB"), alignment=wrapped, number_format="@"),
            NamedStyle("link", create_font(color="1D4ED8", underline="single")),
        ):
            self._book.add_named_style(style)

    def add_table(
        self,
        title: str,
        columns: Sequence[Column | str],
        rows: Iterable[Sequence[Any]],
        total_row_count: int | None = None,
        max_rows: int = MAX_ROWS,
    ) -> None:
        """Add a sheet with a frozen, filtered header. `total_row_count` is the count before any truncation."""
        sheet = self._book.create_sheet(self._make_unique_title(title))
        header = [Column(column) if isinstance(column, str) else column for column in columns[:MAX_COLUMNS]]
        kept_rows = list(islice(rows, min(max_rows, MAX_ROWS - _RESERVED_ROW_COUNT)))
        _write_header(sheet, header, kept_rows)
        styles = [(index, column.style) for index, column in enumerate(header) if column.style]
        for row_index, row in enumerate(kept_rows):
            cells = [_convert_value(sheet, value) for value in row[:MAX_COLUMNS]]
            for index, style in styles if row_index < _MAX_STYLED_ROWS else ():
                cells[index] = _create_cell(sheet, row[index], style)
                if style == "wrapped":
                    _fit_row_height(sheet, row_index + FIRST_DATA_ROW, row[index], header[index].width)
            sheet.append(cells)
        total_row_count = max(total_row_count or 0, len(kept_rows))
        if len(kept_rows) < total_row_count or len(header) < len(columns):
            size = f"{len(kept_rows):,} of {total_row_count:,} rows and {len(header):,} of {len(columns):,} columns"
            sheet.append([])
            sheet.append([f"Cut: {size}. The CSV report has all offending rows, and the JSON report all else."])

    def add_hidden_sheet(self, title: str, lines: Iterable[str]) -> None:
        sheet = self._book.create_sheet(title)
        sheet.sheet_state = "hidden"
        for line in lines:
            sheet.append([_convert_value(sheet, line)])

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        ExcelWriter(self._book, ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=Z_BEST_SPEED)).save()
        return buffer.getvalue()

    def close_sheets(self) -> None:
        """Close each sheet's stream, which would otherwise print a traceback when it is garbage-collected."""
        for sheet in self._book.worksheets:
            # A stream whose write failed is already exhausted.
            with suppress(LxmlError, OSError, StopIteration, WorkbookAlreadySaved):
                sheet.close()

    def _make_unique_title(self, title: str) -> str:
        # Excel reserves the title "History".
        used_titles = {name.lower() for name in self._book.sheetnames} | {"history"}
        title = re.sub(r"[\[\]:*?/\\']", "_", sanitize_text(title))[:_MAX_TITLE_LENGTH] or "check"
        suffix = f" ({len(used_titles)})" if title.lower() in used_titles else ""
        return title[: _MAX_TITLE_LENGTH - len(suffix)] + suffix


@contextmanager
def create_workbook() -> Iterator[Workbook]:
    """Yield a workbook. Raise OSError if the temporary file of one of its sheets cannot be written."""
    book = Workbook()
    try:
        yield book
    except SerialisationError as error:
        raise OSError(f"a write to the temporary directory failed ({error})") from None
    finally:
        book.close_sheets()


def escape_cell_text(text: str) -> str:
    """Return `text` as it is stored in a cell: legal XML, within MAX_CELL_LENGTH."""
    text = sanitize_text(text)
    if "_x" in text:
        text = _ESCAPE_SEQUENCE.sub("_x005F_", text)
    if len(text) > MAX_CELL_LENGTH:
        return text[: MAX_CELL_LENGTH - len(_TRUNCATION_SUFFIX)] + _TRUNCATION_SUFFIX
    return text


def _convert_value(sheet: Any, value: Any) -> Any:
    """Return what to append to `sheet` for `value`: a bare value if openpyxl would store it unchanged."""
    value_type = type(value)
    if value is None or (value_type is float and math.isfinite(value)):
        return value
    if value_type is int and abs(value) < MAX_EXACT_INTEGER:
        return value
    if value_type is Link:
        cell = _create_cell(sheet, value.text, "link")
        cell.hyperlink = Hyperlink(ref="", location=f"'{value.sheet}'!A{value.row_number}")
        return cell
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    text = str(value)
    # openpyxl would store "=1+1" as a formula and "#N/A" as an error.
    return _create_cell(sheet, text) if text.startswith(("=", "#")) else escape_cell_text(text) or None


def _create_cell(sheet: Any, text: str | None, style: str | None = None) -> Any:
    cell = WriteOnlyCell(sheet)
    if text:
        cell.value = escape_cell_text(text)
        cell.data_type = "s"
    if style:
        cell.style = style
    return cell


def _fit_row_height(sheet: Any, row_number: int, text: str, width: int | None) -> None:
    """LibreOffice does not always grow a row to fit wrapped text."""
    line_count = math.ceil(len(text) / ((width or _MAX_COLUMN_WIDTH) * _LINE_FILL_RATIO))
    sheet.row_dimensions[row_number].height = min(max(line_count, 1) * _LINE_HEIGHT, _MAX_ROW_HEIGHT)


def _write_header(sheet: Any, header: Sequence[Column], rows: Sequence[Sequence[Any]]) -> None:
    """Write the first row. In write-only mode, the widths and the frozen pane must be set before it."""
    last_row_number = len(rows) + 1
    header_cells = []
    for index, column in enumerate(header):
        letter = get_column_letter(index + 1)
        values = [row[index] for row in rows]
        is_numeric = any(isinstance(value, int | float) for value in values[:_WIDTH_SAMPLE_SIZE])
        header_cells.append(_create_cell(sheet, column.name, "number header" if is_numeric else "header"))
        sheet.column_dimensions[letter].width = column.width or _estimate_width(column.name, values)
        if column.choices:
            cell_range = _format_data_range(index, index, len(rows))
            choices = f'"{",".join(column.choices)}"'
            sheet.data_validations.append(
                DataValidation("list", choices, allow_blank=True, showErrorMessage=True, sqref=cell_range)
            )
    _add_conditions(sheet, header, len(rows))
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{last_row_number}"
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.append(header_cells)


def _add_conditions(sheet: Any, header: Sequence[Column], row_count: int) -> None:
    """Adjacent columns share their rules, since a rule takes as long to write as twenty cells."""
    for conditions, group in groupby(range(len(header)), key=lambda index: header[index].conditions):
        indexes = list(group)
        cell_range = _format_data_range(indexes[0], indexes[-1], row_count)
        for formula, style in conditions:
            rule = Rule("expression", dxf=style, formula=[formula.format(cell_range.split(":")[0])], stopIfTrue=True)
            sheet.conditional_formatting.add(cell_range, rule)


def _format_data_range(first_index: int, last_index: int, row_count: int) -> str:
    first, last = get_column_letter(first_index + 1), get_column_letter(last_index + 1)
    return f"{first}{FIRST_DATA_ROW}:{last}{FIRST_DATA_ROW + max(row_count - 1, 0)}"


def _estimate_width(name: str, values: Sequence[Any]) -> int:
    lengths = [len(str(value or "")) for value in values[:_WIDTH_SAMPLE_SIZE] if not isinstance(value, float)]
    # A number that is too wide is displayed as ###, so the widest of all rows counts.
    if magnitudes := [abs(value) for value in values if isinstance(value, float)]:
        lengths += [len(f"{-max(magnitudes):,.3f}"), _NUMBER_WIDTH]
    return min(max(max(lengths, default=0) + _PADDING_WIDTH, len(name) + _FILTER_BUTTON_WIDTH), _MAX_COLUMN_WIDTH)
