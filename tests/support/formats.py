"""Writers of small tables in every input format, and a reader that returns plain values."""

import io
import zipfile
from datetime import time
from xml.sax.saxutils import escape

import openpyxl
import xlwt

from tests.support.files import write_file
from vintagecheck.readers.opening import open_table
from vintagecheck.readers.options import ReadOptions

ODS_NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0"'
    for prefix in ("office", "style", "table", "text")
)
CALC_NAMESPACE = 'xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"'


class Percent(float):
    """A fraction that a workbook displays as a percentage."""


class CellError(str):
    """An error value such as #DIV/0!."""


def read_values(source, identifiers=("id",), **options):
    """Return each column as a list: identifiers as text, the others in their inferred type."""
    table = open_table(source, ReadOptions(identifiers=identifiers, **options))
    return {
        name: (table.read_text(name) if name in identifiers else table.read_column(name).values).to_list()
        for name in table.names
    }


def build_zip(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member_content in members.items():
            archive.writestr(name, member_content)
    return content.getvalue()


def write_workbook(name, sheets, merged=(), hidden=()):
    """Write rows by sheet name, in the format of the suffix. `merged` are ranges such as A1:B2, on every sheet."""
    bounds = [openpyxl.utils.range_boundaries(area) for area in merged]
    {"xlsx": write_xlsx, "xls": write_xls, "ods": write_ods}[name.rpartition(".")[2]](name, sheets, bounds, hidden)
    return name


def iterate_cells(rows):
    for row_index, row in enumerate(rows):
        yield from ((row_index, column_index, value) for column_index, value in enumerate(row) if value is not None)


def write_xlsx(name, sheets, bounds, hidden):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row, column, value in iterate_cells(rows):
            cell = sheet.cell(row + 1, column + 1, value)
            if isinstance(value, Percent):
                cell.number_format = "0.0%"
            elif isinstance(value, CellError):
                cell.data_type = "e"
        for left, top, right, bottom in bounds:
            sheet.merge_cells(None, top, left, bottom, right)
    book.save(name)


def write_xls(name, sheets, bounds, hidden):
    book = xlwt.Workbook()
    styles = {Percent: xlwt.easyxf(num_format_str="0.0%"), time: xlwt.easyxf(num_format_str="h:mm")}
    for title, rows in sheets.items():
        sheet = book.add_sheet(title)
        sheet.visibility = int(title in hidden)
        for row, column, value in iterate_cells(rows):
            if isinstance(value, CellError):
                sheet.row(row).set_cell_error(column, value)
            else:
                sheet.write(row, column, value, styles.get(type(value), xlwt.Style.default_style))
        for left, top, right, bottom in bounds:
            sheet.merged_ranges.append((top - 1, bottom - 1, left - 1, right - 1))
    book.save(name)


def format_ods_cell(value, span):
    match value:
        case None:
            return "<table:table-cell/>"
        case CellError():
            attributes = 'office:value-type="string" office:string-value="" calcext:value-type="error"'
        case str():
            attributes = 'office:value-type="string"'
        case bool():
            attributes = f'office:value-type="boolean" office:boolean-value="{str(value).lower()}"'
        case time():
            attributes = f'office:value-type="time" office:time-value="{value:PT%HH%MM%SS}"'
        case _:
            value_type = "percentage" if isinstance(value, Percent) else "float"
            attributes = f'office:value-type="{value_type}" office:value="{value}"'
    return f"<table:table-cell {attributes} {span}><text:p>{escape(str(value))}</text:p></table:table-cell>"


def write_ods(name, sheets, bounds, hidden):
    spans = {
        (top - 1, left - 1): f'table:number-rows-spanned="{bottom - top + 1}" '
        f'table:number-columns-spanned="{right - left + 1}"'
        for left, top, right, bottom in bounds
    }
    tables = ""
    for title, rows in sheets.items():
        tables += f'<table:table table:name="{title}" table:style-name="{"hidden" if title in hidden else "shown"}">'
        for row_index, row in enumerate(rows):
            cells = (format_ods_cell(value, spans.get((row_index, index), "")) for index, value in enumerate(row))
            tables += f"<table:table-row>{''.join(cells)}</table:table-row>"
        # LibreOffice pads a formatted sheet to its full size.
        tables += (
            '<table:table-row table:number-rows-repeated="1048000">'
            '<table:table-cell table:number-columns-repeated="16384"/></table:table-row></table:table>'
        )
    content = (
        f"<office:document-content {ODS_NAMESPACES} {CALC_NAMESPACE}><office:automatic-styles>"
        '<style:style style:name="hidden"><style:table-properties table:display="false"/></style:style>'
        f"</office:automatic-styles><office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
        "</office:document-content>"
    )

    write_file(name, build_zip({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content}))
