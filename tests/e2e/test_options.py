"""Options behave the same on the command line, in vintagecheck.toml and in Python."""

import inspect
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import vintagecheck
from tests.support.api_server import EVENTS, TOKEN
from tests.support.files import DEMO, write_file
from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.config.project import read_project
from vintagecheck.model.option import list_options
from vintagecheck.workflows import compare as compare_module

ONE_SIDED = {"old_delimiter": ";", "old_decimal": ",", "old_encoding": "cp1250", "old_null": "-1", "new_null": "-2"}
ONE_SIDED_FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in ONE_SIDED.items()]


@pytest.fixture
def differently_saved_files(scratch_directory):
    write_file("old.csv", "id;v\nŁódź;1,250\nb;-1\nc;-9\nd;2,500\n".encode("cp1250"))
    write_file("new.csv", "id,v\nŁódź,1.25\nb,-2\nc,-9\nd,2.5\n")


@pytest.mark.usefixtures("differently_saved_files")
def test_one_sided_options_apply_from_every_interface(cli):
    arguments = ["old.csv", "new.csv", "--key", "id", "--null=-9"]
    assert cli("reconcile", *arguments).code == 1
    assert cli("reconcile", *arguments, *ONE_SIDED_FLAGS).code == 0
    python_result = vintagecheck.compare("old.csv", "new.csv", "id", null="-9", **ONE_SIDED)
    assert python_result.metrics.select("n", "sum_old", "sum_new").row(0) == (2, 3.75, 3.75)
    assert cli("init", *arguments, *ONE_SIDED_FLAGS).code == 0
    assert tomllib.loads(Path("vintagecheck.toml").read_text())["old_encoding"] == "cp1250"
    report = cli("compare", "old.csv", "new.csv", "-o", "-").report
    assert (report["metrics"][0]["sum_old"], report["metrics"][0]["sum_new"]) == (3.75, 3.75)
    assert report["manifest"]["settings"]["old_decimal"] == ","


def test_invalid_one_sided_value_names_its_option(cli):
    output = cli("compare", *DEMO, "--new-decimal", "x")
    assert (output.code, "--new-decimal 'x' must be" in output.err) == (2, True)


@pytest.mark.parametrize(
    ("options", "expected_tokens"),
    [
        ({}, [TOKEN, None]),
        ({"new_token_env": "SECOND_TOKEN"}, [TOKEN, "second"]),
        ({"old_token_env": "SECOND_TOKEN"}, ["second", None]),
        ({"new_token_header": "Authorization"}, [TOKEN, None]),
    ],
)
def test_each_api_receives_only_its_own_token(serve, monkeypatch, options, expected_tokens):
    monkeypatch.setenv("SECOND_TOKEN", "second")
    headers = {}

    def respond(request, query):
        headers[request.path] = request.headers["Authorization"]
        return 200, EVENTS

    assert vintagecheck.reconcile(f"{serve(respond)}/a", f"{serve(respond)}/b", "id", **options).passed
    assert [headers["/a"], headers["/b"]] == [token and f"Bearer {token}" for token in expected_tokens]


def run_validate(**options):
    write_file("contract.toml", '[columns.v]\ntype = "integer"\n[columns.absent]\ntype = "integer"\n')
    return vintagecheck.validate(write_file("table.csv", "v\n1\n"), "contract.toml", **options)


def run_reconcile(**options):
    source, target = write_file("source.csv", "id,v\na,1\nb,2\n"), write_file("target.csv", "id,v\na,1\nb,3\n")
    return vintagecheck.reconcile(source, target, "id", **options)


def run_snapshot(**options):
    Path("store.db").unlink(missing_ok=True)
    arguments = {"by": "g", "sum": "v", "name": "table", "store": "store.db"}
    vintagecheck.snapshot(write_file("table.csv", "g,v\na,1\nb,2\n"), **arguments)
    return vintagecheck.snapshot(write_file("table.csv", "g,v\na,1\nb,9\n"), **arguments, **options)


def run_trend(**options):
    rows = [f"{day},a,{10 + day % 2}\n{day},b,{99 if day == 6 else 10 + day % 2}\n" for day in range(1, 7)]
    table = write_file("table.csv", "day,g,v\n" + "".join(rows))
    return vintagecheck.trend(table, "day", by="g", measure="sum:v", **options)


@pytest.mark.parametrize(
    ("run_gate", "failing_scope", "other_scope"),
    [
        (run_validate, "absent,", "v,"),
        (run_reconcile, "v,", "id,"),
        (run_snapshot, "sum:v,b", "sum:v,a"),
        (run_trend, "sum:v,b", "sum:v,a"),
    ],
)
def test_thresholds_set_severities_in_every_gate(run_gate, failing_scope, other_scope):
    def write_thresholds(scope):
        return write_file("thresholds.csv", f"variable,level,severity\n{scope},warning\n")

    assert not run_gate(thresholds=write_thresholds(other_scope)).passed
    result = run_gate(thresholds=write_thresholds(failing_scope))
    assert (result.passed, result.manifest["settings"]["thresholds"][0]["severity"]) == (True, "warning")
    with pytest.raises(vintagecheck.InputError, match="no variable matches 'unknown'"):
        run_gate(thresholds=write_thresholds("unknown,"))


