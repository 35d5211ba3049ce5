from datetime import date

import polars as pl
import pytest

from tests.support.files import write_file
from tests.support.invariants import (
    COUNTS,
    OLD_PANEL,
    PANEL_KEY,
    REVISED_TOWNS,
    ROW_INDEX,
    TOWNS,
    list_outcomes,
    make_panel,
    replace_cells,
    run_check,
)

IS_TARGET = pl.col("id") == "T007"


def list_losses(old, new, key="id", **options):
    findings = run_check("unpaired_rows", old, new, key, **options)
    return [(finding.severity, finding.cause, finding.count) for finding in findings if finding.side == "old"]


def make_table(name, value):
    """100 rows whose other values sum to 9,500."""
    table = pl.DataFrame({"id": [f"T{row:03}" for row in range(100)], name: [95] * 98 + [0, 285]})
    return replace_cells(table, IS_TARGET, **{name: value})


@pytest.mark.parametrize(
    ("name", "value", "severity"),
    [("people", 500, "warning"), ("people", 501, "error"), ("unit_price", 5000, "warning")],
)
def test_lost_share_of_total(name, value, severity):
    old = make_table(name, value)
    assert list_losses(old, old.filter(~IS_TARGET)) == [(severity, None, 1)]


def test_renamed_or_merged_row_keeps_its_amount():
    old = make_table("people", 5000)
    renamed = replace_cells(old, IS_TARGET, id=pl.lit("X007"))
    merged = replace_cells(old.filter(~IS_TARGET), ROW_INDEX == 0, people=5095)
    for new in (renamed, merged):
        [(severity, _, count)] = list_losses(old, new)
        assert (severity != "error", count) == (True, 1)


def test_tail_fails_at_any_size_unless_limit_is_raised():
    assert list_losses(TOWNS, TOWNS.head(-2)) == [("error", "truncated", 2)]
    thresholds = write_file("thresholds.csv", "lost-rows\n0.1\n")
    assert list_losses(TOWNS, TOWNS.head(-2), thresholds=thresholds) == [("warning", "truncated", 2)]


def test_last_row_may_be_renamed_or_displaced():
    renamed = replace_cells(TOWNS, pl.col("id") == "T239", id=pl.lit("Z"))
    old = TOWNS.sort("people", descending=True).head(200)
    ranking = pl.concat(
        [revised := REVISED_TOWNS.join(old.head(-1), "id", "semi"), revised.head(1).with_columns(id=pl.lit("Z"))]
    )
    for pair in ((TOWNS, renamed), (old, ranking.sort("people", descending=True))):
        [(severity, _, count)] = list_losses(*pair)
        assert (severity != "error", count) == (True, 1)


def test_newest_period_fails_at_any_size():
    old = make_panel(range(1950, 2010), 5).sort("year", descending=True)
    assert list_losses(old, old.filter(pl.col("year") < 2009), PANEL_KEY) == [("error", "truncated", 5)]


def test_corrected_period_is_no_truncation():
    new = make_panel(range(1950, 2010), 5)
    old = replace_cells(new, ROW_INDEX == 100, year=2070)
    assert list_losses(old, new, PANEL_KEY) == [("warning", None, 1)]


def test_removed_empty_row_is_no_truncation():
    old = pl.concat([TOWNS, pl.DataFrame({"id": ["footer"]})], how="diagonal")
    assert list_losses(old, TOWNS) == [("warning", None, 1)]


@pytest.mark.parametrize(
    ("years", "severity"),
    [(range(2003, 2015), "info"), (range(2003, 2012), "error"), (range(2003, 2013), "error")],
    ids=["rolled", "nothing-arrived", "shrank"],
)
def test_rolling_window_of_periods(years, severity):
    [(actual, _, count)] = list_losses(OLD_PANEL, make_panel(years), PANEL_KEY)
    assert (actual, count) == (severity, 90)


def test_rolling_window_does_not_excuse_lost_series():
    new = make_panel(range(2001, 2013)).filter(pl.col("region") != "R1")
    assert [loss[::2] for loss in list_losses(OLD_PANEL, new, PANEL_KEY)] == [("error", 132), ("info", 30)]


def test_rolling_window_of_date_variable():
    events = TOWNS.with_columns(opened=pl.lit(date(2024, 1, 1)) + pl.duration(days=ROW_INDEX // 7))
    old, new = (frame.sort("people") for frame in (events.head(200), events.tail(200)))
    assert list_losses(old, new) == [("info", None, 40)]


@pytest.mark.parametrize(
    ("new", "is_identical"),
    [
        pytest.param(TOWNS, True, id="same"),
        pytest.param(TOWNS.reverse(), True, id="reordered"),
        pytest.param(REVISED_TOWNS, False, id="revised"),
        pytest.param(replace_cells(TOWNS, IS_TARGET, cars=None), False, id="one-null"),
        pytest.param(TOWNS.drop(COUNTS[0]), False, id="column-lost"),
        pytest.param(TOWNS.slice(1), False, id="row-lost"),
    ],
)
def test_identical_release(new, is_identical):
    assert list_outcomes("identical", TOWNS, new) == [("info", None, None)] * is_identical
