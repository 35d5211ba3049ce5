"""The JSON, Markdown, JUnit, CSV and Parquet reports."""

import json
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest
from markdown_it import MarkdownIt

import vintagecheck
from tests.support.reports import MARKUP, SECRET_KEY, SECRET_VALUE, compare_with_markup, make_finding, make_result
from vintagecheck.model.finding import Example, OffendingRows


@pytest.fixture
def result():
    return compare_with_markup()


def test_junit_lists_each_variable(result):
    result.write("r.xml")
    suite = ElementTree.parse("r.xml").getroot()[0]
    failed = {case.get("name")[:3]: case.find("failure") is not None for case in suite.iter("testcase")}
    assert (failed, suite.get("failures")) == ({"=1+": True, "v": True, "fin": False}, "2")


def test_markdown_escapes_markup(result):
    result.write("r.md", examples=True)
    page = MarkdownIt("commonmark").enable("table").render(Path("r.md").read_text())
    assert "&lt;img" in page
    assert not any(markup in page for markup in ("<img", "<a ", "</script", "@team"))
    assert page.count("<td>") == 4 * 2


def test_markdown_counts_the_findings_that_exceed_its_size_limit():
    make_result(*(make_finding(str(index), variable=str(index), summary="é" * 200) for index in range(600))).write(
        "r.md"
    )
    text = Path("r.md").read_text()
    assert len(text.encode()) < 65_000
    assert f"Not listed: {600 - text.count('| error |')} errors." in text


@pytest.mark.parametrize("suffix", ["md", "xml", "json", "html"])
@pytest.mark.parametrize("examples", [None, True, False])
def test_keys_and_values_appear_only_where_requested(result, suffix, examples):
    result.write(f"r.{suffix}", examples)
    text = Path(f"r.{suffix}").read_text()
    expected = suffix in ("json", "html") if examples is None else examples
    assert (SECRET_KEY in text, str(SECRET_VALUE) in text.replace(",", "")) == (expected, expected)


@pytest.mark.parametrize("suffix", ["md", "xml", "json", "html", "csv"])
def test_formats_show_the_expected_value_and_the_suppression_rule(suffix):
    rows = OffendingRows(
        pl.DataFrame({"k0": ["48"]}),
        ["STATE"],
        new=pl.Series([9.0]),
        expected=pl.Series([4343.06]),
        names=pl.Series(["Texas"]),
    )
    example = Example({"STATE": "48"}, new=9.0, expected=4343.06, name="Texas")
    finding = make_finding("a", "warning", count=1, examples=(example,), rows=lambda: rows, suppressed_by="rebased")
    make_result(finding).write(f"r.{suffix}", examples=True)
    text = Path(f"r.{suffix}").read_text()
    assert "4343.06" in text
    assert "rebased" in text


@pytest.mark.parametrize("suffix", ["md", "xml", "html"])
def test_formats_give_the_reason_for_the_verdict_and_the_next_step(suffix):
    make_result(make_finding("a")).write(f"r.{suffix}")
    text = Path(f"r.{suffix}").read_text()
    assert "Failed because of 1 error" in text
    assert "vintagecheck accept" in text


def test_row_reports_hold_every_offending_row(result):
    result.write("r.parquet")
    result.write("r.csv")
    parquet_rows, csv_rows = pl.read_parquet("r.parquet"), pl.read_csv("r.csv")
    assert parquet_rows.filter(variable=MARKUP).height == csv_rows.filter(variable=f"'{MARKUP}").height == 30
    assert parquet_rows.filter(variable="v").select("key", "old", "new").rows() == [(SECRET_KEY, SECRET_VALUE, 0)]
    assert f"'{MARKUP}" in csv_rows["key"]
    with pytest.raises(vintagecheck.InputError, match="--no-examples"):
        result.write("r.csv", examples=False)


def test_json_report_round_trips(cli, result):
    result.write("r.json")
    loaded = vintagecheck.load("r.json")
    assert (loaded.findings, loaded.ranking, loaded.passed) == (result.findings, result.ranking, False)
    assert cli("report", "r.json", "-o", "copy.json", "-o", "r.html", "-o", "r.xlsx", "-o", "r.md").code == 0
    assert json.loads(Path("copy.json").read_bytes()) == json.loads(Path("r.json").read_bytes())
    assert cli("report", "r.json", "-o", "r.csv").code == 2
    Path("r.json").write_text('{"format": 2}')
    assert "Upgrade" in cli("report", "r.json").err


def test_json_report_without_the_newer_fields_loads():
    finding = make_finding("a", examples=(Example({"id": "1"}, 1.0, 2.0),), count=1)
    make_result(finding).write("r.json")
    document = json.loads(Path("r.json").read_bytes())
    [record] = document["findings"]
    del record["suppressed_by"], record["examples"][0]["expected"], record["examples"][0]["name"]
    Path("r.json").write_text(json.dumps(document))
    assert vintagecheck.load("r.json").findings == [finding]
