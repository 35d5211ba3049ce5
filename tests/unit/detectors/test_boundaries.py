from pathlib import Path

import polars as pl
import pytest

import vintagecheck
from tests.support.districts import COUNTS, NEW, OLD, add_state_rows, build_districts, list_errors, redraw_state
from tests.support.results import filter_findings

IS_SELECTED = pl.col("state").is_in(["State 3", "State 4"])


def renumber(frame, prefix="R", **factors):
    scaled = (pl.when(IS_SELECTED).then(pl.col(name) * factor).otherwise(name) for name, factor in factors.items())
    return frame.with_columns(*scaled, code=pl.when(IS_SELECTED).then(prefix + pl.col("code")).otherwise("code"))


def to_panel(frame, years):
    return pl.concat(frame.with_columns(year=year) for year in years)


def list_changes(result):
    return [(finding.severity, finding.summary.split(",")[0]) for finding in filter_findings(result, "boundary_change")]


RENUMBERED, REDRAWN = "40 rows were renumbered", "20 rows became 9"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        pytest.param(OLD, renumber(NEW), [("warning", RENUMBERED)], id="by-label"),
        pytest.param(OLD.drop("name"), renumber(NEW).drop("name"), [("warning", RENUMBERED)], id="by-values"),
        pytest.param(OLD, renumber(NEW, births=10), [("error", RENUMBERED)], id="renumbered-and-scaled"),
        pytest.param(OLD, redraw_state(NEW), [("warning", REDRAWN)], id="redrawn"),
        pytest.param(OLD.drop("state"), redraw_state(NEW).drop("state"), [("warning", REDRAWN)], id="no-group"),
        pytest.param(OLD, redraw_state(NEW, part_count=1), [("warning", "20 rows became 1")], id="merged"),
        pytest.param(OLD, redraw_state(NEW, factor=10), [("error", REDRAWN)], id="ten-times"),
        pytest.param(OLD, redraw_state(NEW, factor=0.1), [("error", REDRAWN)], id="a-tenth"),
    ],
)
def test_changed_keys(old, new, expected):
    result = vintagecheck.compare(old, new, "code")
    assert list_changes(result) == expected
    assert result.passed is (expected[0][0] == "warning")
    assert filter_findings(result, "unpaired_rows", "warning") == []


@pytest.mark.parametrize(("factor", "severity"), [(1, "warning"), (1.2, "error")])
def test_the_parents_total_is_a_tight_limit(factor, severity):
    new = add_state_rows(redraw_state(NEW, factor=factor), totals_from=NEW)
    assert list_changes(vintagecheck.compare(add_state_rows(OLD), new, "code", "level")) == [(severity, REDRAWN)]


@pytest.mark.parametrize("seed", range(1, 9))
def test_unrelated_new_rows_explain_no_loss(seed):
    others = renumber(build_districts(seed)[1]).filter(IS_SELECTED).with_columns(name="New " + pl.col("name"))
    result = vintagecheck.compare(OLD, pl.concat([NEW.filter(~IS_SELECTED), others]), "code")
    assert ("unpaired_rows", None) in list_errors(result)
    assert list_changes(result) == []


def test_a_loss_beside_a_renumbering_still_fails():
    result = vintagecheck.compare(OLD, renumber(NEW).head(170), "code")
    assert (list_changes(result), list_errors(result)) == ([("warning", RENUMBERED)], [("unpaired_rows", None)])


def test_a_small_loss_beside_a_renumbering_is_a_warning():
    result = vintagecheck.compare(OLD, renumber(NEW).filter(pl.col("code") != "D007"), "code")
    [finding] = filter_findings(result, "unpaired_rows", "warning")
    assert (result.passed, finding.suppressed_by) == (True, "mostly_new_keys")


def test_a_rolling_window_is_no_renumbering():
    result = vintagecheck.compare(to_panel(OLD, range(2010, 2015)), to_panel(OLD, range(2011, 2016)), ["code", "year"])
    assert list_changes(result) == []


@pytest.mark.parametrize(
    "new",
    [
        pytest.param(renumber(NEW), id="renumbered"),
        pytest.param(renumber(NEW, "=1+"), id="formula"),
        pytest.param(redraw_state(NEW), id="redrawn"),
        pytest.param(NEW.with_columns(code="R" + pl.col("code")), id="no-row-pairs"),
    ],
)
@pytest.mark.parametrize("key", [["code"], ["state", "code"], ["code", "year"]], ids="+".join)
def test_the_saved_crosswalk_pairs_every_row(new, key):
    old, new = (to_panel(frame, [2020, 2021]) if "year" in key else frame for frame in (OLD, new))
    vintagecheck.compare(old, new, key, write_crosswalk="crosswalk.csv")
    result = vintagecheck.compare(old, new, key, crosswalk="crosswalk.csv")
    assert (result.passed, result.rows["paired"], result.rows["only_old"]) == (True, new.height, 0)
    assert result.metrics.filter(variable=COUNTS[0])["sum_old"].item() == old[COUNTS[0]].sum()
    assert ",=" not in Path("crosswalk.csv").read_text()
    with pytest.raises(vintagecheck.InputError, match="already exists"):
        vintagecheck.compare(old, new, key, write_crosswalk="crosswalk.csv")
