"""Ordering variables and findings, worst first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from vintagecheck.diagnostics.root_causes import SYMPTOM_CHECKS
from vintagecheck.model.finding import SEVERITIES, Finding, Rank

ALERT_CHECKS = ("magnitude", "mre", "spearman", "pearson", "distribution")
"""The tests that RESTORE's ranking counts."""
SHARE_DECIMALS = 9
"""So that the order of summation cannot break a tie."""


def estimate_affected_shares(
    findings: Sequence[Finding], metrics: pl.DataFrame, row_counts: Mapping[str, Any]
) -> dict[str, float]:
    """For each variable, the larger of two shares: of its mass that moved, and of the rows that one finding cites."""
    shares = _estimate_moved_shares(metrics) if any(finding.variable for finding in findings) else {}
    row_count = max(row_counts.get("old", 0), row_counts.get("new", 0), 1)
    for finding in findings:
        # A statistic cites every changed row, however small its change.
        if finding.variable is not None and finding.severity != "info" and finding.check not in SYMPTOM_CHECKS:
            shares[finding.variable] = max(shares.get(finding.variable, 0), min(finding.count / row_count, 1))
    return shares


def _estimate_moved_shares(metrics: pl.DataFrame) -> dict[str, float]:
    """sum(abs(new - old)) / sum(abs(old)), at most 1. Unlike in `mre`, a row weighs as much as its size."""
    if metrics.is_empty():
        return {}
    # The mean of abs(old) is not measured. The larger of these is within a factor of 2 of it, also for signed values.
    mean_deviation = (pl.col("mae") / pl.col("scaled_error")).fill_nan(None)
    mean_size = pl.max_horizontal(pl.col("mean_old").abs(), mean_deviation)
    share = (pl.col("mae") * pl.col("n")).sum() / (mean_size * pl.col("n")).sum()
    shares = metrics.group_by("variable").agg(share=share.fill_nan(0).clip(upper_bound=1).round(SHARE_DECIMALS))
    return dict(shares.iter_rows())


def rank_variables(findings: Sequence[Finding], affected_shares: Mapping[str, float]) -> list[Rank]:
    """Variables with a diagnosed defect, then others with errors, then the rest.

    Within each class the order is by alerts, each weighted by the variable's entry in `affected_shares`.
    """
    findings_by_variable = defaultdict(list)
    for finding in findings:
        if finding.variable is not None and finding.severity != "info":
            findings_by_variable[finding.variable].append(finding)
    return sorted(
        (_build_rank(*item) for item in findings_by_variable.items()),
        key=lambda rank: (
            rank.cause is None,
            not rank.errors,
            -affected_shares.get(rank.variable, 0) * max(rank.alerts, 1),
            -rank.alerts,
            -rank.errors,
            -rank.warnings,
            rank.variable,
        ),
    )


def _build_rank(variable: str, findings: list[Finding]) -> Rank:
    edges = [finding for finding in findings if finding.check == "spearman_diff"]
    edge_levels = {level for edge in edges for level in (edge.level, edge.parent_level)}
    alert_count = sum(finding.check in ALERT_CHECKS for finding in findings) + len(edge_levels)
    unaccepted = [finding for finding in findings if finding.accepted is None]
    errors = [finding for finding in unaccepted if finding.severity == "error"]
    cause = next((finding.cause for finding in errors if finding.cause and finding.explained_by is None), None)
    return Rank(variable, len(errors), len(unaccepted) - len(errors), alert_count, cause)


def get_status_sort_key(finding: Finding) -> tuple[bool, int, bool]:
    return finding.accepted is not None, SEVERITIES.index(finding.severity), finding.explained_by is not None


def order_findings(findings: Sequence[Finding], ranking: Sequence[Rank]) -> list[Finding]:
    """By severity; within it, root causes before their symptoms, and the table before its variables."""
    variable_order: dict[str | None, int] = {None: -1, **{rank.variable: index for index, rank in enumerate(ranking)}}
    check_order = {name: index for index, name in enumerate(dict.fromkeys(finding.check for finding in findings))}
    return sorted(
        findings,
        key=lambda finding: (
            get_status_sort_key(finding),
            variable_order.get(finding.variable, len(variable_order)),
            finding.variable or "",
            finding.cause is None,
            check_order[finding.check],
            -finding.count,
        ),
    )
