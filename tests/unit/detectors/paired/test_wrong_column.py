import polars as pl
import pytest

import vintagecheck
from tests.support.detection import V, draw_noise
from tests.support.vintages import NEW, OLD


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        pytest.param(
            {"v": "a", "a": "v"}, {("v", "columns_swapped", "a"), ("a", "columns_swapped", "v")}, id="swapped"
        ),
        pytest.param({"v": "a"}, {("v", "column_copied", "a")}, id="copied"),
        pytest.param({"v": V * draw_noise(1, 0.5)}, set(), id="revised"),
        pytest.param({"v": pl.lit(0)}, set(), id="constant"),
    ],
)
def test_wrong_column(changes, expected):
    result = vintagecheck.compare(OLD, NEW.with_columns(**changes), "id", check="wrong_column")
    assert {(finding.variable, finding.cause, *finding.related) for finding in result.findings} == expected


def test_columns_that_were_always_equal_are_no_copy():
    assert vintagecheck.compare(OLD.with_columns(a="v"), NEW.with_columns(a="v"), "id", check="wrong_column").passed
