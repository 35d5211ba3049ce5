"""Linking warnings and notes that say the same thing to one root finding, so that a report has few roots."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from vintagecheck.diagnostics.ranking import get_status_sort_key
from vintagecheck.model.finding import SIMILAR_FINDINGS, Finding
from vintagecheck.model.formatting import format_count, format_level, format_list, format_percent

type Group = list[int]
"""Indexes of findings, in ascending order, so that the first is the worst."""

MAX_ROOT_COUNT = 10
"""The root warnings and notes that fit one screen. Up to this many are not grouped."""
MAX_LISTED_LEVELS = 5

_REVISED, _REORDERED = "were revised beyond the limit", "correlate poorly with their old values"
PREDICATES = {
    **dict.fromkeys(("mre", "smape", "scaled_error", "tolerance"), _REVISED),
    **dict.fromkeys(("pearson", "spearman", "spearman_diff", "hybrid"), _REORDERED),
    "distribution": "changed their distribution",
    "magnitude": "changed in magnitude or sign",
    "outlier": "have outlying changes",
    "period_column": "do not continue their series",
    "added_column": "are new",
}
"""What the variables of a group have in common. Checks with one predicate may share a group; any other has its own."""


def link_similar_findings(findings: Sequence[Finding], level_column: str | None) -> list[Finding]:
    """Add a root for each group of similar findings. `findings` and the result are ordered worst first.

    A group has one severity and one acceptance, so its root never changes the verdict. Errors are not grouped.
    """
    cause_ids = {finding.explained_by for finding in findings}
    roots = [
        index for index, finding in enumerate(findings) if finding.severity != "error" and not finding.explained_by
    ]
    # A root that explains other findings stays a root, so that no link leads to a second link.
    groups = [[index] for index in roots if findings[index].id not in cause_ids]
    max_group_count = max(MAX_ROOT_COUNT - (len(roots) - len(groups)), 1)
    for get_key in (_get_location_key, _get_topic_key):
        groups = _merge_groups(groups, findings, get_key, max_group_count)
    groups = _merge_remainder(groups, findings, max_group_count)
    linked = [[finding] for finding in findings]
    for number, group in enumerate((group for group in groups if len(group) > 1), start=1):
        root = _build_root([findings[index] for index in group], f"{SIMILAR_FINDINGS}/{number}", level_column)
        for index in group:
            linked[index] = [replace(findings[index], explained_by=root.id)]
        linked[group[0]].insert(0, root)
    return sorted((finding for items in linked for finding in items), key=get_status_sort_key)


def _get_location_key(finding: Finding) -> Hashable:
    return _get_topic_key(finding), finding.check, finding.level


def _get_topic_key(finding: Finding) -> Hashable:
    topic = PREDICATES.get(finding.check, finding.check)
    return finding.severity, finding.accepted, finding.variable is None, topic


def _merge_groups(
    groups: list[Group], findings: Sequence[Finding], get_key: Callable[[Finding], Hashable], max_group_count: int
) -> list[Group]:
    """Merge groups that have the same key, the most numerous first, until at most `max_group_count` remain."""
    groups_by_key = defaultdict(list)
    for group in groups:
        groups_by_key[get_key(findings[group[0]])].append(group)
    merged, excess_count = [], len(groups) - max_group_count
    for similar in sorted(groups_by_key.values(), key=len, reverse=True):
        merged += [sorted(index for group in similar for index in group)] if excess_count > 0 else similar
        excess_count -= len(similar) - 1
    return sorted(merged)


def _merge_remainder(groups: list[Group], findings: Sequence[Finding], max_group_count: int) -> list[Group]:
    """Merge the lowest-ranked open warnings, of any check, if they alone exceed `max_group_count`."""
    warnings = [
        group for group in groups if findings[group[0]].severity == "warning" and findings[group[0]].accepted is None
    ]
    if len(warnings) <= max_group_count:
        return groups
    remainder = warnings[max_group_count - 1 :]
    kept = [group for group in groups if group not in remainder]
    return sorted([*kept, sorted(index for group in remainder for index in group)])


def _build_root(members: Sequence[Finding], root_id: str, level_column: str | None) -> Finding:
    first = members[0]
    variables = tuple(dict.fromkeys(member.variable for member in members if member.variable is not None))
    levels = list(dict.fromkeys(member.level for member in members))
    labels = [format_level(level, level_column) for level in levels if level is not None]
    location = "" if None in levels else f" at {format_list(labels, MAX_LISTED_LEVELS)}"
    predicate = _describe_members(members) if len(variables) > 1 else None
    if predicate:
        headline = f"{format_count(len(variables), 'variable')} {predicate}{location}: {format_list(variables)}."
    else:
        checks = format_list(list(dict.fromkeys(member.check for member in members)))
        noun = "note" if first.severity == "info" else "warning"
        scope = f", in {format_list(variables)}" if variables else ""
        headline = f"{format_count(len(members), noun)} of {checks}{location}{scope}."
    summary = headline if predicate and not first.detail else f"{headline} For example, {first.summary}"
    root = Finding(SIMILAR_FINDINGS, first.severity, None, None, None, None, summary, first.detail)
    return replace(root, related=variables, accepted=first.accepted, id=root_id)


def _describe_members(members: Sequence[Finding]) -> str | None:
    limits = [member.threshold for member in members if member.check == "mre" and member.threshold is not None]
    if len(limits) == len(members):
        return f"were revised by more than {format_percent(min(limits))} on average"
    predicates = {PREDICATES.get(member.check) for member in members}
    return predicates.pop() if len(predicates) == 1 else None
