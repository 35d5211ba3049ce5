"""Every way of joining keys gives the pairs of a plain dictionary lookup."""

import numpy as np
import polars as pl
import pytest

from vintagecheck.config.hierarchy import Hierarchy
from vintagecheck.pairing.join import pair_rows
from vintagecheck.pairing.keys import KeyColumn

ROW_COUNT = 300


def build_keys(kind):
    numbers = pl.int_range(ROW_COUNT, eager=True)
    groups = (numbers % 7).cast(pl.String).replace("3", None)
    return {
        "dense integer": [numbers],
        "text": [numbers.cast(pl.String)],
        "text and dense integer": [groups, numbers],
        "text and sparse integer": [groups, numbers * 1000],
        "two texts": [groups, (numbers // 7).cast(pl.String)],
    }[kind]


def assert_pairs_match_lookup(old, new):
    columns = [KeyColumn(name, (old[name], new[name]), (old[name], new[name])) for name in old.columns]
    index = pair_rows(columns, None, Hierarchy()).index
    old_rows = {key: row for row, key in enumerate(old.iter_rows())}
    expected = [(old_rows[key], row) for row, key in enumerate(new.iter_rows()) if key in old_rows]
    assert 0 < len(expected) < new.height
    assert list(zip(index.old.paired, index.new.paired, strict=True)) == expected


@pytest.mark.parametrize(
    "kind", ["dense integer", "text", "text and dense integer", "text and sparse integer", "two texts"]
)
def test_pairs_match_a_lookup(kind):
    keys = pl.DataFrame({f"k{index}": column for index, column in enumerate(build_keys(kind))})
    old, new = (keys.sample(fraction=0.9, shuffle=True, seed=seed) for seed in (1, 2))
    if keys.width > 1:
        new = new.with_columns(pl.col("k0").replace("5", "moved"))
    assert_pairs_match_lookup(old, new)


def test_colliding_hashes_pair_no_unequal_keys(monkeypatch):
    old = pl.DataFrame({"area": ["a", "b", "c", "d"], "year": [1000, 2000, 3000, 4000]})
    monkeypatch.setattr(pl.DataFrame, "hash_rows", lambda frame: pl.Series(np.zeros(frame.height, np.uint64)))
    assert_pairs_match_lookup(old, old.with_columns(pl.col("area").replace("b", "e")))
