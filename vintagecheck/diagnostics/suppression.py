"""Named rules that lower the severity of a candidate in `compare`, where its context explains it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.model.check import Candidate
from vintagecheck.model.discovery import discover_declarations
from vintagecheck.model.finding import Severity, is_graver


@dataclass(frozen=True)
class SuppressionRule:
    name: str
    description: str
    severity: Severity
    explain: Callable[[Candidate, Comparison], str | None]
    """A sentence for the finding's summary if the rule applies, and otherwise None."""


def suppression_rule(
    name: str, description: str, severity: Severity = "warning"
) -> Callable[[Callable[[Candidate, Comparison], str | None]], SuppressionRule]:
    return lambda explain: SuppressionRule(name, description, severity, explain)


@cache
def list_suppression_rules() -> list[SuppressionRule]:
    """Rules that lower a finding to info come last, so that they see the severity that the others leave."""
    rules = discover_declarations("vintagecheck.diagnostics.rules", SuppressionRule)
    return sorted(rules, key=lambda rule: (rule.severity == "info", rule.name))


def apply_suppression_rules(candidate: Candidate, comparison: Comparison) -> Candidate:
    """A suppressed finding records the rule's name, and loses its cause: it is no longer a diagnosed defect."""
    for rule in list_suppression_rules():
        finding = candidate.finding
        if is_graver(finding.severity, rule.severity) and (reason := rule.explain(candidate, comparison)):
            summary = f"{finding.summary} {reason}"
            finding = replace(finding, severity=rule.severity, cause=None, suppressed_by=rule.name, summary=summary)
            candidate = replace(candidate, finding=finding)
    return candidate
