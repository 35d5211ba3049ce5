"""The rows of a column or level that arrived at one value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vintagecheck.metrics.paired_column import PairedColumn
from vintagecheck.model.arrays import Floats, Ints, Mask
from vintagecheck.numerics.quantiles import compute_quantile

type Frequencies = tuple[Floats, Ints]
"""The distinct values in ascending order, and the count of each."""


@dataclass(frozen=True)
class Scope:
    """A column or one of its levels, with what all of its piles share."""

    column: PairedColumn
    rows: slice
    min_count: float
    """The `pile` threshold as a number of rows."""

    @cached_property
    def old_frequencies(self) -> Frequencies:
        return np.unique(self.column.old[self.rows], return_counts=True)

    @cached_property
    def new_frequencies(self) -> Frequencies:
        return np.unique(self.column.new[self.rows], return_counts=True)

    @cached_property
    def typical_magnitude(self) -> float:
        """The median magnitude of the old values other than zero."""
        magnitudes = self.column.magnitudes[self.rows]
        if len(magnitudes) == len(self.column):
            return self.column.typical_magnitude
        return compute_quantile(magnitudes.compress(magnitudes > 0))


@dataclass(frozen=True)
class Pile:
    scope: Scope
    value: float

    @property
    def column(self) -> PairedColumn:
        return self.scope.column

    @property
    def old(self) -> Floats:
        return self.column.old[self.scope.rows]

    @property
    def new(self) -> Floats:
        return self.column.new[self.scope.rows]

    @property
    def min_count(self) -> float:
        return self.scope.min_count

    @cached_property
    def has_arrived(self) -> Mask:
        return (self.new == self.value) & (self.old != self.value)

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.has_arrived))

    @cached_property
    def old_count(self) -> int:
        return int(np.count_nonzero(self.old == self.value))

    @cached_property
    def sources(self) -> Floats:
        """The old values of the rows that arrived."""
        return self.old[self.has_arrived]
