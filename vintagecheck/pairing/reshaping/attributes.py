"""The other columns of a long table: each describes the indicator (a unit), the row (a name) or the cell (a flag)."""

from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Ints
from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.pairing.reshaping.groups import Groups
from vintagecheck.pairing.reshaping.long_format import LongTable
from vintagecheck.pairing.reshaping.view import Note
from vintagecheck.readers.codes import normalize_codes
from vintagecheck.readers.column import to_text

type Scope = Literal["indicator", "row", "cell"]

SAMPLE_ROWS = 50_000
MAX_DEVIATING_SHARE = 0.001
"""A few stray cells do not stop a column from describing its row or its indicator."""
MIN_DEVIATION_MARGIN = 10
"""Nor do they in a sparse flag: a column must also have this many filled cells for each stray one."""
MAX_SEPARATE_CHANGES = 20
"""A column that changed for more indicators, such as a release date, gets one note for them all."""


def infer_scope(long: LongTable, column: str) -> Scope:
    """Return what `column` is constant within. A constant column describes the indicator."""
    cells, height = _read_cells(long, column), long.table.height
    rows = np.arange(height) if height <= SAMPLE_ROWS else np.random.default_rng(0).integers(0, height, SAMPLE_ROWS)
    sample = to_text(cells.gather(rows))
    max_count = min(MAX_DEVIATING_SHARE * len(rows), sample.count() / MIN_DEVIATION_MARGIN)

    def is_constant_within(groups: Groups) -> bool:
        first_cells = to_text(cells.gather(groups.first_rows[groups.ids[rows]]))
        return sample.count() > 0 and sample.ne_missing(first_cells).sum() <= max_count

    return "indicator" if is_constant_within(long.indicators) else "row" if is_constant_within(long.keys) else "cell"


def compare_attributes(
    old: LongTable, new: LongTable, scopes: Mapping[str, Scope], new_names: Mapping[str, str]
) -> Iterator[Note]:
    """`scopes` are by old column name, and `new_names` has the new name of each old column that still exists."""
    for old_name, scope in scopes.items():
        if (name := new_names.get(old_name)) is None:
            if scope != "row":  # `missing_column` reports a column of the wide view.
                yield Note("error", f"{old_name} is missing from the new vintage.", variable=old_name)
        elif scope == "cell":
            reason = "it is not constant within a row or an indicator; add it to --key or --names-from to compare by it"
            yield Note(None, reason, variable=name)
        else:
            yield from _report_deviations(old, new, (old_name, name), scope)
            yield from _report_changes(old, new, (old_name, name)) if scope == "indicator" else ()


def _read_cells(long: LongTable, column: str) -> pl.Series:
    return long.table.get_stored_columns([column])[0]


def _find_deviating_rows(long: LongTable, column: str, scope: Scope) -> Ints:
    """Return the rows in which `column` differs from the first row of their group."""
    cells, groups = _read_cells(long, column), long.indicators if scope == "indicator" else long.keys
    first_cells = cells.gather(groups.first_rows).rechunk()
    rows = np.flatnonzero(cells.ne_missing(first_cells.gather(groups.ids)).to_numpy())
    return rows[to_text(cells.gather(rows)).ne_missing(to_text(first_cells.gather(groups.ids[rows]))).to_numpy()]


def _report_deviations(old: LongTable, new: LongTable, names: tuple[str, str], scope: Scope) -> Iterator[Note]:
    rows = _find_deviating_rows(new, names[1], scope)
    if len(rows) and len(rows) > len(_find_deviating_rows(old, names[0], scope)):
        lines = format_list([new.table.get_line_number(row) for row in rows[:3].tolist()], total_count=len(rows))
        unit = "row" if new.table.lines is None else "line"
        summary = (
            f"{names[1]} had one value for each {scope}, and now differs from the {scope}'s first value in "
            f"{format_count(len(rows), 'row')}: {new.table.name}, {unit} {lines}."
        )
        yield Note("warning", summary, variable=names[1], count=len(rows))


def _report_changes(old: LongTable, new: LongTable, names: tuple[str, str]) -> Iterator[Note]:
    """Report the indicators whose value in the column, such as their unit, changed."""
    old_cells, new_cells = (
        dict(zip(long.indicator_names, normalize_codes(long.read_first_cells(name, long.indicators)), strict=True))
        for long, name in zip((old, new), names, strict=True)
    )
    details = {
        indicator: f"It was {old_cells[indicator]!r} and is {cell!r}."
        for indicator, cell in new_cells.items()
        if old_cells.get(indicator, cell) != cell
    }
    if len(details) > MAX_SEPARATE_CHANGES or len(details) == len(new_cells) > 1:
        indicator, detail = next(iter(details.items()))
        summary = f"{names[1]} changed for {len(details):,} indicators."
        yield Note("warning", summary, f"{indicator}: {detail}", names[1], len(details))
    else:
        for indicator, detail in details.items():
            yield Note("warning", f"The {names[1]} of {indicator} changed.", detail, indicator)
