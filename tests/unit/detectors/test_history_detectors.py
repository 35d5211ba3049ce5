"""What lies far outside the history, and what the history shows to be ordinary."""

from functools import partial

import numpy as np
import polars as pl
import pytest

import vintagecheck
from tests.support.histories import (
    PANEL_KEY,
    compare_last,
    generate_count_releases,
    generate_panel_releases,
    generate_rotating_releases,
    lower_block,
    scale_cells,
)
from tests.support.results import filter_findings

PANEL, COUNTS, ROTATING = generate_panel_releases(), generate_count_releases(), generate_rotating_releases()
OLD_ROWS, PROVISIONAL_ROWS = np.arange(60, 96), np.arange(-24, -12)


def calibrate_once(releases, key, directory):
    """Return a function that judges a frame as the last of `releases`, without learning the history each time."""
    vintagecheck.calibrate(releases[:-1], key, output=directory / "profile.json")
    return partial(vintagecheck.compare, releases[-2], key=key, profile=directory / "profile.json")


@pytest.fixture(scope="module")
def judge_panel(tmp_path_factory):
    return calibrate_once(PANEL, PANEL_KEY, tmp_path_factory.mktemp("panel"))


@pytest.fixture(scope="module")
def judge_counts(tmp_path_factory):
    return calibrate_once(COUNTS, "district", tmp_path_factory.mktemp("counts"))


def get_severity(result, check):
    """The gravest, because findings are sorted by severity."""
    return next((finding.severity for finding in filter_findings(result, check)), None)


@pytest.mark.parametrize(
    ("rows", "factors", "expected"),
    [
        pytest.param(OLD_ROWS, 1, None, id="sound"),
        pytest.param(OLD_ROWS, np.linspace(0.73, 0.83, 36), "error", id="old block"),
        pytest.param(OLD_ROWS, np.resize([0.7, 1.2, 1.5, 0.8], 36), "error", id="no shape"),
        pytest.param(OLD_ROWS, 1.14, None, id="under the minimum move"),
        pytest.param(OLD_ROWS, 1.16, "error", id="over the minimum move"),
        pytest.param(OLD_ROWS[:4], 1.3, None, id="four corrections"),
        pytest.param(PROVISIONAL_ROWS, 1.1, None, id="provisional cells"),
        pytest.param([100], 3, "error", id="one cell"),
        pytest.param(slice(None), 1.25, "error", id="column"),
        pytest.param(np.arange(400), np.linspace(1.01, 1.2, 400), "warning", id="benchmark revision"),
    ],
)
def test_revisions(judge_panel, rows, factors, expected):
    new = scale_cells(PANEL[-1], "sales", rows, factors)
    assert get_severity(judge_panel(new, check="unusual_revision"), "unusual_revision") == expected


def test_the_message_gives_the_usual_range(judge_panel):
    [finding] = filter_findings(judge_panel(lower_block(PANEL[-1])), "unusual_revision")
    assert "cells at least 36 periods old" in finding.summary
    assert " 0.1" in finding.summary
    assert finding.summary.endswith("36 moved by 17% to 27%.")


def test_the_correction_of_an_old_spike_is_no_error():
    releases = [scale_cells(release, "sales", [100], 3) for release in PANEL[:-1]]
    assert compare_last([*releases, PANEL[-1]], PANEL_KEY, check="unusual_revision").passed


@pytest.mark.parametrize("broken_indexes", [[3], [2, 3], [2, 5], [0], [2, 3, 4, 5, 6]])
def test_earlier_defects_do_not_hide_the_same_one(broken_indexes):
    releases = [lower_block(item) if index in broken_indexes else item for index, item in enumerate(PANEL)]
    assert get_severity(compare_last(releases, PANEL_KEY, lower_block(PANEL[-1])), "unusual_revision") == "error"


def test_a_repaired_cell_does_not_hide_the_same_defect_or_fail_its_repair():
    def triple_cell(frame):
        return scale_cells(frame, "cases", [3], 3)

    releases = [triple_cell(item) if index == 2 else item for index, item in enumerate(COUNTS)]
    assert not compare_last(releases, "district", triple_cell(COUNTS[-1]), check="unusual_revision").passed
    checks = ["unusual_revision", "history_invariant"]
    assert compare_last([*COUNTS[:-2], triple_cell(COUNTS[-2]), COUNTS[-1]], "district", check=checks).passed


def test_a_repair_is_a_warning():
    result = compare_last([*PANEL[:-2], lower_block(PANEL[-2]), PANEL[-1]], PANEL_KEY)
    assert (result.verdict, get_severity(result, "unusual_revision")) == ("pass", "warning")


def test_many_volatile_variables_do_not_fail_a_release():
    random = np.random.default_rng(0)
    base = random.uniform(1000, 5000, (60, 200))
    releases = [
        pl.DataFrame(base * np.exp(0.02 * random.standard_t(3, base.shape))).with_row_index("id") for _ in range(9)
    ]
    steps = vintagecheck.backtest(releases, "id", check="unusual_revision").steps
    assert [step.verdict for step in steps] == ["pass"] * 8


