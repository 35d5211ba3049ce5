"""One row in the terminal, across all variables."""

from collections.abc import Sequence
from dataclasses import dataclass

from vintagecheck.model.finding import Cell, Example, Finding
from vintagecheck.reports.overview import format_remarks, get_status, sanitize_text
from vintagecheck.reports.release_notes import format_change
from vintagecheck.reports.variable import format_table


@dataclass(frozen=True)
class RowCells:
    identity: Example
    status: str
    """Which vintages have the row."""
    cells: list[tuple[str, Cell, Cell]]
    """Each variable's name, old value and new value."""


def format_row_explanation(row: RowCells, findings: Sequence[Finding], table_name: str | None) -> list[str]:
    """`findings` are those that cite the row, worst first."""
    level = "" if row.identity.level is None else f" at level {row.identity.level}"
    lines = [f"== {table_name}"] if table_name else []
    lines.append(f"{row.identity.label}{level}: {row.status}")
    lines += [f"{get_status(finding):<8} {finding.summary}{format_remarks(finding)}" for finding in findings]
    statuses = {finding.variable: get_status(finding) for finding in reversed(findings)}
    table_rows = [(name, old, new, format_change(old, new), statuses.get(name, "")) for name, old, new in row.cells]
    return [*map(sanitize_text, lines), "", *format_table(["variable", "old", "new", "change", "finding"], table_rows)]
