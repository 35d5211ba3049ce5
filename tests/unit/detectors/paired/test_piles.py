import numpy as np
import polars as pl
import pytest

import vintagecheck
from tests.support.detection import ROW, V, compare_change, list_error_causes, replace_where
from tests.support.vintages import OLD, ROWS


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        pytest.param(replace_where(ROW % 10 == 0, 0), ["zero_filled"], id="zeros"),
        pytest.param(replace_where(ROW == 5, -999), ["sentinel"], id="one-sentinel"),
        pytest.param(replace_where(ROW % 20 == 0, -1), ["sentinel"], id="short-code"),
        pytest.param(V.clip(upper_bound=6000), ["capped"], id="cap"),
        pytest.param(replace_where(ROW % 10 == 0, V.mean()), ["imputed"], id="mean"),
        pytest.param(replace_where(ROW % 10 == 0, 1234), ["piled_up"], id="default"),
        pytest.param(replace_where(ROW == 5, 0), [], id="one-zero"),
        pytest.param(V.shuffle(1), [], id="permutation"),
    ],
)
def test_piles(change, expected):
    assert list_error_causes(compare_change(change, "piled_up")) == expected


def test_redrawn_tiny_counts_make_no_pile():
    old, new = (OLD.with_columns(v=np.random.default_rng(seed).poisson(1.5, ROWS)) for seed in (1, 2))
    assert compare_change(V, "piled_up", old, new).passed


@pytest.mark.parametrize(("filling", "expected"), [(pl.lit(0), ["zero_filled"]), (pl.lit(-99), ["sentinel"]), (V, [])])
def test_missing_cells_filled_with_one_value(filling, expected):
    old = OLD.with_columns(v=replace_where(ROW < 20, None))
    assert list_error_causes(compare_change(replace_where(ROW < 20, filling), "piled_up", old)) == expected


def test_missing_values_that_became_unreadable_make_no_pile():
    cells = [str(row) for row in range(95)]
    old, new = (pl.DataFrame({"id": range(100), "v": cells + [cell] * 5}) for cell in (None, "oops"))
    assert vintagecheck.compare(old, new, "id", check="piled_up").findings == []
