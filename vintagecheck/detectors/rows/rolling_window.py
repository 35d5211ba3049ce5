"""Lost rows that left a rolling window: the oldest by some time column, while newer rows arrived."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.rows.periods import find_series_index
from vintagecheck.metrics.series_index import NO_PERIOD
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints, Mask

MIN_REPLACED_SHARE = 0.5
"""A window keeps its size, within the variation of rows per period. With fewer newer rows, history was cut."""
MIN_ROLLING_SHARE = 0.5
"""Of the series that gained rows. In fewer, losing the first rows is a revision of those series."""
MAX_DATE_VARIABLES = 4


@dataclass(frozen=True)
class _TimeAxis:
    """Each pair of arrays is indexed by side and then by row."""

    times: tuple[Floats, Floats]
    window_ids: tuple[Ints, Ints]
    """Rows with the same ID share a window."""
    allows_ties: bool = False
    """Whether the window may start within one time, as a window of a fixed number of events does."""


def flag_expired_rows(comparison: Comparison) -> Mask:
    """A flag for each of `index.old.unpaired`."""
    is_expired = np.zeros(len(comparison.index.old.unpaired), bool)
    if len(comparison.index.new.unpaired) and len(comparison.index):
        for axis in _iter_time_axes(comparison):
            is_expired |= _flag_expired_on_axis(comparison, axis)
    return is_expired


def _iter_time_axes(comparison: Comparison) -> Iterator[_TimeAxis]:
    """The period, with one window for the table or one for each series, and then the date variables."""
    one_window = np.zeros(comparison.old.height, np.intp), np.zeros(comparison.new.height, np.intp)
    if (series := find_series_index(comparison)) is not None:
        old, new = (np.where(ranks == NO_PERIOD, np.nan, ranks) for ranks in series.period_ranks)
        yield _TimeAxis((old, new), one_window)
        yield _TimeAxis((old, new), series.series_ids)
    names = [name for name, summary in comparison.summaries.items() if summary.old.kind == summary.new.kind == "date"]
    for name in names[:MAX_DATE_VARIABLES]:
        old, new = (column.values.to_physical().cast(float).to_numpy() for column in comparison.get_columns(name))
        yield _TimeAxis((old, new), one_window, allows_ties=True)


def _flag_expired_on_axis(comparison: Comparison, axis: _TimeAxis) -> Mask:
    (old_times, new_times), (old_ids, new_ids) = axis.times, axis.window_ids
    kept, lost, added = comparison.index.old.paired, *(comparison.index.sides[side].unpaired for side in (OLD, NEW))
    window_count = int(max(old_ids.max(), new_ids.max())) + 1
    first_kept, last_kept = np.full(window_count, np.nan), np.full(window_count, np.nan)
    np.fmin.at(first_kept, old_ids[kept], old_times[kept])
    np.fmax.at(last_kept, old_ids[kept], old_times[kept])
    lost_times, lost_ids, added_times, added_ids = old_times[lost], old_ids[lost], new_times[added], new_ids[added]
    is_before = np.less_equal if axis.allows_ties else np.less
    is_oldest = is_before(lost_times, first_kept[lost_ids]) & (lost_times < last_kept[lost_ids])
    is_newer = is_before(last_kept[added_ids], added_times) & (added_times > first_kept[added_ids])
    oldest_counts = np.bincount(lost_ids[is_oldest], minlength=window_count)
    newer_counts = np.bincount(added_ids[is_newer], minlength=window_count)
    is_rolling = (oldest_counts > 0) & (newer_counts >= MIN_REPLACED_SHARE * oldest_counts)
    is_common = is_rolling.sum() >= MIN_ROLLING_SHARE * np.count_nonzero(newer_counts)
    return is_oldest & is_rolling[lost_ids] & is_common
