"""`--crosswalk`: a table carried onto new keys through renumbering, merges and splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Floats, Ints, Mask
from vintagecheck.numerics.sentinels import is_distinctive, is_out_of_range, is_sentinel
from vintagecheck.pairing.reshaping.cells import select_number_cells, write_numbers
from vintagecheck.pairing.reshaping.links import Links
from vintagecheck.pairing.reshaping.methods import Methods
from vintagecheck.pairing.reshaping.view import NO_ROW, View, build_row_view
from vintagecheck.readers.table import Table

MAX_DECIMALS = 6
"""A column with more decimal places is treated as unrounded."""


@dataclass(frozen=True, kw_only=True)
class CarriedRows(View):
    """One row for each target of `links`. A row that is only renumbered keeps its cells as they are stored."""

    links: Links
    methods: Methods

    @cached_property
    def first_sources(self) -> Ints:
        return self.links.sources[self.links.targets.first_rows]

    @cached_property
    def is_estimate(self) -> Mask:
        """By row of the view: whether it holds part of a split row."""
        return self._sum_by_target(self.links.weights < 1) > 0

    @cached_property
    def is_computed(self) -> Mask:
        return self.is_estimate | (np.bincount(self.links.targets.ids) > 1)

    @cached_property
    def _mean_weights(self) -> Floats:
        """By entry of `links`. A target with a missing size, or with none above 0, weights its sources by share."""
        shares, targets = self.links.weights, self.links.targets.ids
        if self.methods.size_column is None:
            return shares
        sizes = _mask_sentinels(self.base.read_column(self.methods.size_column).to_floats())
        weights = shares * sizes[self.links.sources]
        return np.where((self._sum_by_target(weights) > 0)[targets], weights, shares)

    @cached_property
    def _largest_sources(self) -> Ints:
        """By row of the view: the old row that contributes most to it."""
        targets = self.links.targets.ids
        order = np.lexsort((-self._mean_weights, targets))
        return self.links.sources[order[np.unique(targets[order], return_index=True)[1]]]

    def fetch(self, positions: Sequence[int]) -> list[pl.Series]:
        names = [self.base.names[position] for position in positions]
        return list(map(self._carry_column, names, self.base.get_stored_columns(names), strict=True))

    def find_base_row(self, row: int, column: str | None) -> int:
        return NO_ROW if self.is_computed[row] else int(self.first_sources[row])

    def _carry_column(self, name: str, stored: pl.Series) -> pl.Series:
        if name in self.links.new_keys:
            return _restore_integers(self.links.new_keys[name], stored)
        if name not in self.methods.by_column or not self.is_computed.any():
            return stored.gather(self.first_sources)
        if (method := self.methods.by_column[name]) == "copy":
            return stored.gather(self._largest_sources)
        column = self.base.read_column(name, stored=stored)
        values = _mask_sentinels(column.to_floats())
        carried = self._sum_values(values) if method == "sum" else self._average_values(values)
        rows, decimals = np.flatnonzero(self.is_computed), _count_decimals(values)
        carried = carried[rows] if decimals is None else carried[rows].round(decimals)
        return write_numbers(select_number_cells(stored, column).gather(self.first_sources), rows, carried)

    def _sum_by_target(self, values: np.ndarray) -> Floats:
        return np.bincount(self.links.targets.ids, values).astype(np.float64, copy=False)

    def _sum_values(self, values: Floats) -> Floats:
        """Cumulative shares are rounded, so the parts keep the column's decimals and still sum to the whole."""
        links, decimals = self.links, _count_decimals(values)
        if decimals is None:
            return self._sum_by_target(values[links.sources] * links.weights)
        lower, upper = (np.round(values[links.sources] * shares, decimals) for shares in self._cumulative_shares)
        return self._sum_by_target(upper - lower)

    @cached_property
    def _cumulative_shares(self) -> tuple[Floats, Floats]:
        """By entry of `links`: the share of its old row that is given out before it, and up to its end."""
        entries = pl.DataFrame({"source": self.links.sources, "weight": self.links.weights})
        upper = (
            pl.when(pl.col("source").is_last_distinct()).then(1).otherwise(pl.col("weight").cum_sum().over("source"))
        )
        entries = entries.with_columns(upper=upper).with_columns(
            lower=pl.col("upper").shift(fill_value=0).over("source")
        )
        return entries["lower"].to_numpy(), entries["upper"].to_numpy()

    def _average_values(self, values: Floats) -> Floats:
        weights = self._mean_weights
        return self._sum_by_target(values[self.links.sources] * weights) / self._sum_by_target(weights)


def carry_table(view: CarriedRows) -> Table:
    table = build_row_view(view, view.base.header, np.where(view.is_computed, NO_ROW, view.first_sources))
    # Without lines, messages count the rows of the view, and its name says so.
    return replace(table, name=f"{table.name} (carried)") if table.lines is None else table


def _restore_integers(keys: pl.Series, stored: pl.Series) -> pl.Series:
    """Integer keys stay integers where they can, so that rows pair and sample as they would without a crosswalk."""
    if stored.dtype.is_integer() and (integers := keys.cast(stored.dtype, strict=False)).cast(pl.String).equals(keys):
        return integers.alias("")
    return keys.alias("")


def _mask_sentinels(values: Floats) -> Floats:
    """Replace infinity, and a missing-value code such as -999 at either extreme, with NaN."""
    values = np.where(np.isfinite(values), values, np.nan)
    for extreme in (float(np.fmin.reduce(values, initial=np.inf)), float(np.fmax.reduce(values, initial=-np.inf))):
        if is_distinctive(extreme) and is_sentinel(extreme):
            others = values[np.isfinite(values) & (values != extreme)]
            if len(others) and is_out_of_range(extreme, float(others.min()), float(others.max())):
                values[values == extreme] = np.nan
    return values


def _count_decimals(values: Floats) -> int | None:
    finite = values[np.isfinite(values)]
    return next((count for count in range(MAX_DECIMALS + 1) if (finite.round(count) == finite).all()), None)
