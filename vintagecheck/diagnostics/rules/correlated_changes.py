"""Rows that moved in many variables at once were usually redefined, not damaged."""

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.metrics.covariates import measure_reference_changes
from vintagecheck.model.check import Candidate
from vintagecheck.numerics.distance import compute_relative_difference

MAX_SAMPLED_ROWS = 64
MIN_CORRELATED_SHARE = 0.5
MAX_ZEROED_SHARE = 0.01
"""A few areas that are zero throughout were suppressed or dissolved. More are a failed join."""


@suppression_rule(
    "correlated_changes",
    "An inexact block, shuffle or small group of zeros, in rows whose other variables moved by a similar amount.",
)
def explain_correlated_changes(candidate: Candidate, comparison: Comparison) -> str | None:
    if candidate.is_exact or candidate.get_new_rows is None or not _is_eligible(candidate, comparison):
        return None
    index, name = comparison.index, str(candidate.finding.variable)
    positions = np.flatnonzero(np.isin(index.new.paired, candidate.get_new_rows()))
    positions = positions[np.argsort(index.weights[positions])[:MAX_SAMPLED_ROWS]]
    differences = compute_relative_difference(*(values[positions] for values in comparison.get_paired_values(name)))
    references = measure_reference_changes(comparison, positions).select(name, np.arange(len(positions)))
    is_correlated = references.flag_correlated(differences).mean() > MIN_CORRELATED_SHARE
    return "Other variables moved in the same rows." if is_correlated else None


def _is_eligible(candidate: Candidate, comparison: Comparison) -> bool:
    finding = candidate.finding
    if (finding.check, finding.cause) == ("piled_up", "zero_filled"):
        return finding.count < MAX_ZEROED_SHARE * len(comparison.index)
    return (finding.check, finding.cause) in {("scaled_rows", "scaled"), ("misaligned", "misaligned")}
