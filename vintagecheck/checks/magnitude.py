"""RESTORE's test of the order of magnitude."""

import numpy as np

from vintagecheck.checks.statistical import iter_flagged_cells, skip_cells
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.features import cite_level
from vintagecheck.model.check import Findings, Judge, Precedence, ThresholdSpec, check
from vintagecheck.model.formatting import format_location, format_number

CENTRAL_STATISTICS = ("mean", "median")
ZERO_TOLERANT_STATISTICS = ("median", "min")
"""These are often zero on one side in a sound pair."""


@check(
    "magnitude",
    "The min, max, mean or median changed by the limit or more, or changed sign. "
    "A warning for the min or max, and for a variable that is mostly noise.",
    threshold=ThresholdSpec("magnitude", 10, "The factor at which a change of scale fails.", low=1),
    precedence=Precedence.STATISTIC,
)
def check_magnitude(comparison: Comparison, judge: Judge) -> Findings:
    limits = judge.get_limits(comparison.numeric_variables, comparison.levels)
    values = {
        name: [getattr(side, name) for side in comparison.statistics.sides]
        for name in (*CENTRAL_STATISTICS, "max", "min")
    }
    failures = {}
    for name, (old, new) in values.items():
        has_moved = (np.abs(new) >= np.abs(old) * limits) | (np.abs(old) >= np.abs(new) * limits)
        failures[name] = (has_moved | (old * np.sign(new) < 0)) & (old != 0) & (new != 0)
        has_one_zero = (old == 0) != (new == 0)
        if name in ZERO_TOLERANT_STATISTICS:
            yield from skip_cells(comparison, judge, has_one_zero, f"the {name} is zero on one side")
        else:
            failures[name] |= has_one_zero
    for cell, variable, level in iter_flagged_cells(comparison, np.any(list(failures.values()), axis=0)):
        name = next(name for name in failures if failures[name][cell])
        old, new = (side[cell] for side in values[name])
        yield judge.finding(
            f"{format_location(variable, level)}: the {name} {_describe_change(old, new)} "
            f"(limit {limits[cell]:g}-fold, same sign).",
            variable,
            level,
            value=new / old,
            severity="error" if name in CENTRAL_STATISTICS else "warning",
            detail=f"It was {format_number(old)} and is {format_number(new)}.",
            **cite_level(comparison, *cell),
        )


def _describe_change(old: float, new: float) -> str:
    if old == 0 or new == 0:
        return "went from zero" if old == 0 else "went to zero"
    if (old < 0) != (new < 0):
        return "changed sign"
    return f"{'rose' if abs(new) > abs(old) else 'fell'} {format_number(max(new / old, old / new))}-fold"
