"""The commands and reports of a release, and of named comparisons."""

import re
import shutil
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import polars as pl
import pytest

import vintagecheck
from tests.support.files import ROOT, write_file
from tests.support.releases import NEW_TABLES, OLD_TABLES, SCALED, get_verdicts, write_releases
from tests.support.vintages import NEW, OLD

COMPARE = ["compare", "old", "new", "--key", "id"]
NAMED_COMPARISONS = """key = "id"
[comparisons.good]
old = "old/good.csv"
new = "new/good.csv"
[comparisons.bad]
old = "old/bad.csv"
new = "new/bad.csv"
"""


def list_root_findings(output):
    findings = [finding for finding in output.report["findings"] if finding["severity"] != "info"]
    return [(finding["id"], finding["accepted"]) for finding in findings if finding["explained_by"] is None]


def test_worked_example(cli):
    shutil.copytree(ROOT / "fixtures/release", "fixtures/release")
    sources = "fixtures/release/2023", "fixtures/release/2024"
    assert cli("init", *sources).code == 0
    settings = Path("vintagecheck.toml").read_text()
    assert tomllib.loads(settings)["table"] == {
        "housing": {"key": ["code"]},
        "labour": {"key": ["code"], "names_from": "indicator", "values_from": "value"},
        "people": {"key": ["code"], "level": "level", "hierarchy": [["nation", "province"], ["province", "district"]]},
    }
    output = cli("compare", *sources, "-o", "report.json", "-o", "-")
    assert output.code == 1
    assert list_root_findings(output) == [("labour:scaled/earnings", None), ("housing:boundary_change", None)]
    assert cli("accept", "report.json", "--tables", "labour", "--reason", "units").code == 0
    section = re.search(r"(?s)```toml\n(.*?)```", (ROOT / "docs/releases.md").read_text())[1]
    write_file("vintagecheck.toml", settings.replace('[table.housing]\nkey = ["code"]\n', section))
    output = cli("compare", *sources, "--fail-on", "warning", "-o", "-")
    assert (output.code, list_root_findings(output)) == (0, [("labour:scaled/earnings", "units")])


def test_init_adds_to_a_settings_file(cli):
    sources = write_releases(new_tables=NEW_TABLES | {"extra 1": NEW})
    existing = '# Mine.\nlevel = "geo"\n\n[table.bad]\nkey = "id"\nlevel = ""\n'
    write_file("vintagecheck.toml", existing)
    assert cli("init", *sources).code == 0
    text = Path("vintagecheck.toml").read_text()
    assert text.startswith(existing)
    assert list(tomllib.loads(text)["table"]) == ["bad", "extra 1", "good"]
    assert cli("compare", *sources).code == 1
    assert (cli("init", *sources).code, Path("vintagecheck.toml").read_text()) == (0, text)


def test_init_writes_the_other_tables_if_one_has_no_key(cli):
    notes = {"notes": pl.DataFrame({"text": ["a", "a"]})}
    output = cli("init", *write_releases(OLD_TABLES | notes, NEW_TABLES | notes))
    assert (output.code, "notes: No columns" in output.err) == (2, True)
    assert list(tomllib.loads(Path("vintagecheck.toml").read_text())["table"]) == ["bad", "good"]


@pytest.mark.parametrize(("total_rows", "expected"), [([], ["region"]), ([("Total", "r0", 9)], [])])
def test_init_proposes_parents_for_a_table_without_total_rows(total_rows, expected):
    rows = [(f"c{index}", f"r{index % 3}", index * 7 + 100) for index in range(30)]
    frame = pl.DataFrame(rows + total_rows, ["code", "region", "pop"], orient="row")
    vintagecheck.init(frame, frame)
    text = Path("vintagecheck.toml").read_text()
    assert "parent" not in tomllib.loads(text)
    assert tomllib.loads(text.replace("# parent =", "parent =")).get("parent", []) == expected


@pytest.mark.parametrize("arguments", [COMPARE, ["compare", "--config", "named.toml"]], ids=["release", "named"])
def test_every_format_has_every_table(cli, arguments):
    write_releases()
    write_file("named.toml", NAMED_COMPARISONS)
    suffixes = "json", "md", "xml", "xlsx", "html", "csv"
    output = cli(*arguments, *(f"-or.{suffix}" for suffix in suffixes))
    assert (output.code, re.findall(r"(?m)^(\w+) +(pass|fail) ", output.out)) == (
        1,
        [("bad", "fail"), ("good", "pass")],
    )
    assert "| bad | fail | 1 |" in Path("r.md").read_text()
    suites = ElementTree.parse("r.xml").getroot()
    assert [(suite.get("name").rpartition(".")[2], suite.get("failures")) for suite in suites] == [
        ("bad", "1"),
        ("good", "0"),
    ]
    sheet = openpyxl.load_workbook("r.xlsx")["Tables"]
    assert [row[:3] for row in sheet.iter_rows(min_row=2, values_only=True)] == [
        ("bad", "fail", 1),
        ("good", "pass", 0),
    ]
    assert pl.read_csv("r.csv")["variable"].unique().to_list() == ["bad:v"]
    assert cli("report", "r.json", "-o", "again.md", "-o", "again.json", "-o", "again.html").code == 0
    assert Path("again.md").read_text() == Path("r.md").read_text()
    assert get_verdicts(vintagecheck.load("again.json")) == [("bad", "fail"), ("good", "pass")]
    assert "Changed: nothing" in cli("diff-runs", "r.json", "again.json").out


