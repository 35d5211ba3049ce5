"""Groups of similar warnings in the gate, in acceptances and in reports; the ranking; the context of messages."""

import sqlite3
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import polars as pl
import pytest

import vintagecheck
from tests.support.results import filter_findings
from vintagecheck.model.check import Precedence

VARIABLES = [f"v{index}" for index in range(12)]
VALUES = np.arange(100.0, 140.0)
OLD = pl.DataFrame({"id": range(40)} | dict.fromkeys([*VARIABLES, "stable"], VALUES))
NEW = OLD.with_columns(pl.col(VARIABLES) * 1.3)


def compare_revision(new=NEW, **options):
    return vintagecheck.compare(OLD, new, "id", check="mre", fail_on="warning", **options)


def test_members_stay_in_the_reports_that_list_findings():
    result = compare_revision(store="runs.db")
    assert (result.verdict, len(result.stories), len(filter_findings(result, "mre"))) == ("fail", 1, 12)
    for name in ("rows.csv", "junit.xml", "report.json"):
        result.write(name)
    assert pl.read_csv("rows.csv").height == 12 * 40
    assert ElementTree.parse("junit.xml").getroot().get("failures") == "12"
    assert vintagecheck.load("report.json").findings == result.findings
    with closing(sqlite3.connect("runs.db")) as connection:
        assert sorted(row[0] for row in connection.execute("SELECT variable FROM findings")) == sorted(VARIABLES)


def test_backtest_keeps_the_members_of_a_group():
    result = vintagecheck.backtest([OLD, NEW], key="id", check="mre")
    [root] = result.stories
    assert sorted(finding.variable for finding in result.findings if finding.explained_by == root.id) == sorted(
        VARIABLES
    )


def accept_first_finding_in_workbook():
    compare_revision().write("report.xlsx")
    book = openpyxl.load_workbook("report.xlsx")
    columns = {cell.value: cell.column for cell in book["Findings"][1]}
    assert "related rows" in [cell.value for cell in book["Findings"][2]]
    book["Findings"].cell(2, columns["decision"], "accept")
    book["Findings"].cell(2, columns["reason"], "Rebased")
    book.save("report.xlsx")
    return vintagecheck.accept("report.xlsx")


@pytest.mark.parametrize(
    ("new", "expected_failures"),
    [
        pytest.param(NEW, [], id="same"),
        pytest.param(NEW.with_columns(pl.col("v3") * 2), ["v3"], id="worse-member"),
        pytest.param(NEW.with_columns(pl.col("stable") * 1.3), ["stable"], id="new-member"),
    ],
)
def test_accepting_a_root_covers_exactly_its_members(new, expected_failures):
    assert sorted(finding.variable for finding in accept_first_finding_in_workbook()) == sorted(VARIABLES)
    result = compare_revision(new)
    assert [finding.variable for finding in result.findings if result.is_gate_failure(finding)] == expected_failures


def test_each_table_of_a_release_has_its_own_group():
    for directory, frame in (("old", OLD), ("new", NEW)):
        Path(directory).mkdir()
        for name in ("a", "b"):
            frame.write_csv(f"{directory}/{name}.csv")
    options = {"key": "id", "check": "mre", "fail_on": "warning"}
    result = vintagecheck.compare("old", "new", **options)
    assert [finding.id for finding in result.stories] == ["a:similar_findings/1", "b:similar_findings/1"]
    assert len(vintagecheck.accept(result, "Rebased")) == 24
    assert vintagecheck.compare("old", "new", **options).passed


def test_a_revision_of_large_values_ranks_above_one_of_small_counts():
    values = np.array([1.0] * 20 + [1000.0] * 20)
    old = pl.DataFrame({"id": range(40), "a_small_counts": values, "b_large_values": values})
    new = old.with_columns(a_small_counts=np.maximum(values, 5), b_large_values=values * 1.3)
    ranking = vintagecheck.compare(old, new, "id", check="mre").ranking
    assert [rank.variable for rank in ranking] == ["b_large_values", "a_small_counts"]


def test_message_has_the_level_the_shared_key_and_the_effect_on_the_total():
    @vintagecheck.check("halved", "Values fell.", precedence=Precedence.SINGLE_ROW)
    def find_halved_rows(comparison, judge):
        old, new = comparison.values("v")
        yield judge.finding("v at 050 fell.", "v", "050", **comparison.cite_pairs("v", np.flatnonzero(new < old)))

    old = pl.DataFrame(
        [(f"a{area}", year, "050", 100) for area in range(10) for year in range(2020, 2024)], orient="row"
    )
    old = old.rename(dict(zip(old.columns, ["area", "year", "SUMLEV", "v"], strict=True)))
    new = old.with_columns(v=pl.when(year=2021).then(50).otherwise("v"))
    result = vintagecheck.compare(old, new, ["area", "year"], "SUMLEV", checks=[find_halved_rows], check="halved")
    [finding] = filter_findings(result, "halved")
    assert finding.summary == "v at SUMLEV=050 fell."
    assert finding.detail == "All 10 rows have year=2021. Effect on the total at SUMLEV=050: -500 (-12%)."


@pytest.mark.parametrize(
    ("name", "key", "level"), [("census-county", ["STATE", "COUNTY"], "SUMLEV"), ("canada-census", "CODE", "GEO")]
)
def test_real_releases_have_few_roots(data, name, key, level):
    result = vintagecheck.compare(data / name / "old.csv", data / name / "new.csv", key, level)
    assert len(result.stories) <= 10 < len(result.ungrouped_roots)
