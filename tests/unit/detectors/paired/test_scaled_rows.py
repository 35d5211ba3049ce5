import numpy as np
import polars as pl
import pytest

import vintagecheck
from tests.support.detection import ROW, V, compare_change, draw_noise, list_error_causes, replace_where
from tests.support.vintages import PANEL


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        pytest.param(replace_where(ROW.is_between(50, 89), V * 1000), [("scaled", 40)], id="block"),
        pytest.param(replace_where(pl.col("region") == "Région 3", V * 2), [("scaled", 30)], id="group"),
        pytest.param(replace_where(ROW % 25 == 0, V * 100), [("scaled", 12)], id="scattered"),
        pytest.param(replace_where(ROW < 30, -V), [("sign_flipped", 30)], id="negated"),
        pytest.param(replace_where(ROW < 30, V * 1.3), [], id="under-the-limit"),
        pytest.param(V * draw_noise(1, 0.4), [], id="heavy-revision"),
    ],
)
def test_scaled_rows(change, expected):
    assert [(finding.cause, finding.count) for finding in compare_change(change, "scaled_rows").findings] == expected


@pytest.mark.parametrize(
    ("rows", "factor", "is_defect"),
    [
        (pl.col("year") == 2018, 2, True),
        (pl.col("year") == 2018, 1.5, True),
        (pl.col("id") == "1203", 0.5, True),
        pytest.param(pl.col("id") == "1203", 1.73, False, id="rebased-series"),
    ],
)
def test_one_period_or_series_of_a_revised_panel(rows, factor, is_defect):
    revised = V * np.random.default_rng(1).normal(1, 0.002, PANEL.height)
    new = PANEL.with_columns((revised * pl.when(rows).then(factor).otherwise(1)).round(1))
    assert list_error_causes(vintagecheck.compare(PANEL, new, ["id", "year"])) == ["scaled"] * is_defect


def test_small_counts_that_accumulate_share_no_factor():
    random = np.random.default_rng(3)
    counts = random.choice([0, 1, 2, 4, 5, 12, 15, 20], 600)
    gains = 2 * (np.isin(counts, [4, 5]) & (random.random(600) < 0.3))
    old = pl.DataFrame({"id": range(600), "v": counts})
    assert list_error_causes(vintagecheck.compare(old, old.with_columns(V + gains), "id")) == []
