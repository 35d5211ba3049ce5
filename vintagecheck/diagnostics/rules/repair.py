"""A change that brings values back in line with their series repairs the old vintage."""

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.series.plots import get_series_axes
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.metrics.paired_series import PairedSeries, read_paired_series
from vintagecheck.metrics.series_grid import NOISE_UNITS
from vintagecheck.model.arrays import Mask
from vintagecheck.model.check import Candidate
from vintagecheck.numerics.distance import TINY, compute_finite_difference

VALUE_CHECKS = frozenset(
    {
        "damaged_rows",
        "exchanged_cells",
        "round_factor",
        "outlier",
        "scaled",
        "scaled_rows",
        "misaligned",
        "wrong_column",
        "moved_series",
    }
)
STATISTIC_CHECKS = frozenset({"hybrid", "magnitude"})
"""These cite every changed row, so the rows that moved by MIN_DIFFERENCE stand for them."""
MIN_DIFFERENCE = 0.05  # abs(new - old) / (abs(old) + abs(new)).
MIN_STEP_RATIO = 3  # Old over new, of the steps between the changed values and their unchanged neighbours.
MAX_STEP_MULTIPLE = 3  # Of the mean of the other steps, for the new steps to be ordinary.
MIN_REPAIRED_SHARE = 0.9  # Of the total change: a series that changed as a whole has no neighbours to compare with.


@suppression_rule(
    "repair", "Changed values that were far from the periods before and after them, and that now fit their series."
)
def explain_repair(candidate: Candidate, comparison: Comparison) -> str | None:
    name, check = candidate.finding.variable, candidate.finding.check
    if name not in comparison.variable_indexes or check not in VALUE_CHECKS | STATISTIC_CHECKS:
        return None
    axes = get_series_axes(comparison)
    if axes is None or name is None:
        return None
    if check in STATISTIC_CHECKS:
        is_changed = compute_finite_difference(*comparison.get_paired_values(name)) > MIN_DIFFERENCE
    elif candidate.get_new_rows:
        is_changed = np.isin(comparison.index.new.paired, candidate.get_new_rows())
    else:
        return None
    series = read_paired_series(comparison, axes, name, is_changed)
    return (
        "The old values were the misfits in their series." if _is_repair(series, is_changed[series.positions]) else None
    )


def _is_repair(series: PairedSeries, is_changed: Mask) -> bool:
    is_boundary = series.is_linked & (is_changed[1:] != is_changed[:-1])
    is_other = series.is_linked & ~is_changed[1:] & ~is_changed[:-1]
    if not is_boundary.any() or not is_other.any():
        return False
    floor = max(NOISE_UNITS * series.resolution, TINY)
    old, new = np.arcsinh(series.old / floor), np.arcsinh(series.new / floor)
    old_steps, new_steps, changes = np.abs(np.diff(old)), np.abs(np.diff(new)), np.abs(new - old) * is_changed
    ordinary_step = MAX_STEP_MULTIPLE * float(new_steps[is_other].mean())
    # One series that now fits worse is a defect, however many others were repaired.
    old_sums, new_sums = (
        np.bincount(series.series_ids[1:][is_boundary], steps[is_boundary], series.index.series_count)
        for steps in (old_steps, new_steps)
    )
    is_broken = new_sums > np.maximum(MIN_STEP_RATIO * old_sums, MAX_STEP_MULTIPLE * ordinary_step)
    # A shift moves a large step from the boundary to the interior, and so removes none.
    gains = old_steps - new_steps
    return bool(
        changes[(old_sums > new_sums)[series.series_ids]].sum() >= MIN_REPAIRED_SHARE * changes.sum()
        and not is_broken.any()
        and gains[series.is_linked].sum() > gains[is_boundary].sum() / 2
        and old_steps[is_boundary].mean() > max(MIN_STEP_RATIO * float(new_steps[is_boundary].mean()), ordinary_step)
        and new_steps[is_boundary].mean() <= ordinary_step
    )
