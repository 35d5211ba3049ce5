import numpy as np
import pytest

from tests.support.panels import build_panel, find_series_errors, generate_walks, replace_cells, summarize_errors

WALKS = generate_walks()
FACTORS = np.random.default_rng(1).uniform(0.6, 0.8, 10)
DEFECTS = {
    "later": (np.s_[3, 1:], lambda _: WALKS[3, :-1], "moved_series", "series_shifted"),
    "earlier": (np.s_[3, :-1], lambda _: WALKS[3, 1:], "moved_series", "series_shifted"),
    "exchanged": ([3, 8], lambda values: values[::-1], "moved_series", "series_exchanged"),
    "doubled": (3, lambda values: values * 2, "moved_series", "scaled"),
    "halved": (3, lambda values: np.rint(values / 2), "moved_series", "scaled"),
    "three-quarters": (3, lambda values: np.rint(values * 0.75), "moved_series", "scaled"),
    "stretch": (np.s_[3, 10:20], lambda values: np.rint(values * FACTORS), "rewritten_history", "history_rewritten"),
    "first-stretch": (
        np.s_[3, :10],
        lambda values: np.rint(values * FACTORS),
        "rewritten_history",
        "history_rewritten",
    ),
    "cell": (np.s_[3, 10], lambda value: value * 3.3 // 1, "rewritten_history", "history_rewritten"),
}
REVISIONS = {
    "rebased": (3, lambda values: np.rint(values * 1.73)),
    "provisional-end": (np.s_[3, -10:], lambda values: np.rint(values * FACTORS)),
    "provisional-cell": (np.s_[3, -3], lambda value: value * 3),
    "small-cell-revision": (np.s_[3, 10], lambda value: value * 1.8 // 1),
    "many-stretches": (np.s_[:4, 10:20], lambda values: np.rint(values * FACTORS)),
    "plus-one": (3, lambda values: values + 1),
}


@pytest.mark.parametrize(("index", "change", "check", "cause"), DEFECTS.values(), ids=DEFECTS)
@pytest.mark.parametrize("revision", [1, 1.01], ids=["alone", "with-latest-revised"])
def test_defect(index, change, check, cause, revision):
    new = replace_cells(replace_cells(WALKS, index, change), np.s_[:, -4:], lambda values: np.rint(values * revision))
    [error] = find_series_errors(build_panel(sales=WALKS), build_panel(sales=new))
    assert (error.check, error.cause) == (check, cause)
    assert "area=A003" in error.detail
    assert "A003" not in error.summary


@pytest.mark.parametrize(("index", "change"), REVISIONS.values(), ids=REVISIONS)
def test_revision_passes(index, change):
    assert summarize_errors(build_panel(sales=WALKS), build_panel(sales=replace_cells(WALKS, index, change))) == []


@pytest.mark.parametrize("defect", ["stretch", "first-stretch", "cell"])
def test_repair_is_no_rewritten_history(defect):
    broken = replace_cells(WALKS, *DEFECTS[defect][:2])
    assert summarize_errors(build_panel(sales=broken), build_panel(sales=WALKS)) == []


def test_counter_with_an_offset_is_no_shift():
    counters = np.arange(100.0, 1100).reshape(WALKS.shape)
    new = replace_cells(counters, 3, lambda values: values + 1)
    assert summarize_errors(build_panel(age=counters), build_panel(age=new)) == []


def test_shift_in_a_variable_that_was_rebuilt_passes():
    rebuilt = np.rint(WALKS * np.random.default_rng(2).lognormal(0, 0.3, WALKS.shape))
    new = replace_cells(rebuilt, *DEFECTS["later"][:2])
    assert summarize_errors(build_panel(sales=WALKS), build_panel(sales=new)) == []
