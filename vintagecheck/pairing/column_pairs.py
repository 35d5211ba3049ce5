"""Reading both vintages of a variable as columns of one kind, where their cells allow it."""

from dataclasses import replace

import numpy as np
import polars as pl

from vintagecheck.model.arrays import NEW, OLD
from vintagecheck.pairing.schema import Variable
from vintagecheck.readers.column import Column, Kind
from vintagecheck.readers.dates import AmbiguousDatesError, is_date_column, parse_dates
from vintagecheck.readers.table import Table

EXPORTER_NULL_MARKERS = ["NA", "N/A", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "\\N"]

type StoredPair = tuple[pl.Series | None, pl.Series | None]


def read_pair(old: Table, new: Table, variable: Variable, stored: StoredPair = (None, None)) -> tuple[Column, Column]:
    """`stored` are the columns as the tables store them, if the caller has them."""
    old_column, new_column = _read_as_one_kind((old, new), variable, stored)
    return _adjust_column(old_column, variable, OLD), _adjust_column(new_column, variable, NEW)


def _read_as_one_kind(tables: tuple[Table, Table], variable: Variable, stored: StoredPair) -> tuple[Column, Column]:
    def read_side(side: int, kind: Kind | None = None) -> Column:
        return tables[side].read_column(variable.get_name(side), kind, stored[side])

    old, new = read_side(OLD), read_side(NEW)
    match old.kind, new.kind:
        case "number", "text":  # Numbers among many stray words.
            return old, read_side(NEW, "number")
        case "text", "number" if (old_numbers := read_side(OLD, "number")).kind == "number":
            # Numbers and words on both sides are codes.
            return (old, read_side(NEW, "text")) if len(new.bad_rows) else (old_numbers, new)
        case ("date", "text") | ("text", "date"):
            texts = read_side(OLD, "text"), read_side(NEW, "text")
            if all(text.kind == "text" and is_date_column(text.values) for text in texts):
                _require_comparable_dates(tables, variable, texts)
                return texts
        case ("boolean", "text") | ("text", "boolean"):
            return _parse_boolean_letters(old), _parse_boolean_letters(new)
        case "text", "text":
            return old, _mask_new_markers(old, new)
    return old, new


def _require_comparable_dates(tables: tuple[Table, Table], variable: Variable, texts: tuple[Column, Column]) -> None:
    """The order of day and month matters only if the two sides are spelled differently."""
    if texts[OLD].values.drop_nulls().is_in(texts[NEW].values.implode()).any():
        return
    for side, table in enumerate(tables):
        try:
            parse_dates(texts[side].values, table.options.date_order)
        except AmbiguousDatesError as error:
            raise error.to_input_error(table.name, variable.get_name(side)) from None


def _parse_boolean_letters(column: Column) -> Column:
    """PostgreSQL writes true and false as t and f."""
    is_boolean = column.kind == "text" and column.values.is_in(["t", "f"]).all()
    return Column("boolean", column.values == "t") if is_boolean else column


def _mask_new_markers(old: Column, new: Column) -> Column:
    """In text, NA may be Namibia. Where the old vintage never had it, it is how an exporter writes a missing value."""
    markers = new.values.filter(new.values.is_in(EXPORTER_NULL_MARKERS)).unique()
    new_markers = [marker for marker in markers if not (old.values == marker).any()]
    return Column("text", new.values.set(new.values.is_in(new_markers).fill_null(False), None)) if new_markers else new


def _adjust_column(column: Column, variable: Variable, side: int) -> Column:
    """Apply the variable's `missing_codes`, `masked_rows` and `new_divisor`."""
    is_divided = side == NEW and variable.new_divisor != 1
    if column.kind != "number" or not (variable.missing_codes or variable.masked_rows or is_divided):
        return column
    values = column.to_floats().copy()
    values[np.isin(values, variable.missing_codes)] = np.nan
    if variable.masked_rows:
        values[variable.masked_rows[side]] = np.nan
    if is_divided:
        values /= variable.new_divisor
        values = values if variable.new_decimals is None else values.round(variable.new_decimals)
    return replace(column, values=pl.Series(values, nan_to_null=True))
