"""The paired values of a variable, by series and then by period."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features
from vintagecheck.metrics.panels import sort_series_rows
from vintagecheck.metrics.series_index import SeriesAxes, SeriesIndex, get_series_index
from vintagecheck.model.arrays import NEW, Floats, Ints, Mask

EARLY_SHARE = 2 / 3


@dataclass(frozen=True)
class PairedSeries:
    """Each array has an element for each pair whose two values are finite."""

    name: str
    index: SeriesIndex
    positions: Ints
    series_ids: Ints
    period_ranks: Ints
    old: Floats
    new: Floats
    resolution: float

    @cached_property
    def is_changed(self) -> Mask:
        return np.not_equal(self.old, self.new)

    @cached_property
    def is_linked(self) -> Mask:
        """For each element but the last, whether the next one is of the same series."""
        return np.equal(self.series_ids[1:], self.series_ids[:-1])

    def count_by_series(self, is_selected: Mask) -> Ints:
        return np.bincount(self.series_ids[is_selected], minlength=self.index.series_count)

    def get_span(self, series_id: int) -> slice:
        return slice(*np.searchsorted(self.series_ids, [series_id, series_id + 1]).tolist())


@cache_feature
def _sort_positions(features: Features, axes: SeriesAxes) -> tuple[Ints, Ints, Ints]:
    """Return the positions of the pairs that have a period, with their series ids and period ranks."""
    index, paired = get_series_index(features, axes), features.index.new.paired
    rows = sort_series_rows(index, NEW, paired)
    positions = np.empty(features.new.height, np.intp)
    positions[paired] = np.arange(len(paired))
    return positions[rows], index.series_ids[NEW][rows], index.period_ranks[NEW][rows]


@cache_feature
def flag_early_pairs(features: Features, axes: SeriesAxes) -> Mask:
    """By position: the pairs in the first EARLY_SHARE of their series, which provisional revisions do not reach."""
    positions, series_ids, _ = _sort_positions(features, axes)
    lengths = np.bincount(series_ids)
    ends = np.cumsum(lengths) - (1 - EARLY_SHARE) * lengths
    is_early = np.zeros(len(features.index), bool)
    is_early[positions] = np.arange(len(positions)) < ends[series_ids]
    return is_early


def read_paired_series(features: Features, axes: SeriesAxes, name: str, is_selected: Mask) -> PairedSeries:
    """Read the series that have a pair in `is_selected`, which is a mask over positions."""
    index, (positions, series_ids, ranks) = get_series_index(features, axes), _sort_positions(features, axes)
    is_selected_series = np.zeros(index.series_count, bool)
    is_selected_series[index.series_ids[NEW][features.index.new.paired[is_selected]]] = True
    kept = np.flatnonzero(is_selected_series[series_ids])
    old, new = (
        column.gather_floats(side.paired[positions[kept]])
        for column, side in zip(features.get_columns(name), features.index.sides, strict=True)
    )
    is_finite = np.isfinite(old) & np.isfinite(new)
    kept, resolution = kept[is_finite], features.summaries[name].old.resolution
    return PairedSeries(
        name, index, positions[kept], series_ids[kept], ranks[kept], old[is_finite], new[is_finite], resolution
    )
