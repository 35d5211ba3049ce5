import polars as pl
import pytest

from tests.support.detection import ROW, V, compare_change, draw_noise, list_error_causes, replace_where
from tests.support.results import filter_findings
from tests.support.vintages import LARGEST, NEW, OLD


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        pytest.param(V * 1000, [("scaled", 1000)], id="unit"),
        pytest.param(V * 1000 + 200 * LARGEST, [("scaled", 1000)], id="one-row-off-the-grid"),
        pytest.param(V / 100, [("scaled", 0.01)], id="percent-to-share"),
        pytest.param(V * 1.609, [("scaled", 1.609)], id="miles"),
        pytest.param(-V, [("sign_flipped", -1)], id="sign"),
        pytest.param(V.log(), [("transformed", None)], id="logarithm"),
        pytest.param(V.sqrt(), [("transformed", None)], id="root"),
        pytest.param((V * 1.35).round(), [], id="under-the-limit"),
        pytest.param((V * 1.65 * draw_noise(2, 0.4)).round(), [], id="loose-ratio"),
    ],
)
def test_column_scale(change, expected):
    result = compare_change(change, "scaled")
    assert [(finding.cause, finding.factor) for finding in filter_findings(result, "scaled")] == expected


@pytest.mark.parametrize(("names", "expected"), [("v", ["scaled"]), ("vabc", [])])
def test_growth_is_no_unit_change_when_other_variables_grew_too(names, expected):
    new = NEW.with_columns((pl.col(name) * 1.8 * draw_noise(seed, 0.05)).round() for seed, name in enumerate(names))
    assert list_error_causes(compare_change(V, "scaled", new=new)) == expected


def test_unchanged_tiny_values_are_not_their_own_logarithm():
    old = OLD.select("id", v=V / 1e9)
    assert compare_change(replace_where(ROW % 3 == 0, V * draw_noise(1, 0.6)), old=old, new=old).passed
