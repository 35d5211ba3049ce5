import numpy as np
import polars as pl
import pytest

from vintagecheck.pairing.parents import link_total_rows, map_children_to_parents


@pytest.mark.parametrize(
    ("codes", "labels", "expected"),
    [
        pytest.param(["01", "02", "021", "011"], [], [1, 0], id="prefix"),
        pytest.param(["1100", "1200", "1201", "1101"], [], [1, 0], id="padded-prefix"),
        pytest.param(["N", "S", "x", "y"], [pl.Series([None, None, "S", "N"])], [1, 0], id="parent-column"),
        pytest.param(["N", "S", "x", "y"], [], None, id="unrelated"),
    ],
)
def test_map_children_to_parents(codes, labels, expected):
    indexes = map_children_to_parents(pl.DataFrame({"k0": codes}), labels, np.array([0, 1]), np.array([2, 3]))
    assert (None if indexes is None else indexes.tolist()) == expected


def test_link_total_rows_leaves_orphans_and_repeated_totals():
    links = link_total_rows([pl.Series(list("aabccc"))], np.array([0, 1, 0, 1, 1, 0], bool))
    assert (links.parents.tolist(), links.children.tolist(), links.parent_indexes.tolist()) == (
        [1],
        [0, 2, 5],
        [0, -1, -1],
    )
