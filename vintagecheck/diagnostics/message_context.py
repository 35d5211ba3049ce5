"""Context for the messages of all checks: the level's column, which rows are meant, and the effect on the total."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.evidence import MAX_LISTED_LABELS, format_example_labels
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.model.check import Candidate, Precedence
from vintagecheck.model.finding import SEVERITIES, Finding
from vintagecheck.model.formatting import format_level, format_number, format_percent
from vintagecheck.profile.roles import get_roles

MAX_DESCRIBED_FINDINGS = 20
"""Each may read a column again, so only this many are described, errors first."""
MAX_ROW_LEVEL_SHARE = 0.9
"""A finding on this share of a variable's values is about the whole column, and its summary says enough."""


def add_message_context(candidates: Sequence[Candidate], comparison: Comparison) -> list[Candidate]:
    level_column = comparison.pairing.level_column.name if comparison.pairing.level_column else None
    findings = [_name_level(candidate.finding, level_column) for candidate in candidates]
    indexes = [index for index, candidate in enumerate(candidates) if _is_row_level(candidate, comparison)]
    indexes.sort(key=lambda index: SEVERITIES.index(findings[index].severity))
    for index in indexes[:MAX_DESCRIBED_FINDINGS]:
        finding, get_new_rows = findings[index], candidates[index].get_new_rows
        if get_new_rows and len(rows := get_new_rows()):
            context = _describe_rows(finding, rows, comparison), _describe_effect(finding, rows, comparison)
            findings[index] = replace(finding, detail=" ".join(filter(None, (finding.detail, *context))))
    return [
        candidate if finding is candidate.finding else replace(candidate, finding=finding)
        for candidate, finding in zip(candidates, findings, strict=True)
    ]


def _name_level(finding: Finding, level_column: str | None) -> Finding:
    if finding.level is None or (label := format_level(finding.level, level_column)) == finding.level:
        return finding
    # Another "at 050" could be a value, so only the one after the variable, or after "rows", is replaced.
    prefix = f"{finding.variable or 'rows'} at "
    return replace(finding, summary=finding.summary.replace(prefix + finding.level, prefix + label, 1))


def _is_row_level(candidate: Candidate, comparison: Comparison) -> bool:
    finding = candidate.finding
    return (
        candidate.get_new_rows is not None
        and candidate.check.precedence not in (Precedence.STRUCTURE, Precedence.STATISTIC)
        and finding.severity != "info"
        and finding.count < MAX_ROW_LEVEL_SHARE * _count_values(comparison, finding.variable)
    )


def _count_values(comparison: Comparison, name: str | None) -> int:
    """The pairs in which the variable had a value, or all pairs if it had none."""
    summary = comparison.summaries.get(name or "")
    missing_count = int(summary.old.missing_by_level.sum()) if summary else 0
    return len(comparison.index) - missing_count or len(comparison.index)


def _describe_rows(finding: Finding, rows: Ints, comparison: Comparison) -> str:
    """Name the key values that many rows share, or else the first rows, unless the message already does."""
    if len(rows) > MAX_LISTED_LABELS and len(comparison.pairing.keys) > 1:
        keys = zip(comparison.pairing.key_names, comparison.pairing.get_keys(NEW, rows), strict=True)
        shared = [f"{name}={cells[0]}" for name, cells in keys if (cells == cells[0]).all()]
        if any(part not in finding.message for part in shared):
            return f"All {len(rows):,} rows have {', '.join(shared)}."
    if finding.detail or not finding.examples:
        return ""
    return format_example_labels({"examples": finding.examples, "count": finding.count})


def _describe_effect(finding: Finding, rows: Ints, comparison: Comparison) -> str:
    """The change in the paired `rows`, against the old total of their level. Summing levels would count it twice."""
    name, index = finding.variable, comparison.index
    if name is None or name not in comparison.variable_indexes or finding.side is not None:
        return ""
    if get_roles(comparison.profile)[name] != "measure":
        return ""
    level_index = int(np.bincount(index.new.level_ids[rows]).argmax())
    span = slice(*index.bounds[level_index : level_index + 2])
    columns, is_cited = comparison.get_columns(name), np.zeros(len(index.new.level_ids), bool)
    is_cited[rows] = True
    old, new = (columns[side].to_floats()[index.sides[side].paired[span]] for side in (OLD, NEW))
    is_cited = is_cited[index.new.paired[span]]
    with np.errstate(all="ignore"):
        change, total = float(np.nansum(new[is_cited]) - np.nansum(old[is_cited])), float(np.nansum(old))
    if not (change and np.isfinite([change, total]).all()):
        return ""
    sign, level, level_column = "+" * (change > 0), comparison.levels[level_index], comparison.pairing.level_column
    location = f" at {format_level(level, level_column.name)}" if level and level_column else ""
    # Signed values cancel, so that a share of their total says nothing.
    share = f" ({sign}{format_percent(change / total)})" if total > 0 and not (old < 0).any() else ""
    return f"Effect on the total{location}: {sign}{format_number(change)}{share}."
