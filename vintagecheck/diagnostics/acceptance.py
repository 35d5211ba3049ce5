"""Marking the findings that someone has reviewed, as long as they are still the change that was reviewed."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from vintagecheck.config.accepted import Acceptance
from vintagecheck.diagnostics.root_causes import SUM_CHECKS
from vintagecheck.diagnostics.row_sketch import get_sketch_key, is_same_rows
from vintagecheck.diagnostics.sketch import is_same_change
from vintagecheck.diagnostics.wave_sketch import is_same_distribution
from vintagecheck.model.finding import Finding, is_graver
from vintagecheck.model.formatting import format_location

# What a rebuild may change, relative to the accepted finding.
MAX_COUNT_GROWTH = 0.1
MAX_FACTOR_CHANGE = 0.1
MAX_VALUE_CHANGE = 0.2
# The share of the examples that must recur where they are only a sample. Rows of no variable are ranked less stably.
MIN_VARIABLE_MARK_SHARE = 0.8
MIN_ROW_MARK_SHARE = 0.5
WHOLE_COLUMN_CHECKS = ("missing_column", "type_change")
"""They count every row, and a rebuild may have more rows."""


def get_baseline_hash(manifest: Mapping[str, Any]) -> str:
    return next(iter(manifest["inputs"].values()))["hash"]


def get_sketch(finding: Finding, sketches: Mapping[str, Any]) -> dict[str, Any] | None:
    """The sketch of a finding's rows, or else that of its variable."""
    return sketches.get(get_sketch_key(finding.id)) or sketches.get(finding.variable or "")


def apply_acceptances(
    findings: list[Finding],
    entries: Sequence[Acceptance],
    command: str,
    manifest: Mapping[str, Any],
    sketches: Mapping[str, Any],
    list_equivalent_hashes: Callable[[], set[str]],
) -> list[Finding]:
    """The findings with their reasons, and a note for each entry that covers nothing.

    `list_equivalent_hashes` gives the baseline's hashes with other line ends. It is called only for a mismatch.
    """
    entries = [entry for entry in entries if entry.command == command and manifest["name"] in (None, entry.name)]
    if not entries:
        return findings
    hashes = {get_baseline_hash(manifest)}
    if any(entry.baseline not in hashes for entry in entries):
        hashes |= list_equivalent_hashes()
    by_location = defaultdict(list)
    for finding in findings:
        by_location[finding.check, finding.variable, finding.level].append(finding)
    reasons: dict[str, str] = {}
    notes: list[Finding] = []
    # A named comparison's files may also be compared without the name.
    for entry in (entry for entry in entries if entry.name == manifest["name"] or entry.baseline in hashes):
        candidates = by_location[entry.check, entry.variable, entry.level]
        covered, remark = _match_entry(entry, candidates, sketches, entry.baseline in hashes)
        reasons |= {finding.id: entry.reason for finding in covered}
        if remark:
            location = format_location(entry.variable, entry.level) or "the table"
            summary = f"The acceptance of {entry.check} for {location} {remark}."
            notes.append(
                Finding("acceptance", "info", None, None, None, None, summary, id=f"acceptance/{len(notes) + 1}")
            )
    return ([_mark_accepted(finding, reasons) for finding in findings] if reasons else findings) + notes


def _match_entry(
    entry: Acceptance, candidates: list[Finding], sketches: Mapping[str, Any], has_same_baseline: bool
) -> tuple[list[Finding], str]:
    """The findings that `entry` covers, and a remark if it needs attention."""
    if entry.until is not None and entry.until < date.today():
        return [], f"expired on {entry.until}"
    if not has_same_baseline:
        return [], "is unused: it is for another old vintage"
    covered = [finding for finding in candidates if _is_covered(finding, entry, get_sketch(finding, sketches))]
    if not covered:
        return (
            [],
            "is unused: the change is now worse or different" if candidates else "is unused: that finding is gone",
        )
    if not (entry.sketch or entry.factor) and entry.severity == "error" and get_sketch(covered[0], sketches):
        return covered, "has no sketch, so it may cover a later defect. Remove the entry, and run accept again"
    return covered, ""


def _mark_accepted(finding: Finding, reasons: Mapping[str, str]) -> Finding:
    reason, inherited = reasons.get(finding.id, finding.accepted), reasons.get(finding.explained_by or "")
    if inherited and not reason and finding.check in SUM_CHECKS and finding.severity == "error":
        return replace(finding, explained_by=None)
    return replace(finding, accepted=reason or inherited)


def _is_covered(finding: Finding, entry: Acceptance, sketch: dict[str, Any] | None) -> bool:
    has_grown = finding.count > (1 + MAX_COUNT_GROWTH) * entry.count and finding.check not in WHOLE_COLUMN_CHECKS
    if entry.cause != finding.cause or has_grown or is_graver(finding.severity, entry.severity):
        return False
    if entry.factor:
        return finding.factor is not None and abs(finding.factor / entry.factor - 1) < MAX_FACTOR_CHANGE
    if not entry.sketch:
        return _has_similar_value(finding, entry) and _has_same_marks(finding, entry)
    for part, is_same in (("sums", is_same_change), ("levels", is_same_distribution)):
        if part in entry.sketch:
            return sketch is not None and part in sketch and is_same(entry.sketch, sketch)
    return bool(sketch and "digest" in sketch and is_same_rows(entry.sketch, sketch)) and _has_similar_value(
        finding, entry
    )


def _has_similar_value(finding: Finding, entry: Acceptance) -> bool:
    if entry.value is None or finding.value is None:
        return True
    # With fewer rows, the value may shrink toward zero.
    has_shrunk = finding.count < entry.count and min(entry.value, 0) <= finding.value <= max(entry.value, 0)
    return has_shrunk or abs(finding.value - entry.value) <= MAX_VALUE_CHANGE * abs(entry.value)


def _has_same_marks(finding: Finding, entry: Acceptance) -> bool:
    sample_share = MIN_VARIABLE_MARK_SHARE if finding.variable else MIN_ROW_MARK_SHARE
    min_share = 1 if entry.count <= len(entry.marks) else sample_share
    return not entry.marks or sum(mark in entry.marks for mark in finding.marks) >= min_share * len(finding.marks)
