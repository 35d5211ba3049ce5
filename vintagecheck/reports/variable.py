"""One variable in the terminal, level by level, with its worst rows."""

from collections.abc import Sequence
from typing import Any

from vintagecheck.model.errors import InputError, format_suggestion
from vintagecheck.model.finding import Finding, qualify_name
from vintagecheck.model.formatting import format_count, format_number, format_value
from vintagecheck.model.outcome import Outcome
from vintagecheck.readers.names import match_names
from vintagecheck.reports.overview import format_remarks, get_status, sanitize_text

_VALUE_COLUMNS = ("old", "new", "expected", "median_old", "median_new")
"""Columns that hold cells of the data, which are not rounded."""
_METRICS = ("level", "n", "sum_old", "sum_new", "median_old", "median_new", "mre", "pearson", "spearman", "ks_p_value")


def format_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    """Return the lines of a plain table. Numeric columns are right-aligned, and no cell is truncated."""
    columns = []
    for index, name in enumerate(header):
        values = [row[index] for row in rows]
        texts = [name, *(_format_cell(value, name) for value in values)]
        justify = str.rjust if any(isinstance(value, int | float) for value in values) else str.ljust
        width = max(map(len, texts))
        columns.append([justify(text, width) for text in texts])
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def format_explanation(outcome: Outcome, requested_name: str) -> list[str]:
    """Among several tables, `TABLE:VARIABLE` selects one, and a bare name every table that has the variable."""
    lines, known_names = [], []
    for table_name, table in outcome.tables.items() or [("", outcome)]:
        flagged_names = [finding.variable for finding in table.findings if finding.variable]
        names = list(dict.fromkeys([*table.manifest["settings"].get("variables", ()), *flagged_names]))
        known_names += names
        local_name = requested_name.removeprefix(qualify_name(table_name, "")) if table_name else requested_name
        if name := match_names([local_name], names).get(local_name):
            lines += ["", sanitize_text(f"== {table_name}")] if table_name else [""]
            lines += _format_variable(table, name)
    if not lines:
        suggestion = format_suggestion(requested_name, dict.fromkeys(known_names))
        raise InputError(f"There is no variable {requested_name!r}. {suggestion}")
    return lines[1:]


def _format_variable(outcome: Outcome, name: str) -> list[str]:
    findings = [finding for finding in outcome.findings if finding.variable == name]
    finding_ids = {finding.id for finding in findings}
    # A finding whose root belongs to another variable is listed as a root here.
    roots = [finding for finding in findings if finding.explained_by not in finding_ids]
    lines = [sanitize_text(f"{get_status(root):<8} {root.message}{format_remarks(root)}") for root in roots]
    if not findings:
        lines.append(sanitize_text(f"{name} has no findings."))
    if len(roots) < len(findings):
        lines.append(f"That explains {format_count(len(findings) - len(roots), 'further finding')}.")
    columns = [column for column in _METRICS if column in outcome.metrics.columns]
    if metric_rows := outcome.metrics.filter(variable=name).select(columns).rows():
        lines += ["", *format_table(columns, metric_rows)]
    return lines + _format_worst_rows(roots, outcome.plots.get("variables", {}).get(name, {}).get("worst", []))


def _format_worst_rows(roots: Sequence[Finding], largest_changes: Sequence[Sequence[Any]]) -> list[str]:
    """List the examples of diagnosed defects, or else `largest_changes`."""
    examples = [example for root in roots if root.cause or not largest_changes for example in root.examples]
    rows = [(example.label, example.level, example.old, example.new, example.expected) for example in examples]
    header = ["key", "level", "old", "new"]
    if any(example.expected is not None for example in examples):
        header.append("expected")
    return ["", "Worst rows", *format_table(header, rows or largest_changes)] if rows or largest_changes else []


def _format_cell(value: Any, column: str) -> str:
    if value is None:
        return "-"
    if not isinstance(value, int | float):
        return sanitize_text(str(value))
    return format_value(value) if column in _VALUE_COLUMNS else format_number(value)
