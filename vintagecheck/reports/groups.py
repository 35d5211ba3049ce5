"""Grouping of findings for summaries, so that each finding is either listed or counted once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from vintagecheck.model.finding import Finding
from vintagecheck.model.formatting import format_count
from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.overview import get_status


@dataclass(frozen=True)
class FindingGroup:
    roots: tuple[Finding, ...]
    """Root findings, worst first. A summary lists the first and counts the others."""
    consequence_count: int
    """The number of findings that `roots` explain."""

    @property
    def first(self) -> Finding:
        return self.roots[0]

    def format_omitted(self) -> str:
        """Say what the group holds besides `first`. Return an empty string if nothing."""
        parts = [f"{_format_status_counts(self.roots[1:])} in this variable"] if len(self.roots) > 1 else []
        if self.consequence_count:
            parts.append(format_count(self.consequence_count, "related finding"))
        return "; ".join(f"+{part}" for part in parts)


def group_findings(outcome: Outcome) -> list[FindingGroup]:
    """Return a group for each variable of `compare`, and for each other root finding. Worst first."""
    consequence_counts = Counter(finding.explained_by for finding in outcome.findings)
    groups: dict[object, list[Finding]] = {}
    for finding in outcome.stories:
        if finding.severity != "info" or outcome.command == "diff-runs":
            # Only `compare` has so many root findings for one variable that they need grouping.
            is_grouped = outcome.command == "compare" and finding.variable is not None
            groups.setdefault(finding.variable if is_grouped else (finding.id,), []).append(finding)
    return [FindingGroup(tuple(roots), sum(consequence_counts[root.id] for root in roots)) for roots in groups.values()]


def format_omitted_groups(groups: Sequence[FindingGroup]) -> str:
    """Count the root findings of `groups` by status, as the headline does."""
    return f"Not listed: {_format_status_counts([root for group in groups for root in group.roots])}."


def _format_status_counts(findings: Sequence[Finding]) -> str:
    counts = Counter(map(get_status, findings))
    nouns = {"error": "error", "warning": "warning", "accepted": "accepted finding", "info": "note"}
    return ", ".join(format_count(counts[status], noun) for status, noun in nouns.items() if counts[status])
