"""Selection of the offending rows that the workbook and the HTML page list for each finding."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import polars as pl

from vintagecheck.model.finding import Cell, Example, Finding, OffendingRows, ungroup_findings
from vintagecheck.model.formatting import MAX_EXACT_INTEGER

MAX_LOADED_FINDINGS = 20  # `Finding.rows()` reads a column again, so only the worst root findings call it.
MAX_LOADED_WARNING_ROWS = 20_000  # A larger warning is about a whole level, and its examples are its worst rows.
_LINE_PREFIX = "line "  # `OffendingRows.keys` of a table without a key holds "line 7".


@dataclass(frozen=True)
class RowBudget:
    """How many rows a report lists for each class of findings. The findings of a class share them equally."""

    root_errors: int
    other_roots: int
    consequences: int


def select_finding_rows(findings: Sequence[Finding], budget: RowBudget) -> dict[str, list[Example]]:
    """Return the worst rows of each error and warning, by finding id. A root finding gets at least one."""
    findings = ungroup_findings(findings)
    cited = [finding for finding in findings if finding.severity != "info" and (finding.examples or finding.rows)]
    roots = [finding for finding in cited if finding.explained_by is None]
    consequences = [finding for finding in cited if finding.explained_by is not None][: budget.consequences]
    loadable_ids = {
        finding.id
        for finding in roots[:MAX_LOADED_FINDINGS]
        if finding.severity == "error" or finding.count <= MAX_LOADED_WARNING_ROWS
    }
    selected = {}
    for members, row_count in (
        ([finding for finding in roots if finding.severity == "error"], budget.root_errors),
        ([finding for finding in roots if finding.severity != "error"], budget.other_roots),
        (consequences, budget.consequences),
    ):
        # Smallest first, so that the share which a small finding leaves unused goes to the larger ones.
        for index, finding in enumerate(sorted(members, key=lambda finding: finding.count)):
            limit = max(row_count // (len(members) - index), 1)
            rows = list_worst_rows(finding, limit) if finding.id in loadable_ids else list(finding.examples[:limit])
            selected[finding.id] = rows
            row_count -= len(rows)
    return {finding.id: selected[finding.id] for finding in cited if selected.get(finding.id)}


def list_worst_rows(finding: Finding, limit: int) -> list[Example]:
    """Return up to `limit` rows: the examples that the check ranked worst, then the others by absolute change."""
    rows = list(finding.examples)
    if finding.rows is None or len(rows) >= min(limit, finding.count):
        return rows[:limit]
    # A key may repeat, so each example cancels one row only.
    listed = Counter(map(_get_identity, rows))
    for row in _iter_largest_changes(finding.rows(), limit):
        listed[identity := _get_identity(row)] -= 1
        if listed[identity] < 0:
            rows.append(row)
    return rows[:limit]


def compute_change(row: Example) -> float | None:
    """Return `new` minus `old`, or minus `expected` if there is no old value. None unless both are finite numbers."""
    reference = row.expected if row.old is None else row.old
    if not (isinstance(reference, int | float) and isinstance(row.new, int | float)):
        return None
    if not math.isfinite(row.new - reference):
        return None
    # In binary floating point, 4343.15 - 4343.06 is 0.08999999999923602.
    return float(Decimal(str(row.new)) - Decimal(str(reference)))


def format_key(row: Example) -> str:
    return ", ".join(f"{name}={value}" for name, value in row.key.items()) or f"{_LINE_PREFIX}{row.line}"


def _get_identity(row: Example) -> tuple[object, ...]:
    return (*row.key.values(), row.level) if row.key else (row.line,)


def _iter_largest_changes(rows: OffendingRows, limit: int) -> Iterator[Example]:
    old, new, expected = (_to_floats(values, rows.keys.height) for values in (rows.old, rows.new, rows.expected))
    deviation = (new.fill_null(0) - expected.fill_null(old).fill_null(0)).abs()
    indices = (
        deviation.to_frame("deviation")
        .with_row_index()
        .top_k(limit, by=["deviation", "index"], reverse=[False, True])
        .sort("deviation", "index", descending=[True, False])["index"]
    )
    columns = [_gather_cells(values, indices) for values in (rows.old, rows.new, rows.expected)]
    levels, names = (
        [None] * len(indices) if texts is None else texts.gather(indices).cast(pl.String).to_list()
        for texts in (rows.levels, rows.names)
    )
    for key_values, old_cell, new_cell, expected_cell, level, name in zip(
        rows.keys[indices].iter_rows(), *columns, levels, names, strict=True
    ):
        key, line = dict(zip(rows.key_names, key_values, strict=False)), None
        if rows.key_names == ["line"] and (number := key["line"].removeprefix(_LINE_PREFIX)) != key["line"]:
            key, line = ({}, int(number)) if number.isdecimal() else (key, None)
        yield Example(key, old_cell, new_cell, level, line, expected_cell, name)


def _to_floats(values: pl.Series | None, length: int) -> pl.Series:
    if values is None or not values.dtype.is_numeric():
        return pl.repeat(None, length, dtype=pl.Float64, eager=True)
    return values.cast(pl.Float64)


def _gather_cells(values: pl.Series | None, indices: pl.Series) -> list[Cell]:
    """Return the cells at `indices`, as text where a spreadsheet or JavaScript number cannot hold them."""
    if values is None:
        return [None] * len(indices)
    return [
        cell if cell is None or (type(cell) in (int, float) and abs(cell) < MAX_EXACT_INTEGER) else _to_cell(cell)
        for cell in values.gather(indices).to_list()
    ]


def _to_cell(value: object) -> Cell:
    return float(value) if isinstance(value, Decimal) and Decimal(str(float(value))) == value else str(value)
