"""The workbook: which sheets it has, and their rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from vintagecheck.model.finding import Example, Finding
from vintagecheck.model.formatting import format_count
from vintagecheck.model.outcome import Outcome
from vintagecheck.reports import review
from vintagecheck.reports.finding_rows import (
    RowBudget,
    compute_change,
    format_key,
    list_worst_rows,
    select_finding_rows,
)
from vintagecheck.reports.grid import ALL_ROWS, WHOLE_TABLE, StatusGrid, build_status_grid, sort_flagged_first
from vintagecheck.reports.groups import format_omitted_groups, group_findings
from vintagecheck.reports.legend import iter_legend_rows
from vintagecheck.reports.overview import (
    NOTICE_CHECKS,
    flatten_manifest,
    format_headline,
    format_input_names,
    format_remarks,
    format_row_counts,
    get_status,
    list_output_notes,
)
from vintagecheck.reports.sheets import (
    FIRST_DATA_ROW,
    PERCENT,
    STATISTIC,
    STATUS,
    Column,
    Link,
    Workbook,
    create_workbook,
)
from vintagecheck.reports.table_overview import OVERVIEW_COLUMNS, summarize_tables
from vintagecheck.reports.verdict import list_verdict_lines

type Row = Sequence[Any]

# Writing cells is slow, and the JSON and CSV reports have no limit.
MAX_MAIN_ROWS = 20_000
MAX_DETAIL_ROWS = 5_000
MAX_SUMMARY_GROUPS = 50
ROW_BUDGET = RowBudget(root_errors=4_000, other_roots=1_000, consequences=1_000)

_ROWS_SHEET = "Rows"
_UNPAIRED_CHECKS = ("unpaired_rows", "missing_rows", "extra_rows", "duplicate_keys")
_PERCENT_METRICS = ("mre", "smape")
_GRID_TEXTS = {"ok": None, "partial": "partly tested", "untested": "not tested"}
_ACCEPT_INSTRUCTION = (
    "fill in its decision and reason in the sheet Findings, save, and run: vintagecheck accept FILE.xlsx"
)
_SEVERITY = Column("severity", STATUS)
_MEASUREMENT_COLUMNS = (Column("value", STATISTIC), Column("threshold", STATISTIC), "count")
_FINDING_COLUMNS = (
    *("variable", "level", _SEVERITY, Column("message", style="wrapped", width=64), "rows"),
    Column(review.DECISION_COLUMN, style="input", choices=(review.ACCEPT,)),
    Column(review.REASON_COLUMN, style="input", width=30),
    *("check", *_MEASUREMENT_COLUMNS, "cause", "explained by", "accepted", "suppressed by", review.ID_COLUMN),
)
_ROW_COLUMNS = (
    *("finding", "label", "key", "old", "new", "expected", "change"),
    *(Column("change %", PERCENT), "variable", "level", "line"),
)


def render(outcome: Outcome) -> bytes:
    with create_workbook() as book:
        _add_sheets(book, outcome)
        return book.to_bytes()


def _add_sheets(book: Workbook, outcome: Outcome) -> None:
    grid = build_status_grid(outcome)
    summary_columns = Column("item", STATUS), Column("what was found", style="wrapped", width=120)
    book.add_table("Summary", summary_columns, _iter_summary_rows(outcome))
    if summaries := summarize_tables(outcome):
        columns = [Column(name, STATUS if name == "status" else ()) for name in (*OVERVIEW_COLUMNS, "worst finding")]
        book.add_table("Tables", columns, ((*table.cells, table.worst_summary) for table in summaries))
    ranks = ((rank.variable, rank.errors, rank.warnings, rank.alerts, rank.cause) for rank in outcome.ranking)
    book.add_table("Ranking", ("variable", "errors", "warnings", "alerts", "cause"), ranks)
    _add_findings_and_rows(book, outcome.findings)
    _add_metrics(book, outcome, grid)
    _add_grid(book, grid)
    legend_columns = "sheet", "name", Column("meaning", style="wrapped", width=110)
    book.add_table("Legend", legend_columns, iter_legend_rows(outcome))
    _add_check_sheets(book, outcome.findings)
    _add_unpaired_rows(book, outcome.findings)
    skipped = ((skip.variable, skip.level, skip.check, skip.reason) for skip in outcome.skipped)
    book.add_table("Skipped", ("variable", "level", "check", "reason"), skipped, len(outcome.skipped), MAX_DETAIL_ROWS)
    settings = ((name, None if value is None else str(value)) for name, value in flatten_manifest(outcome.manifest))
    book.add_table("Settings", ("setting", "value"), settings)
    book.add_hidden_sheet(review.REPORT_SHEET, review.encode_report(outcome))


def _iter_summary_rows(outcome: Outcome) -> Iterator[Row]:
    yield outcome.verdict, format_headline(outcome)
    yield from (("gate", line) for line in list_verdict_lines(outcome, _ACCEPT_INSTRUCTION))
    yield outcome.command, format_input_names(outcome)
    yield "rows", format_row_counts(outcome).removeprefix("Rows: ")
    yield "time", outcome.manifest["time"]
    groups = group_findings(outcome)
    for group in groups[:MAX_SUMMARY_GROUPS]:
        omitted = group.format_omitted()
        text = group.first.message + format_remarks(group.first)
        yield get_status(group.first), f"{text} ({omitted})" if omitted else text
    if omitted_groups := groups[MAX_SUMMARY_GROUPS:]:
        yield "note", f"{format_omitted_groups(omitted_groups)} See the sheet Findings."
    yield from (("note", finding.message) for finding in outcome.findings if finding.check in NOTICE_CHECKS)
    yield from (("note", note) for note in list_output_notes(outcome))
    if outcome.manifest.get("examples") is False:
        yield "note", "The sheet Rows is empty because of --no-examples."


def _add_findings_and_rows(book: Workbook, findings: Sequence[Finding]) -> None:
    listed = findings[:MAX_MAIN_ROWS]
    rows_by_id = select_finding_rows(listed, ROW_BUDGET)
    row_numbers = dict(zip(rows_by_id, accumulate(map(len, rows_by_id.values()), initial=FIRST_DATA_ROW), strict=False))
    links = _link_rows(listed, rows_by_id, row_numbers)
    finding_rows = (_build_finding_row(finding, links.get(finding.id)) for finding in listed)
    book.add_table(review.FINDINGS_SHEET, _FINDING_COLUMNS, finding_rows, len(findings))
    rows = (_build_offending_row(finding, row) for finding in listed for row in rows_by_id.get(finding.id, ()))
    total_row_count = sum(finding.count for finding in listed if finding.id in rows_by_id)
    book.add_table(_ROWS_SHEET, _ROW_COLUMNS, rows, total_row_count)


def _link_rows(
    findings: Sequence[Finding], rows_by_id: Mapping[str, Sequence[Example]], row_numbers: Mapping[str, int]
) -> dict[str, Link]:
    """Return each finding's link into the sheet Rows. A root without rows links to those of its first member."""
    links = {}
    for finding in (finding for finding in findings if finding.id in rows_by_id):
        count, row_number = len(rows_by_id[finding.id]), row_numbers[finding.id]
        text = f"{count:,} of {finding.count:,} rows" if count < finding.count else format_count(count, "row")
        links[finding.id] = Link(text, _ROWS_SHEET, row_number)
        if finding.explained_by:
            links.setdefault(finding.explained_by, Link("related rows", _ROWS_SHEET, row_number))
    return links


