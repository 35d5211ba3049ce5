"""Each real pair gets its known verdict."""

import pytest

import vintagecheck
from tests.support.results import filter_findings


def run_compare(data, directory, *key, old="old", new="new", **options):
    return vintagecheck.compare(data / directory / f"{old}.csv", data / directory / f"{new}.csv", key, **options)


def list_errors(result):
    return [finding.message for finding in result.stories if finding.severity == "error"]


@pytest.mark.parametrize(
    ("directory", "key", "options"),
    [
        ("canada-census", ["CODE"], {"level": "GEO"}),
        ("census-county", ["STATE", "COUNTY"], {"level": "SUMLEV"}),
        ("austria-semicolon", ["Time", "BundeslandID"], {}),
        ("ers-population-csv", ["FIPStxt"], {"rename": {"FIPS": "FIPStxt"}}),
        ("italy-regions-x10", ["codice_regione"], {"new": "fixed"}),
        ("italy-repeated-header", ["data", "codice_provincia"], {"new": "fixed"}),
    ],
)
def test_sound_releases_pass(data, directory, key, options):
    assert list_errors(run_compare(data, directory, *key, **options)) == []


def test_one_cell_ten_times_too_large(data):
    [error] = filter_findings(run_compare(data, "italy-regions-x10", "codice_regione"), severity="error")
    assert (error.variable, error.cause, error.factor) == ("casi_testati", "scaled", 10)
    assert [(finding.key, finding.old, finding.new) for finding in error.examples] == [
        ({"codice_regione": "21"}, 541953, 5431200)
    ]


def test_renamed_columns_and_repeated_keys(data):
    result = run_compare(data, "italy-schema-change", "codice_provincia")
    assert {finding.variable: finding.related for finding in result.findings if finding.cause == "renamed"} == {
        "lat": ("latitudine",),
        "long": ("longitudine",),
    }
    assert "latitudine" in result.metrics["variable"]
    assert filter_findings(
        run_compare(data, "italy-schema-change", "codice_provincia", new="reissued"), "duplicate_keys", "error"
    )


@pytest.mark.parametrize(("old", "new"), [("old", "new"), ("new", "old")])
def test_six_broken_columns_and_no_other(data, old, new):
    result = run_compare(data, "owid-co2-unit-error", "country", "year", old=old, new=new)
    broken = {f"{kind}co2_per_{base}" for kind in ("", "consumption_") for base in ("capita", "gdp")}
    assert {finding.variable for finding in filter_findings(result, severity="error")} == broken | {
        "trade_co2_share",
        "share_global_cumulative_co2",
    }
    assert len(list_errors(result)) == 6


@pytest.mark.parametrize("day", [1, 2, 3, 4, 5, 6, 8, 9, 10, 11])
def test_daily_releases_fail_only_when_a_province_is_zeroed(data, day):
    result = run_compare(
        data, "italy-province-series", "codice_provincia", old=f"2020-10-{day:02}", new=f"2020-10-{day + 1:02}"
    )
    keys = [
        example.key["codice_provincia"]
        for finding in filter_findings(result, severity="error")
        for example in finding.examples
    ]
    assert (result.passed, keys) == ((False, ["021"]) if day == 6 else (True, []))
