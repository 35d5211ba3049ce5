"""The HTML report: one page that opens offline."""

from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from vintagecheck.model.finding import Example, Finding
from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.charts import build_metric_charts, build_series_charts, downsample_scatter_plots
from vintagecheck.reports.contract_rules import list_contract_rules, list_row_destinations
from vintagecheck.reports.finding_rows import RowBudget, compute_change, select_finding_rows
from vintagecheck.reports.grid import ALL_ROWS, STATUS_MEANINGS, WHOLE_TABLE, StatusGrid, build_status_grid
from vintagecheck.reports.groups import format_omitted_groups, group_findings
from vintagecheck.reports.overview import (
    NOTICE_CHECKS,
    flatten_manifest,
    format_headline,
    format_input_names,
    format_remarks,
    format_row_counts,
    get_status,
)
from vintagecheck.reports.page_metrics import build_metrics_table
from vintagecheck.reports.pages import render_template
from vintagecheck.reports.table_overview import OVERVIEW_COLUMNS, format_table_counts, summarize_tables
from vintagecheck.reports.timeline import render_timeline
from vintagecheck.reports.verdict import list_verdict_lines

# These limits keep a page of 600 variables under 10 MB, of which the chart library takes nearly half.
MAX_FINDINGS = 5_000
MAX_UNFLAGGED_LEVELS = 200
ROW_BUDGET = RowBudget(root_errors=8_000, other_roots=2_000, consequences=2_000)
_MAX_MESSAGE_LENGTH = 1_000
_MAX_LABEL_LENGTH = 200
_MAX_SKIP_REASONS = 50
_MAX_SETTINGS = 500
_MAX_SUMMARY_GROUPS = 12


def render(outcome: Outcome) -> bytes:
    if outcome.command == "backtest":
        return render_timeline(outcome)
    grid, findings = build_status_grid(outcome), _select_findings(outcome.findings)
    rows_by_id = select_finding_rows(findings, ROW_BUDGET)
    data = {
        "findings": [_serialize_finding(finding, rows_by_id.get(finding.id, ())) for finding in findings],
        "heatMap": (heat_map := _build_heat_map(grid)),
        "metrics": (metrics := build_metrics_table(outcome, grid)),
        "scatter": (scatter := downsample_scatter_plots(outcome.plots)),
        "series": (series := build_series_charts(outcome.plots)),
        "charts": (charts := build_metric_charts(outcome, grid)),
        "sideNames": ("source", "target") if outcome.command == "reconcile" else ("old", "new"),
    }
    skip_reasons = Counter((skip.check, skip.reason) for skip in outcome.skipped)
    settings = [(name, value) for name, value in flatten_manifest(outcome.manifest) if value not in (None, "")]
    sizes = {
        "findings": (len(findings), len(outcome.findings)),
        "levels in the heat map, among them all that have findings": (len(heat_map["levels"]), len(grid.levels)),
        "rows of metrics": (len(metrics["rows"]), outcome.metrics.height),
        "reasons for skipped tests": (_MAX_SKIP_REASONS, len(skip_reasons)),
        "settings": (_MAX_SETTINGS, len(settings)),
    }
    return render_template(
        "report.html",
        data=data,
        has_charts=bool(scatter["variables"] or series or charts),
        truncations=[f"{kept:,} of {total:,} {noun}" for noun, (kept, total) in sizes.items() if kept < total],
        skip_reasons=skip_reasons.most_common(_MAX_SKIP_REASONS),
        settings=settings[:_MAX_SETTINGS],
        contract_rules=list_contract_rules(outcome),
        row_destinations=list_row_destinations(outcome),
        **_build_summary_context(outcome),
    ).encode()


def render_notebook_view(outcome: Outcome) -> str:
    return render_template("notebook.html", **_build_summary_context(outcome))


def _build_summary_context(outcome: Outcome) -> dict[str, Any]:
    groups = group_findings(outcome)
    omitted_groups = groups[_MAX_SUMMARY_GROUPS:]
    return {
        "outcome": outcome,
        "headline": format_headline(outcome),
        "verdict_lines": list_verdict_lines(outcome),
        "input_names": format_input_names(outcome),
        "row_counts": format_row_counts(outcome),
        "table_counts": format_table_counts(outcome),
        "tables": summarize_tables(outcome),
        "overview_columns": OVERVIEW_COLUMNS,
        "notices": [finding.message for finding in outcome.findings if finding.check in NOTICE_CHECKS],
        "groups": [
            {
                "status": get_status(group.first),
                "text": _format_text(group.first),
                "omitted": group.format_omitted(),
                "fragment": f"finding={quote(group.first.id, safe='')}",
            }
            for group in groups[:_MAX_SUMMARY_GROUPS]
        ],
        "omitted_groups": format_omitted_groups(omitted_groups) if omitted_groups else "",
    }


def _select_findings(findings: Sequence[Finding]) -> list[Finding]:
    """Return at most MAX_FINDINGS, in their order. Consequences are dropped before root findings."""
    indices = sorted(range(len(findings)), key=lambda index: findings[index].explained_by is not None)
    return [findings[index] for index in sorted(indices[:MAX_FINDINGS])]


def _serialize_finding(finding: Finding, rows: Sequence[Example]) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in ("id", "variable", "level", "check", "cause", "count")} | {
        "status": get_status(finding),
        "message": _format_text(finding),
        "rootId": finding.explained_by,
        "rows": [
            (_truncate(row.label, _MAX_LABEL_LENGTH), row.level, row.old, row.new, row.expected, compute_change(row))
            for row in rows
        ],
    }


def _format_text(finding: Finding) -> str:
    return _truncate(finding.message, _MAX_MESSAGE_LENGTH) + format_remarks(finding)


def _truncate(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else f"{text[:max_length]}…"


def _build_heat_map(grid: StatusGrid) -> dict[str, Any]:
    """Keep every flagged level. Each row lists only its cells whose status is not `ok`."""
    flagged_levels = {level for _, level in grid.flagged}
    omitted_levels = set([level for level in grid.levels if level not in flagged_levels][MAX_UNFLAGGED_LEVELS:])
    levels = [level for level in grid.levels if level not in omitted_levels]
    rows = []
    for variable in grid.variables:
        cells = ((index, *grid.get_cell(variable, level)) for index, level in enumerate(levels))
        rows.append((variable, [(index, status, count) for index, status, count in cells if status != "ok"]))
    return {
        "levels": [ALL_ROWS if level is None else level for level in levels],
        "rows": rows,
        "legend": STATUS_MEANINGS,
        "wholeTable": WHOLE_TABLE,
    }