def test_period_and_label_reach_the_pipeline(cli, monkeypatch):
    requests = []
    compare_paired = compare_module.compare_paired
    monkeypatch.setattr(
        compare_module, "compare_paired", lambda request: requests.append(request) or compare_paired(request)
    )
    table = write_file("table.csv", "id,month,name,v\na,01,A,1\na,02,A,2\n")
    assert (
        cli("compare", table, table, "--key", "id", "--key", "month", "--period", "month", "--label", "name").code == 0
    )
    assert (requests[0].period, requests[0].label) == (["month"], "name")


def test_verbose_logs_stages_to_stderr_only(cli):
    output = cli("compare", *DEMO, "--verbose", "-o", "-")
    assert {"read", "compare", "rank"} <= {line.split(": ")[1] for line in output.err.splitlines()}
    assert output.report["verdict"] == "fail"
    assert cli("compare", *DEMO).err == ""


@pytest.mark.parametrize(
    ("function_name", "expected"),
    [
        ("compare", ["old", "new", "key", "level"]),
        ("validate", ["table", "contract", "clean", "quarantine", "overwrite"]),
        ("reconcile", ["source", "target", "key"]),
        ("snapshot", ["table"]),
        ("trend", ["table", "partition"]),
        ("history", ["store", "name", "last"]),
        ("init", ["old", "new", "key", "config"]),
        ("draft_contract", ["table", "path", "key"]),
        ("accept", ["report", "reason", "variable", "check", "until", "accepted"]),
        ("diff_runs", ["first", "second", "meta"]),
    ],
)
def test_positional_parameters_are_stable(function_name, expected):
    parameters = inspect.signature(getattr(vintagecheck, function_name)).parameters.values()
    assert [item.name for item in parameters if item.kind == item.POSITIONAL_OR_KEYWORD] == expected


def test_unknown_keyword_raises_type_error():
    with pytest.raises(TypeError, match="old_encodng"):
        vintagecheck.compare(*DEMO[:2], "CODE", old_encodng="utf-8")


def test_help_lists_every_option_in_sections(cli):
    text = cli("compare", "--help").out
    assert all(f"\n{title}:\n" in text for title in ("Levels", "Gating", "Reading", "Reading an API"))
    for field in list_options(CompareOptions):
        assert field.name.startswith(("old_", "new_")) or field.flags[0] in text
    assert "--old-NAME, --new-NAME" in text


def test_compare_without_a_settings_file_builds_no_settings_model():
    command = [sys.executable, "-X", "importtime", "-m", "vintagecheck", "compare", *DEMO]
    modules = set(subprocess.run(command, capture_output=True, text=True).stderr.split())
    assert ("polars" in modules, "vintagecheck.config.project_model" in modules) == (True, False)


def test_settings_paths_are_relative_to_the_file():
    Path("sub").mkdir()
    settings = 'key = "id"\ntimeout = 5\noutput = ["r.html", "-"]\nold-query = "q.sql"\nnew_query = "SELECT 1"\n'
    project = read_project(
        write_file("sub/c.toml", settings + '[comparisons.a]\nnew = "s3://bucket/n.csv"\nold = "o.csv"')
    )
    assert project.shared == {
        "key": ["id"],
        "timeout": 5,
        "output": [str(Path("sub/r.html")), "-"],
        "old_query": str(Path("sub/q.sql")),
        "new_query": "SELECT 1",
    }
    assert project.comparisons == {"a": {"old": str(Path("sub/o.csv")), "new": "s3://bucket/n.csv"}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("levle = 'x'", "vintagecheck.toml: unknown setting 'levle'. Did you mean 'level'?"),
        (
            "[comparisons.a]\nold_encodng = 'x'",
            "comparisons.a: unknown setting 'old_encodng'. Did you mean 'old_encoding'?",
        ),
        ("key = ['a', 1]", "key item 2 must be text in quotes."),
        ("key = 1", "key must be a list."),
        ("header_row = '2'", "header_row must be a whole number."),
        ("header_row = true", "header_row must be a whole number."),
        ("unpaired = 'no'", "unpaired must be true or false."),
        ("rename = { a = 1 }", "rename.a must be text in quotes."),
        ("hierarchy = ['a', 'b']", "hierarchy: must be a file name, or a list"),
        ("comparisons = { a = 1 }", "comparisons.a must be a table."),
        ("fail-on = 'never'\nfail_on = 'error'", "given twice"),
        ("fail_on = 'sometimes'", "must be error, warning or never"),
        ("[comparisons.'../a']", "is used in file names"),
    ],
)
def test_invalid_settings_exit_2(cli, settings, message):
    write_file("vintagecheck.toml", settings)
    output = cli("compare", *DEMO)
    assert output.code == 2
    assert message in output.err


def test_each_section_of_the_help_starts_with_its_main_option(cli):
    lines = cli("compare", "--help").out.splitlines()
    titles = "Matching rows and columns:", "Levels:", "Reporting:"
    assert [lines[lines.index(title) + 1].split()[0] for title in titles] == ["--key", "--level", "-o,"]
