"""A code has no magnitude, so the ratio of its new to its old value means nothing."""

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.model.check import Candidate
from vintagecheck.profile.roles import get_roles

MAGNITUDE_CHECKS = ("outlier", "scaled_rows", "added_rows", "magnitude")


@suppression_rule("code_column", "An inexact finding about the size of some values, in a column of codes.")
def explain_code_column(candidate: Candidate, comparison: Comparison) -> str | None:
    finding = candidate.finding
    is_about_size = finding.check in MAGNITUDE_CHECKS and finding.cause in ("scaled", "outlier", None)
    is_code = is_about_size and get_roles(comparison.profile).get(finding.variable or "") == "code"
    return "The column holds codes." if is_code and not candidate.is_exact else None
