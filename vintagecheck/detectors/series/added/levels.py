"""Rules for added rows that need no series: a missing-value code, and rows that are unlike their level."""

import math
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.series.plots import get_series_axes
from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.series_index import get_series_index
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints, Mask
from vintagecheck.model.formatting import format_number
from vintagecheck.numerics.quantiles import compute_quantile
from vintagecheck.numerics.ratios import format_factor
from vintagecheck.numerics.sentinels import is_distinctive, is_out_of_range, is_sentinel


@dataclass(frozen=True)
class LevelParameters:
    min_sentinel_count: int = 3  # A code that is also an ordinary value, such as -1, must repeat...
    min_sentinel_share: float = 0.2  # ...in this share of the added rows.
    min_series_count: int = 3  # Fewer new rows or series may be aggregates or special cases.
    min_old_row_count: int = 8
    min_batch_size: int = 10  # New entities are often small or not yet surveyed, so only a batch is surely wrong.
    min_affected_share: float = 0.9
    max_old_missing_share: float = 0.02
    nonzero_quantile_index: int = 2  # Zeros are unusual if the old values are nonzero from the 10th percentile on.
    range_multiple: float = 3  # A scaled batch lies this far beyond the 1st or 99th percentile.
    limit_multiple: float = 10  # Of `added-scale`: a level predicts a value less well than a series does.


@dataclass(frozen=True)
class RowAnomaly:
    is_flagged: Mask
    """For each of the values that the rule was given."""
    predicate: str
    cause: str | None
    """None for a warning."""
    factor: float | None = None
    detail: str = ""


def find_sentinel(
    comparison: Comparison, old_variable: str, values: Floats, parameters: LevelParameters
) -> RowAnomaly | None:
    """Compare the extremes of the added `values` with the range of `old_variable`."""
    finite = values[np.isfinite(values)]
    old, index = comparison.statistics.old, comparison.variable_indexes[old_variable]
    low, high = float(np.fmin.reduce(old.min[index])), float(np.fmax.reduce(old.max[index]))
    for value in (float(finite.min()), float(finite.max())) if len(finite) and low <= high else ():
        if low <= value <= high or not is_sentinel(value):
            continue
        min_count = max(parameters.min_sentinel_count, parameters.min_sentinel_share * len(finite))
        evidence = (
            is_out_of_range(value, low, high, margin=1),
            is_distinctive(value),
            int((finite == value).sum()) >= min_count,
        )
        if sum(evidence) > 1:
            detail = f"The value is {format_number(value)}."
            return RowAnomaly(values == value, "has what looks like a missing-value code", "sentinel", detail=detail)
    return None


@cache_feature
def _get_new_series_ids(comparison: Comparison) -> Ints:
    """For each added row, an id of its series, or -1 if the old vintage has that series."""
    added, axes = comparison.index.new.unpaired, get_series_axes(comparison)
    if axes is None:
        return added
    index = get_series_index(comparison, axes)
    is_known = np.bincount(index.series_ids[OLD], minlength=index.series_count) > 0
    series_ids = index.series_ids[NEW][added]
    return np.where(is_known[series_ids], -1, series_ids)


def find_level_anomaly(
    comparison: Comparison, name: str, values: Floats, parameters: LevelParameters, limit: float
) -> RowAnomaly | None:
    """Compare the added `values` that belong to no old series with the old values of their level."""
    series_ids, index = _get_new_series_ids(comparison), comparison.variable_indexes[name]
    level_ids = comparison.index.new.level_ids[comparison.index.new.unpaired]
    row_counts = np.bincount(level_ids[series_ids >= 0], minlength=len(comparison.levels))
    is_judged = (row_counts >= parameters.min_series_count) & (
        comparison.statistics.n[index] >= parameters.min_old_row_count
    )
    for level in np.flatnonzero(is_judged).tolist():
        is_member = (level_ids == level) & (series_ids >= 0)
        anomaly = _compare_with_level(comparison, (index, level), values, is_member, parameters, limit)
        series_count = len(np.unique(series_ids[is_member])) if anomaly else 0
        if anomaly and series_count >= parameters.min_series_count:
            # Rows that replace lost ones were re-keyed, not added.
            has_grown = comparison.new.height - comparison.old.height > is_member.sum() / 2
            is_error = (series_count >= parameters.min_batch_size and has_grown) or (anomaly.factor or 0) > 1
            return anomaly if is_error else RowAnomaly(anomaly.is_flagged, anomaly.predicate, None, anomaly.factor)
    return None


def _compare_with_level(
    comparison: Comparison,
    cell: tuple[int, int],
    values: Floats,
    is_member: Mask,
    parameters: LevelParameters,
    limit: float,
) -> RowAnomaly | None:
    statistics, members = comparison.statistics, np.abs(values[is_member])
    was_filled = statistics.old.nulls[cell] < parameters.max_old_missing_share * statistics.n[cell]
    if was_filled and np.isnan(members).mean() > parameters.min_affected_share:
        return RowAnomaly(is_member & np.isnan(values), "is missing", "values_missing")
    quantiles = np.abs(statistics.old.quantiles[cell])
    was_nonzero = quantiles[parameters.nonzero_quantile_index :].min() > 0
    # Zero is one of a flag's two ordinary values, and a batch often shares it.
    is_flag = statistics.old.max[cell] == 1 and np.isin(quantiles, (0, 1)).all()
    if was_nonzero and not is_flag and (members == 0).mean() > parameters.min_affected_share:
        return RowAnomaly(is_member & (values == 0), "is zero", "zero_filled")
    typical, size = compute_quantile(quantiles), compute_quantile(members[members > 0])
    is_in_range = quantiles.min() / parameters.range_multiple <= size <= quantiles.max() * parameters.range_multiple
    if (
        is_in_range
        or not (typical > 0 and size > 0)
        or max(size / typical, typical / size) < parameters.limit_multiple * limit
    ):
        return None
    factor = 10.0 ** round(math.log10(size / typical))
    return RowAnomaly(is_member, f"is about {format_factor(factor)} a typical value", "scaled", factor)
