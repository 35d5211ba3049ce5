"""The measured statistics, as arrays with a row for each numeric variable and a column for each level."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from vintagecheck.model.arrays import SIDE_NAMES, Floats

QUANTILES = np.array([0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])
WORST_ROW_COUNT = 5

type StatisticArrays = dict[str, Floats]
"""The same arrays by field name, with `_old` or `_new` after those of one side, for slicing and stacking them."""


@dataclass(frozen=True)
class SideStatistics:
    """One vintage's values, over the pairs in which both values are finite."""

    sum: Floats
    mean: Floats
    min: Floats
    max: Floats
    median: Floats
    distinct_count: Floats
    quantiles: Floats
    """With a third axis for QUANTILES."""
    worst_values: Floats
    """The values at `LevelStatistics.worst_positions`."""
    nulls: Floats
    """The number of pairs in which this side is missing."""
    total: Floats
    """The sum over all rows of the level, paired or not. NaN in a table with one level."""

    def get_quantile(self, probability: float) -> Floats:
        """`probability` is one of QUANTILES."""
        return self.quantiles[..., QUANTILES.tolist().index(probability)]


@dataclass(frozen=True)
class LevelStatistics:
    """NaN marks an undefined statistic. The jump features are defined by `statistics.JumpBins`."""

    old: SideStatistics
    new: SideStatistics
    n: Floats
    """The number of pairs in which both values are finite."""
    changed: Floats
    mre: Floats
    mae: Floats
    smape: Floats
    scaled_error: Floats
    pearson: Floats
    spearman: Floats
    ks_statistic: Floats
    ks_p_value: Floats
    worst_positions: Floats
    """With a third axis: the positions of the WORST_ROW_COUNT largest absolute changes."""
    tail_share: Floats
    """The share of pairs in the tail of the relative differences."""
    far_share: Floats
    """The share of pairs that changed sign, or by a factor of about six or more."""
    jump_count: Floats
    largest_jump: Floats
    """The largest absolute change among the jumps."""
    large_jump_count: Floats
    """The number of jumps over half of `largest_jump`."""
    frequency_gain: Floats
    """The largest rise in the frequency of one value, beyond half of its old frequency."""
    edge_frequency_gain: Floats
    """The same for the new minimum or maximum, where the range shrank at that end."""

    @classmethod
    def from_arrays(cls, arrays: StatisticArrays) -> Self:
        sides = {
            side: SideStatistics(*(arrays[f"{field.name}_{side}"] for field in fields(SideStatistics)))
            for side in SIDE_NAMES
        }
        return cls(sides["old"], sides["new"], **{name: arrays[name] for name in _PAIR_FIELDS})

    @property
    def sides(self) -> tuple[SideStatistics, SideStatistics]:
        return self.old, self.new


_PAIR_FIELDS = [field.name for field in fields(LevelStatistics) if field.name not in SIDE_NAMES]
_EXTRA_AXES = {"quantiles": QUANTILES.shape, "worst_values": (WORST_ROW_COUNT,), "worst_positions": (WORST_ROW_COUNT,)}
_ZERO_WHEN_EMPTY = ("n", "changed", "largest_jump", "frequency_gain")


def allocate_arrays(variable_count: int, level_count: int) -> StatisticArrays:
    """The statistics of levels that have no pairs."""
    names = {name: name for name in _PAIR_FIELDS}
    names |= {f"{field.name}_{side}": field.name for field in fields(SideStatistics) for side in SIDE_NAMES}
    return {
        key: np.full(
            (variable_count, level_count, *_EXTRA_AXES.get(name, ())), 0.0 if name in _ZERO_WHEN_EMPTY else np.nan
        )
        for key, name in names.items()
    }
