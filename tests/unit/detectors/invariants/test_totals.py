import polars as pl
import pytest

import vintagecheck
from tests.support.invariants import (
    COUNTS,
    IS_NEWEST,
    NEW_PANEL,
    OLD_PANEL,
    PANEL_KEY,
    REVISED_TOWNS,
    ROW_INDEX,
    TOWNS,
    list_outcomes,
    replace_cells,
)

KEY = ("region", "id")


def append_totals(frame, label, group="region"):
    totals = frame.group_by(group, maintain_order=True).agg(pl.col(COUNTS).sum()).with_columns(id=pl.lit(label))
    return pl.concat([frame, totals], how="diagonal")


@pytest.mark.parametrize("label", ["Total", "000"])
@pytest.mark.parametrize(
    ("factor", "expected"),
    [(1, []), (1.002, [("warning", "homes", None)]), (1.02, [("error", "homes", "broken_rollup")])],
)
def test_total_rows_without_level_column(label, factor, expected):
    is_damaged = (pl.col("id") == label) & (pl.col("region") == "R3")
    new = replace_cells(append_totals(REVISED_TOWNS, label), is_damaged, homes=(pl.col("homes") * factor).round())
    assert list_outcomes("rollup", append_totals(TOWNS, label), new, KEY) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [(pl.col("cars"), []), (None, []), (pl.col("cars") * 2, [("error", "cars", "broken_rollup")])],
    ids=["sound", "part-is-late", "part-doubled"],
)
def test_total_row_of_added_period(value, expected):
    old, new = (append_totals(frame, "Country", "year") for frame in (OLD_PANEL, NEW_PANEL))
    new = replace_cells(new, IS_NEWEST & (pl.col("id") == "T001"), cars=value)
    assert list_outcomes("rollup", old, new, PANEL_KEY) == expected


def test_single_total_row():
    old, new = (append_totals(frame.with_columns(region=pl.lit("R")), "Country") for frame in (TOWNS, REVISED_TOWNS))
    new = replace_cells(new, pl.col("id") == "Country", cars=pl.col("cars") * 2)
    assert list_outcomes("rollup", old, new) == [("error", "cars", "broken_rollup")]


def test_total_rows_that_never_added_up_are_skipped():
    table = replace_cells(
        append_totals(TOWNS, "Total"), pl.col("id") == "Total", **{name: pl.col(name) + 999 for name in COUNTS}
    )
    [skipped] = vintagecheck.compare(table, table, KEY, check="rollup").skipped
    assert "total rows of id" in skipped.reason


@pytest.mark.parametrize(("level_count", "reason"), [(2, "no variable added up"), (13, "--hierarchy")])
def test_levels_that_cannot_be_summed_are_skipped(level_count, reason):
    table = TOWNS.with_columns(level=(ROW_INDEX % level_count).cast(pl.String))
    [skipped] = vintagecheck.compare(table, table, "id", level="level", check="rollup").skipped
    assert reason in skipped.reason


@pytest.mark.parametrize(
    ("label", "factor", "is_reported"),
    [("Total", 1, True), ("Total", 1.05, True), ("Country", 1, True), ("Country", 1.05, False), ("Total", 0.1, False)],
)
def test_leaked_total_in_added_period(label, factor, is_reported):
    total = append_totals(NEW_PANEL, label, "year").tail(1).with_columns((pl.col(COUNTS) * factor).cast(int))
    expected = [("error", None, "leaked_total")] * is_reported
    assert list_outcomes("leaked_total", OLD_PANEL, pl.concat([NEW_PANEL, total]), PANEL_KEY) == expected


def test_total_label_of_old_vintage_is_not_leaked():
    old, new = (append_totals(frame, "Total", "year") for frame in (OLD_PANEL, NEW_PANEL))
    assert list_outcomes("leaked_total", old, new, PANEL_KEY) == []


@pytest.mark.parametrize(("factor", "expected"), [(1, [("error", "people", "parent_total")]), (0.5, [])])
def test_parent_total_on_every_child(factor, expected):
    new = replace_cells(REVISED_TOWNS, pl.col("region") == "R2", people=pl.col("people").sum().over("region") * factor)
    assert list_outcomes("parent_total", TOWNS, new) == expected
