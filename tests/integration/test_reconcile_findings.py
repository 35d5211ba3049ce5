"""Identifiers, statuses and outlying values in `reconcile`."""

import polars as pl
import pytest

import vintagecheck
from tests.support.files import write_file
from tests.support.results import filter_findings
from tests.support.store import query_store

SOURCE = pl.DataFrame({"id": range(12), "at": "2024-03-04", "v": [*range(11), 5000], "note": "a"})


@pytest.mark.parametrize(
    ("name", "source", "target", "passes"),
    [
        ("v", ["1.10", "2.1"], ["1.1", "2.1"], False),
        ("v", ["1.10", "2.1"], [1.1, 2.1], False),
        ("app_version", ["1.10", "1.20"], ["1.1", "1.2"], False),
        ("v", ["+4479", "+3312"], ["4479", "3312"], False),
        ("phoneNumber", ["+44", "7"], [44, 7], False),
        ("v", ["1E5", "2340"], ["100000", "2340"], False),
        ("v", ["1E5", "AB7", "12"], ["100000", "AB7", "12"], False),
        ("v", ["1.10", "12.25", "3.00"], ["1.1", "12.25", "3"], True),
        ("v", ["1.10", "12.5"], [1.1, 12.5], True),
        ("price", ["1.10", "2.1"], ["1.1", "2.1"], True),
        ("v", ["+4479", "-3312"], ["4479", "-3312"], True),
        ("v", ["1e+05", "2340"], ["100000", "2340"], True),
        ("v", ["1E5", "2.5"], ["100000", "2.5"], True),
        ("shop_id", ["17", None], ["17.0", None], True),
    ],
)
def test_spelling_matters_only_in_identifier_columns(name, source, target, passes):
    frames = (pl.DataFrame({name: cells}).with_row_index("row") for cells in (source, target))
    assert vintagecheck.reconcile(*frames, "row").passed == passes


def test_tolerance_does_not_apply_to_identifiers():
    source = pl.DataFrame({"id": [1], "shop_id": [1000], "v": [1000]})
    result = vintagecheck.reconcile(source, source.with_columns(shop_id=1001, v=1001), "id", tolerance="1%")
    assert [finding.variable for finding in result.findings] == ["shop_id"]


def test_version_keys_pair_only_by_spelling():
    source, target = write_file("s.csv", "k,v\n1.10,1\n2.1,2\n"), write_file("t.csv", "k,v\n1.1,1\n2.1,2\n")
    assert filter_findings(vintagecheck.reconcile(source, target, "k"), "missing_rows")


def change_row(row, **cells):
    is_row = pl.col("id") == row
    return SOURCE.with_columns(
        pl.when(is_row).then(pl.lit(cell)).otherwise(name).alias(name) for name, cell in cells.items()
    )


@pytest.mark.parametrize(
    ("target", "key", "expected"),
    [
        (change_row(3, v=4), (), {"count": "pass", "sum:v": "fail"}),
        (change_row(3, v=4), "id", {"count": "pass", "sum:v": "fail"}),
        (SOURCE[1:], (), {"count": "fail", "sum:v": "pass"}),
        (change_row(3, note="b"), "id", {"count": "pass", "sum:v": "pass", "mismatches": "fail"}),
    ],
)
def test_each_measure_has_its_own_status_until_the_repair(target, key, expected):
    options = {"time": "at", "sum": "v", "store": "s.db", "name": "load"}
    result = vintagecheck.reconcile(SOURCE, target, key, **options)
    assert dict(result.metrics.select("variable", "status").rows()) == expected
    assert dict(query_store("SELECT measure, status FROM validation")) == expected
    vintagecheck.reconcile(SOURCE, SOURCE, key, **options)
    assert dict(query_store("SELECT measure, status FROM validation")) == {"count": "pass", "sum:v": "pass"}


@pytest.mark.parametrize("options", [{"key": "id"}, {"time": "at", "sum": "v"}], ids=["key", "time"])
@pytest.mark.parametrize(("value", "expected"), [(3, []), (4, []), (900, [900])])
def test_value_is_outlying_only_if_the_sides_disagree(options, value, expected):
    findings = filter_findings(vintagecheck.reconcile(SOURCE, change_row(3, v=value), **options), "outlying_value")
    assert [example.new for finding in findings for example in finding.examples] == expected


def test_outlier_limit_is_set_by_variable():
    thresholds = write_file("limits.csv", "variable,outlying_value\nv,1000\n")
    result = vintagecheck.reconcile(SOURCE, change_row(3, v=900), "id", thresholds=thresholds)
    assert not filter_findings(result, "outlying_value")


def test_no_examples_hides_the_sum_of_one_row():
    source = pl.DataFrame({"at": ["2024-03-04"], "v": [731.25]})
    vintagecheck.reconcile(source, source.with_columns(v=0), time="at", sum="v").write("r.json", examples=False)
    result = vintagecheck.load("r.json")
    assert "731.2" not in repr((result.findings, result.metrics.rows()))
    with pytest.raises(vintagecheck.InputError, match="without --no-examples"):
        vintagecheck.accept(result, "reviewed")
