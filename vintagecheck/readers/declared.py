"""Parsing of a column as the type that a contract declares, with its null codes masked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from vintagecheck.readers import dates
from vintagecheck.readers.column import (
    NUMBER_MISSING_MARKERS,
    Column,
    SeparatorResolver,
    build_column,
    infer_column,
    mask_missing_markers,
    to_text,
)
from vintagecheck.readers.null_codes import mask_null_codes, match_null_codes
from vintagecheck.readers.options import ReadOptions

ColumnType = Literal["integer", "number", "text", "boolean", "date", "datetime"]
_NUMERIC_TYPES = ("integer", "number")
_BOOLEAN_LITERALS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


@dataclass(frozen=True, kw_only=True)
class DeclaredColumn:
    type: ColumnType | None = None
    null_codes: Mapping[str, str] = field(default_factory=dict)
    """The meaning of each code."""


def parse_declared_column(
    stored: pl.Series, declared: DeclaredColumn, options: ReadOptions, resolve_separator: SeparatorResolver
) -> tuple[Column, dict[str, int]]:
    """Return the parsed column, and the count of cells for each meaning in `declared.null_codes`."""
    masked, counts = _extract_null_codes(stored, declared)
    column = cast_to_declared_type(masked, declared.type or "text", options, resolve_separator)
    if column.kind != "number" or stored.dtype.is_numeric():
        return column, counts
    # A code that is formatted like the column's numbers, such as -9,0, matches only after parsing.
    values, parsed_counts = _extract_null_codes(column.values, declared)
    return replace(column, values=values), {meaning: counts[meaning] + parsed_counts[meaning] for meaning in counts}


def _extract_null_codes(stored: pl.Series, declared: DeclaredColumn) -> tuple[pl.Series, dict[str, int]]:
    counts = dict.fromkeys(declared.null_codes.values(), 0)
    cells = stored if stored.dtype.is_numeric() or not counts else to_text(stored)
    for code, meaning in declared.null_codes.items():
        is_code = match_null_codes(cells, [code], declared.type in _NUMERIC_TYPES) & stored.is_not_null()
        if is_code.any():
            counts[meaning] += int(is_code.sum())
            stored = pl.select(pl.when(~is_code).then(stored)).to_series()
    return stored, counts


def cast_to_declared_type(
    stored: pl.Series, column_type: ColumnType, options: ReadOptions, resolve_separator: SeparatorResolver
) -> Column:
    """Parse `stored` as `column_type`. Every non-missing cell that is not of that type is a bad row."""
    if column_type == "text":
        return infer_column(
            stored if stored.dtype == pl.String else to_text(stored), options, resolve_separator, "text"
        )
    if column_type in _NUMERIC_TYPES:
        column = _cast_to_number(stored, options, resolve_separator)
        return _reject_fractions(column) if column_type == "integer" else column
    if column_type == "boolean":
        return _cast_to_boolean(stored, options)
    if stored.dtype in (pl.Date, pl.Datetime):
        cells, timestamps = stored, dates.to_timestamps(stored)
    else:
        cells = mask_missing_markers(to_text(stored), options)
        timestamps = dates.parse_dates(cells, options.date_order)
    if column_type == "date" and stored.dtype != pl.Date:
        has_time = timestamps != timestamps.dt.truncate("1d")
        timestamps = timestamps.set(has_time.fill_null(False), None)
    return build_column("date", cells, timestamps)


def _cast_to_number(stored: pl.Series, options: ReadOptions, resolve_separator: SeparatorResolver) -> Column:
    column = infer_column(stored, options, resolve_separator, "number")
    if column.kind == "number":
        return column
    values = pl.repeat(None, len(stored), dtype=pl.Float64, eager=True)
    if column.kind == "empty":
        return Column("number", values)
    cells = mask_null_codes(mask_missing_markers(to_text(stored), options), NUMBER_MISSING_MARKERS)
    return build_column("number", cells, values)


def _reject_fractions(column: Column) -> Column:
    if column.values.dtype.is_integer():
        return column
    values = column.to_floats()
    is_fractional = np.isfinite(values) & (values != np.floor(values))
    bad_rows = np.union1d(column.bad_rows, np.flatnonzero(is_fractional))
    return Column("number", column.values.set(pl.Series(is_fractional), None), bad_rows)


def _cast_to_boolean(stored: pl.Series, options: ReadOptions) -> Column:
    if stored.dtype == pl.Boolean:
        return Column("boolean", stored)
    cells = mask_missing_markers(to_text(stored), options)
    values = cells.str.to_lowercase().replace_strict(_BOOLEAN_LITERALS, default=None, return_dtype=pl.Boolean)
    return build_column("boolean", cells, values)
