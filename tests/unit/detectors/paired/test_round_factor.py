import polars as pl
import pytest

from tests.support.detection import ROW, V, compare_change, draw_noise, replace_where
from tests.support.vintages import NEW, OLD, ROWS


@pytest.mark.parametrize(
    ("new", "change", "expected"),
    [
        pytest.param(OLD, (V * 0.75).round(), [(0.75, ROWS)], id="column"),
        pytest.param(OLD, replace_where(ROW < 40, (V * 1.25).round()), [(1.25, 40)], id="block"),
        pytest.param(NEW, (V * 1.25).round(), [(1.25, ROWS)], id="revised-column"),
        pytest.param(NEW, replace_where(ROW < 40, (V * 0.75).round()), [(0.75, 40)], id="revised-block"),
        pytest.param(OLD, (V * 1.2217).round(), [], id="rebased"),
        pytest.param(OLD, (V * 1.05).round(), [], id="under-the-limit"),
        pytest.param(OLD, (V * 1.25 * draw_noise(1, 0.08)).round(), [], id="growth"),
        pytest.param(OLD.with_columns((pl.col(*"abc") * 1.25).round()), (V * 1.25).round(), [], id="all-variables"),
    ],
)
def test_round_factor(new, change, expected):
    findings = compare_change(change, "round_factor", new=new).findings
    assert [(finding.factor, finding.count) for finding in findings] == expected
