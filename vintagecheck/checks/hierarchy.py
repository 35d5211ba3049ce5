"""How agreement falls off down the hierarchy."""

import numpy as np

from vintagecheck.checks.statistical import SPEARMAN
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.features import cite_level
from vintagecheck.model.check import Findings, Judge, Precedence, ThresholdSpec, check
from vintagecheck.model.formatting import format_location, format_percent


@check(
    "spearman_diff",
    "On a hierarchy edge with either Spearman below `correlation`, "
    "(parent's - child's) / parent's is above the limit or negative.",
    "warning",
    ThresholdSpec("spearman-diff", 0.1, "The largest relative drop in Spearman from parent to child that passes."),
    Precedence.STATISTIC,
)
def check_spearman_drop(comparison: Comparison, judge: Judge) -> Findings:
    variables, levels, spearman = comparison.numeric_variables, comparison.levels, comparison.statistics.spearman
    level_indexes = {level: index for index, level in enumerate(levels)}
    is_weak = spearman < judge.with_check(SPEARMAN).get_limits(variables, levels)
    limits = judge.get_limits(variables, levels)
    for parent, child in comparison.pairing.hierarchy.edges:
        if absent := [level for level in (parent, child) if level not in level_indexes]:
            yield judge.skip(
                f"no row has the level {absent[0]}, so the edge {parent} > {child} was not tested", None, child
            )
            continue
        upper, lower = level_indexes[parent], level_indexes[child]
        drops = (spearman[:, upper] - spearman[:, lower]) / spearman[:, upper]
        for index in np.flatnonzero(np.isnan(drops)).tolist():
            yield judge.skip(f"Spearman is undefined on the edge {parent} > {child}", variables[index], child)
        is_failed = ((drops > limits[:, lower]) | (drops < 0)) & (is_weak[:, upper] | is_weak[:, lower])
        for index in np.flatnonzero(is_failed).tolist():
            yield judge.finding(
                f"{format_location(variables[index], child)}: ranks correlate at {spearman[index, lower]:.2f}, against "
                f"{spearman[index, upper]:.2f} at {parent} "
                f"(limit: a drop of {format_percent(limits[index, lower])}, and no rise).",
                variables[index],
                child,
                value=drops[index],
                parent_level=parent,
                **cite_level(comparison, index, lower),
            )
