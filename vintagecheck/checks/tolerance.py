"""Row-by-row tolerances, for variables that should hardly move."""

from dataclasses import replace

import numpy as np

from vintagecheck.checks.statistical import iter_flagged_cells
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.evidence import cite_pairs
from vintagecheck.model.check import Check, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.formatting import format_count, format_location, format_number, format_percent

ABSOLUTE = ThresholdSpec("abs-tolerance", None, "How far any row may move, in the variable's unit.")
RELATIVE = ThresholdSpec(
    "rel-tolerance", None, "How far any row may move, as a share of its old value. It adds to abs-tolerance."
)
ROUNDING_ERROR = 4e-16
"""So that 1.1 - 1.0 is within a tolerance of 0.1."""


def _check_tolerance(comparison: Comparison, judge: Judge) -> Findings:
    judges = [judge.with_check(replace(judge.check, threshold=spec)) for spec in (ABSOLUTE, RELATIVE)]
    limits = np.array([part.get_limits(comparison.numeric_variables, comparison.levels) for part in judges])
    is_tested = ~np.isnan(limits).all(axis=0) & (comparison.statistics.changed > 0)
    for (variable_index, level_index), name, level in iter_flagged_cells(comparison, is_tested):
        span = slice(*comparison.index.bounds[level_index : level_index + 2])
        old, new = (values[span] for values in comparison.get_paired_values(name))
        absolute, relative = np.nan_to_num(limits[:, variable_index, level_index]).tolist()
        changes = np.abs(new - old)
        excesses = changes - absolute - (relative + ROUNDING_ERROR * bool(absolute or relative)) * np.abs(old)
        if len(rows := np.flatnonzero(excesses > 0)):
            terms = [format_number(absolute)] * bool(absolute or not relative) + [format_percent(relative)] * bool(
                relative
            )
            binding_judge = judges[int(np.isnan(limits[0, variable_index, level_index]))]
            extent = format_count(len(rows), "row")
            yield binding_judge.finding(
                f"{format_location(name, level)} moved by more than {' plus '.join(terms)} in {extent}.",
                name,
                level,
                value=changes[rows].max(),
                **cite_pairs(comparison, name, rows + span.start, excesses[rows]),
            )


TOLERANCE = Check(
    "tolerance",
    "A row moved by more than abs-tolerance + rel-tolerance x abs(old).",
    _check_tolerance,
    threshold=ABSOLUTE,
    other_thresholds=(RELATIVE,),
    precedence=Precedence.STATISTIC,
)
