"""The overview of a result with several tables: one summary for each, worst first."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from vintagecheck.model.finding import ADDED_TABLE, MISSING_TABLE, Finding, qualify_name
from vintagecheck.model.formatting import format_count
from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.variable import format_table

OVERVIEW_COLUMNS = ("table", "status", "errors", "warnings", "accepted", "old rows", "new rows")
STATUSES = ("could not run", "missing", "fail", "pass", "added")
"""Worst first."""
MAX_TERMINAL_TABLES = 5  # Leaves most of one screen for the findings.
MAX_MARKDOWN_TABLES = 30


@dataclass(frozen=True)
class TableSummary:
    name: str
    status: str
    counts: tuple[int | None, ...]
    """The values of the numeric OVERVIEW_COLUMNS."""
    passed: bool
    worst_finding: Finding | None

    @property
    def cells(self) -> tuple[str | int | None, ...]:
        return self.name, self.status, *self.counts

    @property
    def worst_summary(self) -> str | None:
        return self.worst_finding.summary if self.worst_finding else None

    @property
    def worst_finding_id(self) -> str | None:
        """As in the combined result."""
        return qualify_name(self.name, self.worst_finding.id) if self.worst_finding else None


def get_table_status(table: Outcome) -> str:
    if table.input_errors:
        return "could not run"
    checks = {finding.check for finding in table.findings if finding.accepted is None}
    return "missing" if MISSING_TABLE in checks else "added" if ADDED_TABLE in checks else table.verdict


def get_table_sort_key(name: str, table: Outcome) -> tuple[int, int, int, str]:
    error_count, warning_count = table.count_root_findings("error"), table.count_root_findings("warning")
    return STATUSES.index(get_table_status(table)), -error_count, -warning_count, name


def summarize_tables(outcome: Outcome) -> list[TableSummary]:
    """Return an empty list for the result of a single table."""
    return [_summarize_table(name, table) for name, table in outcome.tables.items()]


def format_table_counts(outcome: Outcome) -> str:
    """Such as `3 tables: 1 fail, 2 pass`, or an empty string for the result of a single table."""
    counts = Counter(map(get_table_status, outcome.tables.values()))
    parts = ", ".join(f"{counts[status]:,} {status}" for status in STATUSES if counts[status])
    return parts and f"{format_count(len(outcome.tables), 'table')}: {parts}"


def format_overview_lines(outcome: Outcome) -> list[str]:
    """Return the overview for the terminal, or no lines for the result of a single table."""
    if not outcome.tables:
        return []
    rows = [table.cells for table in summarize_tables(outcome)[:MAX_TERMINAL_TABLES]]
    return [_format_heading(outcome, MAX_TERMINAL_TABLES), *format_table(OVERVIEW_COLUMNS, rows)]


def format_markdown_overview(outcome: Outcome, escape: Callable[[str], str]) -> list[str]:
    """Return the overview as lines of Markdown, or no lines for the result of a single table."""
    if not outcome.tables:
        return []
    rows = [
        [escape(table.name), table.status, *("" if count is None else f"{count:,}" for count in table.counts)]
        for table in summarize_tables(outcome)[:MAX_MARKDOWN_TABLES]
    ]
    lines = [f"| {' | '.join(row)} |" for row in (OVERVIEW_COLUMNS, ["---"] * len(OVERVIEW_COLUMNS), *rows)]
    return [_format_heading(outcome, MAX_MARKDOWN_TABLES), "", *lines, ""]


def _format_heading(outcome: Outcome, max_table_count: int) -> str:
    return format_table_counts(outcome) + (f". The worst {max_table_count}:" * (len(outcome.tables) > max_table_count))


def _summarize_table(name: str, table: Outcome) -> TableSummary:
    counts = (
        *(table.count_root_findings("error"), table.count_root_findings("warning")),
        sum(finding.accepted is not None for finding in table.stories),
        *(table.rows.get("old"), table.rows.get("new")),
    )
    worst_finding = next((finding for finding in table.stories if finding.severity != "info"), None)
    return TableSummary(name, get_table_status(table), counts, table.passed, worst_finding)
