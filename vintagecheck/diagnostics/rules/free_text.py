"""Notes come and go."""

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.model.check import Candidate


@suppression_rule("free_text", "`nulls` in a text column that is sparse, or long and has gaps.", "info")
def explain_free_text(candidate: Candidate, comparison: Comparison) -> str | None:
    finding = candidate.finding
    is_note = finding.check == "nulls" and comparison.summaries[str(finding.variable)].is_free_text
    return "The column holds notes." if is_note else None
