"""The header of a sheet, which may have merged cells and span several rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from vintagecheck.readers.formats import layout
from vintagecheck.readers.formats.workbook.sheet import MergedRange
from vintagecheck.readers.options import ReadOptions

MAX_HEADER_ROWS = 6
"""Publishers nest up to four levels, with a row or two of units."""
_MEASUREMENT = re.compile(r"(?!(?:1[6-9]|2[01])\d\d$)-?[\d.]+%?")
"""A number other than a year."""


@dataclass(frozen=True)
class Header:
    rows: range
    """Zero-based row indexes."""
    names: list[str]
    """From column A."""


def find_header(head: list[list[str]], merged_ranges: Sequence[MergedRange], options: ReadOptions) -> Header | None:
    """Find the header in `head`, the first rows of a sheet. With `header_row`, no row above that one is used."""
    cells = [[cell.removesuffix(" 00:00:00") for cell in row] for row in head]
    grid = _Grid(cells, [area for area in merged_ranges if _get_first_cell(cells, area)])
    index = options.header_row - 1 if options.header_row else grid.find_header_index(options.identifiers)
    if index is None or index >= len(cells) or not layout.filled(cells[index]):
        return None
    rows = range(index, index + 1)
    for _ in range(MAX_HEADER_ROWS - 1):
        if rows.start and not options.header_row and grid.is_upper_header_row(rows, options.identifiers):
            rows = range(rows.start - 1, rows.stop)
        elif rows.stop < len(cells) and grid.is_lower_header_row(rows):
            rows = range(rows.start, rows.stop + 1)
    return Header(rows, grid.join_names(rows))


def _get_first_cell(cells: list[list[str]], area: MergedRange) -> str:
    row, column = area.rows.start, area.columns.start
    return cells[row][column].strip() if row < len(cells) and column < len(cells[row]) else ""


class _Grid:
    def __init__(self, cells: list[list[str]], merged_ranges: list[MergedRange]) -> None:
        self._cells = cells
        width = len(cells[0]) if cells else 0
        self._merged_ranges = [
            replace(area, columns=range(area.columns.start, min(area.columns.stop, width))) for area in merged_ranges
        ]
        self._expanded = [list(row) for row in cells]
        """`cells` with the value of each merged range in all of its cells."""
        for area in self._merged_ranges:
            for row in self._expanded[area.rows.start : area.rows.stop]:
                row[area.columns.start : area.columns.stop] = [_get_first_cell(cells, area)] * len(area.columns)

    def find_header_index(self, identifiers: Sequence[str]) -> int | None:
        rows = [
            self._expanded[row] if self._may_be_merged_header(row, identifiers) else cells
            for row, cells in enumerate(self._cells)
        ]
        first_column = min(map(_find_first_filled, rows), default=0)
        return layout.header_index([row[first_column:] for row in rows], identifiers)

    def _may_be_merged_header(self, row: int, identifiers: Sequence[str]) -> bool:
        """Return whether the merged cells of `row` count at their full width. Those of a title must not."""
        if self._expanded[row] == self._cells[row]:
            return False
        labels = layout.filled(self._expanded[row])
        return len(set(labels)) > 1 and (layout.holds(labels, identifiers) or self._has_merge_across(row))

    def join_names(self, rows: range) -> list[str]:
        """Join the distinct labels of each column from top to bottom, as in `Women 25 to 64`."""
        if len(rows) == 1:
            return self._expanded[rows.start]
        levels = [self._spread_labels(row, rows) for row in rows]
        return [
            " ".join(label for label, _ in groupby(map(str.strip, layout.filled(labels))))
            for labels in zip(*levels, strict=True)
        ]

    def _spread_labels(self, row: int, rows: range) -> list[str]:
        """In a row without merged cells, a label also covers the blank cells to its right that have labels below."""
        labels = list(self._expanded[row])
        if row == rows[-1] or any(row in area.rows and len(area.columns) > 1 for area in self._merged_ranges):
            return labels
        below = self._cells[row + 1]
        for column in range(1, len(labels)):
            if not labels[column].strip() and below[column].strip() and below[column - 1].strip():
                labels[column] = labels[column - 1]
        return labels

    def _has_merge_across(self, upper_row: int) -> bool:
        return any(upper_row in area.rows and upper_row + 1 in area.rows for area in self._merged_ranges)

    def _get_first_column(self, rows: range) -> int:
        """Return the index of the table's first column, from `rows` and the row below them."""
        return min(map(_find_first_filled, self._expanded[rows.start : rows.stop + 1]))

    def is_upper_header_row(self, rows: range, identifiers: Sequence[str]) -> bool:
        """Return whether the row above `rows` groups their columns, as opposed to being a title."""
        row, first_column = rows.start - 1, self._get_first_column(rows)
        cells, names = self._cells[row], self.join_names(rows)
        if self._has_merge_across(row):
            return True
        if not layout.filled(cells[first_column + 1 :]) or (
            cells[first_column].strip() and names[first_column].strip()
        ):
            return False
        if layout.holds(cells, identifiers) and not layout.holds(names, identifiers):
            return True
        if _count_duplicates(self.join_names(range(row, rows.stop))) < _count_duplicates(names):
            return True
        # A single label over all value columns is a caption, which tells no column from another.
        named_columns = {column for column in range(first_column + 1, len(names)) if names[column].strip()}
        return any(
            row in area.rows and area.columns.start > first_column and not named_columns <= set(area.columns)
            for area in self._merged_ranges
        )

    def is_lower_header_row(self, rows: range) -> bool:
        """Return whether the row below `rows` subdivides their columns, as opposed to being data."""
        if self._has_merge_across(rows[-1]):
            return True
        first_column, last_header_row = self._get_first_column(rows), self._cells[rows[-1]]
        cells = self._cells[rows.stop]
        if cells[first_column].strip() or any(map(_MEASUREMENT.fullmatch, cells)):
            return False
        return any(cell.strip() and not label.strip() for cell, label in zip(cells, last_header_row, strict=True))


def _find_first_filled(cells: Sequence[str]) -> int:
    return next((index for index, cell in enumerate(cells) if cell.strip()), len(cells))


def _count_duplicates(names: Sequence[str]) -> int:
    return len(layout.filled(names)) - len(set(layout.filled(names)))
