"""The content of the workbook."""

import subprocess
import sys

import openpyxl
import polars as pl
import pytest

import vintagecheck
from tests.support.files import DEMO, ROOT, write_file
from tests.support.reports import compare_demo, make_finding, make_result
from vintagecheck.model.finding import Example, OffendingRows
from vintagecheck.reports import sheets, xlsx
from vintagecheck.reports.finding_rows import RowBudget


def write_workbook(result):
    result.write("r.xlsx")
    return openpyxl.load_workbook("r.xlsx")


def read_records(sheet):
    header, *rows = sheet.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_text_stays_text(cli):
    write_file(
        "old.csv", 'id,=1+1,<r>x</r>,#NAME?\n=cmd(),1,1,1\n"\x01\uffff",2,2,2\n12345678901234567,3,3,3\nb,4,4,4\n'
    )
    write_file("new.csv", 'id,=1+1,<r>x</r>,#NAME?\n=cmd(),1000,1,1\n"\x01\uffff",2000,2,2\nb,4000,4,4\n')
    assert cli("compare", "old.csv", "new.csv", "--key", "id", "-o", "r.xlsx").code == 1
    book = openpyxl.load_workbook("r.xlsx")
    assert {"Summary", "Ranking", "Findings", "Metrics", "Grid", "mre", "Unpaired rows", "Settings"} <= {
        *book.sheetnames
    }
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert {"=1+1", "id=12345678901234567", "<r>x</r>", "#NAME?"} <= {cell.value for cell in cells}
    assert all(sheet.freeze_panes and sheet.auto_filter.ref for sheet in book if sheet.sheet_state == "visible")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        pytest.param(12345678901234567, "12345678901234567", id="long-integer"),
        pytest.param(float("inf"), "inf", id="infinity"),
        pytest.param(float("nan"), "nan", id="nan"),
        pytest.param("x" * 40_000, "x" * 32_757 + " ... (cut)", id="long-text"),
        pytest.param(4343.06, 4343.06, id="decimal"),
    ],
)
def test_values_that_a_cell_cannot_hold_become_text(value, expected):
    book = write_workbook(make_result(make_finding("a", count=1, examples=(Example({"id": "1"}, 1.0, value),))))
    assert read_records(book["Rows"])[0]["new"] == expected


def test_a_truncated_sheet_says_so(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 8)
    assert list(write_workbook(compare_demo())["Metrics"].values)[-1][0].startswith("Cut: 5 of 21 rows")


def test_a_truncated_metrics_sheet_keeps_the_flagged_rows(monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_MAIN_ROWS", 5)
    monkeypatch.setattr(xlsx, "MAX_DETAIL_ROWS", 3)
    columns = {f"v{index}": [(row + 5) ** 2 * (index + 1) for row in range(30)] for index in range(6)}
    old = pl.DataFrame({"id": range(30)} | columns)
    book = write_workbook(vintagecheck.compare(old, old.with_columns(pl.col("v5") * 1000), "id"))
    names = [row[0] for row in book["Metrics"].values]
    assert names[1:4] == ["v5", "v0", "v1"]
    assert names[-1].startswith("Cut: 3 of 6 rows")


def test_each_finding_links_to_its_first_row():
    book = write_workbook(compare_demo())
    findings = read_records(book["Findings"])
    links = [cell.hyperlink for cell in book["Findings"]["E"][1:]]
    linked = [(finding, link) for finding, link in zip(findings, links, strict=True) if finding["count"]]
    assert len(linked) > 3
    for finding, link in linked:
        cell = book["Rows"][link.location.removeprefix("'Rows'!")]
        assert cell.value == finding["id"] != cell.offset(row=-1).value
    income = next(finding for finding in findings if finding["variable"] == "INCOME")
    assert len({row["key"] for row in read_records(book["Rows"]) if row["finding"] == income["id"]}) == 187


@pytest.fixture
def county_result():
    rows = OffendingRows(
        pl.DataFrame({"k0": ["48"] * 3, "k1": ["1", "301", "5"]}),
        ["STATE", "COUNTY"],
        old=pl.Series([4343.06, 64, 100]),
        new=pl.Series([4343.15, 640, 50]),
        expected=pl.Series([None, 66.0, None]),
        names=pl.Series(["Anderson", "Loving", "Angelina"]),
    )
    example = Example({"STATE": "48", "COUNTY": "301"}, 64, 640, expected=66, name="Loving")
    return make_result(make_finding("a", count=3, examples=(example,), rows=lambda: rows))


def test_rows_are_worst_first_with_label_key_and_change(county_result):
    columns = "label", "key", "old", "new", "expected", "change"
    assert [tuple(map(row.get, columns)) for row in read_records(write_workbook(county_result)["Rows"])] == [
        ("Loving", "STATE=48, COUNTY=301", 64, 640, 66, 576),
        ("Angelina", "STATE=48, COUNTY=5", 100, 50, None, -50),
        ("Anderson", "STATE=48, COUNTY=1", 4343.06, 4343.15, None, 0.09),
    ]


def test_a_finding_says_how_many_of_its_rows_are_listed(county_result, monkeypatch):
    monkeypatch.setattr(xlsx, "ROW_BUDGET", RowBudget(2, 2, 2))
    book = write_workbook(county_result)
    assert read_records(book["Findings"])[0]["rows"] == "2 of 3 rows"
    assert [row["label"] for row in read_records(book["Rows"])[:2]] == ["Loving", "Angelina"]


def test_the_workbook_explains_the_verdict_and_its_columns():
    book = write_workbook(compare_demo())
    summary = " ".join(row[1] for row in book["Summary"].values)
    assert "Failed because of 3 errors" in summary
    assert "vintagecheck accept FILE.xlsx" in summary
    assert {"mre", "change", "decision", "scaled"} <= {row["name"] for row in read_records(book["Legend"])}
    [validation] = book["Findings"].data_validations.dataValidation
    assert (validation.formula1, book["Findings"].cell(1, validation.sqref.ranges.pop().min_col).value) == (
        '"accept"',
        "decision",
    )


def test_a_failed_write_exits_2_with_one_message_and_keeps_the_previous_file():
    resource = pytest.importorskip("resource")
    path = write_file("r.xlsx", "previous").resolve()
    output = subprocess.run(
        [sys.executable, "-B", "-m", "vintagecheck", "compare", *DEMO, "-o", path],
        cwd=ROOT,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        capture_output=True,
        text=True,
    )
    assert (output.returncode, len(output.stderr.splitlines())) == (2, 1), output.stderr
    assert "r.xlsx" in output.stderr
    assert path.read_text() == "previous"
