"""Files that version 0.1.0 wrote open without loss. fixtures/make_released.py shows the commands that wrote them."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import vintagecheck
from tests.support.files import ROOT

RELEASED_DIRECTORY = ROOT / "fixtures/released/0.1.0"
REPORTS = ["compare", "accepted", "waves", "validate", "reconcile", "snapshot", "trend"]
STORE_TABLES = ["runs", "findings", "validation", "validation_attempts", "snapshots", "snapshot_values", "trend_points"]
COMMANDS = {
    "compare": "compare old.csv new.csv",
    "waves": "compare wave1.csv wave2.csv --config waves.toml",
    "reconcile": "reconcile source.csv target.csv --key id --time at --every 1d --sum amount",
    "snapshot": "snapshot source.csv --name sales --by day --detail shop --sum amount --store store.db",
    "trend": "trend source.csv --partition day --measure count --measure sum:amount",
}


@pytest.fixture(autouse=True)
def copy_released_files(scratch_directory):
    shutil.copytree(RELEASED_DIRECTORY, Path.cwd(), dirs_exist_ok=True)


def read_report(name):
    return json.loads((RELEASED_DIRECTORY / f"{name}.json").read_bytes())


def flatten_json(value, path=()):
    """Map the path of each scalar in `value` to that scalar."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf: scalar for key, item in items for leaf, scalar in flatten_json(item, (*path, key)).items()}


def read_table(path, table, columns=None):
    with closing(sqlite3.connect(path)) as store:
        selection = ", ".join(f'{table}."{name}"' for name in columns) if columns else "*"
        cursor = store.execute(f"SELECT {selection} FROM {table}")
        return [column[0] for column in cursor.description], cursor.fetchall()


def modify_csv(path, expression):
    pl.read_csv(path).with_columns(expression).write_csv(path)


@pytest.mark.parametrize("name", REPORTS)
def test_rewritten_report_keeps_every_field(cli, name):
    assert cli("report", f"{name}.json", "-o", "rewritten.json").code == 0
    expected = flatten_json(read_report(name))
    actual = flatten_json(json.loads(Path("rewritten.json").read_bytes()))
    assert {path: actual.get(path, "<absent>") for path in expected} == expected


@pytest.mark.parametrize("name", REPORTS)
def test_loaded_report_has_its_verdict_findings_and_metrics(name):
    expected, result = read_report(name), vintagecheck.load(f"{name}.json")
    assert result.passed is (expected["verdict"] == "pass")
    assert [(finding.id, finding.message) for finding in result.findings] == [
        (finding["id"], finding["message"]) for finding in expected["findings"]
    ]
    assert result.metrics.height == len(expected["metrics"])


@pytest.mark.parametrize("name", REPORTS)
def test_report_converts_to_other_formats(cli, name):
    outputs = [f"report.{suffix}" for suffix in ("html", "xlsx", "md", "xml")]
    assert cli("report", f"{name}.json", *(f"--output={output}" for output in outputs)).code == 0
    assert all(Path(output).stat().st_size for output in outputs)


def test_released_report_can_be_diffed_against_a_new_run(cli):
    cli("compare", "old.csv", "old.csv", "-o", "current.json")
    output = cli("diff-runs", "compare.json", "current.json")
    assert (output.code, "income" in output.out) == (0, True)


def test_released_report_can_be_accepted(cli):
    assert cli("accept", "compare.json", "--reason", "reviewed again").code == 0
    assert cli(*COMMANDS["compare"].split()).code == 0


def test_configuration_gives_key_level_and_hierarchy(cli):
    actual = cli(*COMMANDS["compare"].split(), "-o", "-").report["manifest"]["settings"]
    assert [actual[name] for name in ("key", "level", "hierarchy")] == [["code"], "level", ["region > district"]]


