"""The key and the hierarchy that `init` infers."""

from itertools import product

import numpy as np
import polars as pl
import pytest

import vintagecheck

NAMES = ["Aland", "Belize", "Chad", "Denmark"]


def build_frame(names, rows):
    frame = pl.DataFrame(list(rows), schema=names, orient="row")
    return frame.with_columns(value=np.random.default_rng(0).uniform(10, 1000, frame.height))


@pytest.mark.parametrize(
    ("names", "rows", "expected"),
    [
        pytest.param(["country", "country_id"], zip(NAMES, range(4), strict=True), ["country_id"], id="id over name"),
        pytest.param(["country", "a2"], zip(NAMES, ["AX", "BZ", "TD", "DK"], strict=True), ["a2"], id="code over name"),
        pytest.param(
            ["updated", "country"],
            [(f"2024-03-01T10:1{index}:00", name) for index, name in enumerate(NAMES)],
            ["country"],
            id="name over timestamp",
        ),
        pytest.param(
            ["time", "site"],
            product(["2024-03-01T10:00", "2024-03-01T11:00"], NAMES),
            ["time", "site"],
            id="timestamp that is needed",
        ),
        pytest.param(
            ["year", "month", "site"],
            [(*period, name) for period in ((2023, 11), (2023, 12), (2024, 1)) for name in NAMES],
            ["year", "month", "site"],
            id="all parts of a period",
        ),
        pytest.param(
            ["date", "year", "site"],
            [(*period, name) for period in (("2023-12-31", 2023), ("2024-01-01", 2024)) for name in NAMES],
            ["date", "site"],
            id="a date is complete",
        ),
        pytest.param(
            ["pop", "state", "year"],
            [(10, "a", 2020), (20, "a", 2021), (30, "b", 2020), (40, "b", 2021)],
            ["state", "year"],
            id="labels over a measure",
        ),
    ],
)
def test_inferred_key(names, rows, expected):
    frame = build_frame(names, rows)
    assert vintagecheck.init(frame, frame).key == expected


def test_period_part_that_would_unpair_rows_is_omitted():
    old = build_frame(["site", "year", "month"], [(name, 2020 + i, 1 + i) for name in NAMES for i in range(3)])
    new = old.with_columns(month=pl.col("month") % 3 + 1)
    assert vintagecheck.init(old, new).key == ["site", "year"]


def test_categories_that_share_years_are_no_hierarchy():
    items = [("debt", "Total"), *(("revenue", name) for name in NAMES), *(("outlay", f"Fund {i}") for i in range(9))]
    frame = build_frame(["component", "item", "year"], [(*item, year) for item in items for year in range(2000, 2010)])
    assert vintagecheck.init(frame, frame).levels is None


def test_shares_that_sum_to_100_are_no_hierarchy():
    frame = build_frame(["id", "group"], [(f"r{i}", "small" if i < 10 else "large") for i in range(40)])
    frame = frame.with_columns(value=100 * pl.col("value") / pl.col("value").sum().over("group"))
    assert vintagecheck.init(frame, frame).levels is None


def test_levels_that_do_not_nest_are_branches():
    values = {"total": [1200], "region": [300, 400, 500], "industry": [90, 110, 150, 170, 190, 210, 280]}
    rows = [(f"{level} {value}", level, value) for level, level_values in values.items() for value in level_values]
    frame = pl.DataFrame(rows, schema=["name", "level", "value"], orient="row")
    assert vintagecheck.init(frame, frame).levels.edges == [("total", "region"), ("total", "industry")]


def test_empty_vintage_is_refused():
    frame = build_frame(["id"], [["a"], ["b"]])
    with pytest.raises(vintagecheck.InputError, match="no rows"):
        vintagecheck.init(frame.clear(), frame)
