import numpy as np
import pandas as pd
import polars as pl
import pytest

import vintagecheck
from tests.support.files import write_file
from tests.support.results import filter_findings

BASE = [100.0, 230, 340, 470, 590, 610, 720, 880]


def vintage(values, **others):
    return pl.DataFrame({"id": [f"k{row}" for row in range(len(values))], "v": values, **others}, strict=False)


def times(factor):
    return [value * factor for value in BASE]


@pytest.mark.parametrize(
    ("check", "old", "new", "severity"),
    [
        ("magnitude", BASE, times(9.99), None),
        ("magnitude", BASE, times(10), "error"),
        ("magnitude", times(10), BASE, "error"),
        ("magnitude", BASE, times(-1), "error"),
        ("magnitude", BASE, [1, *BASE[1:]], "warning"),
        ("magnitude", BASE, [0, *BASE[1:]], None),
        ("magnitude", times(0), times(0), None),
        ("magnitude", times(0), BASE, "error"),
        ("magnitude", [-30, 20, -10, 25], [-30, 10, -10, 25], "warning"),
        ("mre", [80, 160], [96, 192], None),
        ("mre", BASE, times(1.21), "warning"),
        ("pearson", BASE, BASE[::-1], "warning"),
        ("spearman", BASE, BASE[::-1], "warning"),
        ("spearman", BASE, times(3), None),
        ("distribution", BASE, [value + 1000 for value in BASE], "warning"),
        ("hybrid", BASE, times(20)[::-1], "error"),
        ("hybrid", [0, 1, 2, 1, 2, 0, 1, 2], [9, 7, 5, 8, 6, 9, 7, 5], "warning"),
        ("constant", BASE, [5] * 8, "error"),
        ("constant", [4] * 8, [5] * 8, None),
        ("nulls", BASE, [None, *BASE[1:]], "error"),
        ("nulls", BASE * 10, [None, *(BASE * 10)[1:]], "warning"),
        ("nulls", [None, *BASE[1:]], [None, *BASE[1:]], "info"),
        ("nulls", ["late", None, None, None], [None, None, None, None], "info"),
        ("nulls", [1, *[None] * 99], [None] * 100, "error"),
        ("non_finite", BASE, [np.inf, *BASE[1:]], "error"),
        ("non_finite", [np.inf, *BASE[1:]], [np.inf, *BASE[1:]], "warning"),
        ("bad_cells", ["1", "2", "3"], ["1", "oops", "3"], "error"),
        ("bad_cells", ["1", "oops", "3"], ["1", "2", "3"], "warning"),
        ("type_change", [1, 2], ["a", "b"], "error"),
        ("type_change", [1, 2], ["1", "2"], "error"),
        ("type_change", [1, 2], [1.5, 2.5], None),
        ("nothing_compared", [None, None], [None, None], "error"),
    ],
)
def test_default_severity(check, old, new, severity):
    result = vintagecheck.compare(vintage(old), vintage(new), "id")
    assert [finding.severity for finding in filter_findings(result, check)] == ([severity] if severity else [])


def test_columns_that_come_go_and_are_renamed():
    old, new = vintage(BASE, gone=BASE[::-1], a=times(2)), vintage(BASE, fresh=["x"] * 8, b=times(2))
    result = vintagecheck.compare(old, new, "id", rename={"a": "b"})
    assert [(finding.check, finding.variable, finding.severity) for finding in result.findings] == [
        ("missing_column", "gone", "error"),
        ("added_column", "fresh", "info"),
    ]
    assert result.metrics["variable"].to_list() == ["v", "b"]
    assert vintagecheck.compare(old, new, "id", exclude=["g*", "a"]).passed
    assert vintagecheck.compare(old, new, "id", include="v").passed
    assert vintagecheck.compare(old, new, "id", skip_check="missing_column", rename={"a": "b"}).passed
    assert vintagecheck.compare(old, new, "id", check="mre").findings == []


def test_repeated_keys_leave_the_pairing_on_both_sides_and_every_row_is_accounted_for():
    old = pl.DataFrame({"id": list("abcd"), "v": [1, 2, 3, 4]})
    new = pl.DataFrame({"id": list("abbce"), "v": [1, 2, 2, 3, 5]})
    result = vintagecheck.compare(old, new, "id")
    left_out = {"old": {"duplicate key": 1}, "new": {"duplicate key": 2}}
    assert result.rows == {"old": 4, "new": 5, "paired": 2, "only_old": 1, "only_new": 1, "left_out": left_out}
    assert [(finding.count, finding.examples[0].key) for finding in filter_findings(result, "duplicate_keys")] == [
        (2, {"id": "b"})
    ]


@pytest.mark.parametrize(("kept", "severity"), [(95, "warning"), (94, "error")])
def test_lost_rows_are_judged_by_level(kept, severity):
    old = pl.DataFrame({"id": range(1100), "level": ["top"] * 100 + ["low"] * 1000, "v": range(1100)})
    [lost] = filter_findings(vintagecheck.compare(old, old[100 - kept :], "id", "level"), "unpaired_rows")
    assert (lost.severity, lost.level, lost.count) == (severity, "top", 100 - kept)


