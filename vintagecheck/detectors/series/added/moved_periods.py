"""Rules for an added period that is scaled, negated or shuffled as a whole."""

import math
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.series.added.anomaly import Anomaly, select_first_period
from vintagecheck.detectors.series.added.empty_periods import compute_share
from vintagecheck.metrics.series_grid import SeriesGrid
from vintagecheck.model.arrays import Floats
from vintagecheck.numerics.distance import compute_finite_difference
from vintagecheck.numerics.permutations import compute_sorted_distance_ratio
from vintagecheck.numerics.quantiles import compute_quantile
from vintagecheck.numerics.ratios import MIN_FLIPPED_SHARE, Ratio, format_factor

DEFAULT_SCALE_LIMIT = 7


@dataclass(frozen=True)
class MovedPeriodParameters:
    min_series_count: int = 3  # For a common factor. Fewer series are judged as single cells.
    min_moved_share: float = 0.3  # Screens, as does...
    min_total_step: float = 0.05  # ...the logarithm of the ratio of the periods' totals.
    blatant_fold: float = 50  # No real shock is this large in a typical series, however unevenly it hits.
    min_step_multiple: float = 2  # Of the largest comparable step of a whole period, for a factor over the limit.
    max_spread_multiple: float = 2  # Of the usual spread. A shock moves each series by its own amount; a unit does not.
    spread_margin: float = 0.02
    min_uniform_fold: float = 1.5  # Below the limit, a factor must be this large...
    min_uniform_step_multiple: float = 5  # ...this many times the comparable steps...
    min_log_to_spread: float = 7  # ...and this many spreads from 1...
    min_season_step_count: int = 12  # ...and be round, if the history is too short to show a season.
    min_negated_count: int = 4
    max_past_negated_share: float = 0.1
    min_shuffled_count: int = 5
    min_shuffled_distance: float = 0.1  # The mean of abs(a - b) / (abs(a) + abs(b)).
    min_distance_multiple: float = 2.5  # Of the largest comparable distance between two old periods...
    min_distance_step_count: int = 4  # ...and twice that with fewer steps than this.
    max_sorted_distance_ratio: float = 0.5  # Sorting both periods removes most of the distance of a shuffle.


def find_scaled_periods(grid: SeriesGrid, parameters: MovedPeriodParameters, limit: float) -> Anomaly | None:
    """`limit` is the threshold `added-scale`."""
    min_fold = limit if limit > DEFAULT_SCALE_LIMIT else min(limit, parameters.min_uniform_fold)
    logs = np.log(np.abs(grid.added / grid.previous))
    is_usable = np.isfinite(logs)
    is_suspect = compute_share(np.abs(logs) >= math.log(min_fold), is_usable) > parameters.min_moved_share
    # Shares rise alike when some series drop to zero, but their total stays.
    totals = [
        np.abs(values).sum(axis=0, where=np.isfinite(grid.added + grid.previous))
        for values in (grid.previous, grid.added)
    ]
    is_suspect &= np.abs(np.log(totals[1] / totals[0])) > parameters.min_total_step
    for period in np.flatnonzero(is_suspect).tolist():
        before = grid.previous[:, period]
        ratio = _compute_ratio(before, grid.added[:, period])
        # The old last values must differ too: otherwise it is the paired rows that were scaled.
        is_moved = min(ratio.fold, _compute_ratio(grid.old[:, -1], grid.added[:, period]).fold) >= min_fold
        if (
            is_moved
            and ratio.row_count >= parameters.min_series_count
            and _is_unit_change(grid, ratio, parameters, limit)
        ):
            offsets = np.log(np.abs(grid.added / before[:, None])) / ratio.log
            is_affected = compute_share(offsets > 1 / 2, np.isfinite(offsets)) > 1 / 2
            cells = (np.abs(grid.added) > 0) & is_affected & (np.arange(len(is_affected)) >= period)
            predicate = f"is {format_factor(ratio.factor)} the previous value of its series"
            return Anomaly(grid, cells, predicate, "scaled", ratio.factor)
    return None


