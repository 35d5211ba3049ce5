"""Identifying findings, and linking each symptom to the root cause in its variable."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from vintagecheck.model.finding import Example, Finding, is_graver

SYMPTOM_CHECKS = frozenset(
    {"magnitude", "hybrid", "mre", "smape", "scaled_error", "tolerance", "pearson", "spearman", "spearman_diff"}
    | {"distribution", "constant", "rollup", "identity", "wave_shift"}
)
"""What a defect does to a variable's statistics and totals, as opposed to a fault of its own."""
SUM_CHECKS = ("rollup", "identity")
MARK_LENGTH = 6


def assign_ids(findings: Sequence[Finding]) -> list[str]:
    counts: Counter[str] = Counter()
    ids = []
    for finding in findings:
        name = "/".join(part for part in (finding.check, finding.variable, finding.level) if part is not None)
        counts[name] += 1
        ids.append(name if counts[name] == 1 else f"{name}/{counts[name]}")
    return ids


def link_root_causes(findings: Sequence[Finding]) -> list[Finding]:
    """Set each finding's `id`, `marks` and `explained_by`."""
    ids = assign_ids(findings)
    causes: dict[str | None, list[int]] = defaultdict(list)
    for index in sorted(range(len(findings)), key=lambda index: findings[index].check in SYMPTOM_CHECKS):
        if findings[index].cause and findings[index].variable is not None:
            causes[findings[index].variable].append(index)
    linked = []
    for index, finding in enumerate(findings):
        if finding.check in SYMPTOM_CHECKS:
            roots = (
                root for root in causes[finding.variable] if root == index or _can_explain(findings[root], finding)
            )
            root = next(roots, index)
            # Statistics have thousands of findings, which an acceptance recognizes by their variable's sketch.
            linked.append(replace(finding, id=ids[index], explained_by=None if root == index else ids[root]))
        else:
            linked.append(replace(finding, id=ids[index], marks=tuple(map(_compute_mark, finding.examples))))
    return linked


def _compute_mark(example: Example) -> str:
    """A digest that acceptances store, so it must not change between releases."""
    # A number is recognized by its variable's sketch, and any other cell by itself.
    cell = example.new if isinstance(example.new, str) else None
    identity = [*example.key.values(), example.level, cell] if example.key else [example.old, example.new]
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:MARK_LENGTH]


def _can_explain(root: Finding, symptom: Finding) -> bool:
    # A level that is off breaks the roll-up into it and the one out of it.
    is_in_scope = root.level in (None, symptom.level, symptom.parent_level) or symptom.check in SUM_CHECKS
    return is_in_scope and not is_graver(symptom.severity, root.severity)
