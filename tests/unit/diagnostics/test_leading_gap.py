import numpy as np
import pytest

import vintagecheck
from tests.support.panels import PANEL_KEY, build_panel, generate_walks, replace_cells

WALKS = generate_walks(3, 31)


def build_window(first_period, empty_periods):
    panel = build_panel(change=replace_cells(WALKS, np.s_[:, empty_periods], lambda _: np.nan))
    return panel.filter(panel["day"].is_in(panel["day"].unique().sort().slice(first_period, 30).implode()))


@pytest.mark.parametrize(
    ("old_gap", "new_gap", "severity"),
    [
        pytest.param([0], [1], "info", id="moved"),
        pytest.param([], [1], "error", id="new"),
        pytest.param([0], [1, 2], "error", id="longer"),
        pytest.param([0], [1, 15], "error", id="also-elsewhere"),
    ],
)
def test_leading_gap(old_gap, new_gap, severity):
    result = vintagecheck.compare(build_window(0, old_gap), build_window(1, new_gap), PANEL_KEY, check="nulls")
    assert [finding.severity for finding in result.findings] == [severity]
