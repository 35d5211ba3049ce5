"""A running total that restarts by design, as a year-to-date figure does in January."""

import numpy as np

from vintagecheck.detectors.series.added.empty_periods import compute_share
from vintagecheck.metrics.series_grid import RECENT_STEP_COUNT, SeriesGrid
from vintagecheck.model.arrays import Mask

RISE_MULTIPLE = 3  # A restarted total is within this factor of the range of its recent rises.


def flag_reset_periods(grid: SeriesGrid) -> Mask:
    """Flag the added periods in which most series, having only risen, fall to about the size of one rise."""
    rises = np.diff(grid.old[:, -RECENT_STEP_COUNT - 1 :], axis=1)
    smallest = np.fmin.reduce(rises, axis=1, initial=np.inf)[:, None]
    largest = np.fmax.reduce(rises, axis=1, initial=0)[:, None]
    is_one_rise = (smallest / RISE_MULTIPLE < grid.added) & (grid.added <= RISE_MULTIPLE * largest)
    is_reset = (smallest >= 0) & is_one_rise & (grid.added < grid.previous / 2)
    return compute_share(is_reset, np.isfinite(grid.added)) > 1 / 2
