"""`trend`."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import vintagecheck
from tests.support.files import DEMO
from tests.support.results import filter_findings
from tests.support.store import query_store


def build_daily_series(values, skip=()):
    days = [date(2024, 1, 1) + timedelta(days=day) for day in range(len(values) + len(skip)) if day not in skip]
    return pl.DataFrame({"day": days, "v": values})


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        (build_daily_series([1, 98, 100, 102, 99, 101, 104]), {}, []),
        (build_daily_series([1, 98, 100, 102, 99, 101, 105]), {}, [("trend", "error")]),
        (build_daily_series([98, 100, 102, 99, 101, 200]), {"upper_sigmas": float("inf")}, []),
        (build_daily_series([98, 100, 102, 99, 101, 98]), {"lower_sigmas": 1}, [("trend", "error")]),
        (build_daily_series([100, 5]), {}, [("short_history", "warning")]),
        (build_daily_series([100] * 6), {}, []),
        (build_daily_series([100] * 5 + [101]), {}, [("trend", "warning")]),
        (build_daily_series([100] * 5 + [50]), {}, [("trend", "error")]),
        (build_daily_series([100] * 8, skip=[7]), {}, [("missing_partition", "error")]),
        (build_daily_series([100] * 8, skip=[4]), {}, [("missing_partition", "warning")]),
        (build_daily_series([100] * 6, skip=[5, 6]), {}, []),
        (build_daily_series([100] * 6), {"expect": "2024-01-07"}, [("missing_partition", "error")]),
        (build_daily_series([100] * 8, skip=[2]), {"expect": "2024-01-03"}, [("missing_partition", "error")]),
        (build_daily_series([100] * 5 + [50, 100]), {"expect": "2024-01-06"}, [("trend", "error")]),
        (build_daily_series([100] * 25, skip=[6, 13, 20, 27]), {}, []),
        (build_daily_series(([100] * 6 + [10]) * 4), {"same_weekday": True}, []),
    ],
)
def test_trend_findings(table, options, expected):
    result = vintagecheck.trend(table, "day", measure="sum:v", **options)
    assert [
        (finding.check, finding.severity) for finding in result.findings if finding.check != "partition"
    ] == expected


@pytest.mark.parametrize(
    "labels",
    [
        ["Oct 2023", "Nov 2023", "Dec 2023", "Jan 2024"],
        ["Q2 2023", "Q3 2023", "Q4 2023", "Q1 2024"],
        ["10/2023", "11/2023", "12/2023", "1/2024"],
        ["day7", "day8", "day9", "day10"],
    ],
)
@pytest.mark.parametrize("null_labels", [[], ["NULL"]])
def test_newest_partition_is_evaluated(labels, null_labels):
    table = pl.DataFrame({"p": labels[:-1] * 9 + labels[-1:] + null_labels})
    [finding] = filter_findings(vintagecheck.trend(table, "p"), severity="error")
    assert finding.summary.startswith(f"count in {labels[-1]} is 1,")


def test_unordered_partitions_and_unlabelled_rows_do_not_pass():
    with pytest.raises(vintagecheck.InputError, match="cannot be put in order"):
        vintagecheck.trend(pl.DataFrame({"p": ["spring", "summer", "autumn"]}), "p")
    assert not vintagecheck.trend(
        pl.concat([build_daily_series([1] * 6), build_daily_series([1]).with_columns(day=None)]), "day"
    ).passed


def test_month_directories_continue_across_years():
    for year, month in ((2023, 10), (2023, 11), (2023, 12), (2024, 1)):
        Path(f"t/year={year}/month={month}").mkdir(parents=True)
        pl.DataFrame({"v": [1] * (5 if year == 2023 else 1)}).write_csv(f"t/year={year}/month={month}/part.csv")
    assert "count in 2024-01 is 1," in repr(vintagecheck.trend("t", "month"))


def test_trend_limits_match_numpy_by_group_from_a_directory(cli, visit):
    Path("days").mkdir()
    counts = [20, 23, 19, 22, 21, 20]
    for day, count in enumerate(counts, start=1):
        pl.DataFrame({"shop": ["<b>a"] * count + ["b"] * (day < 6) * count}).write_csv(f"days/2024-01-0{day}.csv")
    report = cli(
        "trend",
        "days",
        "--partition",
        "day",
        "--by",
        "shop",
        "--store",
        "s.db",
        "-o",
        "-",
        "-o",
        "t.html",
        "-o",
        "t.xlsx",
    ).report
    assert [
        (finding["level"], finding["value"]) for finding in report["findings"] if finding["check"] != "partition"
    ] == [("b", 0)]
    assert report["metrics"][-1]["upper"] == pytest.approx(np.mean(counts[:5]) + 3 * np.std(counts[:5], ddof=1))
    cli("compare", *DEMO, "--store", "s.db")
    assert "2 runs, 2 failed" in cli("history", "--store", "s.db", "-o", "h.html").out
    page = visit("h.html")
    page.wait_for_selector("#trends .js-fill")
    page.locator("#verdicts .block").last.click()
    assert "INCOME is 1,000 times" in page.inner_text("#run")
    assert visit("t.html").inner_text("#detail h2") == "count"
    Path("days/2024-01-07.csv").write_text("shop\n")
    assert filter_findings(vintagecheck.trend("days", "day"), "missing_partition", "error")


NORMAL = [98, 100, 102, 99, 101]


def run_trend(values, **options):
    return vintagecheck.trend(build_daily_series(values), "day", measure="sum:v", **options)


@pytest.mark.parametrize("history", [NORMAL, [100] * 5, [85, 110, 100, 120, 90]])
@pytest.mark.parametrize("outage", [[2, 2], [2] * 12, [0, 40], [300, 300], [2, 100, 2]])
def test_anomalies_do_not_widen_the_limits(history, outage):
    assert not run_trend(history + outage).passed
    assert run_trend([*history, *outage, 100]).passed


@pytest.mark.parametrize(
    ("values", "passes"),
    [([200], True), ([200, 203], True), ([200, 203, 199, 202], True), ([200, 100], False), ([200, 2, 2], False)],
)
def test_new_level_moves_the_baseline(values, passes):
    assert run_trend(NORMAL + values, new_level="2024-01-06").passed == passes


def test_lasting_change_names_the_option_that_accepts_it():
    [finding] = filter_findings(run_trend([*NORMAL, 200, 201, 199]), "trend")
    assert finding.summary.endswith("add --new-level 2024-01-06.")
    assert not run_trend([*NORMAL, 200], new_level="2023-06-01").passed
    with pytest.raises(vintagecheck.InputError, match="--new-level 'soon'"):
        run_trend(NORMAL, new_level="soon")


@pytest.mark.parametrize(("growth", "noise"), [(1, 0.02), (1, 0.15), (1.03, 0.03), (0.97, 0.03)])
def test_exclusion_does_not_leave_sound_series_failing(growth, noise):
    """With five partitions and three sigmas, Student's t puts 5% of stationary values outside the limits."""
    days, groups = (indexes.ravel() for indexes in np.indices((50, 400)))
    values = 100 * growth**days * np.random.default_rng(0).normal(1, noise, len(days))
    table = pl.DataFrame({"day": days, "group": groups, "v": values})
    newest = vintagecheck.trend(table, "day", by="group", measure="sum:v").metrics.filter(partition="49")
    assert (newest["status"] == "fail").mean() < 0.15


@pytest.mark.parametrize("kind", ["min", "max", "median", "mean", "sum"])
def test_no_examples_writes_no_row_value(cli, kind):
    values = [731.25, 731.5, 731.75, 731.5, 846.25]
    build_daily_series(values).write_csv("t.csv")
    command = "trend", "t.csv", "--partition", "day", "--measure", f"{kind}:v"
    assert "846.2" in cli(*command).out
    output = cli(*command, "--no-examples", "-o", "r.json", "-o", "r.html", "-o", "r.md", "-o", "r.xml")
    assert output.code == 1
    for text in (output.out, *(path.read_text() for path in Path().glob("r.*"))):
        assert "846.2" not in text
        assert "731.5" not in text
    vintagecheck.trend("t.csv", "day", measure=f"{kind}:v", store="s.db", examples=False)
    assert query_store("SELECT DISTINCT value, mean, lower, upper FROM trend_points") == [(None,) * 4]


def test_no_examples_keeps_totals_of_several_rows():
    table = pl.concat([build_daily_series([1] * 4), build_daily_series([2] * 4)])
    assert vintagecheck.trend(table, "day", measure="sum:v").remove_examples().metrics["value"].to_list() == [3] * 4