def _compute_ratio(before: Floats, after: Floats) -> Ratio:
    is_known = np.isfinite(before) & np.isfinite(after)
    return Ratio.from_values(before[is_known], after[is_known])


def _is_unit_change(grid: SeriesGrid, ratio: Ratio, parameters: MovedPeriodParameters, limit: float) -> bool:
    steps = np.flatnonzero(grid.select_comparable_steps()).tolist()
    past = [_compute_ratio(grid.old[:, step], grid.old[:, step + 1]) for step in steps]
    past = [step for step in past if step.row_count]
    size, past_size = abs(ratio.log), max((abs(step.log) for step in past), default=0)
    past_spread = max((step.spread for step in past), default=math.inf)
    is_uniform = ratio.spread <= parameters.max_spread_multiple * past_spread + parameters.spread_margin
    if ratio.fold >= limit:
        is_sudden = size > parameters.min_step_multiple * past_size
        return is_sudden and (ratio.fold > parameters.blatant_fold or (is_uniform and ratio.is_tight))
    return (
        bool(past)
        and is_uniform
        and size > max(parameters.min_uniform_step_multiple * past_size, parameters.min_log_to_spread * ratio.spread)
        and (ratio.is_round or len(past) >= parameters.min_season_step_count)
    )


def find_negated_periods(grid: SeriesGrid, parameters: MovedPeriodParameters) -> Anomaly | None:
    """Growth rates change sign together in a recession, but do not keep their magnitudes."""
    ratios = grid.added / grid.previous
    is_usable = np.isfinite(ratios) & (ratios != 0)
    is_flagged = compute_share(ratios < 0, is_usable) > MIN_FLIPPED_SHARE
    is_flagged &= is_usable.sum(axis=0) >= parameters.min_negated_count
    if not is_flagged.any() or grid.history_length == 1:
        return None
    products = (grid.old[:, 1:] * grid.old[:, :-1])[:, grid.select_comparable_steps()]
    if compute_share(products < 0, np.abs(products) > 0).max() >= parameters.max_past_negated_share:
        return None
    cells = select_first_period(grid, is_flagged) & (ratios < 0)
    mirrored_steps = np.abs(grid.rescale(-grid.added) - grid.rescale(grid.previous))
    limits = grid.compute_step_limits(min_step_count=1) * parameters.max_spread_multiple + parameters.spread_margin
    is_mirrored = compute_quantile((mirrored_steps - limits)[cells]) <= 0
    return Anomaly(grid, cells, "has the opposite sign to its series", "sign_flipped", -1.0) if is_mirrored else None


def find_shuffled_periods(grid: SeriesGrid, parameters: MovedPeriodParameters) -> Anomaly | None:
    distances = _compute_distances(grid.previous, grid.added)
    if not (distances > parameters.min_shuffled_distance).any():
        return None
    past = _compute_distances(grid.old[:, :-1], grid.old[:, 1:])[grid.select_comparable_steps()]
    past = past[np.isfinite(past)]
    if len(past) == 0:
        return None
    multiple = parameters.min_distance_multiple * (1 if len(past) >= parameters.min_distance_step_count else 2)
    distances = np.minimum(distances, _compute_distances(grid.old[:, -1:], grid.added))
    for period in np.flatnonzero(distances > max(parameters.min_shuffled_distance, multiple * float(past.max()))):
        is_known = np.isfinite(grid.previous[:, period] + grid.added[:, period])
        before, after = grid.previous[is_known, period], grid.added[is_known, period]
        if (
            len(np.unique(after)) >= parameters.min_shuffled_count
            and compute_sorted_distance_ratio(before, after) < parameters.max_sorted_distance_ratio
        ):
            cells = is_known[:, None] & (np.arange(len(distances)) == period)
            return Anomaly(grid, cells, "has other series' values", "misaligned")
    return None


def _compute_distances(before: Floats, after: Floats) -> Floats:
    """Return each period's mean relative difference, over the series in which either value is not zero."""
    counts = (np.abs(before) + np.abs(after) > 0).sum(axis=0)
    return compute_finite_difference(before, after).sum(axis=0) / counts
