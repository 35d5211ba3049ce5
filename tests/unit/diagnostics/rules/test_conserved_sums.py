import polars as pl
import pytest

import vintagecheck
from tests.support.invariants import ROW_INDEX, TOWNS, replace_cells


def list_zero_findings(old, new, name):
    findings = vintagecheck.compare(old, new, "id", check=["piled_up", "outlier"]).findings
    return {(finding.severity, finding.suppressed_by) for finding in findings if finding.variable == name}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        pytest.param({"people": pl.col("total")}, ("warning", "reset_within_identity"), id="moved-to-other-part"),
        pytest.param({"total": pl.col("people")}, ("error", None), id="total-recomputed"),
        pytest.param({}, ("error", None), id="identity-broken"),
    ],
)
def test_reset_within_identity(changes, expected):
    old = TOWNS.with_columns(total=pl.col("people") + pl.col("cars"))
    assert list_zero_findings(old, replace_cells(old, ROW_INDEX % 3 == 0, cars=0, **changes), "cars") == {expected}


@pytest.mark.parametrize(
    ("is_rescaled", "expected"), [(True, ("warning", "conserved_share")), (False, ("error", None))]
)
def test_conserved_share(is_rescaled, expected):
    old = TOWNS.select("id", chance=pl.col("people") / pl.col("people").sum())
    new = replace_cells(old, ROW_INDEX % 5 == 0, chance=0)
    new = new.with_columns(pl.col("chance") / (pl.col("chance").sum() if is_rescaled else 1))
    assert list_zero_findings(old, new, "chance") == {expected}
