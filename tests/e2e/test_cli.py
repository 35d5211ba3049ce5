import hashlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import yaml

from tests.support.files import DEMO, ROOT, write_file
from vintagecheck.reports import json_report

PAIR = ["compare", "old.csv", "new.csv", "--key", "id"]


@pytest.fixture(autouse=True)
def vintage_files(scratch_directory):
    write_file("old.csv", "id,level,amount\na,x,100\nb,x,200\nc,y,400\nd,y,500\n")
    write_file("new.csv", "id,level,amount\na,x,190\nb,x,210\nc,y,400\nd,y,520\n")


@pytest.mark.parametrize(
    ("fail_on", "drift_code", "defect_code"), [("error", 0, 1), ("warning", 1, 1), ("never", 0, 0)]
)
def test_exit_codes(cli, fail_on, drift_code, defect_code):
    assert cli(*PAIR, "--fail-on", fail_on).code == drift_code
    assert cli("compare", *DEMO, "--fail-on", fail_on).code == defect_code


def test_bug_exits_3_and_keeps_the_earlier_report_as_stale(cli, monkeypatch):
    cli(*PAIR, "-o", "r.json")
    earlier_report = Path("r.json").read_text()
    monkeypatch.setattr(json_report, "render_json", lambda outcome: 1 / 0)
    assert cli(*PAIR, "-o", "r.json").code == 3
    assert (Path("r.json").exists(), Path("r.json.stale").read_text()) == (False, earlier_report)


def test_github_annotations(cli, monkeypatch):
    def list_annotations(*options):
        return [line for line in cli("compare", *DEMO, *options).out.splitlines() if line.startswith("::error ")]

    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    assert list_annotations() == []
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert len(list_annotations()) == 3
    assert ["1407" in "".join(list_annotations(*options)) for options in ([], ["--examples"])] == [False, True]
    assert json.loads(cli("compare", *DEMO, "-o", "-").out)["verdict"] == "fail"


@pytest.mark.parametrize(
    ("inputs", "report_names"),
    [(["data/old.csv", "data/new.csv"], ["report"]), ([], ["report", "report.a", "report.b"])],
    ids=["one pair", "named comparisons"],
)
def test_ci_recipes_publish_every_report(cli, inputs, report_names):
    shutil.copytree(ROOT / "fixtures/census", "data")
    settings = 'key = "CODE"\nlevel = "GEO"\nold = "data/old.csv"\nnew = "data/new.csv"\n'
    write_file("vintagecheck.toml", settings + "[comparisons.a]\n[comparisons.b]\n")
    github, gitlab = map(yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text()))
    *_, github_command, summary_command, _ = (step.get("run") for step in github["jobs"]["vintagecheck"]["steps"])
    for command in (github_command, gitlab["vintagecheck"]["script"][-1]):
        assert cli("compare", *inputs, *command.partition("data/new.csv")[2].split()).code == 1
    subprocess.run(["sh", "-ec", f"GITHUB_STEP_SUMMARY=summary; {summary_command}"], check=True)
    assert Path("summary").read_text() == Path("report.md").read_text()
    artifacts = gitlab["vintagecheck"]["artifacts"]
    assert [path.name for path in Path().glob(artifacts["reports"]["junit"])] == ["report.xml"]
    for pattern in artifacts["paths"]:
        assert sorted(path.stem for path in Path().glob(pattern)) == report_names


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["--key", "amonut"], "", "Did you mean 'amount'?"),
        (["--include", "zz*"], "", "matches no variable"),
        (["--check", "spearmen"], "", "Did you mean 'spearman'?"),
        (["--rename", "amount"], "", "A=B"),
        (["--thresholds", "s.cvs"], "", "Did you mean s.csv?"),
        (["--thresholds", "s.csv"], "mre,corelation\n0.1,0.5\n", "Did you mean 'correlation'?"),
        (
            ["--thresholds", "s.csv"],
            "correlation\n8\n",
            "s.csv, line 2: correlation is '8'. Give a number from -1 to 1",
        ),
        (["--thresholds", "s.csv"], "mre,variable\n0.1,amont\n", "line 2: no variable matches 'amont'"),
        (["--thresholds", "s.csv"], "mre,severity\n0.1,fatal\n", "not a severity"),
        (["--thresholds", "s.csv"], "mre,correlation\n0,1,0,8\n", "line 2: too many fields"),
        (["--level", "level", "--hierarchy", "s.csv"], "Parent,Child\nx,y\ny,x\n", "has a cycle"),
        (["--level", "level", "--hierarchy", "s.csv"], "Parent,Child\nx,yy\n", "Did you mean 'y'?"),
        (["--hierarchy", "s.csv"], "Parent,Child\nx,y\n", "needs --level"),
        (["-o", "nowhere/r.json"], "", "does not exist"),
        (["-o", "r.xslx"], "", "Did you mean '.xlsx'?"),
        (["-o", "old.csv"], "", "is an input"),
    ],
)
def test_bad_input_exits_2_with_one_message(cli, arguments, settings, message):
    write_file("s.csv", settings)
    output = cli(*PAIR, *arguments)
    assert (output.code, output.out, len(output.err.splitlines())) == (2, "", 1)
    assert message in output.err


