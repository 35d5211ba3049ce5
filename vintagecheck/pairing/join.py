"""Joining the keys, once. The wide tables are never joined; they are indexed by the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from vintagecheck.config.hierarchy import Hierarchy
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.pairing.keys import KeyColumn
from vintagecheck.pairing.rollup import DeclaredRollup
from vintagecheck.pairing.row_index import RowIndex, SideRows

SAMPLE_ROWS = 256
MAX_RANGE_PER_ROW = 4
"""Integer keys this dense index an array directly."""

type _RowPairs = tuple[np.ndarray, np.ndarray]
"""Old rows, and the new row of each."""


@dataclass(frozen=True)
class Pairing:
    keys: list[KeyColumn]
    level_column: KeyColumn | None
    levels: list[str | None]
    """Top down. Flat data has the one level None."""
    hierarchy: Hierarchy
    index: RowIndex
    declared_rollups: Sequence[DeclaredRollup] = ()

    @property
    def key_names(self) -> list[str]:
        return [key.name for key in self.keys]

    def get_key(self, side: int, row: int) -> dict[str, str]:
        cells = ((key.name, key.shown[side][row]) for key in self.keys)
        return {name: "" if cell is None else str(cell) for name, cell in cells}

    def get_keys(self, side: int, rows: Ints, is_normalized: bool = False) -> pl.DataFrame:
        spellings = ((key.joined if is_normalized else key.shown)[side] for key in self.keys)
        columns = (column.gather(rows).cast(pl.String).fill_null("") for column in spellings)
        return pl.DataFrame({f"k{position}": column for position, column in enumerate(columns)})


def pair_rows(keys: Sequence[KeyColumn], level: KeyColumn | None, hierarchy: Hierarchy) -> Pairing:
    row_counts = [len(column) for column in keys[0].joined]
    levels: list[str | None] = [None]
    level_ids = [np.zeros(height, np.uint8) for height in row_counts]
    if level is not None and any(row_counts):
        names, hierarchy, level_ids = _encode_levels(level, hierarchy)
        levels = list(names)
    frames = [
        pl.DataFrame(
            ({"level": level_ids[side]} if level else {})
            | {f"k{index}": key.joined[side] for index, key in enumerate(keys)}
        )
        for side in (0, 1)
    ]
    old_rows, new_rows, repeated, hashes = _join_keys(*frames)
    paired_levels = level_ids[1][new_rows]
    if (paired_levels[1:] < paired_levels[:-1]).any():
        by_level = np.argsort(paired_levels, kind="stable")
        old_rows, new_rows, paired_levels = old_rows[by_level], new_rows[by_level], paired_levels[by_level]
    bounds = np.append(np.searchsorted(paired_levels, np.arange(len(levels), dtype=paired_levels.dtype)), len(new_rows))
    # Drawn from the key, so that ties and samples do not depend on the order of rows.
    weights = hashes[new_rows]
    weights >>= np.uint64(11)
    weights = np.multiply(weights.view(np.int64), 2.0**-53, out=weights.view(np.float64))
    likely_sample = np.flatnonzero(weights < 2 * SAMPLE_ROWS / max(len(weights), 1))
    sample = likely_sample[np.argsort(weights[likely_sample])[:SAMPLE_ROWS]]
    old, new = (
        SideRows.from_paired_rows(*parts) for parts in zip((old_rows, new_rows), repeated, level_ids, strict=True)
    )
    return Pairing(list(keys), level, levels, hierarchy, RowIndex(old, new, bounds, weights, sample, _list_lags(keys)))


def _list_lags(keys: Sequence[KeyColumn]) -> list[int]:
    """In a file sorted by period, one period is as many rows as share the first row's value of that key."""
    columns = [key.shown[1] for key in keys if len(keys) > 1 and len(key.shown[1])]
    period_lengths = {int(column.eq_missing(column.head(1)).sum()) for column in columns}
    return [sign * lag for lag in sorted({1, 2} | period_lengths) for sign in (1, -1)]


def _encode_levels(level: KeyColumn, hierarchy: Hierarchy) -> tuple[list[str], Hierarchy, list[np.ndarray]]:
    if isinstance(ordered := level.joined[0].dtype, pl.Enum):
        return ordered.categories.to_list(), hierarchy, [side.to_physical().to_numpy() for side in level.joined]
    # Rows are usually grouped by level, so the runs are far fewer than the rows.
    runs = [column.fill_null("").rle().struct.unnest() for column in level.joined]
    sizes = dict(pl.concat(runs).group_by("value").agg(pl.col("len").cast(pl.Int64).sum()).iter_rows())
    hierarchy = hierarchy.match_spelling(sorted(sizes))
    names = hierarchy.sort_levels(sizes)
    return (
        names,
        hierarchy,
        [
            np.repeat(side["value"].cast(pl.Enum(names)).to_physical().to_numpy(), side["len"].to_numpy())
            for side in runs
        ],
    )


