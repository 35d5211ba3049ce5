"""A finding that most earlier releases had too describes how the table is published, and not a defect."""

from dataclasses import replace

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.history.usual import get_usable_history, get_usual_values
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.metrics.step_statistics import get_step_statistics
from vintagecheck.model.arrays import OLD
from vintagecheck.model.check import Candidate, Precedence
from vintagecheck.model.finding import Finding
from vintagecheck.profile.history.step import compute_row_share, get_finding_kind

MIN_STEP_SHARES = {"error": 0.4, "warning": 0.3}
"""The share of earlier steps that must have had the finding. An error needs more evidence, but one in every
other release, as when two sources take turns, must qualify."""
MAX_SIZE_MULTIPLE = 2.0
"""Of the usual number of rows, and of the usual movement of the variable."""
MIN_COMPARED_MOVEMENT = 0.01
"""A smaller mean move, or loss of rank correlation, is never unusual."""
ROTATING_CHECKS = ("unpaired_rows", "missing_column")
"""The structural errors that a rolling window causes. Any other leaves data uncompared, however often it recurs."""


@suppression_rule(
    "usual_finding",
    "With history: the same finding, at a like size, in at least three earlier releases that were not undone, and "
    "in 40% of them (30% for a warning).",
    "info",
)
def explain_usual_finding(candidate: Candidate, comparison: Comparison) -> str | None:
    finding, history = candidate.finding, get_usable_history(comparison)
    is_fault = candidate.is_exact or (
        candidate.check.precedence == Precedence.STRUCTURE and finding.check not in ROTATING_CHECKS
    )
    if history is None or (finding.severity == "error" and is_fault):
        return None
    kind = get_finding_kind(comparison, finding, OLD)
    frequency = history.findings.get(kind) or history.findings.get(replace(kind, severity="error"))
    if frequency is None or frequency.step_count < MIN_STEP_SHARES[finding.severity] * history.step_count:
        return None
    is_larger = compute_row_share(comparison, finding) > MAX_SIZE_MULTIPLE * frequency.row_share
    if is_larger or _has_unusual_movement(comparison, finding):
        return None
    return f"This is usual, as in {frequency.step_count} of {history.step_count} earlier releases."


def _has_unusual_movement(comparison: Comparison, finding: Finding) -> bool:
    if finding.side is not None or finding.variable not in comparison.variable_indexes:
        return False
    current, row = get_step_statistics(comparison), comparison.variable_indexes[str(finding.variable)]
    levels = slice(None) if finding.level is None else comparison.levels.index(finding.level)
    # A single cell does not show in the mean, and may be an error that is far larger than the usual ones.
    fields = ("mean_move", "rank_loss", *["worst_move"] * (finding.severity == "error"))
    for field in fields:
        limits = np.maximum(MAX_SIZE_MULTIPLE * get_usual_values(comparison, field)[row, levels], MIN_COMPARED_MOVEMENT)
        if np.any(getattr(current, field)[row, levels] > limits):
            return True
    return False
