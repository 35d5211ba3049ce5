"""Lost rows that came back under new keys, which `boundary_change` reports."""

import numpy as np

from vintagecheck.detectors.boundaries.changes import find_boundary_changes
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.rows.lost_amounts import find_largest_lost_amount
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.model.arrays import OLD, Ints
from vintagecheck.model.check import Candidate
from vintagecheck.model.formatting import format_count


def _find_unexplained_rows(candidate: Candidate, comparison: Comparison) -> Ints | None:
    """Return None unless `candidate` is about lost rows, of which some came back."""
    finding = candidate.finding
    if (
        finding.check != "unpaired_rows"
        or finding.side != "old"
        or finding.rows is None
        or finding.level not in comparison.levels
    ):
        return None
    if (boundaries := find_boundary_changes(comparison)) is None:
        return None
    old = comparison.index.old
    rows = old.unpaired[old.level_ids[old.unpaired] == comparison.levels.index(finding.level)]
    cited_keys, keys = finding.rows().keys, comparison.pairing.get_keys(OLD, rows)
    cited = keys.with_columns(row=rows).join(cited_keys, on=keys.columns, how="semi")["row"].to_numpy()
    unexplained = np.setdiff1d(cited, boundaries.select_rows(OLD, boundaries.changes))
    return unexplained if len(unexplained) < len(cited) else None


@suppression_rule("new_keys", "Lost rows that all came back under new keys.", "info")
def explain_new_keys(candidate: Candidate, comparison: Comparison) -> str | None:
    rows = _find_unexplained_rows(candidate, comparison)
    return "They came back under new keys." if rows is not None and len(rows) == 0 else None


@suppression_rule("mostly_new_keys", "Lost rows that are within the limit without those that came back under new keys.")
def explain_mostly_new_keys(candidate: Candidate, comparison: Comparison) -> str | None:
    finding, rows = candidate.finding, _find_unexplained_rows(candidate, comparison)
    # An error within the limit has another reason, such as a truncated file.
    if rows is None or len(rows) == 0 or finding.threshold is None or (finding.value or 0) <= finding.threshold:
        return None
    level_index = comparison.levels.index(finding.level)
    share = len(rows) / np.count_nonzero(comparison.index.old.level_ids == level_index)
    if share > finding.threshold or find_largest_lost_amount(comparison, rows, level_index, finding.threshold):
        return None
    return f"All but {format_count(len(rows), 'row')} came back under new keys."
