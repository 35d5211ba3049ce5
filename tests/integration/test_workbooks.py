"""Workbooks give the values that they display, in XLSX, XLS and ODS."""

import re
import zipfile
from datetime import datetime, time, timedelta
from pathlib import Path

import openpyxl
import pytest
import xlwt

import vintagecheck
from tests.support.files import write_file
from tests.support.formats import CellError, Percent, build_zip, read_values, write_workbook
from tests.support.results import filter_findings
from vintagecheck.readers.formats.workbook import xlsx_package
from vintagecheck.readers.formats.workbook.sheet import classify_number_format
from vintagecheck.readers.opening import open_table
from vintagecheck.readers.options import ReadOptions

SHEET_PATH = "xl/worksheets/sheet1.xml"


@pytest.fixture(params=["book.xlsx", "book.xls", "book.ods"])
def name(request):
    return request.param


def write_column(name, cells):
    return write_workbook(name, {"Data": [["id", "v"], *enumerate(cells)]})


def edit_part(name, path, edit):
    with zipfile.ZipFile(name) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    return write_file(name, build_zip(members | {path: edit(members[path])}))


def test_titles_notes_and_mixed_columns(name):
    rows = [[], [None, "Title"], [], [None, "id", "v"], [None, "01", 1e-12], [None, 2, ".."]]
    rows += [[None, 3, 0.1234567890123], [], [None, "Note: x"]]
    write_workbook(name, {"Notes": [["column", "meaning"], ["id", "the code"]], "Data": rows})
    expected = {"id": ["01", "2", "3"], "v": [1e-12, None, 0.1234567890123]}
    assert read_values(name) == read_values(f"{name}#data") == expected
    assert open_table(f"{name}#Data", ReadOptions()).get_line_number(0) == 5
    with pytest.raises(vintagecheck.InputError, match="several sheets"):
        read_values(write_workbook(name, {"A": rows, "B": rows}))


@pytest.mark.parametrize(
    ("cells", "expected_values", "expected_bad_rows"),
    [
        ([1, CellError("#DIV/0!"), 3, CellError("#NAME?"), 5], [1, None, 3, None, 5], [1, 3]),
        ([1, False, 3], [1, None, 3], [1]),
        ([True, False, None], [True, False, None], []),
        ([1, "NA", None, 4], [1, None, None, 4], []),
        ([Percent(0.12), Percent(0.07), Percent(-1.005), 3], [12, 7, -100.5, 3], []),
        ([time(12, 30), time(0, 0), time(23, 59, 59)], ["12:30:00", "00:00:00", "23:59:59"], []),
    ],
    ids=["errors", "false-among-numbers", "booleans", "missing-marker", "percentages", "times"],
)
def test_cell_values(name, cells, expected_values, expected_bad_rows):
    column = open_table(write_column(name, cells), ReadOptions()).read_column("v")
    assert (column.values.to_list(), column.bad_rows.tolist()) == (expected_values, expected_bad_rows)


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#GETTING_DATA", "#REF!"])
@pytest.mark.parametrize("row_index", [1, 300], ids=["in-head", "below-head"])
def test_error_cell_fails_the_comparison(error, row_index):
    cells = list(range(400))
    old = write_column("old.xlsx", cells)
    cells[row_index] = CellError(error)
    [finding] = filter_findings(vintagecheck.compare(old, write_column("new.xlsx", cells), "id"), "bad_cells", "error")
    assert error in finding.message


def test_dates_and_durations():
    rows = [["id", "day", "elapsed"], [1, datetime(2024, 1, 31), timedelta(hours=30)], [2, datetime(1900, 3, 1), 5]]
    values = read_values(write_workbook("book.xlsx", {"Data": rows}))
    assert (values["day"], values["elapsed"]) == ([datetime(2024, 1, 31), datetime(1900, 3, 1)], [108_000, 5])


