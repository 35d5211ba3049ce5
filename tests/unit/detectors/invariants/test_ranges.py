import polars as pl
import pytest

from tests.support.invariants import REVISED_TOWNS, ROW_INDEX, TOWNS, list_outcomes, replace_cells

VALUES = 40.0 + ROW_INDEX % 50


@pytest.mark.parametrize("is_added", [False, True], ids=["paired", "added"])
@pytest.mark.parametrize(
    ("name", "value", "severity"),
    [
        ("covered_pct", 100, None),
        ("covered_pct", 110, "warning"),
        ("covered_pct", 111, "error"),
        ("growth_pct", 130, None),
        ("score", 130, None),
        ("score", -60, "error"),
        ("score", -1, "warning"),
        ("lat", 90, None),
        ("lat", 91, "error"),
        ("lat", -60, None),
        ("start_lng", -181, "error"),
        ("long_term", 500, None),
    ],
)
def test_value_range(name, value, severity, is_added):
    table = TOWNS.with_columns(VALUES.alias(name))
    outcomes = list_outcomes(
        "out_of_range", table.slice(is_added), replace_cells(table, ROW_INDEX == 0, **{name: value})
    )
    assert outcomes == [(severity, name, "out_of_range" if severity == "error" else None)] * bool(severity)


def test_range_must_hold_in_lost_old_rows():
    old = TOWNS.with_columns(covered_pct=pl.when(ROW_INDEX == 0).then(120).otherwise(VALUES))
    assert list_outcomes("out_of_range", old, replace_cells(old.slice(1), ROW_INDEX == 0, covered_pct=130)) == []


@pytest.mark.parametrize(
    ("old_count", "row_count", "factor", "expected"),
    [
        pytest.param(240, 3, 1, [], id="equal"),
        pytest.param(240, 3, 1.1, [("warning", "voters", None)], id="narrow"),
        pytest.param(240, 2, 1.6, [("warning", "voters", None)], id="few-rows"),
        pytest.param(240, 3, 1.6, [("error", "voters", "exceeded_bound")], id="broken"),
        pytest.param(90, 3, 1.6, [], id="too-little-evidence"),
    ],
)
def test_upper_bound(old_count, row_count, factor, expected):
    voters = (pl.col("people") * (0.7 + ROW_INDEX % 20 / 100)).round()
    old, new = (frame.head(old_count).select("id", "people", voters=voters) for frame in (TOWNS, REVISED_TOWNS))
    new = replace_cells(new, row_count > ROW_INDEX, voters=(pl.col("people") * factor).round())
    assert list_outcomes("exceeded_bound", old, new) == expected


@pytest.mark.parametrize(("capped_count", "expected"), [(80, [("error", "accuracy", "out_of_range")]), (5, [])])
def test_many_values_at_100_show_a_ceiling(capped_count, expected):
    table = TOWNS.with_columns(accuracy=pl.when(capped_count > ROW_INDEX).then(100).otherwise(VALUES))
    assert (
        list_outcomes("out_of_range", table.slice(1), replace_cells(table, ROW_INDEX == 0, accuracy=1100)) == expected
    )