def test_contract_gives_the_same_findings(cli):
    actual = cli("validate", "wave2.csv", "--contract", "contract.toml", "-o", "-").report
    actual_summary, expected_summary = (
        (report["rows"], sorted((item["check"], item["severity"], item["count"]) for item in report["findings"]))
        for report in (actual, read_report("validate"))
    )
    assert actual_summary == expected_summary


def test_drafted_contract_passes_its_table_and_rejects_a_new_category(cli):
    assert cli("validate", "wave1.csv", "--contract", "draft.toml").code == 0
    modify_csv("wave1.csv", pl.col("country").replace("NL", "BE"))
    assert cli("validate", "wave1.csv", "--contract", "draft.toml").code == 1


@pytest.mark.parametrize("name", ["compare", "waves", "reconcile"])
def test_acceptances_still_apply(cli, name):
    assert cli(*COMMANDS[name].split()).code == 1
    output = cli(*COMMANDS[name].split(), "--accepted", f"{name}.accepted.toml", "-o", "-")
    assert output.code == 0
    expected = {finding["variable"] for finding in read_report(name)["findings"] if finding["severity"] == "error"}
    assert {finding["variable"] for finding in output.report["findings"] if finding["accepted"]} >= expected


@pytest.mark.parametrize(
    ("variable", "expression"),
    [
        pytest.param("income", pl.col("income") * 10, id="factor"),
        pytest.param("jobs", pl.col("jobs").reverse().over("level"), id="sketch"),
        pytest.param("zone", pl.col("zone").str.to_uppercase(), id="marks"),
    ],
)
def test_acceptance_does_not_cover_a_different_change(cli, variable, expression):
    modify_csv("new.csv", expression)
    output = cli(*COMMANDS["compare"].split(), "--accepted", "compare.accepted.toml", "-o", "-")
    findings = [finding for finding in output.report["findings"] if finding["severity"] == "error"]
    assert output.code == 1
    assert variable in {finding["variable"] for finding in findings if not finding["accepted"]}


def test_new_acceptance_keeps_the_released_entries(cli):
    assert cli("accept", "waves.json", "--reason", "reviewed", "--accepted", "compare.accepted.toml").code == 0
    for name in ("compare", "waves"):
        assert cli(*COMMANDS[name].split(), "--accepted", "compare.accepted.toml").code == 0


def test_store_takes_a_new_run_and_keeps_every_row(cli):
    assert cli(*COMMANDS["compare"].split(), "--store", "store.db").code == 1
    shutil.copy(RELEASED_DIRECTORY / "store.db", "original.db")
    for table in STORE_TABLES:
        columns, expected_rows = read_table("original.db", table)
        assert expected_rows
        assert set(read_table("store.db", table, columns)[1]) >= set(expected_rows), table
    assert len(read_table("store.db", "runs")[1]) == len(REPORTS) + 1


@pytest.mark.parametrize(("name", "table", "code"), [("reconcile", "validation", 1), ("trend", "trend_points", 0)])
def test_repeated_run_is_recorded_in_the_store(cli, name, table, code):
    expected_row_count = len(read_table("store.db", table)[1])
    assert cli(*COMMANDS[name].split(), "--store", "store.db").code == code
    assert read_table("store.db", table, ["run"])[1].count((len(REPORTS) + 1,)) == expected_row_count


@pytest.mark.parametrize(("factor", "expected_checks"), [(1, set()), (2, {"group_delta"})])
def test_snapshot_finds_its_baseline(cli, factor, expected_checks):
    modify_csv("source.csv", pl.col("amount") * factor)
    findings = cli(*COMMANDS["snapshot"].split(), "-o", "-").report["findings"]
    assert {finding["check"] for finding in findings if finding["severity"] == "error"} == expected_checks


def test_history_shows_every_run_name(cli):
    names = {name for (name,) in read_table("store.db", "runs", ["name"])[1]}
    output = cli("history", "--store", "store.db", "-o", "history.html")
    assert output.code == 0
    assert {name for name in names if name in output.out} == names
