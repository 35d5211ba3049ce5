import numpy as np
import pytest

import vintagecheck
from tests.support.panels import PANEL_KEY, build_panel, generate_walks, replace_cells

MATRICES = {name: generate_walks(seed=seed) for seed, name in enumerate(["claims", "payments", "staff"])}


def build_vintage(period_count, late_names):
    matrices = {name: values[:, :period_count] for name, values in MATRICES.items()}
    return build_panel(
        **matrices | {name: replace_cells(matrices[name], np.s_[:, -1], lambda _: np.nan) for name in late_names}
    )


@pytest.mark.parametrize(
    ("old_late", "new_late", "expected"),
    [
        pytest.param(["payments"], ["claims", "payments"], ("warning", "reporting_lag"), id="another-was-late"),
        pytest.param([], ["claims"], ("error", None), id="none-was-late"),
        pytest.param(["payments"], list(MATRICES), ("error", None), id="whole-period-empty"),
    ],
)
def test_late_variable(old_late, new_late, expected):
    result = vintagecheck.compare(
        build_vintage(49, old_late), build_vintage(50, new_late), PANEL_KEY, check=["added_rows"]
    )
    assert [
        (finding.severity, finding.suppressed_by) for finding in result.findings if finding.variable == "claims"
    ] == [expected]


@pytest.mark.parametrize(("is_discontinued", "severity"), [(True, "warning"), (False, "error")])
def test_single_series_whose_newest_row_always_has_gaps(is_discontinued, severity):
    matrices = {name: values[:1].copy() for name, values in MATRICES.items()}
    matrices["claims"][:, -1] = np.nan
    if is_discontinued:
        matrices["staff"][:, 30:] = np.nan
    new = build_panel(**matrices).drop("area")
    result = vintagecheck.compare(new.head(-1), new, "day", check="added_rows")
    assert [(finding.variable, finding.severity) for finding in result.findings] == [("claims", severity)]
