"""Publishers' own files, and inputs from bug reports about similar tools."""

import json

import pytest

import vintagecheck
from tests.support.files import SHARED, write_file
from tests.support.results import filter_findings, to_approx
from tests.support.text_files import read_values

CASES = json.loads((SHARED / "cases.json").read_bytes()) if (SHARED / "cases.json").exists() else []


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_reported_fault_case(cli, case):
    output = cli(
        "compare", write_file("old.csv", case["old"]), write_file("new.csv", case["new"]), *case["args"], "-o", "-"
    )
    expected = case["expect"]
    assert output.code in expected["exit"]
    messages = output.err if output.code == 2 else json.dumps(output.report["findings"])
    assert all(name in messages for name in expected.get("names", []))
    for name, count in expected.get("rows", {}).items():
        assert output.report["rows"][name] == count
    for expected_row in expected.get("metrics", []):
        [row] = [row for row in output.report["metrics"] if row["variable"] == expected_row["variable"]]
        assert {name: row[name] for name in expected_row} == to_approx(expected_row, rel=1e-9)


def test_real_files_need_no_reading_options(data):
    def compare_releases(directory, *key, new="new.csv", **options):
        return vintagecheck.compare(data / directory / "old.csv", data / directory / new, key, **options)

    assert compare_releases("census-county", "STATE", "COUNTY", level="SUMLEV").rows["paired"] == 3195
    austria = compare_releases("austria-semicolon", "Time", "BundeslandID")
    assert austria.rows["paired"] == 2770
    assert read_values((data / "austria-semicolon/old.csv").read_bytes())["SiebenTageInzidenzFaelle"][-1] == 349.183
    ers = compare_releases("ers-population-csv", "FIPStxt", rename={"FIPS": "FIPStxt"})
    assert ers.rows["paired"] == 3273
    assert ers.metrics.filter(variable="CENSUS_2010_POP")["max_new"].item() == 308_745_538
    italy = compare_releases("italy-repeated-header", "data", "codice_provincia")
    assert italy.rows["paired"] == 7168
    assert "line 7170" in filter_findings(italy, "bad_rows", "error")[0].message
    assert compare_releases("italy-schema-change", "codice_provincia", new="reissued.csv").rows["new"] == 149
