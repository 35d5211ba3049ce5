"""The paired cells that differ, for two tables that should agree."""

from decimal import Decimal

import numpy as np
import polars as pl

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.loads.buckets import OCCURRENCES, TimeBucketSpec, convert_to_utc
from vintagecheck.metrics.loads.identifiers import flag_respelled_identifiers, is_identifier_column
from vintagecheck.metrics.loads.tolerance import Tolerance
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.model.arrays import NEW, OLD, Ints, Mask
from vintagecheck.pairing.column_pairs import read_pair
from vintagecheck.pairing.schema import Variable
from vintagecheck.readers import numbers
from vintagecheck.readers.annotations import ANNOTATION
from vintagecheck.readers.column import to_text

type SeriesPair = tuple[pl.Series, pl.Series]

_LONG_NUMBER = r"^-?[0-9]{14,}(?:\.[0-9]+)?$"
"""A number that may have more digits than a float holds."""


def find_differing_cells(tables: PairedTables, variable: Variable, tolerance: Tolerance, spec: TimeBucketSpec) -> Ints:
    """The positions of the pairs whose cells differ in meaning."""
    source, target, index = tables.old, tables.new, tables.index
    stored = source.get_stored_columns([variable.old_name])[0], target.get_stored_columns([variable.name])[0]
    paired = _gather_paired_cells(tables, OLD, stored[OLD]), _gather_paired_cells(tables, NEW, stored[NEW])
    # Cells that are stored identically agree, so only the others are parsed.
    has_same_storage = (
        paired[OLD].dtype == paired[NEW].dtype
        and not paired[OLD].dtype.is_nested()
        and source.metadata.get("delimiter") == target.metadata.get("delimiter")
    )
    positions = _list_true_indexes(paired[OLD].ne_missing(paired[NEW])) if has_same_storage else np.arange(len(index))
    if len(positions) == 0:
        return positions
    columns = read_pair(source, target, variable, stored)
    rows = index.old.paired[positions], index.new.paired[positions]
    values = columns[OLD].values.gather(rows[OLD]), columns[NEW].values.gather(rows[NEW])
    cells = paired[OLD].gather(positions), paired[NEW].gather(positions)
    kinds = {column.kind for column in columns} - {"empty"}
    if kinds <= {"number", "boolean"}:
        is_identifier = "boolean" not in kinds and is_identifier_column(variable.name, stored, not tolerance.is_zero)
        differs = _flag_numeric_cells(values, cells, tolerance, is_identifier)
    else:
        differs = _flag_dates(values, cells, spec) if kinds == {"date"} else _flag_texts(*cells)
    unparsed = np.flatnonzero(np.isin(rows[OLD], columns[OLD].bad_rows) | np.isin(rows[NEW], columns[NEW].bad_rows))
    differs = differs.copy()
    differs[unparsed] = _flag_texts(cells[OLD].gather(unparsed), cells[NEW].gather(unparsed))
    return positions[differs]


def _gather_paired_cells(tables: PairedTables, side: int, cells: pl.Series) -> pl.Series:
    # Random access is five times faster in one chunk than in many, which far outweighs the copy.
    return tables.index.sides[side].gather(cells.rechunk() if _is_reordered(tables, side) else cells)


@cache_feature
def _is_reordered(tables: PairedTables, side: int) -> bool:
    rows = tables.index.sides[side].paired
    return bool((rows[1:] < rows[:-1]).any())


def _list_true_indexes(flags: pl.Series) -> Ints:
    return flags.arg_true().to_numpy().astype(np.intp)


def _flag_texts(old: pl.Series, new: pl.Series) -> Mask:
    return to_text(old).ne_missing(to_text(new)).to_numpy()


def _flag_dates(values: SeriesPair, cells: SeriesPair, spec: TimeBucketSpec) -> Mask:
    old, new = values
    if spec.is_utc or pl.Null in (old.dtype, new.dtype):
        return old.ne_missing(new).to_numpy()
    # A date is often stored as its midnight, in any zone.
    differs = ~((old == new) & (old == old.dt.truncate("1d"))).fill_null(False)
    for occurrence in OCCURRENCES:
        old_utc, new_utc = (convert_to_utc(cells[side], values[side], spec, occurrence) for side in (OLD, NEW))
        differs &= old_utc.ne_missing(new_utc)
    return differs.to_numpy()


def _flag_numeric_cells(values: SeriesPair, cells: SeriesPair, tolerance: Tolerance, is_identifier: bool) -> Mask:
    tolerance = Tolerance() if is_identifier else tolerance
    differs = _flag_numbers(*values, tolerance)
    is_equal = ~differs & values[OLD].is_not_null().to_numpy()
    has_float = any(side.dtype.is_float() for side in cells)
    if has_float and not is_identifier:
        return differs
    old, new = (to_text(side.filter(is_equal)) for side in cells)
    is_respelled = np.zeros(len(old), bool)
    if cells[OLD].dtype == cells[NEW].dtype == pl.String:
        is_respelled |= _flag_other_notation(old, new)
    if tolerance.is_zero and not has_float:
        is_respelled |= _flag_long_numbers(old, new)
    if is_identifier:
        is_respelled |= flag_respelled_identifiers(old, new)
    differs[is_equal] = is_respelled
    return differs


def _flag_other_notation(old: pl.Series, new: pl.Series) -> Mask:
    has_other_padding = old.str.extract(r"^(0+)\d+$").ne_missing(new.str.extract(r"^(0+)\d+$"))
    has_other_currency = old.str.extract(numbers.CURRENCY, 0) != new.str.extract(numbers.CURRENCY, 0)
    has_other_flag = old.str.extract(ANNOTATION, 0).ne_missing(new.str.extract(ANNOTATION, 0))
    return (has_other_padding | has_other_currency | has_other_flag).fill_null(False).to_numpy()


def _flag_long_numbers(old: pl.Series, new: pl.Series) -> Mask:
    differs = np.zeros(len(old), bool)
    for row in _list_true_indexes(old.str.contains(_LONG_NUMBER) & new.str.contains(_LONG_NUMBER) & (old != new)):
        differs[row] = Decimal(old[int(row)]) != Decimal(new[int(row)])
    return differs


def _flag_numbers(old: pl.Series, new: pl.Series, tolerance: Tolerance) -> Mask:
    # A 4-byte float agrees with the longer number that it was rounded from.
    dtype = pl.Float32 if pl.Float32 in (old.dtype, new.dtype) else pl.Float64
    old_values, new_values = (side.cast(dtype).cast(pl.Float64).to_numpy() for side in (old, new))
    is_equal = (old_values == new_values) | (np.isnan(old_values) & np.isnan(new_values))
    with np.errstate(invalid="ignore"):
        delta = np.where(is_equal, 0, new_values - old_values)
    if all(side.dtype.is_integer() or getattr(side.dtype, "scale", 1) == 0 for side in (old, new)):
        exact_delta = (new.cast(pl.Int128) - old.cast(pl.Int128)).cast(pl.Float64).to_numpy()
        delta = np.where(np.isnan(exact_delta), delta, exact_delta)
    return tolerance.is_exceeded(delta, np.nan_to_num(old_values))
