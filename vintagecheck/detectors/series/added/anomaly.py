"""What a rule finds in added periods, and the findings that report it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.series.plots import build_series_plot, format_series_name
from vintagecheck.metrics.evidence import cite_rows, format_example_labels
from vintagecheck.metrics.panels import NO_ROW
from vintagecheck.metrics.series_grid import Quantity, SeriesGrid
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints, Mask
from vintagecheck.model.check import Candidate, Judge
from vintagecheck.model.formatting import format_count

PLOTTED_HISTORY_LENGTH = 60


@dataclass(frozen=True)
class Anomaly:
    grid: SeriesGrid
    cells: Mask
    """With the shape of `grid.added`."""
    predicate: str
    """Completes "VARIABLE ... in 3 added rows"."""
    cause: str | None
    """None for a warning."""
    factor: float | None = None
    related: tuple[str, ...] = ()
    may_be_event: bool = False
    """Whether it is a real event, and no defect, if other variables have anomalies in the same cells."""


def select_first_period(grid: SeriesGrid, is_flagged: Mask) -> Mask:
    """Flag the cells of the first flagged period. The step out of a broken period is abnormal too."""
    return grid.has_row & is_flagged & (np.cumsum(is_flagged) == 1)


def report_anomaly(comparison: Comparison, judge: Judge, quantity: Quantity, anomaly: Anomaly) -> Iterator[Candidate]:
    """Yield one candidate for a variable, or one for each added column of a family that has flagged cells."""
    if not quantity.columns:
        yield _build_candidate(comparison, judge, quantity, anomaly, quantity.name)
        return
    periods = np.arange(anomaly.cells.shape[1])
    for period in np.flatnonzero(anomaly.cells.any(axis=0)).tolist():
        column_anomaly = replace(anomaly, cells=anomaly.cells & (periods == period))
        name = quantity.columns[quantity.panel.history_length + period]
        yield _build_candidate(comparison, judge, quantity, column_anomaly, name)


def _build_candidate(
    comparison: Comparison, judge: Judge, quantity: Quantity, anomaly: Anomaly, name: str
) -> Candidate:
    grid = anomaly.grid
    series, periods = np.nonzero(anomaly.cells)
    expected = _compute_expected_values(grid, anomaly.cells)[series, periods]
    order = np.argsort(-np.abs(np.nan_to_num(grid.added[series, periods]) - np.nan_to_num(expected)), kind="stable")
    series, periods = series[order], periods[order]
    rows = quantity.panel.added_rows[grid.series[series], periods]
    cells = (pl.Series(values, nan_to_null=True) for values in (grid.added[series, periods], expected[order]))
    evidence = cite_rows(comparison, NEW, rows, *cells)
    extent = format_count(len(rows), "row" if quantity.columns else "added row")
    reference = "earlier period columns" if quantity.columns else "old rows"
    return judge.finding(
        f"{name} {anomaly.predicate} in {extent}, unlike the {reference}.",
        name,
        value=anomaly.factor,
        severity="error" if anomaly.cause else "warning",
        exceeds_limit=anomaly.cause is not None,
        cause=anomaly.cause,
        factor=anomaly.factor,
        related=anomaly.related,
        detail=format_example_labels(evidence),
        series_plot=_plot_series(
            comparison, quantity, grid.series[series[:1]], int(periods[0]), float(expected[order[0]])
        ),
        **evidence,
    )


def _compute_expected_values(grid: SeriesGrid, cells: Mask) -> Floats:
    """For each added cell, the latest earlier value of its series that is not flagged."""
    is_usable = np.isfinite(grid.new)
    is_usable[:, grid.history_length :] &= ~cells
    latest = np.maximum.accumulate(np.where(is_usable, np.arange(is_usable.shape[1]), 0), axis=1)
    return np.take_along_axis(grid.new, latest[:, grid.history_length - 1 : -1], axis=1)


def _plot_series(
    comparison: Comparison, quantity: Quantity, series: Ints, period: int, expected: float
) -> dict[str, Any]:
    """Plot the one element of `series`, with the range of its usual steps around `expected` at the added `period`."""
    grid, panel = quantity.read_grid(series, PLOTTED_HISTORY_LENGTH), quantity.panel
    start, added_count = panel.history_length - grid.history_length, grid.added.shape[1]
    old_rows, added_rows = panel.old_rows[series[0], start:], panel.added_rows[series[0]]
    is_shown = np.concatenate([old_rows, added_rows]) != NO_ROW
    labels = list(quantity.columns[start:])
    if index := panel.index:
        ranks = np.concatenate([index.period_ranks[OLD][old_rows], index.period_ranks[NEW][added_rows]])
        labels = [index.period_labels[rank] for rank in ranks[is_shown].tolist()]
    centers = np.where(np.arange(len(is_shown)) == grid.history_length + period, expected, np.nan)
    lower, upper = (
        (grid.noise_floor * np.sinh(grid.rescale(centers) + sign * grid.compute_step_limits()))[0, is_shown]
        for sign in (-1, 1)
    )
    old = np.append(grid.old[0], np.full(added_count, np.nan))
    name = format_series_name(comparison, int(added_rows[0])) or quantity.name
    return build_series_plot(name, labels, old[is_shown], grid.new[0, is_shown], (lower, upper))
