import polars as pl
import pytest

from tests.support.reports import make_finding, make_result
from vintagecheck.model.finding import Skipped
from vintagecheck.reports.grid import build_status_grid


@pytest.mark.parametrize(
    ("metrics", "skipped", "expected"),
    [
        pytest.param({"n": [5], "changed": [0]}, [], "ok", id="tested"),
        pytest.param({"n": [0], "changed": [0]}, [], "untested", id="no-paired-values"),
        pytest.param({"n": [1], "changed": [0]}, [Skipped("pearson", "v", "a", "one row")], "partial", id="skipped"),
        pytest.param({"n_old": [0], "n_new": [9]}, [], "untested", id="level-in-one-wave"),
        pytest.param({"old": [None], "new": [9]}, [], "untested", id="first-snapshot"),
        pytest.param({"partition": ["1", "2"], "status": ["pass", "unjudged"]}, [], "untested", id="short-trend"),
        pytest.param({"partition": ["1", "2"], "status": ["fail", "pass"]}, [], "ok", id="earlier-partition"),
    ],
)
def test_status_of_a_level_without_findings(metrics, skipped, expected):
    frame = pl.DataFrame(metrics).with_columns(variable=pl.lit("v"), level=pl.lit("a"))
    assert build_status_grid(make_result(metrics=frame, skipped=skipped)).get_cell("v", "a") == (expected, 0)


def test_a_cell_has_the_worst_status_and_the_finding_count():
    findings = (
        make_finding("a", level="x"),
        make_finding("b", "warning", level="x"),
        make_finding("c", "error", None, "y"),
    )
    grid = build_status_grid(make_result(*findings))
    assert [grid.get_cell(*location) for location in (("v", "x"), (None, "y"), ("v", "y"))] == [
        ("error", 2),
        ("error", 1),
        ("untested", 0),
    ]
