"""The resolve stage: the one place for suppression, the user's severities and precedence."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vintagecheck.config.thresholds import Thresholds
from vintagecheck.diagnostics.precedence import remove_hidden_candidates
from vintagecheck.model.check import Candidate, Check, Judge, get_sort_key
from vintagecheck.model.finding import SEVERITIES, Finding, Skipped


def run_checks(checks: Sequence[Check], data: Any, thresholds: Thresholds) -> tuple[list[Finding], list[Skipped]]:
    """Detect and resolve, for a command that has no suppression rules."""
    candidates, skipped = collect_candidates(checks, data, thresholds)
    return [candidate.finding for candidate in resolve_candidates(candidates, thresholds)], skipped


def collect_candidates(
    checks: Sequence[Check], data: Any, thresholds: Thresholds
) -> tuple[list[Candidate], list[Skipped]]:
    """The results are in the order of precedence and name, whatever the order of `checks`."""
    with np.errstate(all="ignore"):
        results = [(check, list(check.find(data, Judge(check, thresholds)))) for check in checks]
    items = [
        item for _, check_items in sorted(results, key=lambda result: get_sort_key(result[0])) for item in check_items
    ]
    return [item for item in items if isinstance(item, Candidate)], [
        item for item in items if isinstance(item, Skipped)
    ]


def resolve_candidates(candidates: Iterable[Candidate], thresholds: Thresholds, pair_count: int = 0) -> list[Candidate]:
    """Severities are final before precedence applies, so that a lowered finding cannot hide a graver one."""
    return remove_hidden_candidates([_apply_severity(candidate, thresholds) for candidate in candidates], pair_count)


def _apply_severity(candidate: Candidate, thresholds: Thresholds) -> Candidate:
    if not thresholds.rules:
        return candidate
    finding, check = candidate.finding, candidate.check
    scope = finding.variable, finding.level
    rules = [thresholds.find_severity_rule(check.threshold if candidate.exceeds_limit else None, check.name, *scope)]
    if check.parts and not rules[0]:
        rules = [thresholds.find_severity_rule(part.threshold, part.name, *scope) for part in check.parts]
    # A limit that the user wrote is binding, so exceeding it is an error unless its row says otherwise.
    choices = [(rule.severity or "error", rule) if rule else (finding.severity, None) for rule in rules]
    severity, rule = min(choices, key=lambda choice: SEVERITIES.index(choice[0]))
    if rule is None or severity == finding.severity:
        return candidate
    summary = finding.summary
    if rule.severity is None:
        summary += f" The limit in {thresholds.name}, line {rule.line} is binding; severity = warning there would pass."
    return replace(candidate, finding=replace(finding, severity=severity, suppressed_by=None, summary=summary))
