"""Values that varied and are now all the same, or the reverse."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.screening import flag_noisy_levels
from vintagecheck.metrics.evidence import Evidence
from vintagecheck.metrics.paired_column import PairedColumn
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_location, format_number


@dataclass(frozen=True)
class ConstantParameters:
    year_range: tuple[int, int] = (1950, 2100)  # A column of reference years moves on, and may catch up everywhere.
    min_noisy_distinct_count: int = 5  # Fewer small counts can come to agree by chance.
    min_row_count: int = 4  # So can fewer rows...
    min_small_level_smape: float = 0.2  # ...unless they moved this far.


@detector(
    "constant",
    "Values that varied are now all the same, or a column of zeros came to life.",
    Precedence.CONSTANT,
    ConstantParameters(),
)
def detect_constant(comparison: Comparison, judge: Judge, parameters: ConstantParameters) -> Findings:
    statistics, names, is_noisy = comparison.statistics, comparison.numeric_variables, flag_noisy_levels(comparison)
    old_low, new_low = (np.fmin.reduce(side.min, axis=1) for side in statistics.sides)
    old_high, new_high = (np.fmax.reduce(side.max, axis=1) for side in statistics.sides)
    is_constant = (new_low == new_high) & (old_low < old_high)
    first_year, last_year = parameters.year_range
    for index in np.flatnonzero(is_constant).tolist():
        is_year = first_year <= old_low[index] <= old_high[index] <= new_low[index] <= last_year
        is_year = is_year and comparison.summaries[names[index]].is_integer
        yield _report_constant(comparison, judge, names[index], None, float(new_low[index]), not is_year)
    was_zero = (old_low == 0) & (old_high == 0) & (new_low < new_high)
    for index in np.flatnonzero(was_zero & ~is_noisy.all(axis=1) & (statistics.new.median != 0).any(axis=1)).tolist():
        summary = f"{names[index]} was zero in every row and now has values: was the old vintage broken?"
        yield judge.finding(summary, names[index], cause="was_zero", **_cite_changes(comparison, names[index], None))
    is_level_constant = (statistics.new.min == statistics.new.max) & (statistics.old.min < statistics.old.max)
    is_chance = is_noisy & (statistics.old.distinct_count < parameters.min_noisy_distinct_count)
    is_chance |= (statistics.n < parameters.min_row_count) & (statistics.smape < parameters.min_small_level_smape)
    for index, level_index in np.argwhere(is_level_constant & ~is_constant[:, None]).tolist():
        value, is_defect = float(statistics.new.min[index, level_index]), not is_chance[index, level_index]
        yield _report_constant(comparison, judge, names[index], level_index, value, is_defect)


def _cite_changes(comparison: Comparison, name: str, level_index: int | None) -> Evidence:
    column = PairedColumn.from_features(comparison, name)
    rows = slice(0, len(column)) if level_index is None else column.get_level_rows(level_index)
    return column.cite_rows(np.flatnonzero(column.old[rows] != column.new[rows]) + rows.start)


def _report_constant(
    comparison: Comparison, judge: Judge, name: str, level_index: int | None, value: float, is_defect: bool
) -> Candidate:
    level = None if level_index is None else comparison.levels[level_index]
    return judge.finding(
        f"{format_location(name, level)} varied and now has one value in every row: overwritten by a default?",
        name,
        level,
        severity="error" if is_defect else "warning",
        cause="constant" if is_defect else None,
        detail=f"The value is {format_number(value)}.",
        **_cite_changes(comparison, name, level_index),
    )
