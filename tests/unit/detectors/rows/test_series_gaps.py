import polars as pl
import pytest

import vintagecheck
from tests.support.panels import PANEL_KEY, generate_walks, split_panel

OLD, NEW = split_panel(day_step=7, sales=generate_walks(30, 100))
DAYS = NEW["day"].unique().sort()
AREA, DAY = pl.col("area"), pl.col("day")


def count_gap_rows(old, new):
    return sum(finding.count for finding in vintagecheck.compare(old, new, PANEL_KEY, check="series_gap").findings)


@pytest.mark.parametrize(
    ("is_lost", "expected_count"),
    [
        pytest.param(pl.lit(False), 0, id="sound"),
        pytest.param(DAY.eq(DAYS[50]), 30, id="period"),
        pytest.param(DAY.eq(DAYS[-2]), 30, id="old-newest-period"),
        pytest.param(DAY.eq(DAYS[50]) & (AREA < "A003"), 3, id="at-limit"),
        pytest.param(DAY.eq(DAYS[50]) & (AREA < "A002"), 0, id="under-limit"),
        pytest.param(DAY.eq(DAYS[0]), 0, id="rolling-window"),
        pytest.param(AREA == "A007", 0, id="discontinued-series"),
    ],
)
def test_series_gaps(is_lost, expected_count):
    assert count_gap_rows(OLD, NEW.filter(~is_lost)) == expected_count


def test_running_period_may_change_its_label():
    assert count_gap_rows(OLD, OLD.with_columns(DAY.replace(DAYS[-2], "2022-11-23"))) == 0


def test_sparse_panel_may_lose_rows_but_no_period():
    old, new = (frame.filter(pl.col("sales") % 10 != 0) for frame in (OLD, NEW))
    assert count_gap_rows(old, new.filter(DAY.ne(DAYS[50]) | (AREA > "A010"))) == 0
    assert count_gap_rows(old, new.filter(DAY.ne(DAYS[50]))) == old.filter(day=DAYS[50]).height


def test_raised_limit_allows_gaps(tmp_path):
    (tmp_path / "limits.csv").write_text("lost-rows\n0.1\n")
    assert vintagecheck.compare(OLD, NEW.filter(DAY.ne(DAYS[50])), PANEL_KEY, thresholds=tmp_path / "limits.csv").passed
