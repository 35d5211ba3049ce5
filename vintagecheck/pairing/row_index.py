"""Which old row goes with which new row. It is all that measuring needs besides the columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Floats, Ints


@dataclass(frozen=True)
class SideRows:
    """One vintage's rows, each in exactly one of the first three arrays."""

    paired: Ints
    unpaired: Ints
    repeated: Ints
    level_ids: np.ndarray
    """The level of every row."""

    @classmethod
    def from_paired_rows(cls, paired: Ints, repeated: Ints, level_ids: np.ndarray) -> SideRows:
        is_unpaired = np.ones(len(level_ids), bool)
        is_unpaired[paired] = is_unpaired[repeated] = False
        return cls(paired, np.flatnonzero(is_unpaired), repeated, level_ids)

    @cached_property
    def excluded(self) -> Ints:
        return np.concatenate([self.unpaired, self.repeated])

    @cached_property
    def _is_ascending(self) -> bool:
        return bool((self.paired[1:] > self.paired[:-1]).all())

    @property
    def _is_prefix(self) -> bool:
        return self._is_ascending and (len(self.paired) == 0 or self.paired[-1] == len(self.paired) - 1)

    def take(self, values: np.ndarray) -> np.ndarray:
        """A column's values at the paired rows."""
        return values[: len(self.paired)] if self._is_prefix else values.take(self.paired)

    def gather(self, values: pl.Series) -> pl.Series:
        """The same for a polars column."""
        if self._is_prefix:
            return values.head(len(self.paired))
        return values.gather(self._gather_indexes) if self._filter_mask is None else values.filter(self._filter_mask)

    @cached_property
    def _gather_indexes(self) -> pl.Series:
        return pl.Series(self.paired, dtype=pl.UInt32)

    @cached_property
    def _filter_mask(self) -> pl.Series | None:
        """Where the pairs only skip rows, a mask does it several times faster."""
        if not self._is_ascending:
            return None
        is_paired = np.zeros(len(self.level_ids), bool)
        is_paired[self.paired] = True
        return pl.Series(is_paired)


@dataclass(frozen=True)
class RowIndex:
    """Pairs are sorted by level, then as in the new file. A *position* counts along them."""

    old: SideRows
    new: SideRows
    bounds: Ints
    """Where each level's pairs start, and where the last ones end."""
    weights: Floats
    """A number in [0, 1) for each pair that depends on its key alone."""
    sample: Ints
    """The positions of the sample that stands for a column in cheap tests."""
    lags: list[int]
    """The distances by which a column may have been shifted: a row or two, or one period."""

    @property
    def sides(self) -> tuple[SideRows, SideRows]:
        return self.old, self.new

    @property
    def level_count(self) -> int:
        return len(self.bounds) - 1

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def tiebreak(self) -> Floats:
        """A factor for each pair that orders equal scores, and is too small to reorder others."""
        return 1 + 1e-12 * self.weights

    @cached_property
    def lagged_sample(self) -> Ints:
        """For each lag, the positions that far from the sample's."""
        return (self.sample - np.array(self.lags)[:, None]) % max(len(self), 1)

    @cached_property
    def sample_levels(self) -> Ints:
        """The level of each sampled position."""
        return np.searchsorted(self.bounds, self.sample, side="right") - 1

    def count_by_level(self, positions: Ints) -> Ints:
        """How many of these ascending positions each level has."""
        return np.diff(np.searchsorted(positions, self.bounds))
