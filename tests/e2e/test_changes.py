"""Release notes, against changes that are counted by hand."""

import json
from pathlib import Path

import polars as pl
import pytest

import vintagecheck
from tests.support.files import write_file

OLD = """code,year,name,pop,note,gone
1,2020,Alton,100,a,1
1,2021,Alton,200,a,2
2,2020,Brill,300,b,3
2,2021,Brill,400,b,4
3,2021,Corby,,c,5
4,2021,Derby,50,d,6
6,2021,Frome,70,f,7
"""
NEW = """code,year,name,pop,note,extra
1,2021,Alton,220,a,x
1,2022,Alton,230,a,x
2,2021,Brill,300,B,x
2,2022,Brill,410,b,x
3,2021,Corby,5,c,x
5,2022,Epsom,9,e,x
6,2021,Frome,,f,x
"""
ARGUMENTS = ["changes", "old.csv", "new.csv", "--key", "code", "--key", "year", "--label", "name"]


@pytest.fixture(autouse=True)
def vintages(scratch_directory):
    write_file("old.csv", OLD)
    write_file("new.csv", NEW)


def list_differences(difference):
    return difference["added"]["names"], difference["removed"]["names"]


def test_json_has_each_kind_of_change(cli):
    output = cli(*ARGUMENTS, "-o", "-")
    [table] = output.report["tables"]
    assert (output.code, output.report["format"]) == (0, 1)
    assert list_differences(table["periods"]) == (["2022"], ["2020"])
    assert list_differences(table["columns"]) == (["extra"], ["gone"])
    assert list_differences(table["areas"]) == (["Epsom (code=5)"], ["Derby (code=4)"])
    pop, note = table["variables"]
    assert [pop[name] for name in ("compared", "revised", "filled", "withdrawn")] == [2, 2, 1, 1]
    assert (pop["median_change"], pop["total_change"]) == pytest.approx((0.175, -80 / 600))
    assert (note["revised"], note["median_change"]) == (1, None)
    assert [(item["row"], item["old"], item["new"]) for item in table["largest_revisions"]] == [
        ("Brill (code=2, year=2021)", 400, 300),
        ("Alton (code=1, year=2021)", 200, 220),
        ("Brill (code=2, year=2021)", "b", "B"),
    ]


@pytest.mark.parametrize("name", ["notes.md", "notes.html", None])
def test_each_format_states_the_changes(cli, name):
    output = cli(*ARGUMENTS, *(["-o", name] if name else []))
    text = Path(name).read_text() if name else output.out
    for expected in ("Periods added (1): 2022.", "Values revised: 3 of 10 (30%), in 2 variables.", "-100 (-25%)"):
        assert expected in text


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        pytest.param({"v": [1, 2]}, {"v": [1.0, 2.0]}, "No value was revised.", id="other-type"),
        pytest.param({"v": [1, 2]}, {"v": [1, 2], "id": ["c", "d"]}, "no value in common", id="no-pairs"),
        pytest.param({"v": [2**60, 1]}, {"v": [2**60 + 1, 1]}, "Values revised: 1 of 2", id="large-integers"),
        pytest.param({"v": [0, 0]}, {"v": [0, 3]}, "Values revised: 1 of 2", id="from-zero"),
        pytest.param({"v": [1.0, 2.0]}, {"v": [1.0, float("inf")]}, "Values revised: 1 of 2", id="infinite"),
        pytest.param({"v": [1.0, 2.0]}, {"v": [1.0, float("nan")]}, "Values withdrawn: 1.", id="nan"),
        pytest.param({"v": [True, False]}, {"v": [True, True]}, "Values revised: 1 of 2", id="boolean"),
        pytest.param({"v": [True, False]}, {"v": [1, 0]}, "No value was revised.", id="boolean-as-integer"),
        pytest.param({"v": [None, None]}, {"v": [1, 2]}, "Missing values filled: 2.", id="empty-before"),
        pytest.param({"v": [1, 2]}, {"v": [1, 2], "id": ["a", "a"]}, "Not compared:", id="repeated-key"),
        pytest.param({"p2020": [1, 2]}, {"p2020": [1, 2], "p2021": [3, 4]}, "Periods added (1): 2021.", id="wide"),
    ],
)
def test_edge_cases(old, new, expected):
    notes = vintagecheck.changes(*(pl.DataFrame({"id": ["a", "b"]} | side) for side in (old, new)), "id")
    notes.write("notes.json")
    assert expected in repr(notes)
    assert json.loads(Path("notes.json").read_text())["command"] == "changes"


def test_users_text_stays_text():
    markup = "<img src=x> [a](b) | *c*"
    notes = vintagecheck.changes(*(pl.DataFrame({"id": [markup], markup: [value]}) for value in (1, 2)), "id")
    notes.write("notes.md")
    notes.write("notes.html")
    assert Path("notes.md").read_text().count(r"&lt;img src=x&gt; \[a\](b) \| \*c\*") == 3
    assert "<img" not in Path("notes.html").read_text()


def test_no_examples_omits_names_and_values(cli):
    text = cli(*ARGUMENTS, "--no-examples", "-o", "-").out
    assert [word in text for word in ("Brill", "Epsom", '"revised": 2')] == [False, False, True]


@pytest.mark.parametrize(("name", "expected"), [("notes.xlsx", "Choose .md"), ("data.json", "is not a vintagecheck")])
def test_unusable_destination_is_unchanged(cli, name, expected):
    write_file(name, "[1]")
    output = cli(*ARGUMENTS, "-o", name)
    assert (output.code, expected in output.err, Path(name).read_text()) == (2, True, "[1]")


def write_releases():
    for side, tables in (("a", {"same": 1, "revised": 1, "lost": 1}), ("b", {"same": 1, "revised": 5, "fresh": 1})):
        Path(side).mkdir()
        for name, value in tables.items():
            write_file(f"{side}/{name}.csv", f"id,v\nx,{value}\ny,7\n")


def test_release_of_several_tables(cli):
    write_releases()
    write_file("vintagecheck.toml", 'key = "id"\noutput = ["gate.md"]\nstore = "runs.db"\n')
    output = cli("changes", "a", "b")
    for expected in ("added (1): fresh.", "removed (1): lost.", "unchanged (1): same.", "+4 (+400%)"):
        assert expected in output.out
    assert (output.code, Path("gate.md").exists(), Path("runs.db").exists()) == (0, False, False)


def test_unusable_table_is_never_omitted_silently(cli):
    write_releases()
    write_file("b/same.csv", "other,v\nx,1\n")
    output = cli("changes", "a", "b", "--key", "id", "-o", "notes.md")
    assert (output.code, "same:" in output.err, Path("notes.md").exists()) == (2, True, False)
