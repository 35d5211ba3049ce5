"""Added cells that hold another variable's values: two columns swapped, or one copied over another."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.series.added.anomaly import Anomaly, report_anomaly
from vintagecheck.detectors.series.added.quantities import (
    MIN_SCREENED_STEP,
    find_moved_series,
    list_panel_quantities,
    read_recent_grid,
)
from vintagecheck.metrics.series_grid import Quantity, SeriesGrid
from vintagecheck.model.arrays import Floats, Ints, Mask
from vintagecheck.model.check import Findings, Judge, Precedence
from vintagecheck.numerics.distance import compute_finite_difference


@dataclass(frozen=True)
class MixedColumnParameters:
    min_step_multiple: float = 2  # Of a series' largest recent step, for a cell to be looked up in other variables.
    max_examined_cells: int = 8  # For each variable: those with the most unusual steps.
    min_matched_share: float = 0.5  # Of the examined cells.
    min_past_difference: float = 0.1  # Columns that were nearly equal before may meet.
    min_copied_digits: float = 3  # Equal digits, beyond those that a search of all variables finds by chance.
    max_digits: float = 6  # Credited for an unrounded float.
    min_swap_evidence: float = 1  # The same for a swap, whose digits are those of its step over its tolerance.
    swap_margin: float = 0.02
    swap_limit_multiple: float = 1.5  # Of the other variable's largest recent step.


@dataclass(frozen=True)
class _Suspects:
    series: Ints
    periods: Ints


@detector(
    "added_wrong_column",
    "In an added period, a variable leaves its series and equals another variable, or two have changed places.",
    Precedence.ADDED_PERIOD,
    MixedColumnParameters(),
)
def detect_mixed_columns(comparison: Comparison, judge: Judge, parameters: MixedColumnParameters) -> Findings:
    for quantities in list_panel_quantities(comparison):
        if len(quantities) == 1:
            continue
        suspects = [_find_suspects(comparison, quantity, parameters) for quantity in quantities]
        series = np.unique(np.concatenate([cells.series for cells in suspects]))
        if len(series) == 0:
            continue
        grids = [read_recent_grid(quantity, series) for quantity in quantities]
        for index, source_index, cause in _match_variables(grids, suspects, parameters):
            quantity, source = quantities[index], quantities[source_index]
            if anomaly := _build_anomaly(quantity, source, cause, parameters):
                yield from report_anomaly(comparison, judge, quantity, anomaly)


def _flag_unusual_steps(grid: SeriesGrid, parameters: MixedColumnParameters) -> Mask:
    return grid.added_steps > np.maximum(parameters.min_step_multiple * grid.compute_step_limits(), MIN_SCREENED_STEP)


def _find_suspects(comparison: Comparison, quantity: Quantity, parameters: MixedColumnParameters) -> _Suspects:
    moved = find_moved_series(comparison, quantity)
    if len(moved) == 0:
        return _Suspects(moved, moved)
    grid = read_recent_grid(quantity, moved)
    series, periods = np.nonzero(_flag_unusual_steps(grid, parameters))
    multiples = (grid.added_steps / grid.compute_step_limits())[series, periods]
    worst = np.argsort(-multiples, kind="stable")[: parameters.max_examined_cells]
    return _Suspects(moved[series[worst]], periods[worst])


def _match_variables(
    grids: list[SeriesGrid], suspects: list[_Suspects], parameters: MixedColumnParameters
) -> Iterator[tuple[int, int, str]]:
    """Yield the index of a variable, the index of the one whose values it holds, and the cause."""
    added, previous = np.array([grid.added for grid in grids]), np.array([grid.previous for grid in grids])
    tolerances = np.array([_compute_tolerances(grid, parameters)[:, 0] for grid in grids])
    chance_digits = math.log10(len(grids) * sum(len(cells.series) for cells in suspects))
    for index, cells in enumerate(suspects):
        rows = np.searchsorted(grids[index].series, cells.series)
        values, before, limits = added[:, rows, cells.periods], previous[:, rows, cells.periods], tolerances[:, rows]
        was_different = compute_finite_difference(before, before[index]) > parameters.min_past_difference
        is_copy = was_different & (values == values[index]) & (values != 0)
        digits = np.log10(np.abs(values[index]) / grids[index].resolution).clip(max=parameters.max_digits)
        # The source of a copy continues its own series.
        is_copy &= _compute_log_distance(values, before) < _compute_log_distance(values[index], before[index])
        is_swap = was_different & (_compute_log_distance(values[index], before) <= limits)
        is_swap &= _compute_log_distance(values, before[index]) <= limits[index]
        swap_digits = np.log10(_compute_log_distance(before, before[index]) ** 2 / (limits * limits[index]))
        for cause, is_match, evidence, minimum in (
            ("column_copied", is_copy, digits, parameters.min_copied_digits),
            ("columns_swapped", is_swap, swap_digits, parameters.min_swap_evidence),
        ):
            is_common = is_match.sum(axis=1) >= parameters.min_matched_share * len(rows)
            scores = np.where(is_match, evidence, 0).sum(axis=1) * is_common
            if scores.max() >= minimum + chance_digits:
                yield index, int(scores.argmax()), cause
                break


def _compute_tolerances(grid: SeriesGrid, parameters: MixedColumnParameters) -> Floats:
    return parameters.swap_limit_multiple * grid.compute_step_limits() + parameters.swap_margin


def _compute_log_distance(first: Floats, second: Floats) -> Floats:
    """NaN for values of opposite sign."""
    return np.abs(np.log(first / second))


def _build_anomaly(
    quantity: Quantity, source: Quantity, cause: str, parameters: MixedColumnParameters
) -> Anomaly | None:
    """Flag all cells that match, in the periods that have an unusual step once the season is considered."""
    grid, source_grid = quantity.read_grid(), source.read_grid()
    if cause == "column_copied":
        is_match = (grid.added == source_grid.added) & (grid.old[:, -1:] != source_grid.old[:, -1:])
    else:
        last, source_last = grid.previous[:, :1], source_grid.previous[:, :1]
        is_match = np.abs(grid.added - source_last) < np.abs(grid.added - last)
        is_match &= np.abs(source_grid.added - last) < np.abs(source_grid.added - source_last)
    is_unusual = is_match & _flag_unusual_steps(grid, parameters)
    if not is_unusual.any():
        return None
    # A whole period is cited with its later ones; otherwise cells that match by chance would be cited too.
    is_whole_period = is_match.sum(axis=0) > grid.has_row.sum(axis=0) / 2
    cells = is_unusual | (is_match & is_whole_period & np.logical_or.accumulate(is_unusual.any(axis=0)))
    source_name = (
        source.columns[source.panel.history_length + int(cells.any(axis=0).argmax())] if source.columns else source.name
    )
    predicate = f"equals {source_name}" if cause == "column_copied" else f"has changed places with {source_name}"
    return Anomaly(grid, cells, predicate, cause, related=(source_name,))
