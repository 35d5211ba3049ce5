"""What every workbook format provides for a sheet, and the conversions of cell values that they share."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, Protocol

import polars as pl

from vintagecheck.readers import limits
from vintagecheck.readers.frames import MAX_EXACT_FLOAT_INTEGER, build_series

type NumberStyle = Literal["percent", "time", "duration"]

UNCALCULATED = "#UNCALCULATED!"
"""The value of a formula cell that has no cached result."""
SECONDS_PER_DAY = 86_400
_MAX_TIME_DAYS = 366
"""A larger serial number in a time format is a full timestamp whose date is not displayed."""


@dataclass(frozen=True)
class MergedRange:
    """Zero-based row and column indexes."""

    rows: range
    columns: range


class Sheet(Protocol):
    """Row and column indexes count from cell A1, whether or not it is filled."""

    @property
    def is_visible(self) -> bool: ...

    def read_head(self, row_count: int) -> list[list[str]]:
        """Return the first rows as text, all of one length."""

    def read_merged_ranges(self) -> list[MergedRange]: ...

    def read_columns(self, first_row: int, percent_as_text: bool) -> list[pl.Series]:
        """Return the cells from `first_row` down. A cell displayed as 12% is 12, or with `percent_as_text` "12%"."""


@dataclass(frozen=True)
class Percentage:
    value: float

    def __str__(self) -> str:
        return f"{self.value:.15g}%"


@dataclass
class CellSheet:
    """A sheet that holds its cells as Python values."""

    name: str
    is_visible: bool
    cells: dict[tuple[int, int], Any] = field(default_factory=dict)
    """The non-empty cells by row and column index."""
    merged_ranges: list[MergedRange] = field(default_factory=list)

    def read_head(self, row_count: int) -> list[list[str]]:
        cells = {position: value for position, value in self.cells.items() if position[0] < row_count}
        height, width = _measure_extent(cells)
        return [[str(cells.get((row, column), "")) for column in range(width)] for row in range(height)]

    def read_merged_ranges(self) -> list[MergedRange]:
        return self.merged_ranges

    def read_columns(self, first_row: int, percent_as_text: bool) -> list[pl.Series]:
        height, width = _measure_extent(self.cells)
        check_extent(self.name, height, width, len(self.cells))
        columns: list[list[Any]] = [[None] * max(height - first_row, 0) for _ in range(width)]
        for (row, column), value in self.cells.items():
            if row >= first_row:
                is_number = isinstance(value, Percentage) and not percent_as_text
                columns[column][row - first_row] = value.value if is_number else value
        return list(map(build_series, columns))


def _measure_extent(cells: dict[tuple[int, int], Any]) -> tuple[int, int]:
    return max((row + 1 for row, _ in cells), default=0), max((column + 1 for _, column in cells), default=0)


def check_extent(name: str, row_count: int, column_count: int, value_count: int) -> None:
    remedy = f"Delete the stray cells, which reach row {row_count:,} and column {column_count:,}."
    limits.check_density(name, row_count * column_count, value_count, remedy)


@cache
def classify_number_format(format_code: str) -> NumberStyle | None:
    """Return the style of an Excel number format under which the displayed value is not the stored number or a date."""
    code = re.sub(r'"[^"]*"|[\\_*].', "", format_code).lower()
    if re.search(r"\[(?:h+|m+|s+)\]", code):
        return "duration"
    code = re.sub(r"\[[^\]]*\]", "", code).partition(";")[0]
    if "%" in code:
        return "percent"
    return "time" if re.search(r"[hs]", code) and not re.search(r"[dy]", code) else None


def convert_number(number: float, style: NumberStyle | None) -> Percentage | str | float | int | None:
    """Return the value that a stored number stands for: a duration in seconds, a time of day as HH:MM:SS.

    Returns None for a timestamp in a time format, which the caller reads as any other date.
    """
    if style == "percent":
        # Excel displays 15 significant digits, which also removes the rounding error of the product.
        return Percentage(float(f"{number * 100:.15g}"))
    if style == "time":
        return format_time(number * SECONDS_PER_DAY) if 0 <= number < _MAX_TIME_DAYS else None
    if style == "duration":
        number = round(number * SECONDS_PER_DAY, 3)
    return int(number) if number.is_integer() and abs(number) < MAX_EXACT_FLOAT_INTEGER else number


def format_time(seconds: float) -> str:
    whole_seconds, milliseconds = divmod(round(seconds * 1000), 1000)
    fraction = f".{milliseconds:03}" if milliseconds else ""
    return f"{whole_seconds // 3600:02}:{whole_seconds // 60 % 60:02}:{whole_seconds % 60:02}{fraction}"
