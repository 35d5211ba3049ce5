"""Location of the header, label rows and footnotes."""

import pytest

from tests.support.text_files import open_text, read_values
from vintagecheck import InputError

CODES = "id,owner,hours,cost\nT1,ann,1,10\nT2,bob,2,20\nT3,cy,3,30\n"
PHRASES = "id,owner,hours,cost\nOrder new toner,ann,1,10\nMove the desks,bob,2,20\nPay rent,cy,3,30\n"
CHANNELS = "id,visits\nSource: Bing,10\nSource: Mail,20\nDirect,30\n"


@pytest.mark.parametrize(
    ("table", "last_rows"),
    [
        (CODES, "Bug: login fails,bob,,\nFix printer,cy,,\nT6,dan,,\n"),
        (CODES, "Bug: login fails,,,\n"),
        (CODES, "Source: Search,dan,4,40\n"),
        (CODES, "Note: call back,dan,,\n"),
        (CODES, "Source code review,,,\n"),
        (CODES, "*Kosovo,,,\n"),
        (CODES, "Saint Vincent and the Grenadines,,,\n"),
        (CODES, ",waiting for a reply from the vendor,,\n"),
        (CODES, "\nTotal for all owners,,,60\n"),
        (CODES, "\nT4,,,\n"),
        (PHRASES, "Fix the printer on the second floor,,,\n"),
        (CHANNELS, "Source: Search,40\n"),
        (CHANNELS, "Source: Search,\n"),
        ("id\nalpha\nbeta\ngamma\n", "Note: delta\n"),
        (CODES.replace("\n", "\n\n"), "New South Wales,,,\n"),
        (CODES.replace("cy", '"two\nlines"'), "New South Wales,,,\n"),
    ],
)
def test_row_that_could_be_data_is_data(table, last_rows):
    opened = open_text(table + last_rows)
    assert (opened.height, opened.malformed_rows) == (3 + len(last_rows.strip().splitlines()), [])


@pytest.mark.parametrize(
    "notes",
    [
        "Source: the statistics office,,,\n",
        "Source:,the statistics office,,\n",
        "* Provisional figures,,,\n1/ Excludes two regions,,,\n",
        "Figures may not sum because of rounding.,,,\n",
        ",,,\n,,,\nData from database: Indicators,,,\nLast Updated: 01/02/2025,,,\n",
        '\nSymbol legend:\n..,not available\n\nFootnotes:\n1,"Revised, in part"\n\nhttps://example.org/table\n',
        ",,,\nLegend:,,,\nE:,Estimated value,,\n",
        "\nExample Fund, Outlook Database\n",
        "(3 rows)\n",
    ],
)
def test_footnotes_are_excluded_and_listed(notes):
    table = open_text(CODES + notes)
    note_count = sum(bool(line.strip(",")) for line in notes.splitlines())
    assert (table.height, [row.reason for row in table.malformed_rows]) == (3, ["footnote"] * note_count)


@pytest.mark.parametrize(
    "line", ["Bug: login fails,bob\n", "T4,dan\n", "Order more paper\n", "ERROR: canceling statement due to timeout\n"]
)
def test_short_last_row_is_malformed(line):
    assert [row.reason for row in open_text(PHRASES + line).malformed_rows] == ["too few fields"]


@pytest.mark.parametrize(
    "label_rows",
    [
        "Geography,Area name,Estimate!!Total:,Margin of Error!!Total:\n",
        "Geography,Area name, !!Total,\n",
        "Ticket,Owner,Time spent,Total cost\n",
        "unit,,hours,EUR\n",
        ",,Hours,\n",
        "[-],[-],[h],[EUR]\n",
        "Ticket,Owner,Time spent,Total cost\n,,h,EUR\n",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", ",\r\n"])
def test_label_rows_belong_to_header(label_rows, line_end):
    content = CODES.replace("\n", "\n" + label_rows, 1).replace("\n", line_end)
    assert read_values(content) == read_values(CODES)
    table, count = open_text(content), label_rows.count("\n")
    assert (table.metadata["label_rows"], table.get_line_number(0)) == (list(range(2, 2 + count)), 2 + count)
    assert open_text(content, header_row=1).height == 3 + count


@pytest.mark.parametrize(
    "first_row",
    [
        "T0,dan,oops,",
        "T0,dan,oops,5",
        "Total,all,oops,",
        "Total,all,n.p.,n.p.",
        "T0,dan,[u],(a)",
        "T0,dan,some,much",
        "Total,all,suppressed,withheld",
        "Total,all,#DIV/0!,#REF!",
        "Total,all,<5,61.2 p",
        "Total,all,(X),N",
        "Total,all,,",
    ],
)
def test_first_row_that_could_be_data_is_data(first_row):
    assert open_text(CODES.replace("\n", f"\n{first_row}\n", 1)).height == 4


def test_header_repeated_on_second_line_is_malformed():
    table = open_text("id,owner,hours,cost\n" + CODES)
    assert [(row.line, row.reason) for row in table.malformed_rows] == [(2, "repeated header")]


MISMATCHED_FILES = [
    ("id,a,b\nx,1,2,3\ny,4,5,6\nz,7,8,9\n", 3, 4),
    ("id,a,b\nx,1,2,3\ny,4,5,\nz,7,8,9\n", 3, 4),
    ("id,a,b\nx,1\ny,4\nz,7\n", 3, 2),
    ("id,name\nx,red,big\ny,blue,small\nz,green,big\n", 2, 3),
    ("id\nx,1\ny,4\nz,7\n", 1, 2),
]


@pytest.mark.parametrize(("content", "header_width", "row_width"), MISMATCHED_FILES)
def test_width_mismatch_without_key_is_refused(content, header_width, row_width):
    with pytest.raises(InputError, match=f"header on line 1 has {header_width} fields?, but .* have {row_width}"):
        open_text(content, identifiers=())


@pytest.mark.parametrize(("content", "header_width", "row_width"), MISMATCHED_FILES)
def test_width_mismatch_with_key_gives_only_malformed_rows(content, header_width, row_width):
    table = open_text(content)
    assert (table.names[0], table.height, len(table.malformed_rows)) == ("id", 0, 3)
    assert f"has {header_width} field" in table.describe_missing_rows()
    assert table.describe_missing_rows().endswith(f"rows have {row_width}")


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("id,,v\nx,1,2\ny,3,4\nz,5,6\n", ["id", "column 2", "v"]),
        ("Exported:,today\nregion,2023,2024\nx,1,2\ny,3,4\n", ["region", "2023", "2024"]),
        ("Life table\nage,1,2,3\nx,5,6,7\ny,3,4,5\n", ["age", "1", "2", "3"]),
        ("Colours\nid,name\nx,red\ny,blue\n", ["id", "name"]),
        (
            '"Data Source","Indicators",\n\n"Last Updated Date","2024-09-01",\n\n"Name","Code","2022","2023",\n'
            '"Aland","ALA","1.5","",\n"Bland","BLA","2.5","",\n"Cland","CLA","","",\n',
            ["Name", "Code", "2022", "2023"],
        ),
        ("id,a,Symbol,b,Symbol\nx,1,,2,E\ny,3,E,4,\nz,5,,6,\n", ["id", "a", "Symbol", "b", "Symbol (2)"]),
    ],
)
def test_header_is_found_without_key(content, names):
    assert open_text(content, identifiers=()).names == names
