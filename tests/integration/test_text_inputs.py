"""Verdicts on delimited files in publishers' layouts."""

import polars as pl
import pytest

import vintagecheck
from tests.support.files import write_file
from tests.support.results import filter_findings
from tests.support.text_files import CLEAN_CSV


@pytest.mark.parametrize(
    ("line", "check"),
    [("B,b,oops", "bad_cells"), ("id,name,amount", "bad_rows"), ("B,2000", "bad_rows"), ("B,b,2,000", "bad_rows")],
)
def test_bad_line_is_reported_and_other_rows_are_compared(line, check):
    new = "Title\n\n" + CLEAN_CSV.replace("B,b,2000", line).replace("Doña", '"two\nlines"')
    result = vintagecheck.compare(write_file("old.csv", CLEAN_CSV), write_file("new.csv", new), "id")
    [finding] = filter_findings(result, check, "error")
    assert "line 6" in finding.message
    assert result.metrics.select("n", "sum_new").rows() == [(2, -1.5)]
    assert result.rows["new"] == result.rows["paired"] + sum(result.rows["left_out"]["new"].values()) == 3


@pytest.mark.parametrize(
    "content",
    [
        '"","id","v"\n"1","b",2\n"2","a",1\n',
        '"id"\t"v"\n"1"\t"b"\t2\n"2"\t"a"\t1\n',
        "Unnamed: 0,id,v\n0,b,2\n1,a,1\n",
    ],
)
def test_row_numbers_are_neither_variable_nor_key(content):
    thresholds = write_file("limits.csv", '"","variable","mre"\n"1",NA,0.5\n')
    result = vintagecheck.compare(
        write_file("old.csv", content), write_file("new.csv", "id,v\na,1\nb,2\n"), "id", thresholds=thresholds
    )
    assert [finding.check for finding in result.findings] == ["identical"]
    assert result.metrics.select("variable", "n", "changed").rows() == [("v", 2, 0)]
    assert vintagecheck.init("old.csv", "old.csv").key == ["id"]


def test_mostly_suppressed_column_is_compared_as_numbers():
    old, new = (
        pl.DataFrame({"id": range(90), "v": ["<5" if row % 3 else str((row + 10) * unit) for row in range(90)]})
        for unit in (1, 1000)
    )
    assert [finding.cause for finding in filter_findings(vintagecheck.compare(old, new, "id"), "scaled")] == ["scaled"]
    assert vintagecheck.compare(old, old, "id").passed


def test_boolean_and_date_formats_of_other_exporters():
    old = pl.DataFrame({"id": ["a", "b"], "flag": [True, False], "day": ["2024-02-01", "2024-03-01"]})
    assert vintagecheck.compare(old, old.with_columns(flag=pl.Series(["t", "f"])), "id").findings == []
    with pytest.raises(vintagecheck.InputError, match="--date-order"):
        vintagecheck.compare(old, old.with_columns(day=pl.Series(["01/02/2024", "01/03/2024"])), "id")


def test_failure_message_after_last_row_is_an_error():
    new = write_file("new.csv", CLEAN_CSV + "ERROR: canceling statement due to statement timeout\n")
    assert filter_findings(vintagecheck.compare(write_file("old.csv", CLEAN_CSV), new, "id"), "bad_rows", "error")


def test_sparse_last_rows_missing_from_target_fail_reconcile():
    target = "id,owner,hours,cost\nT1,ann,1,10\nT2,bob,2,20\n"
    source = write_file("source.csv", target + "Bug: no sound,cy,,\nT4,dan,,\n")
    result = vintagecheck.reconcile(source, write_file("target.csv", target), key="id")
    assert (result.passed, result.rows["only_old"]) == (False, 2)


def test_scaled_column_of_flagged_numbers_is_an_error():
    old, new = (
        write_file(f"{factor}.tsv", "id\tv\n" + "".join(f"k{row}\t{(row + 20.5) * factor} p\n" for row in range(30)))
        for factor in (1, 1000)
    )
    assert [
        finding.variable for finding in filter_findings(vintagecheck.compare(old, new, "id"), "scaled", "error")
    ] == ["v"]


def test_repeated_flag_columns_pass():
    content = "id,a,Symbol,b,Symbol\n" + "".join(f"k{row},{row},,{row * 7},{'E' * (row % 2)}\n" for row in range(20))
    result = vintagecheck.compare(write_file("old.csv", content), write_file("new.csv", content), "id")
    assert result.passed
    assert result.metrics.select("variable", "n").rows() == [("a", 20), ("b", 20)]


def test_extra_field_in_every_row_fails_compare_and_init(cli):
    old, new = write_file("old.csv", "id,v\na,1\nb,2\n"), write_file("new.csv", "id,v\na,1,5\nb,2,6\n")
    [finding] = filter_findings(vintagecheck.compare(old, new, "id"), "bad_rows", "error")
    assert "too many fields" in finding.message
    output = cli("init", new, new)
    assert output.code == 2
    assert "header on line 1 has 2 fields" in output.err


@pytest.mark.parametrize(
    "arguments",
    [
        ["compare", "t.parquet", "u.parquet", "--key", "id"],
        ["compare", "t.parquet", "u.parquet", "--key", "blob"],
        ["compare", "t.parquet", "u.parquet", "--unpaired"],
        ["reconcile", "t.parquet", "u.parquet", "--key", "id"],
        ["init", "t.parquet", "u.parquet"],
        ["init", "--contract", "t.parquet"],
    ],
)
def test_binary_column_does_not_crash(cli, arguments):
    frame = pl.DataFrame({"id": range(40), "v": [1.5, 2.5] * 20, "blob": [bytes([255, row]) for row in range(40)]})
    frame.write_parquet("t.parquet")
    frame.reverse().write_parquet("u.parquet")
    assert cli(*arguments).code == 0
