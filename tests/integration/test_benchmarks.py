"""The detection benchmark scores by its stated rule, and its defects damage what they say they damage."""

import json
from pathlib import Path

import polars as pl
import pytest

from benchmarks.detection import main
from benchmarks.layout import Layout
from benchmarks.planting import ALL_DEFECTS, plant_defect
from benchmarks.releases import generated_releases
from benchmarks.series import is_detection
from benchmarks.structured_releases import generate_structured_releases
from benchmarks.three_sigma import find_alarms
from tests.support.histories import generate_count_releases, scale_cells, write_releases
from vintagecheck import Finding


@pytest.mark.parametrize(
    ("check", "severity", "variable", "side", "variables", "expected"),
    [
        pytest.param("scaled", "error", "a", None, ["a"], True, id="damaged-variable"),
        pytest.param("scaled", "error", "b", None, ["a"], False, id="other-variable"),
        pytest.param("scaled", "error", "b", None, [], False, id="variable-for-lost-rows"),
        pytest.param("scaled", "warning", "a", None, ["a"], False, id="warning"),
        pytest.param("bad_rows", "error", None, "new", ["a"], True, id="no-variable"),
        pytest.param("duplicate_keys", "error", None, "old", [], False, id="old-file"),
        pytest.param("unpaired_rows", "error", None, "old", [], True, id="lost-rows"),
        pytest.param("unpaired_rows", "error", None, "old", ["a"], False, id="lost-rows-for-variable"),
    ],
)
def test_scoring_rule(check, severity, variable, side, variables, expected):
    finding = Finding(check, severity, variable, None, None, None, "", side=side)
    assert is_detection(finding, variables) is expected


@pytest.fixture
def series_directory():
    """A series whose steps are: a pass, a catch, a miss, a false alarm, and an empty file."""
    directory = Path("series/example")
    directory.mkdir(parents=True)
    frame = pl.DataFrame({"id": range(50), "a": [100 + index**2 for index in range(50)]})
    labels = [None, "sound", "broken", "broken", "sound", "changed"]
    for index, factor in enumerate([1, 1, 1000, 1000, 10**6]):
        frame.with_columns(pl.col("a") * factor).write_csv(directory / f"{index}.csv")
    (directory / "5.csv").touch()
    releases = [{"file": f"{index}.csv", "label": label, "variables": ["a"]} for index, label in enumerate(labels)]
    (directory / "series.json").write_text(json.dumps({"args": ["--key", "id"], "releases": releases}))
    return str(directory.parent)


def test_replay_reports_and_dumps_each_step(series_directory, capsys):
    main(["--series", series_directory, "example", "--misses", "--dump", "steps.jsonl"])
    assert {
        "missed: example 3: ",
        "false alarm: example 4: ",
        "broken steps caught: 1 of 2",
        "sound steps failed: 1 of 2",
        "changed steps failed: 1 of 1",
    } <= set(capsys.readouterr().out.splitlines())
    records = [json.loads(line) for line in Path("steps.jsonl").read_text().splitlines()]
    assert [record["verdict"] for record in records] == ["pass", "fail", "pass", "fail", "input_error"]
    assert records[1]["errors"] == [{"check": "scaled", "variable": "a", "cause": "scaled"}]


def test_history_baseline_and_modest_defects_are_scored(capsys):
    counts = generate_count_releases(8, row_count=40)
    Path("series").mkdir()
    paths = write_releases([*counts[:-1], scale_cells(counts[-1], "cases", [3], 0.6)], "series/counts")
    releases = [{"file": Path(path).name, "label": "sound", "variables": ["cases"]} for path in paths]
    releases[-1]["label"] = "broken"
    Path("series/counts/series.json").write_text(json.dumps({"args": ["--key", "district"], "releases": releases}))
    for arguments, expected in (([], "caught: 0 of 1"), (["--history"], "caught: 1 of 1")):
        main(["--series", "series", *arguments])
        assert expected in capsys.readouterr().out
    main(["--series", "series", "--modest", "--sample", "1", "--seed", "1"])
    assert "| a column x1.25 | 1 | 100.0% | 100.0% | 100.0% |" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("past", "value", "is_alarm"), [([9, 10, 11], 13, False), ([9, 10, 11], 13.1, True), ([9, 10], 99, False)]
)
def test_three_sigma_baseline(past, value, is_alarm):
    key = "a", "mean"
    assert bool(find_alarms([{key: item} for item in past], {key: value})) == is_alarm


def test_planting_in_a_series_uses_only_sound_steps(series_directory, capsys):
    main(["--series", series_directory, "--plant", "--kind", "truncated", "--seed", "1"])
    output = capsys.readouterr().out
    assert "| **total** | 2 | 2 |" in output
    assert "sound series pairs failed: 1 of 2" in output


@pytest.fixture(scope="module")
def layouts():
    releases = [*generated_releases(1), *generate_structured_releases(1)]
    return {release.name: Layout(release) for release in releases if release.new.height <= 2000}


@pytest.mark.parametrize("kind", ALL_DEFECTS)
def test_defect_is_reproducible_and_changes_only_its_variables(kind, layouts):
    damages = {name: damage for name, layout in layouts.items() if (damage := plant_defect(layout, kind, 1, name))}
    assert damages
    for name, damage in damages.items():
        sound = layouts[name].new
        assert plant_defect(layouts[name], kind, 1, name).frame.equals(damage.frame)
        if not damage.variables:
            assert damage.frame.height < sound.height
        elif damage.frame.height == sound.height:
            intact = sound.drop(damage.variables)
            assert damage.frame.select(intact.columns).equals(intact)
