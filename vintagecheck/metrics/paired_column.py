"""The finite pairs of one numeric variable, for detectors that need more than its statistics."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.evidence import ColumnPair, Evidence, cite_pairs
from vintagecheck.metrics.features import Features
from vintagecheck.metrics.summary import ColumnSummary
from vintagecheck.model.arrays import Floats, Ints, Mask
from vintagecheck.numerics.distance import compute_finite_difference
from vintagecheck.numerics.quantiles import compute_quantile

MIN_SIGN_SHARE = 0.02
"""A variable is signed if more than this share of its values lies on each side of zero."""
MIN_RATIO_STEPS = 20
"""Under this many units of the last digit, rounding alone moves a ratio by 5% or more."""
MIN_RATIO_SHARE_OF_TYPICAL = 0.25


@dataclass(frozen=True)
class PairedColumn:
    """Pairs sorted by level, then as in the new file. A *row* here is an index into `old` and `new`."""

    features: Features
    name: str
    columns: ColumnPair
    old: Floats
    new: Floats
    positions: Ints
    """Each row's position in the row index."""

    @classmethod
    def from_features(cls, features: Features, name: str) -> Self:
        columns, index = features.get_columns(name), features.index
        old, new = (side.take(column.to_floats()) for side, column in zip(index.sides, columns, strict=True))
        if features.statistics.n[features.variable_indexes[name]].sum() == len(index):
            return cls(features, name, columns, old, new, _get_all_positions(features))
        positions = np.flatnonzero(np.isfinite(old) & np.isfinite(new))
        return cls(features, name, columns, old[positions], new[positions], positions)

    def __len__(self) -> int:
        return len(self.old)

    @property
    def variable_index(self) -> int:
        return self.features.variable_indexes[self.name]

    @property
    def summary(self) -> ColumnSummary:
        return self.features.summaries[self.name]

    @property
    def resolution(self) -> float:
        """The unit of the old values' last digit, or 0 for unrounded floats."""
        return self.summary.old.resolution

    @cached_property
    def changed_count(self) -> int:
        return int(self.features.statistics.changed[self.variable_index].sum())

    @cached_property
    def level_bounds(self) -> Ints:
        return np.searchsorted(self.positions, self.features.index.bounds)

    @cached_property
    def differences(self) -> Floats:
        """abs(new - old) / (abs(old) + abs(new)), from 0 to 1."""
        return compute_finite_difference(self.old, self.new)

    @cached_property
    def magnitudes(self) -> Floats:
        has_negatives = (self.features.statistics.old.min[self.variable_index] < 0).any()
        return np.abs(self.old) if has_negatives else self.old

    @property
    def typical_magnitude(self) -> float:
        """The median magnitude of the old values other than zero."""
        cached, key = self.features.cache.features, ("typical_magnitude", self.name)
        if key not in cached:
            cached[key] = compute_quantile(self.magnitudes.compress(self.magnitudes > 0))
        return cached[key]

    @cached_property
    def old_zero_count(self) -> int:
        return int(np.count_nonzero(self.old == 0))

    @cached_property
    def is_signed(self) -> bool:
        """Whether values lie on both sides of zero, where ratios are unstable."""
        minority_count = min(int(np.count_nonzero(self.old < 0)), int(np.count_nonzero(self.old > 0)))
        return minority_count > MIN_SIGN_SHARE * len(self)

    @cached_property
    def is_large(self) -> Mask:
        """The rows whose ratio of new to old is meaningful: neither a tiny count nor a rounding digit."""
        typical = self.typical_magnitude
        floor = min(max(MIN_RATIO_STEPS * self.resolution, MIN_RATIO_SHARE_OF_TYPICAL * typical), typical)
        return (self.magnitudes >= floor) & (self.magnitudes > 0)

    def select_pairs(self, values: np.ndarray) -> np.ndarray:
        """`values`, which has an entry for each position, at this column's rows."""
        return values if len(self) == len(values) else values.take(self.positions)

    def get_level_rows(self, level_index: int) -> slice:
        return slice(int(self.level_bounds[level_index]), int(self.level_bounds[level_index + 1]))

    def iter_scopes(self, is_flagged: Mask, min_row_count: int) -> Iterator[tuple[str | None, slice]]:
        """Yield all rows, then the rows of each flagged level that has `min_row_count` of them."""
        yield None, slice(0, len(self))
        sizes = np.diff(self.level_bounds)
        for level_index in np.flatnonzero(is_flagged & (sizes >= min_row_count) & (sizes < len(self))).tolist():
            yield self.features.levels[level_index], self.get_level_rows(level_index)

    def find_level(self, rows: Ints) -> str | None:
        """The level of `rows`, or None if they have several."""
        first, last = np.searchsorted(self.level_bounds, [rows.min(), rows.max()], side="right") - 1
        return self.features.levels[first] if first == last else None

    def cite_rows(self, rows: slice | Mask | Ints) -> Evidence:
        changes = np.abs(self.new[rows] - self.old[rows])
        return cite_pairs(self.features, self.name, self.positions[rows], changes, self.columns)


def map_paired_columns[T](
    features: Features, is_flagged: Mask, function: Callable[[PairedColumn], Iterable[T]]
) -> list[T]:
    """Concatenate `function(column)` over the numeric variables that are flagged and have changed.

    Each call builds its columns anew: recomputing the arrays is faster than allocating memory to keep them.
    """
    indexes = np.flatnonzero(is_flagged & features.statistics.changed.any(axis=1))
    names = [features.numeric_variables[index] for index in indexes]
    return features.map_variables(lambda name: function(PairedColumn.from_features(features, name)), names)


@cache_feature
def _get_all_positions(features: Features) -> Ints:
    return np.arange(len(features.index))