@pytest.mark.parametrize("identifiers", [["id"], []])
def test_key_na_is_kept_among_numeric_keys(name, identifiers):
    write_workbook(name, {"Data": [["id", "v"], [1, 1], ["NA", 2], [3, 3]]})
    assert open_table(name, ReadOptions(identifiers=identifiers)).read_text("id").to_list() == ["1", "NA", "3"]


def test_percentages_agree_with_csv_and_stay_percentages_when_written(name):
    write_column(name, [Percent(0.12), Percent(0.075)])
    result = vintagecheck.compare(write_file("old.csv", "id,v\n0,12%\n1,7.5%\n"), name, "id")
    assert result.metrics.select("n", "changed").rows() == [(2, 0)]
    assert open_table(name, ReadOptions(verbatim=True)).read_text("v").to_list() == ["12%", "7.5%"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        *[("0.0%;[Red]-0.0%", "percent"), ('0.0"%"', None), (r"0\%", None), ("0_%", None), ("General", None)],
        *[("h:mm AM/PM", "time"), ("[$-x-systime]h:mm:ss", "time"), ("[h]:mm", "duration"), ("yyyy-mm-dd h:mm", None)],
        *[('0 "hours"', None), ("mmm", None), ("0.00E+00", None)],
    ],
)
def test_number_format_classification(code, expected):
    assert classify_number_format(code) == expected


@pytest.mark.parametrize("cached_value", [b"<v/>", b"", b"<v>0</v>"], ids=["empty", "absent", "placeholder"])
def test_formula_without_a_result_is_refused(cached_value):
    write_column("book.xlsx", [1, "=1+1"])
    edit_part("book.xlsx", SHEET_PATH, lambda xml: re.sub(rb"</f><v ?(/>|></v>)", b"</f>" + cached_value, xml))
    with pytest.raises(vintagecheck.InputError, match="row 3, column 'v': a formula"):
        read_values("book.xlsx")


def test_formulas_with_results_are_read_and_a_title_needs_none():
    write_workbook("book.xlsx", {"Data": [["=TODAY()"], ["id", "v"], [1, "=1+1"], [2, '=""'], [3, "=1-1"]]})

    def add_results(xml):
        xml = re.sub(rb"<f>1([-+])1</f><v ?(/>|></v>)", lambda f: b"<f>X</f><v>%d</v>" % (2 * (f[1] == b"+")), xml)
        return xml.replace(b'<c r="B4">', b'<c r="B4" t="str">')

    assert read_values(edit_part("book.xlsx", SHEET_PATH, add_results))["v"] == [2, None, 0]


def test_xls_formula_with_an_error_result_is_a_bad_cell():
    content = Path(write_column("book.xls", [1, xlwt.Formula("1/0"), 3])).read_bytes()
    empty_result, error_result = b"\x03\0\0\0\0\0\xff\xff", b"\x02\0\x07\0\0\0\xff\xff"
    write_file("book.xls", content.replace(empty_result, error_result))
    assert open_table("book.xls", ReadOptions()).read_text("v").to_list() == ["1", "#DIV/0!", "3"]


def test_hidden_sheet_is_read_only_by_name(name):
    sheets = {"Draft": [["id", "v"], [1, 10]], "Final": [["code", "v"], [1, 20]]}
    write_workbook(name, sheets, hidden=["Draft"])
    assert (read_values(name)["v"], read_values(f"{name}#Draft")["v"]) == ([20], [10])


def test_merged_keys_fill_down_but_blank_keys_do_not(name):
    rows = [["id", "year", "v"], ["a", 2020, 1], [None, 2021, 2], [None, 2022, 3], ["b", 2020, 4], [None, 2021, 5]]
    assert read_values(write_workbook(name, {"Data": rows}, ["A2:A4"]))["id"] == ["a", "a", "a", "b", None]


SEXES, AGES = [None, "Women", None, "Men", None], [None, "25 to 64", "65+", "25 to 64", "65+"]
JOINED_NAMES = ["id", "Women 25 to 64", "Women 65+", "Men 25 to 64", "Men 65+"]
YEARS = ["id", 2020, 2021, 2022, 2023]


