"""Results for the tests of the report writers."""

import polars as pl

import vintagecheck
from tests.support.files import DEMO
from vintagecheck.model.finding import Finding
from vintagecheck.workflows.result import Result

MARKUP = '=1+</script><img src=x onerror="alert(1)">|[a](http://x) @team \x01'
SECRET_KEY, SECRET_VALUE = "patient-77", 7654321


def compare_demo(**options):
    return vintagecheck.compare(*DEMO[:2], "CODE", "GEO", **options)


def compare_with_markup():
    """Return a failed comparison with MARKUP as a key and a variable, and SECRET_VALUE lost from SECRET_KEY."""
    keys = [SECRET_KEY, MARKUP, *(f"k{index}" for index in range(28))]
    old = pl.DataFrame(
        {"id": keys, "v": [SECRET_VALUE, *range(-5000, -2100, 100)], MARKUP: range(100, 130), "fine": range(30)}
    )
    return vintagecheck.compare(old, old.with_columns(pl.nth(2) * 1000, v=pl.col("v").replace(SECRET_VALUE, 0)), "id")


def make_finding(finding_id, severity="error", variable="v", level=None, **fields):
    fields = {"check": "scaled", "summary": f"Summary of {finding_id}.", "value": None, "threshold": None} | fields
    return Finding(severity=severity, variable=variable, level=level, id=finding_id, **fields)


def make_result(*findings, **fields):
    """Return a result with exactly these findings, independent of what the detectors report."""
    inputs = {side: {"name": f"{side}.csv", "format": "csv", "hash": side} for side in ("old", "new")}
    defaults = {
        "command": "compare",
        "fail_on": "error",
        "rows": {"old": 9, "new": 9},
        "metrics": pl.DataFrame(),
        "ranking": [],
        "skipped": [],
        "manifest": {"inputs": inputs, "name": None, "time": "2024-01-01T00:00:00Z", "settings": {}},
    }
    return Result(findings=list(findings), **defaults | fields)
