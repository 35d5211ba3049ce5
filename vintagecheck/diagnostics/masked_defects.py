"""Defects behind another one: an accepted change of unit, or a broken level that distorts the rest of its column."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.model.check import Candidate, Check, Precedence
from vintagecheck.model.finding import Finding
from vintagecheck.pairing.schema import Variable


def get_column_factor(finding: Finding) -> float | None:
    """The factor of a finding that a whole column was scaled or negated."""
    return finding.factor if finding.check == "scaled" and finding.level is None else None


def is_value_check(check: Check) -> bool:
    """Whether a check judges values by their scale. Sums and missing values hold or break in any unit."""
    return Precedence.COLUMN_SCALE <= check.precedence <= Precedence.ADDED_CELL


def undo_accepted_factors(
    comparison: Comparison, candidates: Sequence[Candidate], accepted_variables: Collection[str | None]
) -> list[Variable]:
    """The variables among `accepted_variables` that were scaled, each set to be read in its old unit."""
    findings = (candidate.finding for candidate in candidates if candidate.finding.variable in accepted_variables)
    factors = {str(finding.variable): factor for finding in findings if (factor := get_column_factor(finding))}
    return [
        replace(comparison.variables[name], new_divisor=factor, new_decimals=comparison.summaries[name].old.decimals)
        for name, factor in factors.items()
    ]


def mask_broken_levels(comparison: Comparison, candidates: Sequence[Candidate]) -> list[Variable]:
    """The numeric variables that have a diagnosed defect at some of their levels, each set to be read without those."""
    levels_by_variable: dict[str, set[str | None]] = {}
    for candidate in candidates:
        finding = candidate.finding
        if finding.cause and finding.variable in comparison.variable_indexes and is_value_check(candidate.check):
            levels_by_variable.setdefault(finding.variable, set()).add(finding.level)
    variables = []
    for name, levels in levels_by_variable.items():
        if None not in levels and len(levels) < len(comparison.levels):
            is_masked = np.array([level in levels for level in comparison.levels])
            old_rows, new_rows = (np.flatnonzero(is_masked[side.level_ids]) for side in comparison.index.sides)
            variables.append(replace(comparison.variables[name], masked_rows=(old_rows, new_rows)))
    return variables
