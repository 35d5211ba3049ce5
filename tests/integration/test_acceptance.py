"""Accepted findings of a paired `compare`."""

import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import vintagecheck
from tests.support.files import DEMO
from tests.support.results import filter_findings
from tests.support.vintages import LARGEST, NEW, OLD, PANEL, add_totals

UNITS = NEW.with_columns(pl.col("v") * 1000)


def generate_noise(standard_deviation):
    return np.random.default_rng(5).normal(1, standard_deviation, OLD.height)


@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        (OLD, UNITS, True),
        (OLD, UNITS.reverse().with_columns(pl.col("v") * generate_noise(0.02), pl.col("a") + 1), True),
        (OLD, UNITS.with_columns(pl.col("v") * 2), False),
        (OLD, UNITS.with_columns(pl.col("v") * pl.when(pl.col("id") == "1203").then(10).otherwise(1)), False),
        (OLD, UNITS.with_columns(v=pl.when(LARGEST).then(0).otherwise("v")), False),
        (OLD, UNITS.with_columns(pl.col("v").shuffle(1)), False),
        (OLD, UNITS.with_columns(pl.col("a") * 1000), False),
        (OLD.with_columns(pl.col("a") + 1), UNITS, False),
    ],
    ids=["same", "rebuilt", "worse", "scaled cell", "zeroed", "shuffled", "other variable", "next baseline"],
)
def test_an_acceptance_covers_that_change_alone(old, new, passes):
    vintagecheck.accept(vintagecheck.compare(OLD, UNITS, "id"), 'now in "dollars"\n')
    result = vintagecheck.compare(old, new, "id")
    assert result.passed == passes
    if passes:
        assert {finding.accepted for finding in filter_findings(result, severity="error")} == {'now in "dollars"\n'}


def test_a_defect_behind_an_accepted_unit_change_is_located():
    old, new = add_totals(OLD), add_totals(UNITS)
    vintagecheck.accept(vintagecheck.compare(old, new, "id", "level"), "dollars")
    wrong_total = new.with_columns(pl.col("v") + 7000 * (pl.col("id") == "13"))
    scaled_cell = add_totals(UNITS.with_columns(pl.col("v") * pl.when(pl.col("id") == "1203").then(100).otherwise(1)))
    for damaged, cause, key in ((wrong_total, "broken_rollup", "13"), (scaled_cell, "scaled", "1203")):
        result = vintagecheck.compare(old, damaged, "id", "level")
        assert (cause, key) in [
            (finding.cause, finding.examples[0].label) for finding in result.stories if result.is_gate_failure(finding)
        ]


def test_an_accepted_recoding_does_not_cover_another():
    def compare_recoded(**names):
        return vintagecheck.compare(old, old.with_columns(pl.col("sex").replace(names)), "id")

    old = OLD.with_columns(sex=pl.Series(["M", "F"] * (OLD.height // 2)))
    vintagecheck.accept(compare_recoded(M="male", F="female"), "spelled out")
    assert [
        compare_recoded(M=first, F=second).passed for first, second in (("male", "female"), ("female", "male"))
    ] == [
        True,
        False,
    ]


def test_an_accepted_panel_does_not_cover_one_changed_period():
    old = PANEL.with_columns(v=0.0)
    vintagecheck.accept(vintagecheck.compare(old, PANEL, ["id", "year"]), "was broken")
    doubled = PANEL.with_columns(pl.col("v") * (1 + (pl.col("year") == 2018)))
    rebuilt = PANEL.with_columns(pl.col("v") * np.random.default_rng(1).normal(1, 0.01, PANEL.height))
    assert [vintagecheck.compare(old, new, ["id", "year"]).passed for new in (rebuilt, doubled)] == [True, False]


def test_accepted_lost_rows_do_not_cover_other_rows():
    vintagecheck.accept(vintagecheck.compare(OLD, NEW[30:], "id"), "merged")
    assert [vintagecheck.compare(OLD, new, "id").passed for new in (NEW[30:], NEW[60:], NEW[:-30])] == [
        True,
        False,
        False,
    ]


def test_accept_by_variable_expiry_and_unused_entries(cli):
    cli("compare", *DEMO, "-o", "r.json")
    assert cli("accept", "r.json", "--reason", "x", "--variable", "INCME").code == 2
    assert cli("accept", "r.json", "--reason", "dollars", "--variable", "INCOME").code == 0
    assert cli("compare", *DEMO).out.startswith("FAIL: 2 errors, 0 warnings, 1 accepted")
    cli("accept", "r.json", "--reason", "all", "--until", "2999-01-01")
    entries = tomllib.loads(Path("vintagecheck.accepted.toml").read_text())["accepted"]
    assert sorted(entry["check"] for entry in entries) == ["misaligned", "outlier", "rollup", "rollup", "scaled"]
    assert cli("compare", *DEMO).code == 0
    assert "is unused" in cli("compare", DEMO[0], DEMO[0], *DEMO[2:]).out
    cli("accept", "r.json", "--reason", "briefly", "--check", "outlier", "--until", "2020-01-01")
    output = cli("compare", *DEMO)
    assert (output.code, "expired on 2020-01-01" in output.out) == (1, True)