@pytest.mark.parametrize("identifiers", [["id"], []])
@pytest.mark.parametrize(
    ("header_rows", "merged", "expected"),
    [
        ([["Title"], ["id", *SEXES[1:]], AGES], ["A1:E1", "A2:A3", "B2:C2", "D2:E2"], JOINED_NAMES),
        ([["id", *SEXES[1:]], AGES], ["B1:C1", "D1:E1"], JOINED_NAMES),
        ([SEXES, ["id", *AGES[1:]]], ["B1:C1", "D1:E1"], JOINED_NAMES),
        ([SEXES, ["id", *AGES[1:]]], [], JOINED_NAMES),
        ([["id", *SEXES[1:]], AGES], [], JOINED_NAMES),
        (
            [["id", "Total", "Women"], [None, None, "Urban", None, "Rural"], [None, None, 2020, 2021]],
            ["A1:A3", "B1:B3", "C1:E1", "C2:D2", "E2:E3"],
            ["id", "Total", "Women Urban 2020", "Women Urban 2021", "Women Rural"],
        ),
        ([["Title"], YEARS], ["A1:E1"], list(map(str, YEARS))),
        ([[None, "Thousands"], YEARS], ["B1:E1"], list(map(str, YEARS))),
        ([["Table 1", None, None, "May 2024"], YEARS], ["A1:C1", "D1:E1"], list(map(str, YEARS))),
        ([YEARS, [None, "[kg]", "[kg]", "[t]", "[t]"]], [], list(map(str, YEARS))),
    ],
    ids=[
        *["merged", "key-above", "key-below", "unmerged-key-below", "unmerged-key-above", "three-rows"],
        *["title", "caption", "two-titles", "units"],
    ],
)
def test_header_names(name, header_rows, merged, expected, identifiers):
    rows = [*header_rows, *([f"k{index}", index, 2.5, 3, 4] for index in range(6))]
    table = open_table(write_workbook(name, {"Data": rows}, merged), ReadOptions(identifiers=identifiers))
    assert (table.names, table.height) == (expected, 6)


def test_header_row_option_excludes_the_rows_above(name):
    write_workbook(name, {"Data": [SEXES, ["id", "a", "b", "c", "d"], ["k", 1, 2, 3, 4]]}, ["B1:C1", "D1:E1"])
    assert list(read_values(name, header_row=2)) == ["id", "a", "b", "c", "d"]


def test_header_without_rows_and_empty_sheet(name):
    assert read_values(write_workbook(name, {"Data": [["id", "v"]]})) == {"id": [], "v": []}
    with pytest.raises(vintagecheck.InputError, match="no header"):
        read_values(write_workbook(name, {"Data": []}))


@pytest.mark.parametrize(
    "respell",
    [
        lambda xml: xml,
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: xml.replace(b'"', b"'"),
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
    ],
    ids=["excel", "namespace-prefix", "single-quotes", "no-references"],
)
def test_xml_spelling_and_block_size_change_nothing(respell, monkeypatch):
    monkeypatch.setattr(xlsx_package, "_BLOCK_BYTES", 100)
    rows = [["id", "v"], *([f"k{index}", Percent(index / 100)] for index in range(300)), ["z", CellError("#SPILL!")]]
    edit_part(write_workbook("book.xlsx", {"Data": rows}), SHEET_PATH, respell)
    assert read_values("book.xlsx") == {"id": [row[0] for row in rows[1:]], "v": [*range(300), None]}


def test_distant_cell_is_refused_only_if_it_has_a_value():
    book = openpyxl.Workbook()
    book.active.append(["id", "v"])
    book.active.append([1, 2])
    book.active["XFD1048576"].number_format = "0%"
    book.save("styled.xlsx")
    assert read_values("styled.xlsx") == {"id": ["1"], "v": [2]}
    book.active["XFD1048576"] = "x"
    book.save("stray.xlsx")
    with pytest.raises(vintagecheck.InputError, match="row 1,048,576 and column 16,384"):
        read_values("stray.xlsx")