def test_json_is_the_same_for_the_same_inputs(cli):
    first, second = (cli("compare", *DEMO, "-o", "-").report for _ in range(2))
    assert first["manifest"]["inputs"]["old"]["hash"] == hashlib.sha256(DEMO[0].read_bytes()).hexdigest()
    assert (first["format"], first["command"], first["verdict"]) == (1, "compare", "fail")
    for report in (first, second):
        del report["manifest"]["time"], report["manifest"]["run_id"]
    assert first == second


def test_summary_fits_one_screen_with_600_broken_variables(cli):
    old = pl.DataFrame(
        {"id": range(9)} | {f"v{index}": [(row + 1) * 70.0 + index for row in range(9)] for index in range(600)}
    )
    old.write_csv("old.csv")
    old.with_columns(pl.exclude("id") * 1000).write_csv("new.csv")
    lines = cli(*PAIR, "-o", "r.json").out.splitlines()
    assert len(lines) <= 24
    assert lines[0].startswith("FAIL")
    assert len(json.loads(Path("r.json").read_text())["ranking"]) == 600


def test_example_thresholds_keep_distribution_a_warning(cli):
    report = cli("compare", *DEMO, "--thresholds", ROOT / "thresholds.example.csv", "-o", "-").report
    severities = {
        (finding["check"], finding["severity"])
        for finding in report["findings"]
        if finding["check"] in ("mre", "distribution")
    }
    assert severities == {("mre", "error"), ("distribution", "warning")}


def test_help_loads_no_heavy_library():
    output = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "vintagecheck", "compare", "--help"], capture_output=True, text=True
    )
    assert "--fail-on" in output.stdout
    assert not {"polars", "numpy", "scipy", "openpyxl"} & set(output.stderr.split())


def test_output_leaks_no_secret_or_row_value(cli):
    for address in ("host=db user=a password=hunter2", "postgresql:/a:hunter2@localhost/db#t"):
        output = cli("compare", address, *DEMO[1:])
        assert (output.code, "hunter2" in output.err) == (2, False)
    assert "hunter2" not in cli("compare", *DEMO, "--meta", "header=Bearer hunter2", "-o", "-").out
    assert ["1407" in cli("explain", *DEMO, "EMPLOYED", *flag).out for flag in ([], ["--no-examples"])] == [True, False]
    old, new = write_file("old.csv", "id,v\na,1\nb,2\n"), write_file("new.csv", "id,v\na,77123\nb,77123\n")
    assert cli("compare", old, new, "--key", "id", "--no-examples", "-o", "-").report["metrics"][0]["mean_new"] is None


@pytest.mark.parametrize(
    ("command", "unused_package"), [("compare", "metrics.loads"), ("validate", "detectors.paired")]
)
def test_a_command_does_not_import_the_checks_of_another(command, unused_package):
    script = (
        f"import sys, vintagecheck; vintagecheck.{command}; "
        f"from vintagecheck.checks.registry import list_checks; list_checks({command!r}); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert ("vintagecheck.checks.reading" in modules, f"vintagecheck.{unused_package}" in modules) == (True, False)
