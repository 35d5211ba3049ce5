"""`snapshot`."""

import polars as pl
import pytest

import vintagecheck
from tests.support.databases import execute_sql
from tests.support.results import filter_findings
from tests.support.sales import build_sales, take_snapshot
from tests.support.store import query_store


@pytest.mark.parametrize(
    ("table", "passes"),
    [
        (build_sales([1, 2, 3, 4], 109), True),
        (build_sales([1, 2, 3, 4], 111), False),
        (build_sales([3, 4, 5, 6]), True),
        (build_sales([3, 4, 5]), False),
        (build_sales([1, 3, 4, 5]), False),
        (build_sales([1]).clear(), False),
        (build_sales([1, 2, 3, 4]).with_columns(shop=pl.lit("a")), False),
    ],
)
def test_snapshot_against_the_baseline(table, passes):
    assert "is the baseline" in repr(take_snapshot(build_sales([1, 2, 3, 4])))
    assert take_snapshot(table).passed == passes


def test_a_failed_snapshot_is_kept_but_is_no_baseline_until_accepted():
    good, doubled = build_sales([1, 2]), build_sales([1, 2], 200)
    verdicts = [
        take_snapshot(good),
        take_snapshot(doubled, fail_on="never"),
        take_snapshot(doubled),
        take_snapshot(doubled, accept=True),
        take_snapshot(doubled),
        take_snapshot(good),
    ]
    assert [result.passed for result in verdicts] == [True, True, False, True, True, False]
    assert query_store("SELECT good FROM snapshots") == [(1,), (0,), (0,), (1,), (1,), (0,)]


def test_a_database_gives_the_same_aggregates_as_a_file(postgres):
    values = ", ".join("('{}', '{}', {})".format(*row) for row in build_sales([1, 2, 3]).iter_rows())
    take_snapshot(build_sales([1, 2, 3]))
    for url in ("sqlite:///t.db", postgres):
        execute_sql(
            url,
            "DROP TABLE IF EXISTS t",
            "CREATE TABLE t (day DATE, shop TEXT, amount REAL)",
            f"INSERT INTO t VALUES {values}",
        )
        result = take_snapshot(f"{url}#t", tolerance=0)
        assert (result.passed, result.rows["read"], result.manifest["inputs"]["table"]["aggregated_in_database"]) == (
            True,
            6,
            True,
        )
        measures = [f"{kind}:amount" for kind in ("mean", "max", "distinct", "nulls")]
        in_sql, in_memory = (
            vintagecheck.trend(table, "day", measure=measures).metrics for table in (f"{url}#t", build_sales([1, 2, 3]))
        )
        assert in_sql.equals(in_memory)
    execute_sql("sqlite:///t.db", "UPDATE t SET amount = 'oops' WHERE rowid = 6")
    assert filter_findings(take_snapshot("sqlite:///t.db#t"), "bad_cells")


def test_snapshots_of_real_releases_locate_the_zeroed_province(data):
    options = {
        "name": "italy",
        "by": "codice_regione",
        "detail": "codice_provincia",
        "sum": "totale_casi",
        "store": "s.db",
    }
    results = [
        vintagecheck.snapshot(data / f"italy-province-series/2020-10-0{day}.csv", **options) for day in range(1, 8)
    ]
    assert [result.passed for result in results] == [True] * 6 + [False]
    assert [
        finding.examples[0].key["codice_provincia"] for finding in filter_findings(results[-1], severity="error")
    ] == ["021"]


def shift_days(table, day_count, first_day=1):
    day = pl.col("day")
    return table.with_columns(day + pl.duration(days=(day.dt.day() >= first_day) * day_count))


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        pytest.param(build_sales([5, 6, 7, 8]), {"nothing_compared"}, id="all replaced"),
        pytest.param(shift_days(build_sales([1, 2, 3, 4]), 36_525), {"nothing_compared", "date_gap"}, id="century"),
        pytest.param(shift_days(build_sales([3, 4, 5, 6]), 36_525, 5), {"date_gap"}, id="new dates a century later"),
        pytest.param(
            pl.concat([build_sales([1, 2, 3, 4]), shift_days(build_sales([5]), -36_525)]), {"date_gap"}, id="earlier"
        ),
        pytest.param(build_sales([2, 3, 4, 9]), set(), id="long weekend"),
        pytest.param(build_sales([2, 3, 4, 10]), {"date_gap"}, id="six days"),
    ],
)
def test_new_dates_must_continue_the_old_ones(table, expected):
    take_snapshot(build_sales([1, 2, 3, 4]))
    assert {finding.check for finding in filter_findings(take_snapshot(table), severity="error")} == expected
    assert take_snapshot(table, accept=True).passed
    assert take_snapshot(table).passed


def test_dates_of_the_fine_grain_must_continue_too():
    options = {"name": "s", "by": "shop", "detail": "day", "store": "s.db"}
    tables = build_sales([1, 2]), shift_days(build_sales([1, 2]), 365), build_sales([3, 4])
    assert [vintagecheck.snapshot(table, **options).passed for table in tables] == [True, False, True]


def test_empty_table_cannot_be_accepted():
    assert not take_snapshot(build_sales([1]).clear(), accept=True).passed
