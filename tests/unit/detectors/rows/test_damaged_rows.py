import polars as pl
import pytest

import vintagecheck
from tests.support.invariants import (
    COUNTS,
    NEW_PANEL,
    OLD_PANEL,
    PANEL_KEY,
    REVISED_TOWNS,
    ROW_INDEX,
    TOWNS,
    list_outcomes,
    replace_cells,
)

IS_TARGET = pl.col("id") == "T007"
EXPLAINED = [("warning", None, None)]


def scale_counts(frame, condition, factor):
    return replace_cells(frame, condition, **{name: pl.col(name) * factor for name in COUNTS})


@pytest.mark.parametrize(
    ("old", "new", "key"), [(TOWNS, REVISED_TOWNS, "id"), (OLD_PANEL, NEW_PANEL, PANEL_KEY)], ids=["row", "series"]
)
@pytest.mark.parametrize(
    ("factor", "cause"),
    [
        (0, "zero_filled"),
        (None, "values_missing"),
        (2, "scaled"),
        (0.5, "scaled"),
        (1000, "scaled"),
        (1, None),
        (2.4, None),
    ],
)
def test_damage_in_all_variables(old, new, key, factor, cause):
    outcomes = list_outcomes("damaged_rows", old, scale_counts(new, IS_TARGET, factor), key)
    assert outcomes == [("error", None, cause)] * bool(cause)


def test_each_root_explains_its_variables():
    new = scale_counts(scale_counts(REVISED_TOWNS, IS_TARGET, 0), pl.col("id") == "T020", 1000)
    findings = vintagecheck.compare(TOWNS, new, "id", check="damaged_rows").findings
    causes = {finding.id: finding.cause for finding in findings}
    symptoms = {
        (causes[item.explained_by], item.variable, item.examples[0].key["id"]) for item in findings if item.variable
    }
    assert symptoms == {
        (cause, name, key) for cause, key in (("zero_filled", "T007"), ("scaled", "T020")) for name in COUNTS
    }


def test_one_variable_is_left_to_other_checks():
    assert list_outcomes("damaged_rows", TOWNS, replace_cells(REVISED_TOWNS, IS_TARGET, cars=0)) == []


def test_merge_into_neighbour_is_boundary_change():
    gains = {name: pl.col(name) + pl.col(name).shift() for name in COUNTS}
    new = scale_counts(replace_cells(REVISED_TOWNS, pl.col("id") == "T008", **gains), IS_TARGET, 0)
    assert list_outcomes("damaged_rows", TOWNS, new) == EXPLAINED


def test_split_into_added_row_is_boundary_change():
    halved = scale_counts(REVISED_TOWNS, IS_TARGET, 0.5)
    new = pl.concat([halved, halved.filter(IS_TARGET).with_columns(id=pl.lit("T999"))])
    assert list_outcomes("damaged_rows", TOWNS, new) == EXPLAINED


def test_tiny_area_may_vanish():
    old = replace_cells(TOWNS, IS_TARGET, people=57, homes=20, cars=9)
    assert list_outcomes("damaged_rows", old, scale_counts(old, IS_TARGET, 0)) == []


@pytest.mark.parametrize(("people", "expected"), [(3000, EXPLAINED), (90_000, [("error", None, "zero_filled")])])
def test_table_that_withholds_small_areas(people, expected):
    old = replace_cells(scale_counts(TOWNS, ROW_INDEX > 235, 0), IS_TARGET, people=people, homes=1200, cars=400)
    assert list_outcomes("damaged_rows", old, scale_counts(old, IS_TARGET, 0)) == expected


@pytest.mark.parametrize(
    ("table", "key", "condition", "factor"),
    [(TOWNS, "id", IS_TARGET, 1000), (OLD_PANEL, PANEL_KEY, IS_TARGET & pl.col("year").is_between(2004, 2007), 2)],
    ids=["outlier", "stretch"],
)
def test_repair_is_warning(table, key, condition, factor):
    assert list_outcomes("damaged_rows", scale_counts(table, condition, factor), table, key) == EXPLAINED


SITES = TOWNS.select("id", lat=40.1234 + ROW_INDEX / 50, lon=-3.4321 - ROW_INDEX / 30)


def exchange_cells(frame, row_count):
    first, second = frame.columns[1:]
    return replace_cells(frame, row_count > ROW_INDEX, **{first: pl.col(second), second: pl.col(first)})


@pytest.mark.parametrize("row_count", [1, 9])
def test_exchanged_coordinates(row_count):
    damaged = exchange_cells(SITES, row_count)
    errors, warnings = (
        sorted(list_outcomes("exchanged_cells", *pair)) for pair in ((SITES, damaged), (damaged, SITES))
    )
    assert errors == [("error", name, "columns_swapped") for name in ("lat", "lon")]
    assert warnings == [("warning", name, None) for name in ("lat", "lon")]


def test_small_scores_may_cross():
    scores = TOWNS.select("id", home=1 + ROW_INDEX % 3, away=4 + ROW_INDEX % 2)
    assert list_outcomes("exchanged_cells", scores, exchange_cells(scores, 5)) == []


def test_a_doubling_at_the_end_of_a_heavy_tail_passes():
    new = scale_counts(REVISED_TOWNS.cast(dict.fromkeys(COUNTS, pl.Float64)), IS_TARGET, 2)
    for row, factor in enumerate([1.35, 1.4, 0.7, 1.5], start=100):
        new = scale_counts(new, ROW_INDEX.eq(row), factor)
    assert list_outcomes("damaged_rows", TOWNS, new) == []
