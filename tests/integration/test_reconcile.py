"""`reconcile`."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import vintagecheck
from tests.support.api_server import EVENTS, START, TOKEN
from tests.support.databases import PASSWORD, execute_sql
from tests.support.files import write_file
from tests.support.results import filter_findings
from tests.support.store import query_store


def serve_event_page(request, query):
    if request.headers["Authorization"] != f"Bearer {TOKEN}":
        return 401, {}
    start, stop, page = (
        datetime.fromisoformat(query["from"]),
        datetime.fromisoformat(query["to"]),
        int(query.get("page", 0)),
    )
    events = [event for event in EVENTS if start <= datetime.fromisoformat(event["at"]) < stop]
    link = [("Link", f'<?from={query["from"]}&to={query["to"]}&page={page + 1}>; rel="next"')] * (
        5 * page + 5 < len(events)
    )
    return 200, {"result": {"items": events[5 * page : 5 * page + 5]}}, *link


def test_an_hourly_load_fails_by_bucket_and_passes_after_repair(cli, serve, postgres, visit):
    values = ", ".join("('{id}', '{at}', {amt})".format(**event) for event in EVENTS)
    load = [
        "DROP TABLE IF EXISTS events",
        "CREATE TABLE events (id TEXT, at TIMESTAMPTZ, amount NUMERIC(9,2))",
        f"INSERT INTO events VALUES {values}",
    ]
    faults = [
        "DELETE FROM events WHERE id = 'e4'",
        "INSERT INTO events SELECT * FROM events WHERE id = 'e7'",
        "UPDATE events SET amount = 0 WHERE id = 'e13'",
    ]
    execute_sql(postgres, *load, *faults)
    command = [
        "reconcile",
        serve(serve_event_page) + "/v1?from={from}&to={to}",
        f"{postgres}#events",
        "--records",
        "result.items",
        "--rename",
        "amt=amount",
    ]
    command += [
        "--time",
        "at",
        "--sum",
        "amount",
        "--from",
        "2024-03-31",
        "--to",
        "2024-04-01",
        "--store",
        "s.db",
        "-o",
        "-",
    ]
    hours = [f"2024-03-31T0{hour}:00:00Z" for hour in (1, 2, 4)]
    by_sums = cli(*command).report
    assert by_sums["manifest"]["inputs"]["target"]["aggregated_in_database"]
    assert {finding["level"] for finding in by_sums["findings"] if finding["severity"] == "error"} == set(hours)
    output = cli(*command, "--key", "id")
    located = {
        (finding["check"], finding["level"], finding["examples"][0]["key"]["id"])
        for finding in output.report["findings"]
        if finding["examples"]
    }
    assert (output.code, located) == (
        1,
        set(zip(("missing_rows", "duplicate_keys", "changed_rows"), hours, ("e4", "e7", "e13"), strict=True)),
    )
    assert query_store("SELECT DISTINCT bucket FROM validation WHERE status = 'fail' ORDER BY 1") == [
        (hour,) for hour in hours
    ]
    cli("history", "--store", "s.db", "-o", "h.html")
    page = visit("h.html")
    assert page.locator("#grids .block.fail").count() == 3
    page.locator("#grids .block.fail").first.click()
    assert "-4.1" in page.inner_text(".deltas")

    execute_sql(postgres, *load)
    assert cli(*command, "--key", "id").code == 0
    assert query_store("SELECT status, count(DISTINCT bucket) FROM validation GROUP BY 1") == [("pass", 6)]
    assert query_store("SELECT count(DISTINCT run) FROM validation_attempts WHERE status = 'fail'") == [(2,)]
    for text in (output.out.encode(), Path("s.db").read_bytes(), Path("h.html").read_bytes()):
        assert TOKEN.encode() not in text
        assert PASSWORD.encode() not in text


@pytest.mark.parametrize(
    ("source", "target", "options", "passes"),
    [
        ([1.0, None], ["1", ""], {}, True),
        ([1.0, None], [1.0, 0.0], {}, False),
        ([2**60, 1], [2**60 + 1, 1], {}, False),
        ([100, 200], [101, 200], {"tolerance": "1%"}, True),
        ([100, 200], [102, 200], {"tolerance": 0.01}, False),
        (["1", "x"], ["1", "y"], {}, False),
        (["a", "b"], ["a", "B"], {}, False),
        (["01234", "5"], ["1234", "5"], {}, False),
        (["01", "5.0"], [1, 5], {}, True),
        (["89441000301234567891", "1.5"], ["89441000301234567892", "1.5"], {}, False),
        (["$5", "$6"], ["€5", "$6"], {}, False),
        ([0.1, 0.2], pl.Series([0.1, 0.2], dtype=pl.Float32), {}, True),
        (["2024-01-01T01:00:00+01:00", None], [datetime(2024, 1, 1), None], {}, True),
    ],
)
def test_cells_agree_by_meaning(source, target, options, passes):
    frames = (pl.DataFrame({"id": [1, 2], "v": cells}) for cells in (source, target))
    assert vintagecheck.reconcile(*frames, "id", **options).passed == passes


@pytest.mark.parametrize(
    ("every", "zone", "counts"),
    [("1d", "Europe/Rome", [2, 25, 21]), ("1d", "Asia/Kolkata", [23, 24, 1]), ("1h", "Europe/Rome", [1] * 48)],
)
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_buckets_are_right_across_offsets_and_daylight_saving(request, database, every, zone, counts):
    timestamps = [datetime(2024, 10, 26, 20, tzinfo=UTC) + timedelta(hours=hour) for hour in range(48)]
    url = "sqlite:///t.db" if database == "sqlite" else request.getfixturevalue("postgres")
    text = ", ".join(
        f"('{(timestamp - timedelta(hours=5)).replace(tzinfo=None).isoformat()}.9999-05:00')"
        for timestamp in timestamps
    )
    execute_sql(
        url,
        "DROP TABLE IF EXISTS t",
        f"CREATE TABLE t (at {'TEXT' if database == 'sqlite' else 'TIMESTAMPTZ'})",
        f"INSERT INTO t VALUES {text}",
    )
    result = vintagecheck.reconcile(pl.DataFrame({"at": timestamps}), f"{url}#t", time="at", every=every, timezone=zone)
    assert (result.passed, result.metrics["target"].to_list()) == (True, counts)
    assert result.manifest["inputs"]["target"]["aggregated_in_database"]


def test_order_of_summing_makes_no_delta_and_a_cent_does():
    source = pl.DataFrame({"at": START, "v": np.random.default_rng(0).lognormal(3, 2, 50_000)})
    assert vintagecheck.reconcile(source, source.sort("v"), time="at", sum="v").passed
    cent = source.with_columns(pl.col("v") + 0.01 * (pl.int_range(pl.len()) == 0))
    assert not vintagecheck.reconcile(source, cent, time="at", sum="v").passed


def test_two_empty_sides_do_not_pass(serve):
    events, empty_api = pl.DataFrame(EVENTS), serve(lambda *_: (200, {"data": [], "next": None}))
    for options in ({"key": "id"}, {"time": "at", "sum": "amt"}, {"key": "id", "time": "at"}):
        assert filter_findings(vintagecheck.reconcile(empty_api, events.clear(), **options), "nothing_compared")
        assert not vintagecheck.reconcile(empty_api, events, **options).passed
    assert not vintagecheck.reconcile(events, events, time="at", start="2030-01-01").passed


def test_field_changes_and_a_repair_that_empties_a_bucket():
    events = pl.DataFrame(EVENTS)
    options = {"time": "at", "sum": "amt", "store": "s.db", "name": "feed"}
    vintagecheck.reconcile(events.filter(~pl.col("at").str.contains("T02")), events, **options)
    later = events.filter(~pl.col("at").str.contains("T02")).with_columns(
        pl.col("amt").cast(float).replace(3.1, 900), note=1
    )
    result = vintagecheck.reconcile(later, later, **options)
    assert {(finding.check, finding.variable) for finding in result.findings} == {
        ("field_change", "amt"),
        ("field_change", "note"),
    }
    assert query_store("SELECT DISTINCT status FROM validation") == [("pass",)]


@pytest.mark.parametrize("spread", [1, 10**15])
def test_numbered_rows_pair_alike_whether_dense_or_sparse(spread):
    source = pl.DataFrame({"part": list("aabb"), "id": [spread * n for n in (-1, 2, 3, 4)], "v": [2**60, 2, 3, 4]})
    target = pl.DataFrame({"part": list("baab"), "id": [spread * n for n in (4, 3, -1, 5)], "v": [4, 3, 2**60 + 1, 5]})
    result = vintagecheck.reconcile(source, target, ["part", "id"])
    assert [result.rows[name] for name in ("paired", "only_old", "only_new")] == [2, 2, 2]
    result.write("rows.csv")
    changed = pl.read_csv("rows.csv", infer_schema=False).filter(check="changed_rows")
    assert changed.select("key", "old", "new").rows() == [(f"a | {-spread}", str(2**60), str(2**60 + 1))]


def test_a_code_that_lost_its_zero_is_shown_as_written():
    result = vintagecheck.reconcile(
        write_file("s.csv", "id,zip\n1,01234\n"), write_file("t.csv", "id,zip\n1,1234\n"), "id"
    )
    assert [(finding.old, finding.new) for finding in result.findings[0].examples] == [("01234", "1234")]


@pytest.mark.parametrize("at", [2024013109, 20240131090000, 45322.375, 2460340.875, 1706691600, 1706691600000])
def test_times_written_as_numbers(at):
    table = pl.DataFrame({"at": [at]})
    assert vintagecheck.reconcile(table, table, time="at").metrics["level"].to_list() == ["2024-01-31T09:00:00Z"]


def test_a_recheck_without_the_sum_does_not_clear_it():
    source = pl.DataFrame({"at": [START], "v": [1]})
    for sums in ("v", ()):
        vintagecheck.reconcile(source, source.with_columns(v=2), time="at", sum=sums, store="s.db")
    assert query_store("SELECT measure, status FROM validation ORDER BY 1") == [("count", "pass"), ("sum:v", "fail")]
