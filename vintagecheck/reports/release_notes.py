"""The text and tables of release notes, which each format then writes in its own markup."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vintagecheck.model.changes import Difference, ReleaseChanges, Revision, TableChanges, VariableChanges
from vintagecheck.model.finding import Cell, Example
from vintagecheck.model.formatting import format_count, format_list, format_percent, format_value
from vintagecheck.reports.finding_rows import compute_change

MAX_LISTED_NAMES = 20
MAX_LISTED_VARIABLES = 50


@dataclass(frozen=True)
class Section:
    """A heading, its sentences and an optional table, all as plain text."""

    title: str
    depth: int
    sentences: Sequence[str] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    text_column_count: int = 1
    """The columns after these hold numbers."""


def build_sections(changes: ReleaseChanges) -> list[Section]:
    sentences = [f"From {changes.old} to {changes.new}."]
    changed_tables = [table for table in changes.tables if table.name is None or _has_changes(table)]
    unchanged_names = [table.name for table in changes.tables if table.name and not _has_changes(table)]
    for label, names in (
        ("added", changes.tables_added),
        ("removed", changes.tables_removed),
        ("unchanged", unchanged_names),
    ):
        sentences += _format_names(f"Tables {label}", names, len(names))
    sections = [Section("Release notes", 1, sentences)]
    return sections + [section for table in changed_tables for section in _iter_table_sections(table)]


def format_change(old: Cell, new: Cell) -> str:
    """Such as `+120 (+4.5%)`. Empty unless `old` and `new` are different numbers."""
    if not (change := compute_change(Example({}, old, new))):
        return ""
    share = f" ({_format_signed_percent(change / abs(old))})" if isinstance(old, int | float) and old else ""
    return f"{'+' * (change > 0)}{format_value(change)}{share}"


def _has_changes(table: TableChanges) -> bool:
    has_row_changes = any(count for name, count in table.rows.items() if name not in ("old", "new"))
    return bool(table.variables or table.renamed_columns or has_row_changes or table.columns != Difference())


def _iter_table_sections(table: TableChanges) -> Iterator[Section]:
    yield Section(table.name or "Summary", 2, [*_iter_structure_sentences(table), *_iter_value_sentences(table)])
    depth = 2 if table.name is None else 3
    if revisions := table.largest_revisions:
        header = ["variable", "row", "old", "new", "change"]
        yield Section("Largest revisions", depth, (), header, list(map(_format_revision, revisions)), 2)
    if listed := table.variables[:MAX_LISTED_VARIABLES]:
        header = ["variable", "revised", "of", "median revision", "change of total", "filled", "withdrawn"]
        omitted = [variable.variable for variable in table.variables[MAX_LISTED_VARIABLES:]]
        sentences = _format_names("Changed too, and not in this table", omitted, len(omitted))
        yield Section("Revisions by variable", depth, sentences, header, list(map(_format_variable, listed)))


def _iter_structure_sentences(table: TableChanges) -> Iterator[str]:
    rows = table.rows
    yield f"Rows: {rows['old']:,} before and {rows['new']:,} now; {rows['added']:,} added, {rows['removed']:,} removed."
    if rows["left_out_old"] or rows["left_out_new"]:
        yield (
            f"Not compared: {rows['left_out_old']:,} old and {rows['left_out_new']:,} new rows, "
            "such as those that are malformed or repeat a key."
        )
    for noun, difference in (("Periods", table.periods), ("Columns", table.columns), ("Areas", table.areas)):
        yield from _format_names(f"{noun} added", difference.added.names, difference.added.count)
        yield from _format_names(f"{noun} removed", difference.removed.names, difference.removed.count)
    renames = [f"{old_name} to {name}" for old_name, name in table.renamed_columns.items()]
    yield from _format_names("Columns renamed", renames, len(renames))


def _iter_value_sentences(table: TableChanges) -> Iterator[str]:
    if counts := [variable.revised for variable in table.variables if variable.revised]:
        share, variables = format_percent(sum(counts) / table.compared), format_count(len(counts), "variable")
        yield f"Values revised: {sum(counts):,} of {table.compared:,} ({share}), in {variables}."
    else:
        yield "No value was revised." if table.compared else "The releases have no value in common to compare."
    if filled_count := sum(variable.filled for variable in table.variables):
        yield f"Missing values filled: {filled_count:,}."
    if withdrawn_count := sum(variable.withdrawn for variable in table.variables):
        yield f"Values withdrawn: {withdrawn_count:,}."


def _format_names(label: str, names: Sequence[str], count: int) -> list[str]:
    """One sentence, or none if `count` is 0."""
    if not count:
        return []
    return [f"{label} ({count:,}): {format_list(names, MAX_LISTED_NAMES, count)}." if names else f"{label}: {count:,}."]


def _format_revision(revision: Revision) -> list[str]:
    row = revision.row if revision.level is None else f"{revision.row}, level {revision.level}"
    change = "" if revision.share_of_variable is None else format_change(revision.old, revision.new)
    return [revision.variable, row, format_value(revision.old), format_value(revision.new), change]


def _format_variable(variable: VariableChanges) -> list[str]:
    median = "" if variable.median_change is None else format_percent(variable.median_change)
    total = "" if variable.total_change is None else _format_signed_percent(variable.total_change)
    counts = [f"{count:,}" for count in (variable.revised, variable.compared, variable.filled, variable.withdrawn)]
    return [variable.variable, *counts[:2], median, total, *counts[2:]]


def _format_signed_percent(share: float) -> str:
    return "+" * (share > 0) + format_percent(share)
