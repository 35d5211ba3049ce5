"""XLSX sheets. fastexcel parses the cells; a search of the XML shows whether the sheet needs more than that."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import fastexcel
import polars as pl

from vintagecheck.readers import limits
from vintagecheck.readers.formats.workbook.fast_columns import ColumnLoader
from vintagecheck.readers.formats.workbook.sheet import MergedRange, Sheet, check_extent
from vintagecheck.readers.formats.workbook.xlsx_cells import CellRewriter, count_formulas
from vintagecheck.readers.formats.workbook.xlsx_package import Package, SheetPart

_ROW = re.compile(rb'<row\b(?:[^>]*?\sr="(\d+)")?')
_FILLED_CELL = re.compile(rb'<c\b[^>]*?\sr="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!\s*</c>)')
_MERGED_RANGE = re.compile(rb'<mergeCell\b[^>]*?\sref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')
_SHARED_STRING_INDEX = re.compile(rb't="s"[^>]*>\s*<v>(\d+)')
_COLUMN_BOUNDS = ((re.compile(rb'r="[A-Z]{2}'), 26), (re.compile(rb'r="[A-Z]{3}'), 702))
"""A sheet in which the pattern does not occur has at most this many columns."""
_MAX_COLUMNS = 16_384


def open_sheets(name: str, content: bytes, archive: zipfile.ZipFile) -> dict[str, Sheet]:
    package = Package(archive)
    return {part.name: XlsxSheet(f"{name}#{part.name}", content, package, part) for part in package.sheets}


@dataclass
class _Inspection:
    """What one pass over the XML of a sheet found."""

    value_count: int = 0
    max_row_count: int = 0
    max_column_count: int = 0
    formula_count: int = 0
    zero_formula_count: int = 0
    has_booleans: bool = False
    needs_rewrite: bool = False
    merged_ranges: list[MergedRange] = field(default_factory=list)


class XlsxSheet:
    def __init__(self, name: str, content: bytes, package: Package, part: SheetPart) -> None:
        self._name, self._content, self._package, self._part = name, content, package, part
        self._rewriter = CellRewriter(package.number_styles)
        self._head: list[list[str]] = []
        self.is_visible = part.is_visible

    def _iterate_blocks(self) -> Iterator[bytes]:
        return self._package.iterate_blocks(self._part.path, b"row")

    def read_head(self, row_count: int) -> list[list[str]]:
        """Parse a truncated copy of the sheet, because fastexcel parses every row even if it is asked for a few."""
        xml = self._rewriter.rewrite_block(b"".join(self._iterate_head_blocks(row_count)))
        replacements = {self._part.path: [xml]}
        if path := self._package.shared_strings_path:
            string_count = max(map(int, _SHARED_STRING_INDEX.findall(xml)), default=0) + 1
            replacements[path] = list(self._iterate_shared_string_blocks(path, string_count))
        reader = fastexcel.read_excel(self._package.build_workbook(replacements))
        self._head = ColumnLoader(reader, self._part.name).load_head(row_count)
        return self._head

    def _iterate_head_blocks(self, row_count: int) -> Iterator[bytes]:
        row_number = 0
        for block in self._iterate_blocks():
            for row in _ROW.finditer(block):
                row_number = int(row[1] or row_number + 1)
                if row_number > row_count:
                    yield block[: row.start()] + b"</sheetData></worksheet>"
                    return
            yield block

    def _iterate_shared_string_blocks(self, path: str, string_count: int) -> Iterator[bytes]:
        for block in self._package.iterate_blocks(path, b"si"):
            yield block
            string_count -= block.count(b"</si>")
            if string_count <= 0 and block.endswith(b"</si>"):
                yield b"</sst>"
                return

    def read_merged_ranges(self) -> list[MergedRange]:
        return self._inspection.merged_ranges

    @cached_property
    def _inspection(self) -> _Inspection:
        result = _Inspection()
        for block in self._iterate_blocks():
            result.value_count += block.count(b"</v>") + block.count(b"</is>")
            last_row = _ROW.match(block, max(block.rfind(b"<row "), 0))
            result.max_row_count = max(result.max_row_count, int(last_row[1] or 0) if last_row else 0)
            column_count = next((bound for pattern, bound in _COLUMN_BOUNDS if not pattern.search(block)), _MAX_COLUMNS)
            result.max_column_count = max(result.max_column_count, column_count)
            formula_count, zero_formula_count = count_formulas(block) if self._package.recalculates_on_load else (0, 0)
            result.formula_count += formula_count
            result.zero_formula_count += zero_formula_count
            result.needs_rewrite = result.needs_rewrite or self._rewriter.rewrite_block(block) != block
            result.has_booleans = result.has_booleans or (result.needs_rewrite and b't="b"' in block)
            result.merged_ranges += (_parse_range(*corners) for corners in _MERGED_RANGE.findall(block))
        return result

    def _check_extent(self) -> None:
        """Refuse a stray cell far from the table, because fastexcel would allocate the whole rectangle."""
        inspection = self._inspection
        if not limits.is_too_sparse(inspection.max_row_count * inspection.max_column_count, inspection.value_count):
            return
        # The bounds include cells that have only a style, which fastexcel ignores.
        row_count = column_count = 0
        for block in self._iterate_blocks():
            for letters, digits in _FILLED_CELL.findall(block):
                row_count, column_count = max(row_count, int(digits)), max(column_count, _parse_column_number(letters))
        check_extent(self._name, row_count, column_count, inspection.value_count)

    def read_columns(self, first_row: int, percent_as_text: bool) -> list[pl.Series]:
        self._check_extent()
        inspection, content = self._inspection, self._content
        # XlsxWriter caches 0 for every formula, and asks Excel to recalculate them.
        zero_is_placeholder = 0 < inspection.formula_count == inspection.zero_formula_count
        if inspection.needs_rewrite or zero_is_placeholder:
            blocks = (
                self._rewriter.rewrite_block(block, percent_as_text, zero_is_placeholder)
                for block in self._iterate_blocks()
            )
            content = self._package.build_workbook({self._part.path: blocks})
        value_count = inspection.value_count - sum(bool(cell) for row in self._head[:first_row] for cell in row)
        columns = ColumnLoader(fastexcel.read_excel(content), self._part.name).load_columns(first_row, value_count)
        return list(map(_restore_booleans, columns)) if inspection.has_booleans else columns


def _restore_booleans(column: pl.Series) -> pl.Series:
    is_boolean = column.dtype == pl.String and column.count() and column.drop_nulls().is_in(["TRUE", "FALSE"]).all()
    return column == "TRUE" if is_boolean else column


def _parse_column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _parse_range(first_letters: bytes, first_digits: bytes, last_letters: bytes, last_digits: bytes) -> MergedRange:
    columns = range(_parse_column_number(first_letters) - 1, _parse_column_number(last_letters))
    return MergedRange(range(int(first_digits) - 1, int(last_digits)), columns)