def test_ten_times_the_rows_and_no_rows_fail():
    assert not vintagecheck.compare(vintage(BASE), vintage(BASE * 10), "id").passed
    empty = vintage(BASE).clear()
    assert filter_findings(vintagecheck.compare(empty, empty, "id", check="mre"), "nothing_compared", "error")


def test_each_edge_of_a_branching_hierarchy_is_tested():
    old = pl.DataFrame({"id": list(range(8)) * 3, "level": np.repeat(["040", "tract", "zip"], 8), "v": BASE * 3})
    new = old.with_columns(v=pl.Series(BASE * 2 + BASE[::-1]))
    write_file("h.csv", "PARENT,CHILD\n40,tract\n40,zip\ntract,zip\n")
    edges = filter_findings(vintagecheck.compare(old, new, "id", "level", hierarchy="h.csv"), "spearman_diff")
    assert [(edge.parent_level, edge.level, edge.value) for edge in edges] == [("040", "zip", 2), ("tract", "zip", 2)]


@pytest.mark.parametrize(
    ("thresholds", "expected"),
    [
        ("mre\n0.05\n", {("v", "a"): "error", ("v", "b"): "error", ("w", "a"): "error", ("w", "b"): "error"}),
        ("mre,variable\n5%,\n0.5,w\n", {("v", "a"): "error", ("v", "b"): "error"}),
        ('MRE;Level;Severity\r\n"0,05";b;Warning\r\n\r\n', {("v", "b"): "warning", ("w", "b"): "warning"}),
        ("mre,variable,level,severity\n0.05,[vw],a,\n,w,,info\n", {("v", "a"): "error", ("w", "a"): "info"}),
        ("mre,spearman.diff\n,0.3\n", {}),
    ],
)
def test_thresholds_by_variable_and_level(thresholds, expected):
    old = vintage(BASE, w=BASE[::-1], level=list("aaaabbbb"))
    new = old.with_columns(pl.col("v", "w") * 1.1)
    result = vintagecheck.compare(old, new, "id", "level", thresholds=write_file("t.csv", thresholds))
    assert {
        (finding.variable, finding.level): finding.severity for finding in filter_findings(result, "mre")
    } == expected


def test_pandas_frames_with_an_index_and_mixed_objects():
    old = pd.DataFrame(
        {"v": [1, "2", 3.5], "w": pd.array([1, None, 3], dtype="Int64")}, index=pd.Index([1.0, 2.0, 3.0], name="id")
    )
    result = vintagecheck.compare(old, pl.DataFrame({"id": [3, 2, 1], "v": [3.5, 2.0, 1.0], "w": [3, None, 1]}), "id")
    assert result.passed
    assert result.metrics.select("n", "sum_old", "mae").rows() == [(3, 6.5, 0), (2, 4, 0)]


def test_two_empty_tables_with_levels_fail_and_do_not_crash():
    empty = vintage(BASE, level=["a"] * 8).clear()
    assert filter_findings(vintagecheck.compare(empty, empty, "id", "level"), "nothing_compared", "error")


@pytest.mark.parametrize(("repeated_count", "severity"), [(2, "warning"), (6, "error")])
def test_duplicate_keys_of_the_old_vintage_alone(repeated_count, severity):
    new = pl.DataFrame({"id": range(10), "v": range(100, 110)})
    result = vintagecheck.compare(pl.concat([new, new.head(repeated_count)]), new, "id")
    assert [finding.severity for finding in filter_findings(result, "duplicate_keys")] == [severity]
    assert result.passed is (severity == "warning")


@pytest.mark.parametrize(("cell", "severity"), [("1999 (as Acme)", "warning"), ("#REF!", "error")])
def test_one_more_remark_among_numbers(cell, severity):
    years = [str(1900 + row) if row % 10 else f"about the year {1900 + row}" for row in range(100)]
    old = pl.DataFrame({"id": range(100), "founded": years})
    result = vintagecheck.compare(old, pl.concat([old, pl.DataFrame({"id": [100], "founded": [cell]})]), "id")
    assert [finding.severity for finding in filter_findings(result, "bad_cells")] == [severity]


@pytest.mark.parametrize(("value", "is_passed"), [(1, True), (50, False)])
def test_a_batch_of_added_rows_may_share_a_flag(value, is_passed):
    old = pl.DataFrame({"id": range(200), "checked": [value] * 195 + [0] * 5})
    new = pl.concat([old, pl.DataFrame({"id": range(200, 224), "checked": [0] * 24})])
    assert vintagecheck.compare(old, new, "id").passed is is_passed


def test_a_level_may_be_typed_in_two_ways():
    old = pl.DataFrame({"id": range(6), "level": ["STATE"] * 3 + ["COUNTY"] * 3, "v": range(6)})
    new = old.with_columns(level=pl.Series(["State", "STATE", "STATE"] + ["COUNTY"] * 3))
    assert vintagecheck.compare(old, new, "id", "level").rows["paired"] == 6