def _join_keys(old: pl.DataFrame, new: pl.DataFrame) -> tuple[Ints, Ints, list[Ints], np.ndarray]:
    """Paired old and new rows in the new file's order, each side's repeated rows, and the new keys' hashes."""
    are_identical = old.equals(new)
    hashes = new.hash_rows().to_numpy()
    may_repeat = has_repeats(new, hashes) or (not are_identical and has_repeats(old))
    repeated = [np.empty(0, np.intp)] * 2
    if are_identical and not may_repeat:
        return np.arange(old.height), np.arange(new.height), repeated, hashes
    if may_repeat:
        pairs, repeated = _pair_unrepeated_keys(old, new)
    elif candidates := _pair_dense_integers(old, new):
        pairs = _select_equal_keys(old, new, old.columns[:-1], candidates)
    elif old.width > 1 and old.dtypes == new.dtypes:
        # Joining one hash is twice as fast as joining several columns, even with the check for collisions.
        frames = (pl.DataFrame({"hash": side}).with_row_index("row") for side in (old.hash_rows(), hashes))
        pairs = _select_equal_keys(old, new, old.columns, _join_rows(*frames))
    else:
        pairs = _join_rows(old.with_row_index("row"), new.with_row_index("row"))
    partners = np.full(new.height, -1, np.intp)
    partners[pairs[NEW]] = pairs[OLD]
    new_rows = np.flatnonzero(partners >= 0)
    return partners[new_rows], new_rows, repeated, hashes


def _join_rows(old: pl.DataFrame, new: pl.DataFrame) -> _RowPairs:
    """The frames have the column `row`, and then the keys."""
    pairs = old.join(new, on=old.columns[1:], nulls_equal=True)
    return pairs["row"].to_numpy(), pairs["row_right"].to_numpy()


def _pair_unrepeated_keys(old: pl.DataFrame, new: pl.DataFrame) -> tuple[_RowPairs, list[Ints]]:
    """The pairs, and each side's rows whose key either side repeats."""
    repeated_keys = pl.concat([old.filter(old.is_duplicated()), new.filter(new.is_duplicated())]).unique()
    join_repeated = partial(pl.DataFrame.join, other=repeated_keys, on=old.columns, nulls_equal=True)
    sides = old.with_row_index("row"), new.with_row_index("row")
    repeated = [np.sort(_to_indexes(join_repeated(side, how="semi")["row"])) for side in sides]
    return _join_rows(*(join_repeated(side, how="anti") for side in sides)), repeated


def _select_equal_keys(old: pl.DataFrame, new: pl.DataFrame, names: list[str], candidates: _RowPairs) -> _RowPairs:
    """The `candidates` whose rows agree in the columns `names`."""
    old_rows, new_rows = candidates
    is_equal = np.ones(len(old_rows), bool)
    for name in names:
        is_equal &= old[name].gather(old_rows).eq_missing(new[name].gather(new_rows)).to_numpy()
    return candidates if is_equal.all() else (old_rows[is_equal], new_rows[is_equal])


def _pair_dense_integers(old: pl.DataFrame, new: pl.DataFrame) -> _RowPairs | None:
    """Where the last key column numbers the old rows, the pairs by that column. An array is the fastest index."""
    ids = [side.to_series(side.width - 1) for side in (old, new)]
    if not all(len(values) and values.dtype in (pl.Int32, pl.Int64) and not values.has_nulls() for values in ids):
        return None
    old_ids, new_ids = (values.to_numpy() for values in ids)
    low, high = int(min(old_ids.min(), new_ids.min())), int(max(old_ids.max(), new_ids.max()))
    if high - low > min(MAX_RANGE_PER_ROW * old.height, np.iinfo(np.int32).max - 1):
        return None
    rows = np.full(high - low + 1, -1, np.int32)
    rows[old_ids - low] = np.arange(old.height, dtype=np.int32)
    if np.count_nonzero(rows >= 0) < old.height:
        return None
    partners = rows[new_ids - low]
    new_rows = np.flatnonzero(partners >= 0)
    return partners[new_rows], new_rows


def has_repeats(keys: pl.DataFrame, hashes: np.ndarray | None = None) -> bool:
    """False only if no key is repeated. Much faster than finding the repeated keys."""
    last = keys.to_series(keys.width - 1)
    if last.dtype.is_integer() and not last.has_nulls() and (last[1:] > last[:-1]).all():
        return False
    ordered = np.sort(keys.hash_rows().to_numpy() if hashes is None else hashes)
    return bool((ordered[1:] == ordered[:-1]).any())


def _to_indexes(column: pl.Series) -> Ints:
    return column.to_numpy().astype(np.intp)
