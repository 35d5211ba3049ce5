"""Which rows are the parents of which: across two levels, or under the total rows of a table without levels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Ints, Mask

MAX_ORPHAN_SHARE = 0.1
MIN_USED_PARENT_SHARE = 0.5
"""A join that leaves more children or parents unmatched is not the table's hierarchy."""

type _JoinKeys = tuple[pl.DataFrame, pl.DataFrame]
"""The columns that must be equal, for each parent and for each child."""


@dataclass(frozen=True)
class ParentLinks:
    """Rows of one vintage."""

    parents: Ints
    children: Ints
    parent_indexes: Ints | None
    """For each child, an index into `parents` or -1. None if the children could not be assigned."""


def map_children_to_parents(
    keys: pl.DataFrame, labels: Iterable[pl.Series], parents: Ints, children: Ints
) -> Ints | None:
    """For each child, its parent's index in `parents` or -1. None if no join on `keys` or `labels` fits."""
    if len(parents) == 1:
        return np.zeros(len(children), np.intp)
    for parent_keys, child_keys in _iter_join_keys(keys[parents], keys[children], labels, parents, children):
        if parent_keys.is_duplicated().any():
            continue
        indexes = _join_parents(parent_keys, child_keys)
        has_few_orphans = indexes.null_count() <= MAX_ORPHAN_SHARE * len(children)
        if has_few_orphans and indexes.n_unique() >= MIN_USED_PARENT_SHARE * len(parents):
            return indexes.fill_null(-1).to_numpy()
    return None


def link_total_rows(group_keys: Sequence[pl.Series], is_total: Mask) -> ParentLinks:
    """Make each total row the parent of the other rows that have its values of `group_keys`."""
    parents, children = np.flatnonzero(is_total), np.flatnonzero(~is_total)
    columns = {f"k{index}": column for index, column in enumerate(group_keys)}
    keys = pl.DataFrame(columns or {"k": np.zeros(len(is_total), np.int8)})
    parents = parents[keys[parents].is_unique().to_numpy()]
    return ParentLinks(parents, children, _join_parents(keys[parents], keys[children]).fill_null(-1).to_numpy())


def _join_parents(parent_keys: pl.DataFrame, child_keys: pl.DataFrame) -> pl.Series:
    joined = child_keys.join(
        parent_keys.with_row_index(), on=parent_keys.columns, how="left", nulls_equal=True, maintain_order="left"
    )
    return joined["index"].cast(pl.Int64)


def _iter_join_keys(
    parent_keys: pl.DataFrame, child_keys: pl.DataFrame, labels: Iterable[pl.Series], parents: Ints, children: Ints
) -> Iterator[_JoinKeys]:
    varying = [name for name in parent_keys.columns if parent_keys[name].n_unique() > 1]
    if not varying:
        return
    parent_keys, child_keys = parent_keys[varying], child_keys[varying]
    # Part of the key: a state's row is county 000 of that state.
    yield parent_keys, child_keys
    for name in varying:
        # A code prefix, which the parent may pad with zeros.
        for codes in (parent_keys[name], parent_keys[name].str.strip_chars_end("0")):
            prefix = pl.col(name).str.head(codes.str.len_chars().max())  # type: ignore[arg-type]
            yield parent_keys.with_columns(prefix), child_keys.with_columns(prefix)
    for label in labels:
        for name in varying:
            labelled_children = child_keys.with_columns(label.gather(children).cast(pl.String).alias(name))
            # A column with the parent's code, or one whose value parent and child share.
            yield parent_keys, labelled_children
            yield parent_keys.with_columns(label.gather(parents).cast(pl.String).alias(name)), labelled_children