@pytest.mark.parametrize(
    ("thresholds", "expected"),
    [
        ({"variable": "sales", "rel-tolerance": "0.5"}, None),
        ({"variable": "costs", "rel-tolerance": "0.5"}, "error"),
        ({"revision-margin": "1000"}, None),
        ({"check": "unusual_revision", "severity": "info"}, "info"),
    ],
)
def test_a_written_threshold_replaces_the_learned_limit(judge_panel, thresholds, expected):
    result = judge_panel(lower_block(PANEL[-1]), thresholds=pl.DataFrame([thresholds]))
    assert get_severity(result, "unusual_revision") == expected


@pytest.mark.parametrize(
    ("new", "check", "expected"),
    [
        (scale_cells(COUNTS[-1], "cases", [3], 0.6), "history_invariant", "error"),
        (scale_cells(COUNTS[-1], "cases", [3], 0.93), "history_invariant", "warning"),
        (scale_cells(COUNTS[-1], "cases", slice(None), 0.94), "history_invariant", "error"),
        (COUNTS[-1].with_columns(updated=pl.date(2024, 3, 1)), "history_invariant", "error"),
        (COUNTS[-1].with_columns(pl.col("zone").shuffle(0)), "history_invariant", "warning"),
        (scale_cells(COUNTS[-1], "area", slice(None), 1.02), "history_invariant", "warning"),
        (scale_cells(COUNTS[-1], "area", [3], 1.02), "history_invariant", None),
        (COUNTS[-2], "stale_release", "error"),
        (COUNTS[-2].reverse(), "stale_release", "warning"),
        (COUNTS[-1].with_columns(COUNTS[-2]["cases"]), "stale_release", "warning"),
        (COUNTS[-1].head(390), "unusual_churn", "error"),
        (COUNTS[-1].head(391), "unusual_churn", None),
        (COUNTS[-1].vstack(COUNTS[-1].with_columns(pl.col("district") + "x")), "unusual_churn", "warning"),
        (scale_cells(COUNTS[-1], "area", np.arange(10), np.nan), "unusual_churn", "error"),
        (scale_cells(COUNTS[-1], "area", np.arange(9), np.nan), "unusual_churn", None),
    ],
)
def test_invariants_and_churn(judge_counts, new, check, expected):
    assert get_severity(judge_counts(new, check=check), check) == expected


def test_sound_counts_have_no_warning():
    assert compare_last(COUNTS, "district", fail_on="warning").passed


def test_a_release_without_its_new_period_is_a_warning(judge_panel):
    result = judge_panel(PANEL[-1].head(PANEL[-2].height))
    assert (result.verdict, get_severity(result, "stale_release")) == ("pass", "warning")


def test_usual_rotation_drops_to_info():
    assert not vintagecheck.compare(*ROTATING[-2:], "sector").passed
    result = compare_last(ROTATING, "sector")
    [lost] = [finding for finding in filter_findings(result, "unpaired_rows") if finding.side == "old"]
    assert (result.verdict, lost.severity, lost.suppressed_by) == ("pass", "info", "usual_finding")
    assert "as in 7 of 7 earlier releases" in lost.summary


def test_a_larger_loss_than_usual_fails():
    assert get_severity(compare_last(ROTATING, "sector", ROTATING[-1].tail(25)), "unpaired_rows") == "error"


@pytest.mark.parametrize(("limit", "expected"), [("0.1", "fail"), ("0.9", "pass")])
def test_a_written_threshold_wins_over_the_usual(limit, expected):
    assert compare_last(ROTATING, "sector", thresholds=pl.DataFrame({"lost-rows": [limit]})).verdict == expected


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda frame: scale_cells(frame, "cases", slice(None), 1000), id="unit"),
        pytest.param(lambda frame: frame.with_columns(pl.col("cases").shuffle(1)), id="shuffle"),
        pytest.param(lambda frame: scale_cells(frame, "cases", np.arange(100), 0), id="zeros"),
        pytest.param(lambda frame: scale_cells(frame, "cases", np.arange(100), np.nan), id="nulls"),
        pytest.param(lambda frame: frame.head(200), id="truncation"),
        pytest.param(lambda frame: frame.drop("area"), id="missing column"),
        pytest.param(lambda frame: frame.vstack(frame.head(3)), id="duplicates"),
    ],
)
def test_a_defect_that_was_repaired_twice_is_not_usual(damage):
    releases = [damage(item) if index in (1, 3) else item for index, item in enumerate(COUNTS[:6])]
    result = compare_last(releases, "district", damage(COUNTS[5]))
    assert not result.passed
    assert not [finding for finding in result.findings if finding.suppressed_by == "usual_finding"]
