"""The edges along which rows add up, the rows that each edge links, and the sums under each parent."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features
from vintagecheck.metrics.groupings import iter_grouping_columns
from vintagecheck.model.arrays import Floats, Ints, Mask
from vintagecheck.pairing.parents import ParentLinks, link_total_rows, map_children_to_parents
from vintagecheck.pairing.rollup import DeclaredRollup, find_declared_links

FLOAT_TOLERANCE = 1e-9
"""Relative; the accumulated error of adding many float64 values."""


@dataclass(frozen=True)
class LevelEdge:
    """The rows of one level are the parents of another level's."""

    parent_index: int
    child_index: int


@dataclass(frozen=True)
class TotalLabel:
    """Rows that have `label` in the key column `column` are the parents of the rows with the same other keys."""

    column: str
    label: str | None

    def flag_rows(self, cells: pl.Series) -> Mask:
        """`cells` is the key column, which may be stored as integers."""
        label = pl.Series([self.label], dtype=pl.String).cast(cells.dtype, strict=False)
        if label.has_nulls() and self.label is not None:
            return np.zeros(len(cells), bool)
        return cells.eq_missing(label).to_numpy()


@dataclass(frozen=True)
class DeclaredTotal(TotalLabel):
    """The parents in `rollup` are total rows, whatever their labels are."""

    rollup: DeclaredRollup


type Edge = LevelEdge | TotalLabel


@dataclass(frozen=True)
class ParentSums:
    rows: Ints
    """The parents' rows. Empty if all parents were summed as one."""
    totals: Floats
    child_sums: Floats
    child_counts: Ints

    @property
    def residuals(self) -> Floats:
        return np.abs(self.totals - self.child_sums)

    def compute_rounding_errors(self, resolution: float) -> Floats:
        """Half a unit for each term, or about seven standard deviations of their sum if that is less."""
        term_counts = self.child_counts + 1
        units = np.minimum(term_counts / 2, 2 * np.sqrt(term_counts))
        return np.maximum(resolution * units, FLOAT_TOLERANCE * np.abs(self.totals))


@cache_feature
def link_parents(features: Features, edge: Edge, side: int) -> ParentLinks:
    """The only function that decides which rows of a vintage are the parents of which."""
    if isinstance(edge, DeclaredTotal):
        return edge.rollup.links[side]
    if isinstance(edge, TotalLabel):
        keys = {key.name: key.joined[side] for key in features.pairing.keys}
        is_total = edge.flag_rows(keys.pop(edge.column))
        return link_total_rows(list(keys.values()), is_total)
    level_ids = features.index.sides[side].level_ids
    parents, children = np.flatnonzero(level_ids == edge.parent_index), np.flatnonzero(level_ids == edge.child_index)
    if len(parents) == 0 or len(children) == 0:
        return ParentLinks(parents, children, None)
    if declared := find_declared_links(features.pairing.declared_rollups, side, parents, children):
        return declared
    key_frame = features.pairing.get_keys(side, np.arange(len(level_ids)))
    labels = (cells for _, cells in iter_grouping_columns(features, side))
    return ParentLinks(parents, children, map_children_to_parents(key_frame, labels, parents, children))


def sum_children(values: Floats, links: ParentLinks, by_parent: bool = True) -> ParentSums:
    """A NaN in `values` makes its parent's residual NaN. Without `by_parent`, all parents count as one."""
    totals, parts = values[links.parents], values[links.children]
    if not by_parent or links.parent_indexes is None:
        return ParentSums(
            links.parents[:0], totals.sum(keepdims=True), parts.sum(keepdims=True), np.array([len(parts)])
        )
    bins, bin_count = links.parent_indexes + 1, len(totals) + 1
    child_sums = np.bincount(bins, parts, bin_count)[1:].astype(float)
    return ParentSums(links.parents, totals, child_sums, np.bincount(bins, minlength=bin_count)[1:])
