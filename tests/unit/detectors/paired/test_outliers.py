import polars as pl
import pytest

import vintagecheck
from tests.support.detection import ROW, V, compare_change, draw_noise, list_error_causes, replace_where
from tests.support.vintages import LARGEST, NEW, OLD

SMALL = V.sort().get(100) == V


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        pytest.param(replace_where(LARGEST, V * 10), [("error", "scaled")], id="slipped-digit"),
        pytest.param(replace_where(LARGEST, 0), [("error", "zero_filled")], id="zeroed"),
        pytest.param(replace_where(LARGEST, -V), [("error", "sign_flipped")], id="negated"),
        pytest.param(replace_where(LARGEST, V * 35), [("error", "outlier")], id="no-signature"),
        pytest.param(
            pl.when(LARGEST).then(V.sort().get(100)).when(SMALL).then(V.max()).otherwise(V),
            [("error", "rows_swapped")],
            id="exchanged",
        ),
        pytest.param(replace_where(LARGEST, V * 3), [("warning", None)], id="large-revision"),
        pytest.param(replace_where(LARGEST, V * 1.5), [], id="revision"),
    ],
)
def test_outliers(change, expected):
    assert [(finding.severity, finding.cause) for finding in compare_change(change, "outlier").findings] == expected


def test_a_row_whose_variables_moved_together_is_one_warning():
    new = NEW.with_columns(pl.col(*"vabc") * pl.when(LARGEST).then(4).otherwise(1))
    [warning] = vintagecheck.compare(OLD, new, "id", check="outlier").findings
    assert (warning.severity, warning.suppressed_by, warning.related) == (
        "warning",
        "correlated_changes",
        tuple("abcv"),
    )


@pytest.mark.parametrize(("misfit", "expected"), [(1, ["rows_swapped"]), (1.06, [])])
def test_signed_values_must_mirror_each_other_closely(misfit, expected):
    old = OLD.select("id", v=(V * (1 - 2 * (ROW % 2))).cast(pl.Float64))
    old = old.with_columns(v=pl.when(ROW == 0).then(30_000).when(ROW == 1).then(-40_000).otherwise(V))
    change = pl.when(ROW == 0).then(-40_000 * misfit).when(ROW == 1).then(30_000).otherwise(V * draw_noise(1, 0.002))
    assert list_error_causes(compare_change(change, "outlier", old, old)) == expected


@pytest.mark.parametrize(("old_value", "new_value", "expected"), [(1.83, 183, []), (183, 1.83, ["scaled"])])
def test_repair_of_an_implausible_value_passes(old_value, new_value, expected):
    heights = OLD.select("id", v=165.0 + ROW % 35)
    old = heights.with_columns(v=replace_where(ROW == 7, old_value))
    assert list_error_causes(compare_change(replace_where(ROW == 7, new_value), (), old, heights)) == expected
