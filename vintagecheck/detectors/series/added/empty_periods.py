"""Rules for an added period that is empty or zero where its series had values."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.series.added.anomaly import Anomaly
from vintagecheck.metrics.panels import NO_ROW
from vintagecheck.metrics.series_grid import NOISE_UNITS, Quantity, SeriesGrid
from vintagecheck.model.arrays import Floats, Mask


@dataclass(frozen=True)
class EmptyPeriodParameters:
    filled_period_count: int = 8  # A series that skipped a recent period, as on weekends or at its end, may again.
    min_share: float = 0.4  # Of the series that had values.
    min_series_count: int = 3  # Fewer series may be late by chance...
    min_filled_count: int = 12  # ...unless they are all there are, and were filled for this many periods.
    max_precedent_ratio: float = 0.5  # Of the share now. An old period that lost a larger share is a precedent.
    max_remaining_total: float = 0.7  # Shares of a fixed total fall to zero while the others rise.
    min_old_row_count: int = 1000  # For single cells: so many old rows, none of them missing...
    min_old_rows_per_added_row: int = 25  # ...and this many for each added one.


def compute_share(is_selected: Mask, is_eligible: Mask) -> Floats:
    """Return, for each period, the share of the eligible series that are selected."""
    return (is_selected & is_eligible).sum(axis=0) / np.maximum(is_eligible.sum(axis=0), 1)


def find_empty_periods(grid: SeriesGrid, parameters: EmptyPeriodParameters) -> Anomaly | None:
    is_empty = np.isnan(grid.added)
    if not is_empty.any():
        return None
    was_filled = np.isfinite(grid.old)
    is_eligible = grid.has_row & was_filled[:, -parameters.filled_period_count :].all(axis=1, keepdims=True)
    cells = is_empty & is_eligible
    shares = compute_share(is_empty, is_eligible)
    has_long_history = was_filled.sum(axis=1, keepdims=True) >= parameters.min_filled_count
    has_evidence = (cells.sum(axis=0) >= parameters.min_series_count) | (
        compute_share(cells & has_long_history, grid.has_row) == 1
    )
    is_flagged = (shares > parameters.min_share) & has_evidence
    if not is_flagged.any():
        return None
    past_share = compute_share(~was_filled[:, 1:], was_filled[:, :-1]).max(initial=0)
    has_precedent = past_share > parameters.max_precedent_ratio * shares[is_flagged].max()
    return Anomaly(grid, cells & is_flagged, "is missing", None if has_precedent else "values_missing")


def find_zero_periods(grid: SeriesGrid, parameters: EmptyPeriodParameters) -> Anomaly | None:
    is_zero = grid.added == 0
    if not is_zero.any():
        return None
    floor = NOISE_UNITS * grid.resolution
    last = np.minimum(np.abs(grid.old[:, -1:]), np.abs(grid.previous[:, :1]))
    is_eligible = np.isfinite(grid.added) & (last > floor)
    shares = compute_share(is_zero, is_eligible)
    past_share = compute_share(grid.old[:, 1:] == 0, np.abs(grid.old[:, :-1]) > floor).max(initial=0)
    remaining, before = (np.where(is_eligible, values, 0).sum(axis=0) for values in (np.abs(grid.added), last))
    # A count that dwindles to zero over many added periods never drops from a sizeable value in most series at once.
    has_dropped = compute_share(is_zero & (np.abs(grid.previous) > floor), is_eligible) > parameters.min_share
    is_flagged = (
        np.logical_or.accumulate(has_dropped)
        & (shares > max(parameters.min_share, past_share / parameters.max_precedent_ratio))
        & ((is_zero & is_eligible).sum(axis=0) >= parameters.min_series_count)
        & (remaining < parameters.max_remaining_total * before)
    )
    cells = is_zero & (last > 0) & is_flagged
    return Anomaly(grid, cells, "is zero", "zero_filled") if is_flagged.any() else None


def find_first_missing_values(quantity: Quantity, parameters: EmptyPeriodParameters) -> Anomaly | None:
    """Single cells, in a variable that had no missing value in a long history."""
    summary, panel = quantity.features.summaries[quantity.old_variable], quantity.panel
    if quantity.columns or summary.old.missing_count or not summary.new.missing_count:
        return None
    min_row_count = parameters.min_old_rows_per_added_row * int((panel.added_rows != NO_ROW).sum())
    if quantity.features.old.height < max(min_row_count, parameters.min_old_row_count):
        return None
    grid = quantity.read_grid(history_length=1)
    cells = np.isnan(grid.added) & grid.has_row
    return Anomaly(grid, cells, "is missing", "values_missing") if cells.any() else None
