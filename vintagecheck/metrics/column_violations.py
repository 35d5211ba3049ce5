"""Finds the cells of one column that violate its terms in a contract."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from vintagecheck.config.contract import ColumnTerms
from vintagecheck.model.arrays import Ints
from vintagecheck.model.formatting import format_list
from vintagecheck.readers.column import Column, find_repeated_values, to_text

type CellViolation = tuple[str, str, Ints]
"""The check's name, a predicate such as "is empty", and the row indices, which may be none."""

MAX_LISTED_VALUES = 6  # Of `allowed`, in a reason that every quarantined row repeats.
_BOUND_TESTS = {
    "min": (operator.lt, "below"),
    "max": (operator.gt, "above"),
    "above": (operator.le, "not above"),
    "below": (operator.ge, "not below"),
}
_TYPE_DESCRIPTIONS = {"integer": "a whole number", "boolean": "true or false", "datetime": "a date and time"}


def find_cell_violations(
    terms: ColumnTerms, column: Column, stored: pl.Series, is_key: bool
) -> Iterator[CellViolation]:
    values = column.values
    yield "bad_cells", f"is not {_TYPE_DESCRIPTIONS.get(terms.type or '', f'a {terms.type}')}", column.bad_rows
    if values.dtype.is_float() and not values.is_finite().all():
        yield "bad_cells", "is infinite", find_true_indices(values.is_infinite())
        values = values.fill_nan(None)
    if (is_key or terms.max_null_rate == 0) and values.has_nulls():
        yield "required", "is empty", np.flatnonzero(~column.get_filled_mask())
    if values.null_count() == len(values):
        return
    yield from _find_range_violations(terms, values)
    if terms.allowed is not None:
        distinct_values = find_repeated_values(values)
        if distinct_values is None or not _is_allowed(distinct_values, terms.allowed).all():
            rows = find_true_indices(~_is_allowed(values, terms.allowed))
            yield "allowed", f"is not one of {format_list(terms.allowed, MAX_LISTED_VALUES)}", rows
    if terms.pattern is not None:
        text = values if values.dtype == pl.String else to_text(stored)
        rows = find_true_indices(~text.str.contains(f"^(?:{terms.pattern})$") & values.is_not_null())
        yield "pattern", f"does not match {terms.pattern}", rows


def find_true_indices(mask: pl.Series) -> Ints:
    return mask.arg_true().to_numpy().astype(np.intp)


def _find_range_violations(terms: ColumnTerms, values: pl.Series) -> Iterator[CellViolation]:
    extremes: list[Any] = [values.min(), values.max()] if terms.bounds else []
    for bound_name, limit in terms.bounds.items():
        violates, relation = _BOUND_TESTS[bound_name]
        if any(violates(extreme, limit) for extreme in extremes):
            limit_text = " ".join(filter(None, (str(limit).removesuffix(" 00:00:00"), terms.unit)))
            yield "range", f"is {relation} {limit_text}", find_true_indices(violates(values, limit))


def _is_allowed(values: pl.Series, allowed: list[Any]) -> pl.Series:
    choices = pl.Series(allowed, strict=False)
    if values.dtype.is_numeric() and values.dtype not in (choices.dtype, pl.Float32):
        values = values.cast(pl.Float64)
    return values.is_in(choices.cast(values.dtype).implode())
