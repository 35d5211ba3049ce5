"""The measuring function: the row index and a batch of columns in, measurements out. It is pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched

import numpy as np

from vintagecheck.metrics.exact import choose_exact_type, compute_exact_statistics
from vintagecheck.metrics.level_statistics import StatisticArrays, allocate_arrays
from vintagecheck.metrics.statistics import compute_segment_statistics
from vintagecheck.metrics.summary import ColumnSummary, fill_nan_with_zero, is_free_text, summarize_side
from vintagecheck.metrics.unchanged import compute_unchanged_statistics
from vintagecheck.model.arrays import SIDE_NAMES, Floats, Ints
from vintagecheck.numerics.segments import CACHE_ELEMENT_COUNT, Segments
from vintagecheck.pairing.column_pairs import read_pair
from vintagecheck.pairing.row_index import RowIndex
from vintagecheck.pairing.schema import Variable
from vintagecheck.readers.column import Column, to_text
from vintagecheck.readers.table import Table

LARGE_LEVEL_SIZE = 16_384
"""A level this large is measured alone. Smaller ones are packed together, to amortize the cost of each numpy call."""

type BatchResult = tuple[list[ColumnSummary], StatisticArrays]


@dataclass(frozen=True)
class _NumericPair:
    variable_index: int
    columns: tuple[Column, Column]
    old: Floats
    new: Floats
    has_nan: bool
    decimals: int | None
    is_unchanged: bool


def measure_batch(old: Table, new: Table, index: RowIndex, variables: Sequence[Variable]) -> BatchResult:
    with np.errstate(all="ignore"):
        summaries, pairs = _summarize_variables(old, new, index, variables)
        arrays = allocate_arrays(len(pairs), index.level_count)
        changed = [pair for pair in pairs if not pair.is_unchanged]
        for levels, is_isolated in _iter_level_spans(index.bounds):
            row_count = int(index.bounds[levels.stop] - index.bounds[levels.start])
            for chunk in batched(changed, 1 if is_isolated else max(1, CACHE_ELEMENT_COUNT // row_count), strict=False):
                _measure_chunk(arrays, chunk, levels, is_isolated, index)
        for pair in pairs:
            if pair.is_unchanged:
                _measure_unchanged(arrays, pair, index)
            _recompute_exact_sums(arrays, pair, index)
            if index.level_count > 1:
                _compute_level_totals(arrays, pair, index)
    return summaries, arrays


def _summarize_variables(
    old: Table, new: Table, index: RowIndex, variables: Sequence[Variable]
) -> tuple[list[ColumnSummary], list[_NumericPair]]:
    summaries: list[ColumnSummary] = []
    pairs: list[_NumericPair] = []
    old_stored = old.get_stored_columns([variable.old_name for variable in variables])
    new_stored = new.get_stored_columns([variable.name for variable in variables])
    for variable, stored in zip(variables, zip(old_stored, new_stored, strict=True), strict=True):
        columns = old_column, new_column = read_pair(old, new, variable, stored)
        old_summary, old_values = summarize_side(old_column, stored[0], index.old, index)
        new_summary, new_values = summarize_side(new_column, stored[1], index.new, index)
        summary = ColumnSummary(old_summary, new_summary, is_free_text=is_free_text(*columns))
        if summary.is_numeric:
            assert old_values is not None and new_values is not None
            has_nan = any(side.missing_count or len(side.bad_rows) or len(side.infinite_rows) for side in summary.sides)
            decimals = _get_common_decimals([side.decimals for side in summary.sides])
            is_unchanged = old_summary.checksum == new_summary.checksum and np.array_equal(
                old_values, new_values, has_nan
            )
            pairs.append(_NumericPair(len(pairs), columns, old_values, new_values, has_nan, decimals, is_unchanged))
        elif old_column.kind == new_column.kind != "empty":
            summary = replace(summary, changed_count=_count_changed_cells(old_column, new_column, index))
        summaries.append(summary)
    return summaries, pairs


def _get_common_decimals(counts: list[int | None]) -> int | None:
    return None if None in counts else max(count or 0 for count in counts)


def _count_changed_cells(old: Column, new: Column, index: RowIndex) -> int:
    """The pairs that have a value on both sides, and not the same one."""
    old_cells, new_cells = index.old.gather(old.values), index.new.gather(new.values)
    if old_cells.dtype != new_cells.dtype:
        old_cells, new_cells = to_text(old_cells), to_text(new_cells)
    return int((old_cells != new_cells).sum())


def _iter_level_spans(bounds: Ints) -> Iterator[tuple[range, bool]]:
    """Yield the runs of levels that are measured together, and whether each is a single large level."""
    sizes, first = np.diff(bounds).tolist(), 0
    for level in range(1, len(sizes) + 1):
        is_full = level == len(sizes) or bounds[level + 1] - bounds[first] > CACHE_ELEMENT_COUNT
        if is_full or max(sizes[first], sizes[level]) >= LARGE_LEVEL_SIZE:
            if bounds[level] > bounds[first]:
                yield range(first, level), sizes[first] >= LARGE_LEVEL_SIZE
            first = level


def _measure_chunk(
    arrays: StatisticArrays, pairs: Sequence[_NumericPair], levels: range, is_isolated: bool, index: RowIndex
) -> None:
    """Fill `arrays` for `levels` of `pairs`."""
    span = slice(index.bounds[levels.start], index.bounds[levels.stop])
    old, new, tiebreak = (
        parts[0][span] if len(parts) == 1 else np.concatenate([part[span] for part in parts])
        for parts in ([pair.old for pair in pairs], [pair.new for pair in pairs], [index.tiebreak] * len(pairs))
    )
    sizes, finite_indexes = np.tile(np.diff(index.bounds[levels.start : levels.stop + 1]), len(pairs)), None
    if any(pair.has_nan for pair in pairs):
        finite_indexes = np.flatnonzero((old == old) & (new == new))
        old, new, tiebreak = old.take(finite_indexes), new.take(finite_indexes), tiebreak.take(finite_indexes)
        sizes = np.diff(np.searchsorted(finite_indexes, np.cumsum(sizes)), prepend=0)
    nonempty = np.flatnonzero(sizes)
    if len(nonempty) == 0:
        return
    decimals = _get_common_decimals([pair.decimals for pair in pairs])
    statistics = compute_segment_statistics(old, new, tiebreak, Segments(sizes[nonempty], is_isolated), decimals)
    worst = statistics["worst_positions"]
    positions = (worst if finite_indexes is None else finite_indexes[worst]) % (span.stop - span.start) + span.start
    worst_arrays = {"worst_positions": positions, "worst_values_old": old[worst], "worst_values_new": new[worst]}
    statistics |= {name: np.where(worst < 0, np.nan, values) for name, values in worst_arrays.items()}
    cells = (
        np.array([pair.variable_index for pair in pairs])[nonempty // len(levels)],
        levels.start + nonempty % len(levels),
    )
    for name, values in statistics.items():
        arrays[name][cells] = values


def _measure_unchanged(arrays: StatisticArrays, pair: _NumericPair, index: RowIndex) -> None:
    values, bounds = pair.old, index.bounds
    if pair.has_nan:
        finite_indexes = np.flatnonzero(values == values)
        values, bounds = values.take(finite_indexes), np.searchsorted(finite_indexes, bounds)
    nonempty = np.flatnonzero(np.diff(bounds))
    if len(nonempty):
        for name, array in compute_unchanged_statistics(values, Segments(np.diff(bounds)[nonempty])).items():
            arrays[name][pair.variable_index, nonempty] = array


def _recompute_exact_sums(arrays: StatisticArrays, pair: _NumericPair, index: RowIndex) -> None:
    """Where floats have lost digits of the columns as stored, compute the sums again in an exact type."""
    counts, (old, new) = arrays["n"][pair.variable_index], (column.values for column in pair.columns)
    extremes = np.abs([arrays[name][pair.variable_index] for name in ("min_old", "max_old", "min_new", "max_new")])
    magnitude = float(np.fmax.reduce(extremes * counts, axis=None, initial=0))
    if dtype := choose_exact_type(old, new, magnitude):
        for name, values in compute_exact_statistics(old, new, dtype, index).items():
            arrays[name][pair.variable_index] = np.where(counts > 0, values, arrays[name][pair.variable_index])
        for side in SIDE_NAMES:
            arrays[f"mean_{side}"][pair.variable_index] = arrays[f"sum_{side}"][pair.variable_index] / counts


def _compute_level_totals(arrays: StatisticArrays, pair: _NumericPair, index: RowIndex) -> None:
    """Unlike its sum, a level's total includes the values whose partner is missing."""
    nonempty = np.flatnonzero(np.diff(index.bounds))
    for side, values in zip(SIDE_NAMES, (pair.old, pair.new), strict=True):
        totals = fill_nan_with_zero(arrays[f"sum_{side}"][pair.variable_index])
        if pair.has_nan:
            totals[nonempty] = np.add.reduceat(fill_nan_with_zero(values), index.bounds[nonempty])
        arrays[f"total_{side}"][pair.variable_index] = totals
