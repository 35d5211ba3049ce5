"""--history, `calibrate` and `backtest`: their inputs, their files, and their agreement."""

import json
import weakref
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

import vintagecheck
from tests.support.files import write_file
from tests.support.histories import (
    PANEL_KEY,
    compare_last,
    generate_count_releases,
    generate_panel_releases,
    generate_rotating_releases,
    lower_block,
    write_releases,
)
from tests.support.results import filter_findings
from vintagecheck.readers import opening

KEY = ("--key", "region", "--key", "month")
SOUND = generate_panel_releases(11)
BROKEN = [*SOUND[:-1], lower_block(SOUND[-1])]


def list_alerts(findings):
    return [(item.id, item.message) for item in findings if item.severity != "info" and item.explained_by is None]


@pytest.mark.parametrize(
    ("releases", "key", "expected"),
    [(SOUND, PANEL_KEY, "pass"), (BROKEN, PANEL_KEY, "fail"), (generate_rotating_releases(), "sector", "pass")],
)
def test_history_profile_and_backtest_agree(releases, key, expected):
    paths = write_releases(releases)
    vintagecheck.calibrate(paths[:-1], key, output="profile.json")
    with_history = compare_last(paths, key)
    with_profile = vintagecheck.compare(*paths[-2:], key, profile="profile.json")
    step = vintagecheck.backtest(paths, key).steps[-1]
    assert with_history.verdict == with_profile.verdict == step.verdict == expected
    assert with_history.findings == with_profile.findings
    assert list_alerts(with_history.findings) == list_alerts(step.findings)


@pytest.mark.parametrize("history", ["releases", "releases/v*.csv"])
def test_a_directory_is_in_natural_order_and_ends_before_old(history):
    paths = write_releases([*SOUND, SOUND[-1]])
    write_file("releases/series.json", "{}")
    write_file("releases/README.md", "Text.")
    result = vintagecheck.compare(paths[9], paths[10], PANEL_KEY, history=history)
    assert result.manifest["settings"]["history"] == paths[1:10]


@pytest.mark.parametrize(("release_count", "expected"), [(3, "pass"), (4, "pass"), (5, "fail")])
def test_too_little_history_gives_the_two_file_verdict_and_says_so(release_count, expected):
    counts = generate_count_releases(release_count)
    result = compare_last(counts, "district", counts[-2])
    assert result.verdict == expected
    assert ("Too little history" in repr(result)) == (expected == "pass")


def test_an_unreadable_release_loses_only_its_steps(cli):
    paths = write_releases(BROKEN)
    write_file(paths[2], "other\n1\n")
    result = compare_last(paths, PANEL_KEY)
    [warning] = filter_findings(result, "unusable_history", "warning")
    assert (result.verdict, "2 earlier steps" in warning.summary, "v3.csv" in warning.detail) == ("fail", True, True)
    output = cli("backtest", "releases", *KEY)
    assert (output.code, output.out.count("NOT COMPARED")) == (0, 2)


def test_earlier_releases_are_read_as_the_old_vintage():
    paths = write_releases(BROKEN)
    for release, path in zip(BROKEN[:-1], paths, strict=False):
        Path(path).write_text(release.write_csv(separator="~"))
    names = {"sales": "revenue", "region": "area"}
    BROKEN[-1].rename(names).write_csv(paths[-1])
    result = compare_last(paths, ["area", "month"], old_delimiter="~", rename=names)
    assert [finding.variable for finding in filter_findings(result, "unusual_revision", "error")] == ["revenue"]


def test_earlier_releases_are_reshaped():
    long_releases = [release.unpivot(index=PANEL_KEY) for release in BROKEN]
    result = compare_last(long_releases, PANEL_KEY, names_from="variable", values_from="value")
    assert [finding.variable for finding in filter_findings(result, "unusual_revision", "error")] == ["sales"]
    steps = vintagecheck.backtest(long_releases, PANEL_KEY, names_from="variable", values_from="value").steps
    assert [step.verdict for step in steps] == ["pass"] * 9 + ["fail"]


@pytest.mark.parametrize("run", [compare_last, vintagecheck.calibrate, vintagecheck.backtest])
def test_each_release_is_read_once_and_two_are_in_memory(monkeypatch, run):
    paths, read_file = write_releases(BROKEN), opening.read_file
    read_counts, references, live_counts = Counter(), [], []

    def read_and_count(file, options):
        table = read_file(file, options)
        read_counts[table.name] += 1
        references.append(weakref.ref(table.storage))
        live_counts.append(sum(reference() is not None for reference in references))
        return table

    monkeypatch.setattr(opening, "read_file", read_and_count)
    run(paths, PANEL_KEY)
    assert read_counts == dict.fromkeys(paths, 1)
    assert max(live_counts) == 2


