import numpy as np
import polars as pl
import pytest

from tests.support.panels import find_series_errors, generate_walks, replace_cells, split_panel, summarize_errors

WALKS = generate_walks()
OTHER_WALKS = np.rint(generate_walks(seed=0, noise=0.02) / 3)
TOTALS = np.cumsum(np.rint(WALKS / 50), axis=1)
NEWEST, CELL = np.s_[:, -1], np.s_[3, -1]


def repeat_periods(matrix, periods):
    result = matrix.copy()
    for period in periods:
        result[:, period] = result[:, period - 1]
    return result


@pytest.mark.parametrize(
    ("periods", "expected_count"),
    [
        pytest.param([49], 1, id="newest"),
        pytest.param(range(7, 50, 7), 0, id="weekly"),
        pytest.param([20, 49], 0, id="precedent"),
    ],
)
def test_repeated_period(periods, expected_count):
    old, new = split_panel(sales=repeat_periods(WALKS, periods), staff=OTHER_WALKS)
    assert summarize_errors(old, new) == [("repeated_period", "sales", "period_repeated", 20)] * expected_count


@pytest.mark.parametrize(("variable_count", "repeated_count", "is_error"), [(5, 5, True), (4, 4, False), (9, 5, False)])
def test_repeated_row_of_a_single_series(variable_count, repeated_count, is_error):
    rows = [repeat_periods(WALKS[[index]], [49] * (index < repeated_count)) for index in range(variable_count)]
    errors = summarize_errors(*split_panel(**{f"v{index}": row for index, row in enumerate(rows)}))
    assert [error[0] for error in errors] == ["repeated_period"] * repeated_count * is_error


def test_rarely_changing_values_may_repeat():
    assert summarize_errors(*split_panel(price=np.repeat(WALKS[:, :10], 5, axis=1))) == []


@pytest.mark.parametrize(("present_count", "is_error"), [(9, True), (10, False)])
def test_incomplete_period(present_count, is_error):
    old, new = split_panel(sales=WALKS)
    new = new.filter((pl.col("day") <= old["day"].max()) | (pl.col("area") < f"A{present_count:03}"))
    errors = find_series_errors(old, new)
    assert [(error.check, error.variable, error.value) for error in errors] == [
        ("incomplete_period", None, 0.55)
    ] * is_error
    assert all("area=A009" in error.detail and "A009" not in error.summary for error in errors)


@pytest.mark.parametrize("thin_day", ["2021-02-21", "2021-01-10"], ids=["old-newest", "earlier"])
def test_thin_period_with_a_precedent_passes(thin_day):
    old, new = split_panel(sales=WALKS)
    is_early_series = pl.col("area") < "A004"
    old = old.filter(is_early_series | (pl.col("day") != thin_day))
    assert summarize_errors(old, new.filter(is_early_series | (pl.col("day") != "2021-02-22"))) == []


@pytest.mark.parametrize(
    ("values", "expected_count"),
    [
        pytest.param(replace_cells(TOTALS, CELL, lambda value: value * 0.6 // 1), 1, id="large-fall"),
        pytest.param(replace_cells(TOTALS, CELL, lambda _: TOTALS[3, -2] * 0.94 // 1), 1, id="over-limit"),
        pytest.param(replace_cells(TOTALS, CELL, lambda _: TOTALS[3, -2] * 0.96 // 1), 0, id="under-limit"),
        pytest.param(replace_cells(TOTALS, NEWEST, lambda _: TOTALS[:, -2] * 0.92 // 1), 0, id="recession"),
        pytest.param(replace_cells(WALKS, CELL, lambda value: value * 0.6 // 1), 0, id="no-running-total"),
    ],
)
def test_running_total(values, expected_count):
    assert (
        summarize_errors(*split_panel(doses=values)) == [("running_total", "doses", "total_fell", 1)] * expected_count
    )


@pytest.mark.parametrize(("remaining_share", "expected_count"), [(0.8, 1), (0.92, 0)])
def test_running_total_with_an_old_correction(remaining_share, expected_count):
    values = replace_cells(TOTALS, (0, 30), lambda _: TOTALS[0, 29] * 0.97 // 1)
    values = replace_cells(values, CELL, lambda _: TOTALS[3, -2] * remaining_share // 1)
    assert len(summarize_errors(*split_panel(doses=values))) == expected_count


def test_one_rise_makes_no_running_total():
    flows = generate_walks(200, 3) * [0.25, 1, 1]
    assert summarize_errors(*split_panel(deaths=replace_cells(flows, CELL, lambda value: value * 0.7) // 1)) == []


def test_running_total_that_restarts_is_no_fall():
    old, new = split_panel(doses=replace_cells(TOTALS, NEWEST, lambda values: values - TOTALS[:, -2]))
    assert summarize_errors(old, new) == []


@pytest.mark.parametrize(("index", "count"), [(NEWEST, 20), (CELL, 1)], ids=["period", "cell"])
def test_swapped_columns(index, count):
    sales, staff = (
        replace_cells(WALKS, index, lambda _: OTHER_WALKS[index]),
        replace_cells(OTHER_WALKS, index, lambda _: WALKS[index]),
    )
    expected = [("added_wrong_column", name, "columns_swapped", count) for name in ("sales", "staff")]
    assert summarize_errors(*split_panel(sales=sales, staff=staff)) == expected


@pytest.mark.parametrize("index", [NEWEST, CELL], ids=["period", "cell"])
def test_copied_column_names_its_source(index):
    old, new = split_panel(sales=WALKS, staff=replace_cells(OTHER_WALKS, index, lambda _: WALKS[index]))
    [error] = find_series_errors(old, new)
    assert (error.variable, error.cause, error.related) == ("staff", "column_copied", ("sales",))


def test_columns_that_were_always_equal_may_jump_together():
    values = replace_cells(WALKS, CELL, lambda value: value * 2)
    assert summarize_errors(*split_panel(sales=values, duplicate=values)) == []
