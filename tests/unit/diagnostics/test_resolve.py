import random

import numpy as np
import polars as pl
import pytest

import vintagecheck
from benchmarks.defects import DEFECTS, Site
from tests.support.detection import ROW, V, compare_change, draw_noise, replace_where
from tests.support.files import write_file
from tests.support.results import filter_findings
from tests.support.vintages import LARGEST, NEW, OLD, ROWS
from vintagecheck.checks.registry import list_checks


def list_errors(result):
    return [(finding.check, finding.level) for finding in result.stories if finding.severity == "error"]


def test_a_lowered_finding_hides_no_graver_one():
    thresholds = write_file("t.csv", "check,severity\nnulls,warning\n")
    result = compare_change(
        replace_where(ROW % 10 > 0, V * 5).cast(pl.Float64) * pl.when(ROW % 10 > 0).then(1), thresholds=thresholds
    )
    assert list_errors(result) == [("scaled", None)]
    assert [finding.severity for finding in filter_findings(result, "nulls")] == ["warning"]


def test_a_finding_hides_another_only_on_the_same_rows():
    change = pl.when(ROW % 20 == 1).then(-999).when(LARGEST).then(V * 100).otherwise(V)
    assert list_errors(compare_change(change)) == [("piled_up", None), ("outlier", None)]


LEVEL_DEFECTS = {
    "scaled": V * 1000,
    "misaligned": V.shuffle(1).over("level"),
    "piled_up": replace_where(ROW % 10 == 0, -999),
    "outlier": replace_where((V.max().over("level") == V), V * 10),
}


@pytest.mark.parametrize("first", LEVEL_DEFECTS)
@pytest.mark.parametrize("second", ["misaligned", "piled_up", "outlier"])
def test_a_defect_at_one_level_hides_none_at_another(first, second):
    old, new = (frame.with_columns(level=pl.format("L{}", ROW // 100)) for frame in (OLD, NEW))
    level = pl.col("level")
    change = pl.when(level == "L0").then(LEVEL_DEFECTS[first]).when(level == "L2").then(LEVEL_DEFECTS[second])
    result = compare_change(change.otherwise(V), (), old, new, level="level")
    errors = [finding for finding in result.stories if finding.severity == "error"]
    assert {(finding.check, name) for finding in errors for name in finding.rows().levels} == {
        (first, "L0"),
        (second, "L2"),
    }


def test_the_order_of_the_registry_changes_no_finding(monkeypatch):
    site = Site(np.random.default_rng(1), NEW["a"].to_numpy(), None, np.zeros(ROWS, bool))
    damaged = {
        name: DEFECTS[kind][0](NEW[name].to_numpy(), site)
        for name, kind in zip("vbc", ["sentinel", "block x2", "shifted"], strict=True)
    }
    new = NEW.with_columns(**damaged).with_columns(pl.col("a") * 1000, pl.col("region").shuffle(1)).head(290)
    expected = vintagecheck.compare(OLD, new, "id")
    assert len({finding.check for finding in expected.findings}) >= 8
    for seed in range(4):
        monkeypatch.setattr(
            "vintagecheck.workflows.compare.list_checks",
            lambda command, seed=seed: random.Random(seed).sample(list_checks(command), len(list_checks(command))),
        )
        result = vintagecheck.compare(OLD, new, "id")
        assert result.manifest["settings"]["checks"] != expected.manifest["settings"]["checks"]
        assert (result.findings, result.skipped) == (expected.findings, expected.skipped)


def test_a_binding_threshold_names_its_line_and_the_remedy():
    thresholds = write_file("t.csv", "variable,mre\na,0.5\nv,0.25\n")
    [finding] = compare_change(V * draw_noise(1, 0.5), "mre", thresholds=thresholds).findings
    assert finding.severity == "error"
    assert "t.csv, line 3" in finding.summary
    assert "severity = warning" in finding.summary
