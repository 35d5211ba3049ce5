import numpy as np
import polars as pl
import pytest

import vintagecheck
from tests.support.files import write_file
from tests.support.panels import (
    PANEL_KEY,
    build_panel,
    find_series_errors,
    generate_walks,
    replace_cells,
    split_panel,
    summarize_errors,
)

WALKS = generate_walks()
NEWEST, CELL = np.s_[:, -1], np.s_[3, -1]
RANDOM_FACTORS = np.random.default_rng(1).lognormal(0, 0.5, len(WALKS))
DEFECTS = {
    "period-x1000": (NEWEST, lambda values: values * 1000, "scaled", 20),
    "period-doubled": (NEWEST, lambda values: values * 2, "scaled", 20),
    "period-negated": (NEWEST, lambda values: -values, "sign_flipped", 20),
    "period-empty": (NEWEST, lambda values: np.nan, "values_missing", 20),
    "period-zero": (NEWEST, lambda values: 0, "zero_filled", 20),
    "period-sentinel": (NEWEST, lambda values: -999, "sentinel", 20),
    "period-shuffled": (NEWEST, lambda values: np.roll(values, 1), "misaligned", 20),
    "some-cells-x1000": (np.s_[:6, -1], lambda values: values * 1000, "scaled", 6),
    "cell-x10": (CELL, lambda value: value * 10, "scaled", 1),
    "cell-tenth": (CELL, lambda value: value // 10, "scaled", 1),
    "cell-zero": (np.s_[WALKS[:, -1].argmax(), -1], lambda value: 0, "zero_filled", 1),
    "cell-negated": (CELL, lambda value: -value, "sign_flipped", 1),
    "cell-x60": (CELL, lambda value: value * 60, "outlier", 1),
    "cell-x4": (CELL, lambda value: value * 4, "outlier", 1),
}


def build_wide(matrix):
    columns = {f"POP{1970 + index}": values for index, values in enumerate(matrix.T)}
    return pl.DataFrame({"area": [f"A{index:03}" for index in range(len(matrix))]} | columns, nan_to_null=True)


@pytest.mark.parametrize(("index", "change", "cause", "count"), DEFECTS.values(), ids=DEFECTS)
def test_defect_in_added_rows(index, change, cause, count):
    old, new = split_panel(sales=replace_cells(WALKS, index, change))
    assert summarize_errors(old, new) == [("added_rows", "sales", cause, count)]


@pytest.mark.parametrize(("index", "change", "cause", "count"), DEFECTS.values(), ids=DEFECTS)
def test_defect_in_added_column(index, change, cause, count):
    new = build_wide(replace_cells(WALKS, index, change))
    assert summarize_errors(new.drop("POP2019"), new, key="area") == [("period_column", "POP2019", cause, count)]


@pytest.mark.parametrize("defect", ["period-x1000", "period-empty", "period-zero", "period-shuffled", "cell-x10"])
@pytest.mark.parametrize("period", [-3, -2, -1])
def test_each_added_period_is_examined(defect, period):
    (series, _), change, cause, count = DEFECTS[defect]
    old, new = split_panel(3, sales=replace_cells(WALKS, (series, period), change))
    assert summarize_errors(old, new) == [("added_rows", "sales", cause, count)]


@pytest.mark.parametrize("defect", ["cell-x10", "cell-tenth", "cell-zero"])
def test_single_series(defect):
    _, change, cause, _ = DEFECTS[defect]
    old, new = (table.drop("area") for table in split_panel(sales=replace_cells(WALKS[:1], NEWEST, change)))
    assert summarize_errors(old, new, key="day") == [("added_rows", "sales", cause, 1)]


def test_fall_after_a_larger_jump_has_no_signature():
    values = replace_cells(WALKS[:1, :20], np.s_[0, -2:], lambda _: WALKS[0, 17] * np.array([30, 3]))
    assert summarize_errors(*split_panel(2, sales=values)) == []


def test_one_cell_among_more_series_than_the_sample():
    old, new = split_panel(sales=replace_cells(generate_walks(900, 20), np.s_[777, -1], lambda value: value * 10))
    [error] = find_series_errors(old, new)
    assert [example.key["area"] for example in error.examples] == ["A777"]


def build_seasonal(period_count):
    return np.rint(generate_walks(20, period_count) * np.where(np.arange(period_count) % 52 == 7, 10, 1))


ORDINARY = {
    "steady": WALKS,
    "shock-of-uneven-size": replace_cells(WALKS, NEWEST, lambda values: np.rint(values * 11 * RANDOM_FACTORS)),
    "programme-ends-in-some-series": replace_cells(
        WALKS, np.s_[:4, -1], lambda values: np.rint(values * [0, 0.01, 0.1, 0.2])
    ),
    "smallest-series-ends": replace_cells(WALKS, np.s_[WALKS[:, -1].argmin(), -1], lambda value: 0),
    "fast-growth": np.rint(generate_walks(20, 9) * 8.0 ** np.arange(9)),
    "cell-doubled": replace_cells(WALKS, CELL, lambda value: value * 2),
    "weekly-zeros": WALKS * (np.arange(50) % 7 != 0),
    "weekly-gaps": np.where(np.arange(50) % 7 == 0, np.nan, WALKS),
    "bursty": np.rint(WALKS * np.where(np.random.default_rng(2).random(WALKS.shape) < 0.03, 10, 1)),
    "signed": np.random.default_rng(3).normal(0, 100, WALKS.shape).round(1),
    "tiny-counts": np.random.default_rng(4).poisson(2, WALKS.shape).astype(float),
    "return-from-old-spike": replace_cells(WALKS, np.s_[3, -2], lambda value: value * 10),
    "growth-turns-negative": replace_cells(
        (WALKS / 1000).round(2), NEWEST, lambda values: -9 * RANDOM_FACTORS.round(2)
    ),
}


@pytest.mark.parametrize("values", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_data_passes(values):
    assert summarize_errors(*split_panel(sales=values)) == []


@pytest.mark.parametrize(("day_step", "is_error"), [(7, False), (1, True)], ids=["weekly", "daily"])
def test_peak_52_periods_after_another_is_seasonal_only_in_weekly_data(day_step, is_error):
    assert bool(summarize_errors(*split_panel(day_step=day_step, sales=build_seasonal(60)))) is is_error


@pytest.mark.parametrize("change", [lambda values: np.nan, lambda values: 0, lambda values: values // 10])
def test_newest_period_as_provisional_as_the_old_one_passes(change):
    old, new = (build_panel(sales=replace_cells(values, NEWEST, change)) for values in (WALKS[:, :-1], WALKS))
    assert summarize_errors(old, new) == []


def test_shares_that_fall_to_zero_while_their_sum_holds_pass():
    shares = replace_cells(WALKS, NEWEST, lambda values: values * (np.arange(20) % 2))
    errors = summarize_errors(*split_panel(share=(shares / shares.sum(axis=0)).round(4)))
    assert errors == []


def test_jump_without_a_signature_in_several_variables_is_a_warning():
    sales, staff = (replace_cells(generate_walks(seed=seed), CELL, lambda value: value * 4) for seed in (0, 1))
    result = vintagecheck.compare(*split_panel(sales=sales, staff=staff), PANEL_KEY, check=["added_rows"])
    assert [finding.severity for finding in result.findings] == ["warning", "warning"]


@pytest.mark.parametrize(("series_count", "expected_count"), [(20, 0), (21, 1)])
def test_first_missing_cell_needs_1000_old_rows(series_count, expected_count):
    old, new = split_panel(sales=replace_cells(generate_walks(series_count), CELL, lambda value: np.nan))
    assert len(summarize_errors(old, new)) == expected_count


def test_threshold_above_the_factor_passes():
    old, new = split_panel(sales=replace_cells(WALKS, NEWEST, lambda values: values * 100))
    assert summarize_errors(old, new, thresholds=write_file("limits.csv", "added-scale\n500\n")) == []


def test_evidence_and_plot():
    values = replace_cells(WALKS, CELL, lambda value: value * 10)
    result = vintagecheck.compare(*split_panel(sales=values), PANEL_KEY, check=["added_rows"])
    [finding], [plot] = result.findings, result.plots["series"].values()
    assert (finding.factor, finding.examples[0].expected, finding.examples[0].new) == (10, *values[3, -2:])
    assert "A003" not in finding.summary
    assert (plot["name"], plot["periods"][-1], plot["old"][-1]) == ("area=A003", "2021-02-22", None)
    assert plot["new"] == values[3].tolist()
    assert plot["lower"][-1] < values[3, -2] < plot["upper"][-1] < plot["new"][-1]


@pytest.mark.parametrize(
    ("added_count", "change", "expected"),
    [
        (12, lambda values: values, []),
        (12, lambda values: values * 1000, ["scaled"]),
        (12, lambda values: 0, ["zero_filled"]),
        (12, lambda values: np.nan, ["values_missing"]),
        (9, lambda values: np.nan, []),
        (1, lambda values: -999, ["sentinel"]),
    ],
)
def test_rows_without_a_series_are_compared_with_their_level(added_count, change, expected):
    new = build_panel(sales=replace_cells(generate_walks(100, 1), np.s_[-added_count:], change)).drop("day")
    errors = find_series_errors(new.head(100 - added_count), new, key="area")
    assert [error.cause for error in errors] == expected


@pytest.mark.parametrize("change", [lambda values: values * 1000, lambda values: np.nan], ids=["aggregate", "empty"])
def test_one_new_series_is_no_batch(change):
    new = build_panel(sales=replace_cells(WALKS, np.s_[-1], change))
    assert summarize_errors(new.filter(pl.col("area") != "A019"), new) == []