def test_page_links_each_table_to_its_worst_finding(cli, visit):
    name = "<img src=x onerror=alert(1)> & #1"
    write_releases(OLD_TABLES | {name: OLD, "gone": OLD}, NEW_TABLES | {name: SCALED})
    cli(*COMPARE, "-o", "r.html")
    page = visit("r.html")
    assert page.locator("#tables tbody td:first-child").all_inner_texts() == ["gone", name, "bad", "good"]
    page.locator("#tables a").nth(1).click()
    page.wait_for_selector("#scatter svg")
    assert f"{name}: v is 1,000 times" in page.inner_text("#finding")


def test_paired_and_unpaired_tables_share_a_report(cli):
    write_releases()
    write_file("vintagecheck.toml", '[table.bad]\nunpaired = true\nexclude = "id"\n[table.good]\nkey = "id"')
    assert cli("compare", "old", "new", "-o", "r.html", "-o", "r.xlsx", "-o", "r.md", "-o", "r.json").code == 1
    assert set(vintagecheck.load("r.json").metrics["table"]) == {"bad", "good"}


def test_no_examples_applies_to_every_table(cli):
    write_releases()
    assert f'"{OLD["id"][0]}"' in cli(*COMPARE, "-o", "-").out
    assert f'"{OLD["id"][0]}"' not in cli(*COMPARE, "-o", "-", "--no-examples").out


@pytest.mark.parametrize(
    ("selection", "expected"),
    [([], "ab"), (["--tables", "a"], "a"), (["--variable", "b:v"], "b"), (["--variable", "v"], "ab")],
)
def test_accept_selects_tables(cli, selection, expected):
    write_releases({"a": OLD, "b": OLD}, {"a": SCALED, "b": SCALED})
    cli(*COMPARE, "-o", "r.json")
    assert cli("accept", "r.json", "--reason", "units", *selection).code == 0
    tables = cli(*COMPARE, "-o", "-").report["tables"]
    assert "".join(table["name"] for table in tables if table["verdict"] == "pass") == expected


def test_accept_from_a_workbook_covers_the_decided_table_only(cli):
    write_releases({"a": OLD, "b": OLD}, {"a": SCALED, "b": SCALED})
    cli(*COMPARE, "-o", "r.xlsx")
    book = openpyxl.load_workbook("r.xlsx")
    header, *rows = book["Findings"].iter_rows()
    cells = [dict(zip((cell.value for cell in header), row, strict=True)) for row in rows]
    [decided] = [row for row in cells if row["id"].value == "b:scaled/v"]
    decided["decision"].value, decided["reason"].value = "accept", "units"
    book.save("r.xlsx")
    assert cli("accept", "r.xlsx").code == 0
    assert get_verdicts(vintagecheck.compare("old", "new", "id")) == [("a", "fail"), ("b", "pass")]


@pytest.mark.parametrize(("variable", "expected"), [("v", ["bad", "good"]), ("good:v", ["good"]), ("bad:x", [])])
def test_explain_shows_each_table_with_the_variable(cli, variable, expected):
    output = cli("explain", *write_releases(), variable, "--key", "id")
    assert (output.code, re.findall("== (.*)", output.out)) == (0 if expected else 2, expected)


def test_combined_acceptance_applies_to_the_named_comparison(cli):
    write_releases()
    write_file("vintagecheck.toml", NAMED_COMPARISONS)
    cli("compare", "-o", "r.json")
    assert sorted(path.name for path in Path().glob("r.*")) == ["r.bad.json", "r.good.json", "r.json"]
    cli("accept", "r.json", "--reason", "units")
    assert [cli("compare").code, cli("compare", "--name", "bad").code] == [0, 0]


def test_named_comparison_may_be_a_release(cli):
    write_releases()
    write_file("vintagecheck.toml", NAMED_COMPARISONS + '[comparisons.all]\nold = "old"\nnew = "new"\n')
    assert [table["name"] for table in cli("compare", "-o", "-").report["tables"]] == [
        "all/bad",
        "bad",
        "all/good",
        "good",
    ]


def test_named_comparison_keeps_its_own_examples_setting(cli):
    write_releases()
    write_file("vintagecheck.toml", NAMED_COMPARISONS + "examples = false\n")
    assert not any(
        finding["examples"] for finding in cli("compare", "-o", "-").report["findings"] if finding["table"] == "bad"
    )
