"""Releases of several tables: containers, settings, failures and history."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from functools import partial
from pathlib import Path

import polars as pl
import pytest

import vintagecheck
from tests.support.file_server import serve_files
from tests.support.files import write_file
from tests.support.releases import (
    NEW_TABLES,
    OLD_TABLES,
    SCALED,
    get_verdicts,
    write_archive,
    write_database,
    write_directory,
    write_releases,
    write_workbook,
)
from tests.support.results import filter_findings
from tests.support.vintages import NEW, OLD

VERDICTS = [("bad", "fail"), ("good", "pass")]


@pytest.mark.parametrize(
    "write",
    [
        write_directory,
        write_archive,
        write_workbook,
        write_database,
        pytest.param(lambda *arguments: write_database(*arguments) + "#main", id="schema"),
        pytest.param(lambda *arguments: write_directory(*arguments) + "/*.csv", id="glob"),
    ],
)
def test_each_table_has_the_findings_that_it_has_alone(write):
    result = vintagecheck.compare(*write_releases(write=write), "id")
    assert (result.passed, get_verdicts(result)) == (False, VERDICTS)
    expected = [(finding.id, finding.summary) for finding in vintagecheck.compare(OLD, SCALED, "id").findings]
    assert [(finding.id, finding.summary) for finding in result.tables["bad"].findings] == expected
    assert (result.findings[0].table, result.ranking[0].variable, result.rows["old"]) == (
        "bad",
        "bad:v",
        2 * OLD.height,
    )


def test_parquet_directory_is_one_table_unless_its_tables_are_named():
    write = partial(write_directory, suffix="parquet")
    sources = write_releases({"a": OLD[:50], "b": OLD[50:]}, {"a": NEW[:50], "b": NEW[50:]}, write)
    result = vintagecheck.compare(*sources, "id")
    assert (result.tables, result.rows["paired"]) == ({}, OLD.height)
    assert sorted(vintagecheck.compare(*sources, "id", tables="*").tables) == ["a", "b"]
    vintagecheck.init(*sources, tables="*")
    assert sorted(vintagecheck.compare(*sources, config="vintagecheck.toml").tables) == ["a", "b"]


def test_tables_option_is_refused_for_single_files():
    write_releases()
    with pytest.raises(vintagecheck.InputError, match="--tables needs two"):
        vintagecheck.compare("old/bad.csv", "new/bad.csv", "id", tables="bad")


def test_remote_archive_is_not_downloaded_for_each_table(monkeypatch):
    request_counts = []
    for table_count in (2, 6):
        write_archive(f"r{table_count}", {f"t{index}": OLD for index in range(table_count)})
        with serve_files(monkeypatch) as server:
            url = f"{server.url}/r{table_count}.zip?token=s3cret-value"
            result = vintagecheck.compare(url, f"r{table_count}.zip", "id")
            request_counts.append(len(server.authorizations))
        result.write("r.json")
        assert (result.passed, len(result.tables), "s3cret" in Path("r.json").read_text()) == (True, table_count, False)
    assert request_counts[0] == request_counts[1]


def test_selection_of_only_added_tables_is_an_error():
    with pytest.raises(vintagecheck.InputError, match="only added tables"):
        vintagecheck.compare(*write_releases(new_tables=NEW_TABLES | {"extra": NEW}), "id", tables="extra")


def test_missing_table_fails_until_accepted_and_added_table_passes():
    sources = write_releases({"good": OLD, "gone": OLD}, {"good": NEW, "extra": NEW})
    result = vintagecheck.compare(*sources, "id")
    findings = [(finding.table, finding.check, finding.severity) for finding in result.findings]
    assert {("gone", "missing_table", "error"), ("extra", "added_table", "info")} <= set(findings)
    assert get_verdicts(result) == [("gone", "fail"), ("good", "pass"), ("extra", "pass")]
    vintagecheck.accept(result, "discontinued")
    assert vintagecheck.compare(*sources, "id").passed
    Path("new/good.csv").unlink()
    assert get_verdicts(vintagecheck.compare(*sources, "id"))[0] == ("good", "fail")


@pytest.mark.parametrize("options", [[], ["--fail-on", "never"], ["--no-examples"]])
def test_unreadable_table_exits_2_and_does_not_stop_the_others(cli, options):
    sources = write_releases(OLD_TABLES | {"cut": OLD})
    write_file("new/cut.parquet", b"PAR1\0\0")
    output = cli("compare", *sources, "--key", "id", "-o", "r.json", *options)
    assert (output.code, "cut: new/cut.parquet" in output.err) == (2, True)
    result = vintagecheck.load("r.json")
    assert (result.passed, list(result.tables)) == (False, ["cut", "bad", "good"])
    assert filter_findings(result.tables["bad"], "scaled")
    vintagecheck.accept(result, "everything")
    assert cli("compare", *sources, "--key", "id").code == 2


def test_report_never_replaces_a_table(cli):
    sources = write_releases(new_tables=NEW_TABLES | {"extra": NEW})
    for path in ("new/good.csv", "new/extra.csv"):
        assert cli("compare", *sources, "--key", "id", "-o", path, "--overwrite").code == 2
        assert Path(path).read_text() == NEW.write_csv()


@pytest.mark.parametrize(
    ("settings", "arguments", "passes"),
    [
        pytest.param('[table.bad]\nexclude = "v"', {}, True, id="section"),
        pytest.param('[table."b*"]\nfail_on = "never"', {}, True, id="glob"),
        pytest.param('[table.good]\nfail_on = "never"', {}, False, id="other-table"),
        pytest.param('[table.bad]\nfail_on = "never"', {"fail_on": "error"}, False, id="argument-overrides"),
        pytest.param('exclude = "v"\n[table.bad]\nexclude = []', {}, False, id="unset"),
        pytest.param('tables = "!bad"', {}, True, id="tables"),
    ],
)
def test_precedence_of_settings(settings, arguments, passes):
    config = write_file("c.toml", f'key = "id"\n{settings}')
    assert vintagecheck.compare(*write_releases(), config=config, **arguments).passed == passes
    assert vintagecheck.compare("old/bad.csv", "new/bad.csv", config=config, **arguments).passed == (
        passes and "tables" not in settings
    )


def test_misspelled_section_is_a_warning():
    result = vintagecheck.compare(*write_releases(), "id", config=write_file("c.toml", "[table.god]\ninclude = 'a'"))
    assert [finding.table for finding in filter_findings(result, "unused_settings", "warning")] == ["god"]


def test_shared_threshold_must_match_in_one_table_only():
    sources = write_releases({"a": OLD, "b": OLD.rename({"v": "value"})}, {"a": NEW, "b": NEW.rename({"v": "value"})})
    compare = partial(vintagecheck.compare, *sources, "id")
    assert get_verdicts(compare(thresholds=write_file("t.csv", "variable,mre\nvalue,0.0001"))) == [
        ("b", "fail"),
        ("a", "pass"),
    ]
    misspelled = write_file("t.csv", "variable,mre\nvalu,0.0001")
    with pytest.raises(vintagecheck.InputError, match="Did you mean 'value'"):
        compare(thresholds=misspelled)
    assert "no variable matches 'valu'" in compare(thresholds=misspelled, tables="a").skipped[0].reason


def test_store_has_a_run_for_each_table():
    vintagecheck.compare(*write_releases(), "id", store="runs.db", name="census")
    with closing(sqlite3.connect("runs.db")) as connection:
        runs = connection.execute("SELECT name, verdict FROM runs ORDER BY name").fetchall()
    assert runs == [(f"census/{name}", verdict) for name, verdict in VERDICTS]


def test_rows_of_tables_over_the_memory_budget_are_read_again():
    large_old, large_new = (
        pl.concat(frame.with_columns(pl.col("id") + f"-{copy}") for copy in range(40)) for frame in (OLD, SCALED)
    )
    sources = write_releases({"a": large_old, "b": large_old}, {"a": large_new, "b": large_new})
    vintagecheck.compare(*sources, "id").write("retained.csv")
    result = vintagecheck.compare(*sources, "id", memory="1MB")
    result.write("reread.csv")
    assert Path("reread.csv").read_bytes() == Path("retained.csv").read_bytes()
    write_directory("new", {"a": large_new[1:], "b": large_new[1:]})
    with pytest.raises(vintagecheck.InputError, match="changed after it was compared"):
        result.write("reread.csv")


def commit_tables(tables):
    write_directory("data", tables)
    for command in ("init -q", "add data", "-c user.name=t -c user.email=t@example.invalid commit -qm release"):
        subprocess.run(["git", *command.split()], check=True)


def test_against_takes_every_table_from_git(cli):
    commit_tables({"good_2023": OLD, "bad_2023": OLD.reverse(), "gone": OLD[:9]})
    shutil.rmtree("data")
    write_directory("data", {"good_2024": NEW, "bad_2024": SCALED})
    report = cli("compare", "data", "--against", "HEAD", "--key", "id", "-o", "-").report
    assert [(table["name"], table["verdict"]) for table in report["tables"]] == [("gone", "fail"), *VERDICTS]


def test_history_commits_follows_each_table():
    for offset in range(3):
        commit_tables({"good": OLD.with_columns(pl.col("a") + offset), "bad": OLD})
    write_directory("data", NEW_TABLES)
    result = vintagecheck.compare("data", key="id", against="HEAD", history_commits=5)
    histories = {name: table.manifest["settings"].get("history", []) for name, table in result.tables.items()}
    assert {name: len(history) for name, history in histories.items()} == {"good": 2, "bad": 0}


@pytest.mark.parametrize("history", [["all/v9", "all/v10"], "all", "all/v*"])
def test_history_finds_each_table_in_the_earlier_releases(history):
    write_directory("all/v9", {"good_v9": OLD})
    for version in (10, 11):
        write_directory(f"all/v{version}", {f"good_v{version}": OLD, f"bad_v{version}": OLD})
    write_directory("all/v12", NEW_TABLES)
    result = vintagecheck.compare("all/v11", "all/v12", "id", history=history)
    # The manifest names each step by its later release.
    assert {
        name: [Path(source).stem for source in table.manifest["settings"]["history"]]
        for name, table in result.tables.items()
    } == {"good": ["good_v10", "good_v11"], "bad": ["bad_v11"]}


def test_history_without_the_tables_is_an_error():
    with pytest.raises(vintagecheck.InputError, match="has none of the tables"):
        vintagecheck.compare(*write_releases(), "id", history=write_directory("other", {"x": OLD}))
