import numpy as np
import polars as pl
import pytest

import vintagecheck
from tests.support.detection import ROW, V, compare_change, draw_noise, replace_where
from tests.support.files import write_file
from tests.support.results import filter_findings
from tests.support.vintages import LARGEST, NEW, OLD, ROWS


def list_suppressed(result, check):
    return [(finding.variable, finding.severity, finding.suppressed_by) for finding in filter_findings(result, check)]


@pytest.mark.parametrize(
    ("names", "expected"), [("v", ("v", "error", None)), ("vabc", ("v", "warning", "correlated_changes"))]
)
def test_correlated_changes(names, expected):
    new = NEW.with_columns(pl.col(*names) * pl.when(ROW < 30).then(1.7).otherwise(1))
    assert expected in list_suppressed(vintagecheck.compare(OLD, new, "id"), "scaled_rows")


@pytest.mark.parametrize(("mean", "expected"), [(0, ("v", "warning", "noisy_variable")), (100, ("v", "error", None))])
def test_noisy_variable(mean, expected):
    old = OLD.with_columns(v=np.random.default_rng(1).normal(mean + 0.5, 5, ROWS))
    assert list_suppressed(compare_change(V - 2 * V.mean(), "magnitude", old, old), "magnitude") == [expected]


@pytest.mark.parametrize(
    ("sigma", "expected"), [(1.1, ("v", "warning", "volatile_variable")), (4, ("v", "error", None))]
)
def test_volatile_variable(sigma, expected):
    assert list_suppressed(compare_change(V * 1.6 * draw_noise(1, sigma), "hybrid"), "hybrid") == [expected]


@pytest.mark.parametrize(
    ("thresholds", "expected"),
    [
        (None, ("note", "info", "free_text")),
        ("variable,null-rise\nnote,0.01\n", ("note", "error", None)),
    ],
)
def test_free_text_unless_the_user_set_a_limit(thresholds, expected):
    old, new = (
        frame.with_columns(note=pl.when(count > ROW).then(pl.lit("checked"))) for frame, count in ((OLD, 40), (NEW, 5))
    )
    result = vintagecheck.compare(old, new, "id", thresholds=thresholds and write_file("t.csv", thresholds))
    assert list_suppressed(result, "nulls") == [expected]


@pytest.mark.parametrize(
    ("name", "severity", "rule"), [("amount", "error", None), ("area_code", "warning", "code_column")]
)
def test_code_column(name, severity, rule):
    old, new = (frame.rename({"v": name}) for frame in (OLD, NEW.with_columns(v=replace_where(LARGEST, V * 35))))
    assert list_suppressed(vintagecheck.compare(old, new, "id"), "outlier") == [(name, severity, rule)]


@pytest.mark.parametrize(
    ("is_count_zeroed", "expected"), [(True, ("rate", "warning", "tiny_counts")), (False, ("rate", "error", None))]
)
def test_tiny_counts(is_count_zeroed, expected):
    old = OLD.with_columns(
        deaths=pl.when(ROW == 0).then(3).otherwise(V // 10 + 30),
        rate=pl.when(ROW == 0).then(48.5).otherwise(10 * draw_noise(1, 0.2)),
    )
    new = old.with_columns(pl.col("rate", *["deaths"] * is_count_zeroed) * (ROW > 0))
    assert list_suppressed(vintagecheck.compare(old, new, "id"), "outlier") == [expected]
