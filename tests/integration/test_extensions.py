"""Optional thresholds, users' own checks, and comparing runs."""

import subprocess

import polars as pl
import pytest

import vintagecheck
from tests.support.files import DEMO, write_file
from tests.support.results import filter_findings

OLD = pl.DataFrame({"id": list("abcd"), "v": [0.0, 0, 1, 3]})
NEW = pl.DataFrame({"id": list("abcd"), "v": [0.0, 2, 1.1, 3]})


def test_symmetric_and_scaled_errors():
    result = vintagecheck.compare(OLD, NEW, "id", thresholds=write_file("t.csv", "smape,scaled-error\n0.5,0.6\n"))
    assert result.metrics.select("smape", "scaled_error").row(0) == pytest.approx(((2 + 0.2 / 2.1) / 4, 2.1 / 4))
    assert [finding.check for finding in filter_findings(result, severity="error")] == ["smape"]


@pytest.mark.parametrize(("limits", "keys"), [("0.1,", ["b"]), (",5%", ["b", "c"]), ("2,", []), ("0.05,0.05", ["b"])])
def test_tolerances(limits, keys):
    result = vintagecheck.compare(
        OLD, NEW, "id", thresholds=write_file("t.csv", f"variable,abs-tolerance,rel-tolerance\nv,{limits}\n")
    )
    assert [
        example.label for finding in filter_findings(result, "tolerance", "error") for example in finding.examples
    ] == keys


def test_a_users_check_is_configured_ranked_and_reported_like_any_other():
    @vintagecheck.check("growth", "A total grew too fast.", threshold=0.1)
    def check_growth(data, judge):
        for row in data.metrics.to_dicts():
            if (change := row["sum_new"] / row["sum_old"] - 1) > judge.limit(row["variable"]):
                yield judge.finding("It grew.", row["variable"], value=change)

    result = vintagecheck.compare(OLD, NEW, "id", checks=[check_growth])
    assert (result.findings[0].check, result.findings[0].threshold, result.ranking[0].errors) == ("growth", 0.1, 1)
    assert vintagecheck.compare(
        OLD, NEW, "id", checks=[check_growth], thresholds=write_file("t.csv", "growth\n1\n")
    ).passed


def test_diff_runs_reports_each_difference(cli):
    write_file("code.py", "rate = 1")
    for command in ("init -q", "add code.py", "-c user.name=t -c user.email=t@example.invalid commit -qm first"):
        subprocess.run(["git", *command.split()], check=True)
    cli("compare", *DEMO, "--meta", "seed=1", "--meta", "db_password=hunter22", "-o", "a.json")
    assert "Changed: nothing" in cli("diff-runs", "a.json", "a.json").out
    write_file("code.py", "rate = 2")
    pl.read_csv(DEMO[0]).head(-1).write_csv("new.csv")
    cli("compare", DEMO[0], "new.csv", *DEMO[2:], "--skip-check", "mre", "--meta", "seed=2", "-o", "b.json")
    output = " ".join(cli("diff-runs", "a.json", "b.json").out.split())
    for expected in (
        "new input differs",
        "uncommitted",
        "without mre",
        "seed differs: 1 became 2",
        "'read new': 187 became 186",
        "Went (error): INCOME",
    ):
        assert expected in output
    assert "old input" not in output
    assert "hunter22" not in output
