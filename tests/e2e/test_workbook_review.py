"""Reading a reviewer's decisions back from a workbook."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest

from tests.support.files import write_file
from tests.support.reports import (
    MARKUP,
    SECRET_KEY,
    SECRET_VALUE,
    compare_demo,
    compare_with_markup,
    make_finding,
    make_result,
)
from vintagecheck import InputError
from vintagecheck.reports import review
from vintagecheck.reports.review import REPORT_SHEET, read_review

FINDING_IDS = ["plain", MARKUP, "a_x0020_b", " padded ", "2024"]


def edit_workbook(edit):
    book = openpyxl.load_workbook("r.xlsx")
    edit(book)
    book.save("r.xlsx")


def fill_in(book, row_number=2, **values):
    sheet = book["Findings"]
    columns = {cell.value: cell.column for cell in sheet[1]}
    for name, value in values.items():
        sheet.cell(row_number, columns[name], value)


@pytest.fixture
def reviewed_result():
    """A workbook in which all findings but the last are accepted, and whose embedded report spans several cells."""
    marks = tuple(hashlib.sha256(bytes(index)).hexdigest() for index in range(2000))
    result = make_result(*map(make_finding, FINDING_IDS), make_finding("undecided", marks=marks))
    result.write("r.xlsx")

    def accept_findings(book):
        assert book[REPORT_SHEET].max_row > 1
        for index in range(len(FINDING_IDS)):
            fill_in(book, index + 2, decision=" Accept", reason=f"Révisé {index}")

    edit_workbook(accept_findings)
    return result


def assert_review(path, result):
    fields, reasons = read_review(path)
    assert fields["findings"] == result.findings
    assert reasons == {finding_id: f"Révisé {index}" for index, finding_id in enumerate(FINDING_IDS)}


def test_the_workbook_embeds_what_accept_needs():
    result = compare_demo()
    result.write("r.xlsx")
    fields, reasons = read_review("r.xlsx")
    assert (fields["findings"], fields["sketches"], reasons) == (result.findings, result.sketches, {})
    assert fields["manifest"]["inputs"] == result.manifest["inputs"]
    assert (fields["metrics"].is_empty(), fields["plots"]) == (True, {})


def test_decisions_survive_inserted_rows_and_columns(reviewed_result):
    edit_workbook(lambda book: (book["Findings"].insert_cols(1), book["Findings"].insert_rows(1)))
    assert_review("r.xlsx", reviewed_result)


@pytest.mark.skipif(shutil.which("soffice") is None, reason="LibreOffice is not installed")
def test_decisions_survive_a_save_by_libreoffice(reviewed_result):
    profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved", "r.xlsx"]
    subprocess.run(command, check=True, capture_output=True, timeout=180)
    assert_review("saved/r.xlsx", reviewed_result)


@pytest.mark.parametrize("examples", [True, False])
def test_no_examples_applies_to_the_embedded_report(examples):
    compare_with_markup().write("r.xlsx", examples)
    cells = repr([list(sheet.values) for sheet in openpyxl.load_workbook("r.xlsx")])
    for text in (cells, repr(read_review("r.xlsx"))):
        assert (SECRET_KEY in text, str(SECRET_VALUE) in text.replace(",", "")) == (examples, examples)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda book: fill_in(book, decision="accept", reason=" "), "row 2: the decision has no reason"),
        (lambda book: fill_in(book, decision="yes", reason="x"), "row 2: the decision 'yes' is unknown"),
        (lambda book: fill_in(book, decision="accept", reason="x", id="b"), "the id 'b' does not identify"),
        (lambda book: fill_in(book, 1, decision="choice"), "one column each named id, decision, reason"),
        (lambda book: book.remove(book[REPORT_SHEET]), "has no sheet 'vintagecheck report'"),
        (lambda book: book.remove(book["Findings"]), "has no sheet 'Findings'"),
        (lambda book: book[REPORT_SHEET].cell(1, 1, "not Base64"), "is damaged"),
        (lambda book: book[REPORT_SHEET].cell(1, 1, book[REPORT_SHEET]["A1"].value[:40]), "is damaged"),
    ],
)
def test_an_invalid_review_is_an_input_error(edit, message):
    make_result(make_finding("a")).write("r.xlsx")
    edit_workbook(edit)
    with pytest.raises(InputError, match=message):
        read_review("r.xlsx")


def test_an_oversized_embedded_report_is_an_input_error(monkeypatch):
    make_result(make_finding("a")).write("r.xlsx")
    monkeypatch.setattr(review, "MAX_REPORT_BYTES", 100)
    with pytest.raises(InputError, match="larger than 100 bytes"):
        read_review("r.xlsx")


@pytest.mark.parametrize("name", ["absent.xlsx", "text.xlsx"])
def test_an_unreadable_file_is_an_input_error(name):
    write_file("text.xlsx", "id,decision\n")
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        read_review(name)
