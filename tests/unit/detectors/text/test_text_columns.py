import polars as pl
import pytest

from tests.support.invariants import (
    IS_NEWEST,
    NEW_PANEL,
    OLD_PANEL,
    PANEL_KEY,
    ROW_INDEX,
    TOWNS,
    list_outcomes,
    replace_cells,
    run_check,
)

PARTS = TOWNS.select("id", part=pl.format("AB-{}", ROW_INDEX), email=pl.format("user{}@example.org", ROW_INDEX))
DATE = pl.date(pl.col("year"), 1 + ROW_INDEX % 12, 1 + ROW_INDEX % 27)
OLD_DATES, NEW_DATES = (frame.with_columns(surveyed=DATE) for frame in (OLD_PANEL, NEW_PANEL))


@pytest.mark.parametrize(
    ("name", "row_count", "value", "expected"),
    [
        ("part", 100, pl.format("XYZ-{}", ROW_INDEX), []),
        ("part", 12, pl.format("see note {}", ROW_INDEX), [("warning", "part", None)]),
        ("part", 13, pl.format("see note {}", ROW_INDEX), [("error", "part", "broken_pattern")]),
        ("email", 100, pl.format("user {}", ROW_INDEX), [("error", "email", "broken_pattern")]),
        ("part", 1, pl.lit("#REF!"), [("error", "part", "error_code")]),
        ("part", 1, pl.lit("4-Sep"), [("error", "part", "became_dates")]),
    ],
)
def test_pattern_in_paired_rows(name, row_count, value, expected):
    assert (
        list_outcomes("text_pattern", PARTS, replace_cells(PARTS, row_count > ROW_INDEX, **{name: value})) == expected
    )


@pytest.mark.parametrize(("added_count", "severity"), [(19, "warning"), (20, "error")])
def test_pattern_in_added_rows(added_count, severity):
    new = replace_cells(PARTS, added_count > ROW_INDEX, part=pl.format("{}", pl.col("id")))
    assert [outcome[0] for outcome in list_outcomes("text_pattern", PARTS.slice(added_count), new)] == [severity]


def test_error_code_of_old_vintage_is_no_defect():
    old = replace_cells(PARTS, ROW_INDEX == 5, part=pl.lit("#N/A"))
    assert list_outcomes("text_pattern", old, replace_cells(old, ROW_INDEX == 0, part=pl.lit("#N/A"))) == []


@pytest.mark.parametrize(
    ("condition", "value", "cause"),
    [
        pytest.param(ROW_INDEX < 2, pl.col("surveyed").dt.offset_by("-100y"), "century_shift", id="paired-century"),
        pytest.param(IS_NEWEST, pl.col("surveyed").dt.offset_by("100y"), "century_shift", id="added-century"),
        pytest.param(ROW_INDEX < 1, pl.date(1970, 1, 1), "epoch_dates", id="paired-epoch"),
        pytest.param(IS_NEWEST, pl.date(1970, 1, 20), "epoch_dates", id="added-epoch"),
        pytest.param(ROW_INDEX < 50, pl.col("surveyed").dt.offset_by("-3y"), None, id="revised"),
        pytest.param(ROW_INDEX == 389, pl.date(1905, 3, 4), None, id="one-historical-record"),
    ],
)
def test_dates(condition, value, cause):
    new = replace_cells(NEW_DATES, condition, surveyed=value)
    assert list_outcomes("dates", OLD_DATES, new, PANEL_KEY) == [("error", "surveyed", cause)] * bool(cause)


def test_restored_century_is_no_defect():
    old = replace_cells(OLD_DATES, ROW_INDEX < 5, surveyed=pl.col("surveyed").dt.offset_by("100y"))
    assert list_outcomes("dates", old, NEW_DATES, PANEL_KEY) == []


@pytest.mark.parametrize("name", ["surveyed", "region"])
def test_shuffle_with_added_rows(name):
    new = NEW_DATES.with_columns(pl.col(name).shuffle(1))
    assert list_outcomes("categories", OLD_DATES, new, PANEL_KEY) == [("error", name, "misaligned")]


def test_status_that_rolls_forward_is_no_shuffle():
    status = pl.when(pl.col("year") == pl.col("year").max()).then(pl.lit("provisional")).otherwise(pl.lit("final"))
    old, new = (frame.filter(pl.col("year") > 2009).with_columns(status=status) for frame in (OLD_PANEL, NEW_PANEL))
    assert "misaligned" not in [cause for *_, cause in list_outcomes("categories", old, new, PANEL_KEY)]


@pytest.mark.parametrize("name", ["surveyed", "region"])
@pytest.mark.parametrize(("row_count", "severity"), [(0, None), (15, "warning"), (16, "error")])
def test_nulls_in_added_period(name, row_count, severity):
    new = replace_cells(NEW_DATES, IS_NEWEST & (row_count > ROW_INDEX % 30), **{name: None})
    outcomes = list_outcomes("added_text_nulls", OLD_DATES, new, PANEL_KEY)
    assert [outcome[:2] for outcome in outcomes] == [(severity, name)] * bool(severity)


def test_new_aggregate_may_lack_a_label():
    aggregate = OLD_PANEL.filter(id="T000").with_columns(id=pl.lit("World"), region=pl.lit(None, pl.String))
    outcomes = list_outcomes("added_text_nulls", OLD_PANEL, pl.concat([OLD_PANEL, aggregate]), PANEL_KEY)
    assert outcomes == [("warning", "region", None)]


@pytest.mark.parametrize(("symbol", "messages"), [("$", []), ("€", ["price was in $, and is in € in 240 rows."])])
def test_currency_symbol(symbol, messages):
    old, new = (TOWNS.select("id", price=prefix + pl.col("cars").cast(pl.String)) for prefix in ("$", symbol))
    assert [finding.message for finding in run_check("currency", old, new)] == messages