def _build_finding_row(finding: Finding, link: Link | None) -> Row:
    return (
        *(finding.variable, finding.level, finding.severity, finding.message, link, None, None),
        *(finding.check, finding.value, finding.threshold, finding.count, finding.cause),
        *(finding.explained_by, finding.accepted, finding.suppressed_by, finding.id),
    )


def _build_offending_row(finding: Finding, row: Example) -> Row:
    change, reference = compute_change(row), row.expected if row.old is None else row.old
    relative_change = change / abs(float(reference)) if change is not None and reference else None
    values = row.old, row.new, row.expected, change, relative_change
    return finding.id, row.name, format_key(row), *values, finding.variable, row.level, row.line


def _add_metrics(book: Workbook, outcome: Outcome, grid: StatusGrid) -> None:
    is_cut = outcome.metrics.height > MAX_MAIN_ROWS
    metrics = sort_flagged_first(outcome.metrics, grid) if is_cut else outcome.metrics
    columns = [
        Column(name, PERCENT if name in _PERCENT_METRICS else STATISTIC if dtype.is_numeric() else ())
        for name, dtype in metrics.schema.items()
    ]
    max_row_count = MAX_DETAIL_ROWS if is_cut else MAX_MAIN_ROWS
    book.add_table("Metrics", columns or ["variable"], metrics.iter_rows(), metrics.height, max_row_count)


def _add_grid(book: Workbook, grid: StatusGrid) -> None:
    def format_cell(variable: str | None, level: str | None) -> str | None:
        status, count = grid.get_cell(variable, level)
        return f"{status} ({count})" if count else _GRID_TEXTS[status]

    # Flagged levels come first, or a failing bucket may be hundreds of columns to the right.
    flagged_levels = {level for _, level in grid.flagged}
    levels = sorted(grid.levels, key=lambda level: level not in flagged_levels)
    columns = [
        Column(ALL_ROWS if level is None else level, STATUS if level in flagged_levels else ()) for level in levels
    ]
    rows = (
        [WHOLE_TABLE if variable is None else variable, *(format_cell(variable, level) for level in levels)]
        for variable in grid.variables
    )
    book.add_table("Grid", ["variable", *columns], rows)


def _add_check_sheets(book: Workbook, findings: Sequence[Finding]) -> None:
    """Add a sheet for each check with alerts: a row for each finding, with its worst offending row."""
    rows_by_check: dict[str, list[Row]] = defaultdict(list)
    for finding in findings:
        if finding.severity != "info" and finding.check not in _UNPAIRED_CHECKS:
            worst = next(((row.old, row.new, row.label) for row in finding.examples), (None, None, None))
            measurement = finding.value, finding.threshold, finding.count
            rows_by_check[finding.check].append(
                (finding.variable, finding.level, get_status(finding), *measurement, *worst)
            )
    columns = "variable", "level", _SEVERITY, *_MEASUREMENT_COLUMNS, "old", "new", "worst row"
    for check, rows in rows_by_check.items():
        book.add_table(check, columns, rows, len(rows), MAX_DETAIL_ROWS)


def _add_unpaired_rows(book: Workbook, findings: Sequence[Finding]) -> None:
    unpaired = [finding for finding in findings if finding.check in _UNPAIRED_CHECKS and finding.examples]
    rows = (
        (format_key(row), row.level, _describe_unpaired(finding), row.name)
        for finding in unpaired
        for row in list_worst_rows(finding, MAX_DETAIL_ROWS)
    )
    total_row_count = sum(finding.count for finding in unpaired)
    book.add_table("Unpaired rows", ("key", "level", "why", "label"), rows, total_row_count, MAX_DETAIL_ROWS)


def _describe_unpaired(finding: Finding) -> str:
    return f"{'repeated key' if finding.check == 'duplicate_keys' else 'only'} in {finding.side or 'the table'}"
