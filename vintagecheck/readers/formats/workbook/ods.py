"""OpenDocument sheets, from the XML itself, because fastexcel drops error cells, merged ranges and percentages."""

import re
import zipfile
from datetime import datetime
from itertools import product
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from vintagecheck.readers.formats.workbook.sheet import (
    UNCALCULATED,
    CellSheet,
    MergedRange,
    Sheet,
    check_extent,
    convert_number,
    format_time,
)

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{namespace}:1.0}}" for namespace in ("office", "style", "table", "text")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_SHEET, _ROW, _CELL, _STYLE_ELEMENT = f"{_TABLE}table", f"{_TABLE}table-row", f"{_TABLE}table-cell", f"{_STYLE}style"
_VALUE, _VALUE_TYPE, _CALC_VALUE_TYPE = f"{_OFFICE}value", f"{_OFFICE}value-type", f"{_CALC}value-type"
_COLUMN_REPEAT = f"{_TABLE}number-columns-repeated"
_SPANS = f"{_TABLE}number-rows-spanned", f"{_TABLE}number-columns-spanned"
_EXTENT_ATTRIBUTES = frozenset((_COLUMN_REPEAT, *_SPANS))
_STRUCTURE_TAGS = frozenset((_SHEET, _ROW, _STYLE_ELEMENT))
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_DURATION_UNIT_SECONDS = (86_400, 3600, 60, 1)
_WHITESPACE_ELEMENTS = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_MAX_REPEATED_SPACES = 32_767


def open_sheets(name: str, package: zipfile.ZipFile) -> dict[str, Sheet]:
    sheets: dict[str, Sheet] = {}
    hidden_styles = set()
    sheet, row_index, stored_count = CellSheet(name, is_visible=False), 0, 0
    with package.open("content.xml") as file:
        for event, element in iterparse(file, ("start", "end")):
            if element.tag not in _STRUCTURE_TAGS:
                continue
            if event == "start" and element.tag == _SHEET:
                sheet_name, is_visible = (
                    element.attrib[f"{_TABLE}name"],
                    element.get(f"{_TABLE}style-name") not in hidden_styles,
                )
                sheet, row_index, stored_count = CellSheet(f"{name}#{sheet_name}", is_visible), 0, 0
                sheets[sheet_name] = sheet
            elif event == "end" and element.tag == _ROW:
                rows = range(row_index, row_index + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
                stored_count += len(element)
                _add_row(sheet, element, rows, stored_count)
                row_index = rows.stop
                element.clear()
            elif event == "end" and element.tag == _STYLE_ELEMENT and _hides_sheet(element):
                hidden_styles.add(element.get(f"{_STYLE}name"))
    return sheets


def _hides_sheet(style: Element) -> bool:
    return any(properties.get(f"{_TABLE}display") == "false" for properties in style)


def _add_row(sheet: CellSheet, row_element: Element, rows: range, stored_count: int) -> None:
    """Add the cells of a row element that stands for `rows`. `stored_count` counts the cell elements so far."""
    column_index, is_single_row = 0, len(rows) == 1
    for cell in row_element:
        value = _convert_cell(cell) if cell.tag == _CELL else ""
        if is_single_row and value != "" and _EXTENT_ATTRIBUTES.isdisjoint(cell.attrib):
            sheet.cells[rows.start, column_index] = value
            column_index += 1
            continue
        columns = range(column_index, column_index + int(cell.get(_COLUMN_REPEAT, 1)))
        column_index = columns.stop
        if value == "":
            continue
        if len(rows) * len(columns) > 1:
            check_extent(sheet.name, rows.stop, columns.stop, stored_count)
        row_span, column_span = (int(cell.get(attribute, 1)) for attribute in _SPANS)
        for row, column in product(rows, columns):
            sheet.cells[row, column] = value
            if row_span * column_span > 1:
                sheet.merged_ranges.append(MergedRange(range(row, row + row_span), range(column, column + column_span)))


def _convert_cell(cell: Element) -> Any:
    """Return the value of a cell element, or "" if it is empty."""
    value_type = "string" if cell.get(_CALC_VALUE_TYPE) == "error" else cell.get(_VALUE_TYPE)
    match value_type:
        case "float" | "currency" | "percentage":
            return convert_number(float(cell.attrib[_VALUE]), "percent" if value_type == "percentage" else None)
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value") == "true"
        case "date":
            return datetime.fromisoformat(cell.attrib[f"{_OFFICE}date-value"])
        case "time" if duration := _DURATION.fullmatch(cell.attrib[f"{_OFFICE}time-value"]):
            sign, *amounts = duration.groups()
            pairs = zip(amounts, _DURATION_UNIT_SECONDS, strict=True)
            return sign + format_time(sum(float(amount or 0) * seconds for amount, seconds in pairs))
    paragraphs = cell.findall(f"{_TEXT}p")
    if value_type is None and not paragraphs and cell.get(f"{_TABLE}formula"):
        return UNCALCULATED
    return cell.get(f"{_OFFICE}string-value") or "\n".join(map(_extract_text, paragraphs))


def _extract_text(element: Element) -> str:
    if element.tag in _WHITESPACE_ELEMENTS:
        return _WHITESPACE_ELEMENTS[element.tag] * min(int(element.get(f"{_TEXT}c", 1)), _MAX_REPEATED_SPACES)
    return (element.text or "") + "".join(_extract_text(child) + (child.tail or "") for child in element)
