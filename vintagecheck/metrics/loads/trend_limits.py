"""Each partition's limits, from a baseline of the partitions before it that were not anomalous."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.metrics.loads.tolerance import ROUNDING_MARGIN
from vintagecheck.model.arrays import Floats, Mask
from vintagecheck.numerics.quantiles import MEDIAN_DEVIATION_TO_SIGMA

MIN_BASELINE_LENGTH = 3
MATERIAL_CHANGE = 0.1
"""Relative to the mean. A smaller change is only a warning for a constant series, and stays in any baseline."""
MAX_STEP_COUNT = 20
"""How many recent steps estimate drift and noise. Older ones may be of another scale."""
CONSTANT_RANGE = 1e-12
"""Relative to the mean. A baseline within it varies only by floating-point error."""


@dataclass(frozen=True)
class LimitSpec:
    baseline_length: int
    lower_sigmas: float
    upper_sigmas: float


@dataclass(frozen=True)
class _Limits:
    """The limits of one partition, for each series."""

    history: Floats
    mean: Floats
    sd: Floats
    lower: Floats
    upper: Floats
    is_evaluated: Mask

    def contains(self, values: Floats) -> Mask:
        margin = ROUNDING_MARGIN * np.abs(self.mean)
        return (self.lower - margin <= values) & (values <= self.upper + margin)


@np.errstate(all="ignore")
def compute_trend_limits(
    series: pl.DataFrame, partitions: pl.Series, spec: LimitSpec, new_levels: Collection[str]
) -> pl.DataFrame:
    """Add the limits and status to the output of `build_series`. In `new_levels`, an anomaly moves the baseline."""
    shape = series.height // max(len(partitions), 1), len(partitions)
    has_started = series["has_started"].to_numpy().reshape(shape)
    values = np.where(has_started, series["value"].to_numpy().reshape(shape), np.nan)
    baseline = np.full((len(values), min(spec.baseline_length, len(partitions))), np.nan)
    baseline_indexes = baseline.copy()
    statistics = {name: np.empty(shape) for name in ("history", "mean", "sd", "lower", "upper")}
    statuses, is_excluded = np.empty(shape, "U8"), np.zeros(shape, bool)
    for index, partition in enumerate(partitions):
        current, limits = values[:, index], _compute_limits(baseline, spec)
        if partition in new_levels:
            is_moved = limits.is_evaluated & ~limits.contains(current)
            baseline[is_moved] = _move_baseline(baseline, limits.mean, current)[is_moved]
            limits = _compute_limits(baseline, spec)
        for name, matrix in statistics.items():
            matrix[:, index] = getattr(limits, name)
        statuses[:, index] = _assign_statuses(current, limits)
        ages = np.nansum(index - baseline_indexes, axis=1) / limits.history
        is_excluded[:, index] = _flag_anomalies(values[:, : index + 1], limits, ages, spec)
        is_added = ~is_excluded[:, index] & ~np.isnan(current)
        for window, item in ((baseline, current[is_added]), (baseline_indexes, index)):
            window[is_added, :-1] = window[is_added, 1:]
            window[is_added, -1] = item
    columns = [pl.Series(name, matrix.ravel(), nan_to_null=True) for name, matrix in statistics.items()]
    series = series.with_columns(*columns, status=pl.Series(statuses.ravel().tolist(), dtype=pl.String))
    series = series.with_columns(pl.col("history").cast(pl.Int64), excluded=pl.Series(is_excluded.ravel()))
    return series.filter("has_started").drop("has_started")


def _compute_limits(baseline: Floats, spec: LimitSpec) -> _Limits:
    """`baseline` has a row for each series, padded with NaN."""
    counts = np.isfinite(baseline).sum(axis=1).astype(float)
    mean = np.nansum(baseline, axis=1) / counts
    sd = np.sqrt(np.nansum((baseline - mean[:, None]) ** 2, axis=1) / (counts - 1))
    value_range = np.fmax.reduce(baseline, axis=1) - np.fmin.reduce(baseline, axis=1)
    sd = np.where(value_range <= CONSTANT_RANGE * np.abs(mean), 0, np.where(counts > 0, sd, np.nan))
    is_evaluated = counts >= min(MIN_BASELINE_LENGTH, spec.baseline_length)
    center = np.where(is_evaluated, mean, np.nan)
    lower_width, upper_width = (
        sigmas if np.isinf(sigmas) else sigmas * sd for sigmas in (spec.lower_sigmas, spec.upper_sigmas)
    )
    return _Limits(counts, mean, sd, center - lower_width, center + upper_width, is_evaluated)


def _assign_statuses(values: Floats, limits: _Limits) -> np.ndarray:
    is_slight = (limits.sd == 0) & (np.abs(values - limits.mean) <= MATERIAL_CHANGE * np.abs(limits.mean))
    conditions = [~limits.is_evaluated, limits.contains(values), is_slight]
    return np.select(conditions, ["unjudged", "pass", "warning"], "fail")


def _flag_anomalies(values: Floats, limits: _Limits, baseline_ages: Floats, spec: LimitSpec) -> Mask:
    """Flag the last column of `values` where it must stay out of the baseline.

    A short baseline often underestimates the spread, and lags a growing series. If every value outside its limits
    were excluded, it could never catch up. So the change must also be material, exceed the noise of the recent steps,
    and not be explained by their drift over `baseline_ages`, the mean age of each baseline in partitions.
    """
    is_anomaly = limits.is_evaluated & ~limits.contains(values[:, -1])
    if not is_anomaly.any():
        return is_anomaly
    mean, ages, recent = limits.mean[is_anomaly], baseline_ages[is_anomaly], values[is_anomaly, -MAX_STEP_COUNT - 2 :]
    change, steps = recent[:, -1] - mean, np.diff(recent[:, :-1], axis=1)
    drift = _compute_row_medians(steps)
    step_sd = MEDIAN_DEVIATION_TO_SIGMA * _compute_row_medians(np.abs(steps - drift[:, None]))
    # A drift within its standard error would, if extrapolated, explain any long outage.
    drift = np.where(np.abs(drift) > step_sd / np.sqrt(np.isfinite(steps).sum(axis=1)), drift, 0)
    sd = step_sd / np.sqrt(2)  # A step has the variance of two values.
    sigmas = np.where(change > 0, spec.upper_sigmas, spec.lower_sigmas)
    unexplained = np.minimum(np.abs(change), np.abs(change - drift * ages))
    is_anomaly[is_anomaly] = ~(unexplained <= np.fmax(MATERIAL_CHANGE * np.abs(mean), sigmas * sd))
    return is_anomaly


def _compute_row_medians(matrix: Floats) -> Floats:
    """Ignores NaN. 0 for a row without values."""
    return np.ma.filled(np.ma.median(np.ma.masked_invalid(matrix), axis=1), 0)


def _move_baseline(baseline: Floats, mean: Floats, new_mean: Floats) -> Floats:
    """Rescale each series to `new_mean`, or shift it where its mean is zero."""
    scale = np.where(mean == 0, 1, np.abs(new_mean / mean))
    return new_mean[:, None] + (baseline - mean[:, None]) * scale[:, None]
