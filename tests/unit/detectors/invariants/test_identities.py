import polars as pl
import pytest

from tests.support.invariants import (
    IS_NEWEST,
    NEW_PANEL,
    OLD_PANEL,
    PANEL_KEY,
    REVISED_TOWNS,
    ROW_INDEX,
    TOWNS,
    list_outcomes,
    replace_cells,
    run_check,
)

SUM = pl.col("homes") + pl.col("cars")
DIFFERENCE = pl.col("people") - pl.col("homes")
RATE = (1000 * pl.col("cars") / pl.col("people")).round(2)


@pytest.mark.parametrize("formula", [SUM, DIFFERENCE, RATE], ids=["sum", "difference", "rate"])
@pytest.mark.parametrize("damaged", [None, "derived"])
def test_identity_in_paired_rows(formula, damaged):
    old, new = (frame.with_columns(derived=formula) for frame in (TOWNS, REVISED_TOWNS))
    if damaged:
        new = replace_cells(new, ROW_INDEX < 4, derived=pl.col("derived") * 1.3)
    assert list_outcomes("identity", old, new) == [("error", damaged, "broken_identity")] * bool(damaged)


@pytest.mark.parametrize(
    ("formula", "factor", "expected"),
    [
        pytest.param(SUM, 1, [], id="sum-holds"),
        pytest.param(SUM, 1.02, [("warning", "cars", None)], id="sum-off-by-under-one-percent"),
        pytest.param(SUM, 1.5, [("error", "cars", "broken_identity")], id="sum-broken"),
        pytest.param(RATE, 1, [], id="rate-holds"),
        pytest.param(RATE, 1.5, [("error", "cars", "broken_identity")], id="rate-broken"),
    ],
)
def test_identity_in_added_rows(formula, factor, expected):
    old, new = (frame.with_columns(derived=formula) for frame in (OLD_PANEL, NEW_PANEL))
    new = replace_cells(new, IS_NEWEST, cars=(pl.col("cars") * factor).round())
    assert list_outcomes("identity", old, new, PANEL_KEY) == expected


def test_added_row_cites_expected_value():
    old, sound = (frame.with_columns(derived=SUM) for frame in (OLD_PANEL, NEW_PANEL))
    is_damaged = IS_NEWEST & (pl.col("id") == "T003")
    [finding] = run_check("identity", old, replace_cells(sound, is_damaged, cars=pl.col("cars") * 3), PANEL_KEY)
    assert finding.examples[0].expected == sound.filter(is_damaged)["cars"].item()


def test_added_column_may_become_a_part():
    old = TOWNS.with_columns(derived=SUM)
    new = REVISED_TOWNS.with_columns(boats=ROW_INDEX, derived=SUM + ROW_INDEX)
    assert list_outcomes("identity", old, new) == []


def test_rate_needs_enough_old_rows():
    old = TOWNS.head(15).with_columns(derived=RATE)
    assert list_outcomes("identity", old, replace_cells(old, ROW_INDEX < 4, derived=pl.col("derived") * 1.3)) == []


@pytest.mark.parametrize(("factor", "expected"), [(1, []), (1.005, []), (1.5, [("error", "cars", "broken_identity")])])
def test_sum_with_a_few_old_exceptions(factor, expected):
    is_exception = (pl.col("id") == "T003") & (pl.col("year") % 2 == 0)
    old, new = (frame.with_columns(derived=SUM + 7 * is_exception) for frame in (OLD_PANEL, NEW_PANEL))
    new = replace_cells(new, IS_NEWEST, cars=(pl.col("cars") * factor).round())
    assert list_outcomes("identity", old, new, PANEL_KEY) == expected


def test_column_of_zeros_may_become_a_part():
    old, new = (frame.with_columns(unknown=0) for frame in (OLD_PANEL, NEW_PANEL))
    new = replace_cells(new, IS_NEWEST, unknown=900)
    old, new = (frame.with_columns(derived=SUM + pl.col("unknown")) for frame in (old, new))
    assert list_outcomes("identity", old, new, PANEL_KEY) == []
