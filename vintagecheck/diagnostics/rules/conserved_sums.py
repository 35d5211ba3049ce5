"""Values that fell to zero while a sum that they belong to held: they moved elsewhere, and were not lost."""

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.invariants.sum_status import get_intact_sums
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.metrics.row_values import read_old_values, read_values
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.model.check import Candidate

MAX_RESET_SHARE = 0.25
"""A remainder is a small part of its total. A larger part that vanishes into another was misclassified."""
MAX_TOTAL_LOSS = 0.25
"""A total that lost more than this share of the zeroed amount was recomputed from the damaged part."""
MAX_SUM_CHANGE = 0.02
"""As a share of the zeroed amount. Unrelated revisions seldom cancel a loss this closely."""
MAX_SHARE_VALUE = 100


def _find_zeroed_rows(candidate: Candidate, comparison: Comparison) -> Ints | None:
    """The cited rows, if the finding is about pairs of a numeric variable that are all zero now."""
    finding = candidate.finding
    if finding.cause not in ("zero_filled", "constant") or finding.side or candidate.get_new_rows is None:
        return None
    if finding.variable not in comparison.variable_indexes:
        return None
    rows = candidate.get_new_rows()
    return None if read_values(comparison, finding.variable, NEW)[rows].any() else rows


@suppression_rule(
    "reset_within_identity",
    "Zeros in a small part of a sum that still holds, where the other parts took up the amount.",
)
def explain_reset(candidate: Candidate, comparison: Comparison) -> str | None:
    if (rows := _find_zeroed_rows(candidate, comparison)) is None:
        return None
    name = str(candidate.finding.variable)
    amount = np.nansum(np.abs(read_old_values(comparison, name, rows)))
    for total in sorted(item.total for item in get_intact_sums(comparison) if name in item.parts):
        old, new = (
            np.nansum(read_old_values(comparison, total, rows)),
            np.nansum(read_values(comparison, total, NEW)[rows]),
        )
        if amount <= MAX_RESET_SHARE * old and old - new <= MAX_TOTAL_LOSS * amount:
            return f"It still adds up to {total}, which did not lose the amount."
    return None


@suppression_rule("conserved_share", "Zeros in a column of shares whose sum is unchanged.")
def explain_conserved_share(candidate: Candidate, comparison: Comparison) -> str | None:
    if (rows := _find_zeroed_rows(candidate, comparison)) is None:
        return None
    name = str(candidate.finding.variable)
    old, new = comparison.get_paired_values(name)
    all_old = read_values(comparison, name, OLD)
    is_share = np.nanmin(all_old) >= 0 and np.nanmax(all_old) <= MAX_SHARE_VALUE
    amount = np.nansum(read_old_values(comparison, name, rows))
    is_conserved = abs(np.nansum(new) - np.nansum(old)) < MAX_SUM_CHANGE * amount
    return "The column's sum is unchanged." if is_share and is_conserved else None
