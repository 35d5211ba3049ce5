import numpy as np
import pytest

import vintagecheck
from tests.support.panels import PANEL_KEY, build_panel, generate_walks, replace_cells

WALKS = generate_walks()
DEFECTS = {
    "cell": replace_cells(WALKS, np.s_[3, 10], lambda value: value * 100),
    "newest-cell": replace_cells(WALKS, np.s_[3, -1], lambda value: value * 100),
    "stretch": replace_cells(WALKS, np.s_[3, 10:30], lambda values: values * 1000),
    "period": replace_cells(WALKS, np.s_[:, -1], lambda values: values * 1000),
    "shuffled-period": replace_cells(WALKS, np.s_[:, 20], lambda values: np.roll(values, 1)),
}


def compare_matrices(old, new):
    return vintagecheck.compare(build_panel(sales=old), build_panel(sales=new), PANEL_KEY)


@pytest.mark.parametrize("broken", DEFECTS.values(), ids=DEFECTS)
def test_defect_fails_and_its_repair_passes(broken):
    assert not compare_matrices(WALKS, broken).passed
    repair = compare_matrices(broken, WALKS)
    assert [finding.message for finding in repair.findings if finding.severity == "error"] == []
    assert "repair" in {finding.suppressed_by for finding in repair.findings}


@pytest.mark.parametrize(
    "new",
    [
        pytest.param(replace_cells(WALKS, np.s_[8, 20], lambda value: value * 100), id="another-cell-broken"),
        pytest.param(replace_cells(WALKS, np.s_[3, 10], lambda value: value // 10), id="overcorrected"),
        pytest.param(WALKS * 1000, id="column-scaled"),
    ],
)
def test_repair_does_not_excuse_a_new_defect(new):
    assert not compare_matrices(DEFECTS["cell"], new).passed


def test_shift_of_a_series_that_starts_with_zeros_is_no_repair():
    old = replace_cells(WALKS, np.s_[3, :10], lambda _: 0)
    assert not compare_matrices(old, replace_cells(old, np.s_[3, 1:], lambda _: old[3, :-1])).passed
