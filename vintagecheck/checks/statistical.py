"""The statistical tests of RESTORE (arXiv:1903.03676), for each variable and level."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.features import cite_level
from vintagecheck.metrics.level_statistics import LevelStatistics
from vintagecheck.model.arrays import Floats, Mask
from vintagecheck.model.check import Check, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.finding import Skipped
from vintagecheck.model.formatting import format_location, format_number, format_percent

CORRELATION = ThresholdSpec("correlation", 0.8, "The lowest Pearson or Spearman coefficient that passes.", -1, 1)
MAX_LISTED_SKIPS = 20
"""A variable that is skipped at more levels gets one entry for them all."""


def iter_flagged_cells(comparison: Comparison, flags: Mask) -> Iterator[tuple[tuple[int, int], str, str | None]]:
    """Yield the index into the statistics, the variable and the level of each flagged cell."""
    for variable_index, level_index in np.argwhere(flags).tolist():
        yield (
            (variable_index, level_index),
            comparison.numeric_variables[variable_index],
            comparison.levels[level_index],
        )


def skip_cells(comparison: Comparison, judge: Judge, flags: Mask, reason: str) -> Iterator[Skipped]:
    is_summarized = flags.sum(axis=1) > MAX_LISTED_SKIPS
    for index in np.flatnonzero(is_summarized).tolist():
        yield judge.skip(f"{reason}, at {flags[index].sum():,} levels", comparison.numeric_variables[index])
    for _, variable, level in iter_flagged_cells(comparison, flags & ~is_summarized[:, None]):
        yield judge.skip(reason, variable, level)


@dataclass(frozen=True)
class _StatisticTest:
    """Holds one statistic to a limit. It is the `find` of its Check."""

    get_values: Callable[[LevelStatistics], Floats]
    is_upper_limit: bool
    describe_failure: Callable[[float, float], str]
    undefined_reason: str | None = None
    """Why the statistic is undefined for a level that has pairs, if not for one row or constant values."""

    def flag_failures(self, comparison: Comparison, judge: Judge) -> Mask:
        values = self.get_values(comparison.statistics)
        limits = judge.get_limits(comparison.numeric_variables, comparison.levels)
        return values > limits if self.is_upper_limit else values < limits

    def __call__(self, comparison: Comparison, judge: Judge) -> Findings:
        values, counts = self.get_values(comparison.statistics), comparison.statistics.n
        limits = judge.get_limits(comparison.numeric_variables, comparison.levels)
        for cell, variable, level in iter_flagged_cells(comparison, self.flag_failures(comparison, judge)):
            value, limit = float(values[cell]), float(limits[cell])
            summary = f"{format_location(variable, level)}: {self.describe_failure(value, limit)}."
            yield judge.finding(summary, variable, level, value=value, threshold=limit, **cite_level(comparison, *cell))
        is_undefined = np.isnan(values) & ~np.isnan(limits)
        reasons = [(counts == 1, "only one row"), (counts > 1, "the values are constant")]
        reasons = [(counts > 0, self.undefined_reason)] if self.undefined_reason else reasons
        for flags, reason in [(counts == 0, "no paired values"), *reasons]:
            yield from skip_cells(comparison, judge, is_undefined & flags, reason)


def _declare_test(name: str, description: str, threshold: ThresholdSpec, test: _StatisticTest) -> Check:
    return Check(name, description, test, "warning", threshold, precedence=Precedence.STATISTIC)


MRE = _declare_test(
    "mre",
    "The mean of abs(old - new) / abs(old), over rows where old is not zero, is above the limit.",
    ThresholdSpec("mre", 0.2, "The highest mean relative error that passes."),
    _StatisticTest(
        lambda statistics: statistics.mre,
        True,
        lambda value, limit: f"values moved by {format_percent(value)} on average (limit {format_percent(limit)})",
        "every old value is zero",
    ),
)
SMAPE = _declare_test(
    "smape",
    "The mean of 2 abs(old - new) / (abs(old) + abs(new)), with 0 for two zeros, is above the limit.",
    ThresholdSpec("smape", None, "The highest symmetric error that passes.", high=2),
    _StatisticTest(
        lambda statistics: statistics.smape,
        True,
        lambda value, limit: f"the symmetric error is {format_percent(value)} (limit {format_percent(limit)})",
    ),
)
SCALED_ERROR = _declare_test(
    "scaled_error",
    "The mean absolute change, over the old values' mean absolute deviation from their mean, is above the limit.",
    ThresholdSpec("scaled-error", None, "The highest scaled error that passes."),
    _StatisticTest(
        lambda statistics: statistics.scaled_error,
        True,
        lambda value, limit: (
            f"values moved by {format_number(value)} times their old spread (limit {format_number(limit)})"
        ),
    ),
)
PEARSON = _declare_test(
    "pearson",
    "Pearson's coefficient of old and new is below the limit.",
    CORRELATION,
    _StatisticTest(
        lambda statistics: statistics.pearson,
        False,
        lambda value, limit: f"old and new values correlate at {value:.3f} (limit {limit:g})",
    ),
)
SPEARMAN = _declare_test(
    "spearman",
    "Spearman's coefficient, with average ranks for ties, is below the limit.",
    CORRELATION,
    _StatisticTest(
        lambda statistics: statistics.spearman,
        False,
        lambda value, limit: f"the rows' order changed: ranks correlate at {value:.3f} (limit {limit:g})",
    ),
)
DISTRIBUTION = _declare_test(
    "distribution",
    "The two-sample Kolmogorov-Smirnov p-value is below the limit. It is exact under 100 rows, where it ignores ties.",
    ThresholdSpec("significance", 0.01, "The lowest p-value that passes.", high=1),
    _StatisticTest(
        lambda statistics: statistics.ks_p_value,
        False,
        lambda value, limit: f"the distribution changed (p = {value:.2g}, limit {limit:g})",
    ),
)


def _check_all_parts(comparison: Comparison, judge: Judge) -> Findings:
    statistics, fails_all = comparison.statistics, np.ones(comparison.statistics.n.shape, bool)
    for part in judge.check.parts:
        assert isinstance(part.find, _StatisticTest)
        fails_all &= part.find.flag_failures(comparison, judge.with_check(part))
    for cell, variable, level in iter_flagged_cells(comparison, fails_all):
        summary = (
            f"{format_location(variable, level)}: mre, pearson, spearman and distribution all fail; values moved by "
            f"{format_percent(statistics.mre[cell])} on average and ranks correlate at {statistics.spearman[cell]:.2f}."
        )
        yield judge.finding(summary, variable, level, value=statistics.mre[cell], **cite_level(comparison, *cell))


HYBRID = Check(
    "hybrid",
    "mre, pearson, spearman and distribution all fail together. A warning for a variable that is mostly noise.",
    _check_all_parts,
    precedence=Precedence.STATISTIC,
    parts=(MRE, PEARSON, SPEARMAN, DISTRIBUTION),
)
