"""Rewriting the XML of those XLSX cells that fastexcel would misread, into plain text and number cells."""

import re
from collections.abc import Mapping
from functools import partial

from vintagecheck.readers.formats.workbook.sheet import UNCALCULATED, NumberStyle, Percentage, convert_number

_FORMULA = rb"<f\b(?:[^>]*/>|[^>]*>[^<]*</f>)\s*"
_FORMULA_WITHOUT_VALUE = re.compile(rb"<c\b([^>]*)>\s*" + _FORMULA + rb"(<v\s*/>|<v></v>)?\s*</c>")
_FORMULA_WITH_ZERO = re.compile(rb"<c\b([^>]*)>\s*" + _FORMULA + rb"(<v>0</v>)\s*</c>")
_VALUE = re.compile(rb"<v\b[^>]*>([^<]+)</v>")
_REFERENCE = re.compile(rb'\sr="\w+"')
_TYPE = re.compile(rb'\st="(\w+)"')
_STYLE = re.compile(rb'\ss="(\d+)"')


def count_formulas(block: bytes) -> tuple[int, int]:
    """Return the number of formulas in `block`, and how many of them have the cached value 0."""
    if b"<f" not in block:
        return 0, 0
    return len(re.findall(rb"<f\b", block)), len(_FORMULA_WITH_ZERO.findall(block))


class CellRewriter:
    """Rewrites error cells, booleans, percentages, times, durations and formulas without a cached value."""

    def __init__(self, number_styles: Mapping[bytes, NumberStyle]) -> None:
        self._number_styles = number_styles
        # Separate patterns keep their literal prefixes, which makes the search of a clean block fast.
        attributes = [rb't="[eb]"', *([rb's="(?:%b)"' % b"|".join(number_styles)] if number_styles else [])]
        self._attributes = list(map(re.compile, attributes))
        self._cell = re.compile(rb"(?s)<c(?=[^>]*\s(?:%b))(\s[^>]*)(?<!/)>(.*?)</c>" % b"|".join(attributes))

    def rewrite_block(self, block: bytes, percent_as_text: bool = True, zero_is_placeholder: bool = False) -> bytes:
        """With `zero_is_placeholder`, a formula whose cached value is 0 counts as having none."""
        if b"<f" in block:
            block = _FORMULA_WITHOUT_VALUE.sub(_mark_uncalculated, block)
            block = _FORMULA_WITH_ZERO.sub(_mark_uncalculated, block) if zero_is_placeholder else block
        if any(attribute.search(block) for attribute in self._attributes):
            block = self._cell.sub(partial(self._rewrite_cell, percent_as_text), block)
        return block

    def _rewrite_cell(self, percent_as_text: bool, cell: re.Match[bytes]) -> bytes:
        attributes, stored = cell[1], _VALUE.search(cell[2])
        cell_type = match[1] if (match := _TYPE.search(attributes)) else b"n"
        if stored is None or cell_type not in (b"n", b"e", b"b"):
            return cell[0]
        if cell_type == b"e":
            return _build_cell(attributes, stored[1].decode())
        if cell_type == b"b":
            return _build_cell(attributes, "FALSE" if stored[1].strip() in (b"0", b"false") else "TRUE")
        style = self._number_styles.get(match[1]) if (match := _STYLE.search(attributes)) else None
        value = convert_number(float(stored[1]), style)
        if isinstance(value, Percentage):
            return _build_cell(attributes, str(value) if percent_as_text else value.value)
        return cell[0] if value is None else _build_cell(attributes, value)


def _mark_uncalculated(cell: re.Match[bytes]) -> bytes:
    is_empty_text = b't="str"' in cell[1] and cell[2] is not None
    return cell[0] if is_empty_text else _build_cell(cell[1], UNCALCULATED)


def _build_cell(attributes: bytes, value: str | float) -> bytes:
    reference = match[0] if (match := _REFERENCE.search(attributes)) else b""
    return b"<c%b%b><v>%b</v></c>" % (reference, b' t="str"' if isinstance(value, str) else b"", str(value).encode())
