"""Statistics that fail by chance in a variable that is mostly noise."""

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.screening import flag_noisy_levels
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.model.check import Candidate

MIN_VOLATILE_SPEARMAN = 0.4
MIN_KS_MARGIN = 0.15
"""How far the KS distance must stay below Spearman's coefficient. In a large table, the p-value fails on any drift."""


def _locate_cell(candidate: Candidate, comparison: Comparison) -> tuple[int, int]:
    finding = candidate.finding
    return comparison.variable_indexes[str(finding.variable)], comparison.levels.index(finding.level)


@suppression_rule(
    "noisy_variable",
    "`hybrid` or `magnitude` on whole numbers with a median up to 20, or with over 5% of values on each side of zero.",
)
def explain_noisy_variable(candidate: Candidate, comparison: Comparison) -> str | None:
    if candidate.finding.check not in ("hybrid", "magnitude"):
        return None
    is_noisy = flag_noisy_levels(comparison)[_locate_cell(candidate, comparison)]
    return "The variable is mostly noise." if is_noisy else None


@suppression_rule(
    "volatile_variable",
    "`hybrid` where ranks still correlate above 0.4, and the KS distance is 0.15 or more below that.",
)
def explain_volatile_variable(candidate: Candidate, comparison: Comparison) -> str | None:
    if candidate.finding.check != "hybrid":
        return None
    cell, statistics = _locate_cell(candidate, comparison), comparison.statistics
    spearman = statistics.spearman[cell]
    is_volatile = spearman > MIN_VOLATILE_SPEARMAN and statistics.ks_statistic[cell] < spearman - MIN_KS_MARGIN
    return "The distribution hardly moved." if is_volatile else None
