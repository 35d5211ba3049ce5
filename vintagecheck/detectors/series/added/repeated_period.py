"""An added period that is a copy of the one before."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.series.added.anomaly import Anomaly, report_anomaly
from vintagecheck.detectors.series.added.quantities import list_panel_quantities, read_sample_grid
from vintagecheck.metrics.series_grid import RECENT_STEP_COUNT, Quantity, SeriesGrid
from vintagecheck.model.arrays import Ints, Mask
from vintagecheck.model.check import Findings, Judge, Precedence


@dataclass(frozen=True)
class RepeatParameters:
    max_unchanged_share: float = 0.25  # Of a series' recent steps. One that is often unchanged proves nothing.
    min_step_count: int = 2
    min_repeated_share: float = 0.8  # Of the cells of the other series.
    min_repeated_count: int = 5
    max_past_share: float = 0.5  # An old period that repeated more of them, such as a Sunday, is a precedent.
    max_precedent_age: int = 60  # In periods.
    min_chance_exponent: float = 6  # The repeats must have a chance below 10 to the minus this, at the usual rates.


@dataclass(frozen=True)
class _Repeats:
    """Over the series that usually change. The counts are by step: the old ones, and then the added ones."""

    cells: Mask
    """By series and added period."""
    repeated_counts: Ints
    eligible_counts: Ints
    exponents: np.ndarray
    """By added period: minus the decimal logarithm of the chance of its repeats."""


@detector(
    "repeated_period",
    "An added period repeats the previous one exactly, in series that seldom stayed unchanged.",
    Precedence.ADDED_PERIOD,
    RepeatParameters(),
)
def detect_repeated_period(comparison: Comparison, judge: Judge, parameters: RepeatParameters) -> Findings:
    for quantities in list_panel_quantities(comparison):
        samples = [_count_repeats(read_sample_grid(quantity), parameters) for quantity in quantities]
        # A single series has one cell for each variable, so the variables are also judged together.
        is_pooled = _flag_repeated_periods(samples, parameters).any()
        suspects = [
            quantity
            for quantity, sample in zip(quantities, samples, strict=True)
            if is_pooled or (sample.cells.any() and _flag_repeated_periods([sample], parameters).any())
        ]
        if suspects:
            yield from _report_repeats(comparison, judge, suspects, parameters)


def _report_repeats(
    comparison: Comparison, judge: Judge, quantities: list[Quantity], parameters: RepeatParameters
) -> Findings:
    repeats = [_count_repeats(quantity.read_grid(), parameters) for quantity in quantities]
    is_pooled = _flag_repeated_periods(repeats, parameters)
    for quantity, counts in zip(quantities, repeats, strict=True):
        cells = counts.cells & (is_pooled | _flag_repeated_periods([counts], parameters))
        if cells.any():
            grid = quantity.read_grid(history_length=1)
            anomaly = Anomaly(grid, cells, "repeats the previous period exactly", "period_repeated")
            yield from report_anomaly(comparison, judge, quantity, anomaly)


def _count_repeats(grid: SeriesGrid, parameters: RepeatParameters) -> _Repeats:
    past = np.diff(grid.old, axis=1)
    recent = past[:, -RECENT_STEP_COUNT:]
    step_counts, unchanged_counts = np.isfinite(recent).sum(axis=1), (recent == 0).sum(axis=1)
    is_changing = (step_counts >= parameters.min_step_count) & (
        unchanged_counts <= parameters.max_unchanged_share * step_counts
    )
    # Two zeros in a row are the subject of another rule.
    changes = np.hstack([past, grid.added - grid.previous])
    changes[np.hstack([grid.old[:, 1:], grid.added]) == 0] = np.nan
    is_repeated, is_eligible = ((flags & is_changing[:, None]) for flags in (changes == 0, np.isfinite(changes)))
    cells = is_repeated[:, past.shape[1] :]
    # The chance of a repeat is its past rate, or if there was none, one last digit in a typical step.
    typical_steps = np.nansum(np.abs(recent), axis=1) / np.maximum(step_counts, 1)
    chances = np.fmax(unchanged_counts / step_counts, grid.resolution / typical_steps).clip(1 / 1000, 1)
    exponents = np.where(cells, -np.log10(chances)[:, None], 0).sum(axis=0)
    return _Repeats(cells, is_repeated.sum(axis=0), is_eligible.sum(axis=0), exponents)


def _flag_repeated_periods(repeats: list[_Repeats], parameters: RepeatParameters) -> Mask:
    repeated = np.sum([counts.repeated_counts for counts in repeats], axis=0)
    eligible = np.sum([counts.eligible_counts for counts in repeats], axis=0)
    exponents = np.sum([counts.exponents for counts in repeats], axis=0)
    shares, start = repeated / np.maximum(eligible, 1), len(repeated) - len(exponents)
    # Before most series have started, the few that exist repeat by chance.
    is_precedent = (shares > parameters.max_past_share) & (eligible >= eligible.max() / 2)
    has_precedent = is_precedent[:start][-parameters.max_precedent_age :].any()
    is_repeated = (shares > parameters.min_repeated_share) & (repeated >= parameters.min_repeated_count)
    return is_repeated[start:] & (exponents >= parameters.min_chance_exponent) & (not has_precedent)
