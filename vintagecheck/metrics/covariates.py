"""Whether the other variables changed in the same rows, as they do after a boundary change."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features, flag_integer_variables, gather_values, get_samples
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints, Mask
from vintagecheck.numerics.distance import compute_relative_difference

MAX_REFERENCE_COLUMNS = 40
USUAL_QUANTILE = 0.75
UNUSUAL_MULTIPLE = 3
"""A relative difference is unusual at this multiple of the variable's USUAL_QUANTILE."""
MIN_COUNT_CHANGE = 5
"""Smaller changes of an integer arise by chance."""
SIMILAR_SHARE, SIMILAR_DIFFERENCE = 1 / 3, 0.2
"""A reference column moved too if it reaches this share of the variable's own difference, or this difference."""
MIN_MOVED_COUNT, MIN_MOVED_SHARE, SUFFICIENT_MOVED_COUNT = 2, 0.2, 4


@dataclass(frozen=True)
class ReferenceChanges:
    """Arrays with a row for each reference column and a column for each position."""

    names: list[str]
    all_differences: Floats
    is_unusual: Mask
    has_value: Mask

    @property
    def differences(self) -> Floats:
        """The relative difference where it is unusual, and otherwise 0."""
        return self.all_differences * self.is_unusual

    def select(self, excluded_name: str, position_indexes: Ints) -> ReferenceChanges:
        is_kept = np.array([name != excluded_name for name in self.names], bool)
        cells = np.ix_(is_kept, position_indexes)
        names = [name for name in self.names if name != excluded_name]
        return ReferenceChanges(names, self.all_differences[cells], self.is_unusual[cells], self.has_value[cells])

    def flag_correlated(self, own_differences: Floats) -> Mask:
        """The positions at which enough reference columns moved by an amount similar to `own_differences`."""
        floors = np.minimum(SIMILAR_SHARE * own_differences, SIMILAR_DIFFERENCE)
        moved_count, filled_count = (self.differences > floors).sum(axis=0), self.has_value.sum(axis=0)
        is_common = (moved_count >= MIN_MOVED_COUNT) & (moved_count >= MIN_MOVED_SHARE * filled_count)
        return is_common | (moved_count >= SUFFICIENT_MOVED_COUNT) | ((moved_count == 1) & (filled_count == 1))


def measure_reference_changes(features: Features, positions: Ints) -> ReferenceChanges:
    """The changes at `positions` in up to MAX_REFERENCE_COLUMNS numeric variables, evenly spaced by name."""
    names = sorted(features.numeric_variables)
    names = names[:: len(names) // MAX_REFERENCE_COLUMNS + 1]
    old, new = gather_values(features, names, positions)
    indexes = [features.variable_indexes[name] for name in names]
    differences = np.where(np.isnan(old - new), 0, compute_relative_difference(old, new))
    is_unusual = differences > UNUSUAL_MULTIPLE * _get_usual_differences(features)[indexes, None]
    is_unusual &= np.abs(new - old) >= MIN_COUNT_CHANGE * flag_integer_variables(features)[indexes]
    return ReferenceChanges(names, differences, is_unusual, np.abs(old) + np.abs(new) > 0)


@cache_feature
def _get_usual_differences(features: Features) -> Floats:
    differences = np.sort(compute_relative_difference(get_samples(features, OLD), get_samples(features, NEW)))
    return differences[:, int(USUAL_QUANTILE * (differences.shape[1] - 1))]
