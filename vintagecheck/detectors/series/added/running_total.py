"""An added value that falls, in a variable that never fell within a series."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.series.added.anomaly import Anomaly, report_anomaly
from vintagecheck.detectors.series.added.empty_periods import compute_share
from vintagecheck.detectors.series.added.quantities import list_panel_quantities, read_sample_grid
from vintagecheck.detectors.series.added.resets import flag_reset_periods
from vintagecheck.metrics.series_grid import NOISE_UNITS, SeriesGrid
from vintagecheck.model.arrays import Floats, Mask
from vintagecheck.model.check import Findings, Judge, Precedence


@dataclass(frozen=True)
class RunningTotalParameters:
    max_correction: float = 0.02  # Publishers remove a few duplicates from a running total.
    max_correction_share: float = 0.01  # Of the old steps. With more small falls, the variable is no running total.
    max_old_fall: float = 0.1  # One larger fall, and the variable is no running total.
    min_fall_multiple: float = 4  # Of the largest old fall.
    min_period_count: int = 4  # A flow rises in all series for a step or two, as after a partial first year.
    min_rise_count: int = 16  # Prices and populations rise this long too, so the fall must be large...
    large_fall: float = 0.15
    min_strong_rise_count: int = 100  # ...unless the old vintage has this many rises...
    min_fall: float = 0.05  # ...and few series fall: many do in a recession.
    max_falling_share: float = 0.2


@detector(
    "running_total",
    "A variable that never fell within a series falls in an added period.",
    Precedence.ADDED_CELL,
    RunningTotalParameters(),
)
def detect_running_total(comparison: Comparison, judge: Judge, parameters: RunningTotalParameters) -> Findings:
    max_old_fall = parameters.max_old_fall
    for quantities in list_panel_quantities(comparison):
        for quantity in quantities:
            sample = read_sample_grid(quantity)
            if sample.is_signed or _flag_falls(sample, sample.old[:, :-1], sample.old[:, 1:], max_old_fall).any():
                continue
            edge = quantity.read_grid(history_length=1)
            if _flag_falls(edge, edge.previous, edge.added, parameters.max_correction).any() and (
                anomaly := _find_falls(quantity.read_grid(), parameters)
            ):
                yield from report_anomaly(comparison, judge, quantity, anomaly)


def _flag_falls(grid: SeriesGrid, before: Floats, after: Floats, min_share: float) -> Mask:
    return before - after > np.maximum(min_share * before, NOISE_UNITS * grid.resolution)


def _find_falls(grid: SeriesGrid, parameters: RunningTotalParameters) -> Anomaly | None:
    changes = np.diff(grid.old, axis=1)
    rise_count = int((changes > 0).sum())
    is_old_fall = _flag_falls(grid, grid.old[:, :-1], grid.old[:, 1:], parameters.max_correction)
    largest_old_fall = float((-changes / grid.old[:, :-1])[is_old_fall].max(initial=0))
    if (
        grid.history_length < parameters.min_period_count
        or rise_count < parameters.min_rise_count
        or (changes < 0).sum() > parameters.max_correction_share * rise_count
        or largest_old_fall > parameters.max_old_fall
    ):
        return None
    # Against the old last value too: if only the revised one is higher, the revision is at fault or the spike is.
    before = np.minimum(grid.previous, grid.old[:, -1:] + np.where(np.arange(grid.added.shape[1]) > 0, np.inf, 0))
    has_fallen = _flag_falls(grid, before, grid.added, parameters.max_correction)
    falling_shares = compute_share(has_fallen, np.isfinite(grid.added))
    is_isolated = (falling_shares <= parameters.max_falling_share) | (has_fallen.sum(axis=0) == 1)
    min_falls = np.where(
        is_isolated & (rise_count >= parameters.min_strong_rise_count), parameters.min_fall, parameters.large_fall
    )
    min_falls = np.maximum(min_falls, parameters.min_fall_multiple * largest_old_fall)
    cells = has_fallen & (before - grid.added > min_falls * before) & ~flag_reset_periods(grid)
    if cells.any():
        return Anomaly(grid, cells, "falls within its series", "total_fell")
    return Anomaly(grid, has_fallen, "falls within its series", None) if has_fallen.any() else None
