import polars as pl
import pytest

import vintagecheck
from tests.support.districts import COUNTS, NEW, OLD, add_state_rows, list_errors
from tests.support.files import write_file
from tests.support.results import filter_findings

PARENTS = OLD.select(Parent=pl.col("state").str.replace("State ", "S"), Child="code")
OPAQUE_OLD, OPAQUE_NEW = (add_state_rows(frame).drop("state") for frame in (OLD, NEW))


def move_people(frame, count, source="S1", target="S2"):
    change = (pl.col("code") == target).cast(pl.Int64) - (pl.col("code") == source).cast(pl.Int64)
    return frame.with_columns(pl.col("population") + count * change)


def list_rollups(result):
    return {(finding.severity, finding.variable) for finding in filter_findings(result, "rollup")}


@pytest.mark.parametrize("level", ["level", None])
@pytest.mark.parametrize("key", [["code"], ["year", "code"]], ids="+".join)
def test_a_parent_table_links_opaque_codes(level, key):
    old, sound, moved = (
        pl.concat(frame.with_columns(year=year) for year in (2020, 2021)) if "year" in key else frame
        for frame in (OPAQUE_OLD, OPAQUE_NEW, move_people(OPAQUE_NEW, 10_000))
    )
    assert list_rollups(vintagecheck.compare(old, moved, key, level)) == set()
    assert list_rollups(vintagecheck.compare(old, sound, key, level, parent_table=PARENTS)) == set()
    result = vintagecheck.compare(old, moved, key, level, parent_table=PARENTS)
    [finding] = [finding for finding in filter_findings(result, "rollup") if finding.explained_by is None]
    assert (finding.severity, finding.variable) == ("error", "population")
    assert {example.key["code"] for example in finding.examples} == {"S1", "S2"}


def test_a_small_move_is_found():
    result = vintagecheck.compare(OPAQUE_OLD, move_people(OPAQUE_NEW, 50), "code", "level", parent_table=PARENTS)
    assert {variable for _, variable in list_rollups(result)} == {"population"}


def test_a_tier_that_never_added_up_is_skipped_and_hides_no_other(cli):
    nation = pl.DataFrame({"code": ["US"], **dict.fromkeys(COUNTS, 5000)})
    for name, frame in (("old.csv", OPAQUE_OLD), ("new.csv", move_people(OPAQUE_NEW, 10_000))):
        pl.concat([frame, nation], how="diagonal_relaxed").write_csv(name)
    write_file("parents.csv", PARENTS.write_csv() + ",US\n" + "".join(f"US,S{state}\n" for state in range(10)))
    report = cli("compare", "old.csv", "new.csv", "--key", "code", "--parent-table", "parents.csv", "-o", "-").report
    assert [finding["variable"] for finding in report["findings"] if finding["check"] == "rollup"] == ["population"]
    assert len([item for item in report["skipped"] if item["check"] == "rollup"]) == 1


def build_cube(frame):
    """A total that is the sum of three parts, among rows whose own largest value is no total."""
    parts = frame.select("code", *COUNTS, T=pl.sum_horizontal(COUNTS))
    cube = parts.unpivot(index="code", variable_name="group", value_name="people")
    return pl.concat([cube, pl.DataFrame({"code": "World", "group": "households", "people": 10**9})])


def test_a_declared_total_is_checked():
    is_broken = (pl.col("code") == "D005") & (pl.col("group") == "T")
    new = build_cube(NEW).with_columns(pl.when(is_broken).then(pl.col("people") * 21 // 20).otherwise("people"))
    arguments = build_cube(OLD), new, ["code", "group"]
    assert list_rollups(vintagecheck.compare(*arguments)) == set()
    assert list_errors(vintagecheck.compare(*arguments, total={"group": "T"})) == [("rollup", "people")]
    result = vintagecheck.compare(*arguments, total={"group": "births"})
    assert [item.check for item in result.skipped].count("rollup") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"total": {"name": "Total"}}, "not a --key column"),
        ({"total": {"code": "Total"}}, "no row has that label"),
        ({"parent_table": pl.DataFrame({"Parent": ["X"], "Child": ["Y"]})}, "names no row"),
        ({"parent_table": pl.DataFrame({"Parent": ["X"], "Child": ["D001"]})}, "no parent that has a row"),
        ({"parent_table": pl.DataFrame({"Parent": ["S1", "S2"], "Child": ["S2", "S1"]})}, "has a cycle"),
        ({"parent_table": PARENTS, "parent": "level"}, "cannot be combined"),
    ],
)
def test_invalid_declarations(options, message):
    with pytest.raises(vintagecheck.InputError, match=message):
        vintagecheck.compare(OPAQUE_OLD, OPAQUE_NEW, "code", **options)


def add_groups(frame):
    row = pl.int_range(pl.len())
    return frame.with_columns(zone=pl.format("Zone {}", row // 100), kind=pl.format("Kind {}", row % 4))


@pytest.mark.parametrize("key", [["code"], ["state", "code"]], ids="+".join)
def test_several_parent_columns(key):
    result = vintagecheck.compare(add_groups(OLD), add_groups(NEW), key, parent=["state", "zone"])
    rows = result.metrics.filter(variable="births").select("level", "n", "sum_new").rows()
    total = NEW["births"].sum()
    assert (result.passed, rows) == (True, [("zone", 2, total), ("state", 10, total), ("code", 200, total)])


def test_only_nested_parents_form_a_chain():
    result = vintagecheck.compare(add_groups(OLD), add_groups(NEW), "code", parent=["kind", "state", "zone"])
    assert sorted(result.manifest["settings"]["hierarchy"]) == ["kind > code", "state > code", "zone > state"]


def test_parent_sums_keep_invalid_cells_and_their_lines():
    rows = ["id;region;amount", *(f"{row};{row % 2:02};1.00{row},125" for row in range(8))]
    old = write_file("old.csv", "\n".join(rows))
    new = write_file("new.csv", "\n".join([*rows[:-1], "7;01;oops"]))
    result = vintagecheck.compare(old, new, "id", parent="region")
    [finding] = filter_findings(result, "bad_cells")
    assert (finding.examples[0].line, finding.count) == (9, 1)
    assert result.metrics.select("variable", "level", "sum_old").row(0) == ("amount", "region", 8029.0)


@pytest.fixture(scope="module")
def scheduler():
    distributed = pytest.importorskip("distributed")
    settings = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(host="127.0.0.1", n_workers=1, threads_per_worker=1, **settings) as cluster:
        yield cluster.scheduler_address


def test_all_views_give_the_same_metrics_on_a_cluster(scheduler):
    for name, frame in (("old.csv", OLD), ("new.csv", NEW)):
        frame.unpivot(index=["code", "name", "state"]).write_csv(name)
    crosswalk = pl.DataFrame({"old": ["D001", "D001"], "new": ["D001", "D002"], "weight": [0.9, 0.1]})
    options = {"names_from": "variable", "values_from": "value", "crosswalk": crosswalk, "parent": "state"}
    local, remote = (
        vintagecheck.compare("old.csv", "new.csv", "code", scheduler=address, **options)
        for address in (None, scheduler)
    )
    assert remote.metrics.equals(local.metrics)
    assert remote.metrics.height == 8
