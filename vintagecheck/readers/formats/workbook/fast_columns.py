"""The columns of a sheet through fastexcel, without the values and digits that its type inference loses."""

import logging
from dataclasses import dataclass
from typing import Any

import fastexcel
import polars as pl

# It logs each empty column to standard error.
logging.getLogger("fastexcel").setLevel(logging.ERROR)


@dataclass(frozen=True)
class ColumnLoader:
    reader: fastexcel.ExcelReader
    sheet_name: str

    def load_head(self, row_count: int) -> list[list[str]]:
        columns = self._load(0, n_rows=row_count, dtypes="string")
        return [list(row) for row in zip(*(column.fill_null("").to_list() for column in columns), strict=True)]

    def load_columns(self, first_row: int, value_count: int | None = None) -> list[pl.Series]:
        """Load the cells from `first_row` down. Their `value_count`, if known, can save a second parse."""
        columns = self._load_typed_columns(first_row, value_count)
        if any(column.dtype == pl.String and column.str.contains(r"^-?(?:0|\d+\.\d+)$").any() for column in columns):
            return list(map(_restore_digits, columns, self._load(first_row, dtypes="float"), strict=True))
        return columns

    def _load_typed_columns(self, first_row: int, value_count: int | None) -> list[pl.Series]:
        """Load each column in its own type, or as text if that would lose cells such as NA among numbers."""
        try:
            columns = self._load(first_row, schema_sample_rows=None)
        except fastexcel.UnsupportedColumnTypeCombinationError:
            return self._load(first_row, dtypes="string")
        if sum(column.count() for column in columns) == value_count or not any(map(pl.Series.has_nulls, columns)):
            return columns
        return [
            text if (column.is_null() & (text != "")).any() else column
            for column, text in zip(columns, self._load(first_row, dtypes="string"), strict=True)
        ]

    def _load(self, first_row: int, **arguments: Any) -> list[pl.Series]:
        try:
            sheet = self.reader.load_sheet(self.sheet_name, header_row=None, skip_rows=first_row, **arguments)
        except fastexcel.InvalidParametersError:
            return []  # The sheet ends above first_row.
        frame = pl.DataFrame(sheet)
        if not frame.width:
            return []
        empty_column = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
        return [empty_column] * sheet.selected_columns[0].absolute_index + frame.get_columns()


def _restore_digits(column: pl.Series, floats: pl.Series) -> pl.Series:
    """Undo the rounding to nine decimals that fastexcel applies to numbers in a text column."""
    if column.dtype != pl.String or not floats.dtype.is_float():
        return column
    is_rounded = (column.cast(pl.Float64, strict=False) != floats).fill_null(False)
    return floats.cast(pl.String).zip_with(is_rounded, column)