def test_the_profile_is_reproducible_and_holds_no_rows(cli):
    write_releases(SOUND)
    output = cli("calibrate", "releases", *KEY, "-o", "profile.json")
    assert (output.code, "Learned from 10 steps" in output.out, "sales: cells move" in output.out) == (0, True, True)
    text = Path("profile.json").read_text()
    assert cli("calibrate", "releases", *KEY, "-o", "profile.json").code == 0
    assert Path("profile.json").read_text() == text
    assert json.loads(text)["vintagecheck_profile"] == 1
    assert sum(line.count('"variable"') == 1 for line in text.splitlines()) == text.count('"variable"')
    cells = {str(cell) for release in SOUND for row in release.iter_rows() for cell in row}
    assert not [cell for cell in cells if cell in text]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace('"region"', '"state"'), "its key and level are state + month"),
        (lambda text: text.replace("sales", "x").replace("costs", "y"), "which lacks x, y"),
        (lambda text: text.replace('profile": 1', 'profile": 2'), "has profile format 2"),
        (lambda text: text.replace('"steps":', '"steps":"x","y":'), "damaged profile"),
        (lambda text: text.replace('"scopes"', '"other"'), "damaged profile"),
        (lambda text: text[:100], "not valid JSON"),
        (lambda text: "[]", "is not a profile"),
    ],
)
def test_an_unfit_profile_is_refused(cli, edit, message):
    paths = write_releases(SOUND[:5])
    vintagecheck.calibrate(paths[:-1], PANEL_KEY, output="profile.json")
    write_file("profile.json", edit(Path("profile.json").read_text()))
    output = cli("compare", *paths[-2:], *KEY, "--profile", "profile.json")
    assert output.code == 2
    assert message in output.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_survives_an_editor(encoding):
    paths = write_releases(BROKEN)
    vintagecheck.calibrate(paths[:-1], PANEL_KEY, output="profile.json")
    Path("profile.json").write_text(Path("profile.json").read_text(), encoding, newline="\r\n")
    assert filter_findings(vintagecheck.compare(*paths[-2:], PANEL_KEY, profile="profile.json"), "unusual_revision")


PAIR = ["compare", "releases/v3.csv", "releases/v4.csv", *KEY]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*PAIR, "--history", "absent.csv"], "does not exist"),
        ([*PAIR, "--history", "releases", "--profile", "p.json"], "Use one of them"),
        ([*PAIR, "--history", "releases", "--unpaired"], "need paired rows"),
        ([*PAIR, "--history", "releases", "-o", "releases/v1.csv", "--overwrite"], "is an input"),
        (["backtest", "releases/v1.csv", *KEY], "needs two releases"),
        (["backtest", "releases", "--key", "absent"], "has no column 'absent'"),
        (["backtest", "releases", *KEY, "-o", "releases/v1.csv", "--overwrite"], "is an input"),
        (["calibrate", "releases", "--key", "absent"], "has no column 'absent'"),
        (["calibrate", "releases", *KEY, "-o", "releases/v1.csv"], "is an input"),
        (["calibrate", "releases/v[123].csv", *KEY, "-o", "releases/v4.csv"], "is not a profile"),
    ],
)
def test_unusable_arguments_are_refused_and_lose_nothing(cli, arguments, message):
    paths = write_releases(SOUND[:4])
    output = cli(*arguments)
    assert output.code == 2
    assert message in output.err
    assert all(pl.read_csv(path).equals(release) for path, release in zip(paths, SOUND, strict=False))


def test_backtest_prints_a_line_for_each_release_and_writes_every_format(cli):
    paths = write_releases([release.rename({"sales": "<b>sales"}) for release in BROKEN])
    outputs = [f"--output=report.{suffix}" for suffix in ("json", "html", "md", "xml", "xlsx", "csv", "parquet")]
    output = cli("backtest", "releases", *KEY, *outputs)
    assert output.code == 0
    lines = [line.split()[:3] for line in output.out.splitlines()[:10]]
    assert [line[:2] for line in lines] == [[path, "pass"] for path in paths[1:-1]] + [[paths[-1], "FAIL"]]
    assert lines[-1][2] == "unusual_revision:"
    releases = json.loads(Path("report.json").read_text())["manifest"]["releases"]
    assert [step["verdict"] for step in releases] == ["pass"] * 9 + ["fail"]
    page = Path("report.html").read_text()
    assert (page.count('<li id="release-'), "<b>sales" in page, "&lt;b&gt;sales" in page) == (10, False, True)
    assert "10 releases judged: 1 fail, 9 pass" in Path("report.md").read_text()
    assert ElementTree.parse("report.xml").getroot().get("failures") == "1"
    assert paths[-1] in pl.read_parquet("report.parquet")["key:release"]
    assert cli("report", "report.json", "-o", "again.html").code in (0, 1)
    assert Path("again.html").read_text() == page


def test_backtest_applies_the_project_settings_but_not_its_reports(cli):
    write_releases(BROKEN)
    write_file("vintagecheck.toml", 'key = ["region", "month"]\nexclude = "sales"\noutput = "report.json"\n')
    assert "0 fail, 10 pass" in cli("backtest", "releases").out
    assert not Path("report.json").exists()
