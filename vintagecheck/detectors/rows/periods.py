"""The time context of rows, for rules that also apply to tables without periods."""

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.series_index import NO_PERIOD, SeriesIndex, get_series_index
from vintagecheck.model.arrays import NEW, OLD, Ints, Mask
from vintagecheck.profile.structure import get_structure


def get_period_columns(comparison: Comparison) -> tuple[str, ...]:
    axes = get_structure(comparison.profile).axes
    return () if axes is None else axes.period_columns


def find_series_index(comparison: Comparison) -> SeriesIndex | None:
    """None if rows have no period. This is a pass over the key columns, so screen first."""
    axes = get_structure(comparison.profile).axes
    return None if axes is None else get_series_index(comparison, axes)


def flag_later_rows(comparison: Comparison, rows: Ints) -> Mask:
    """Which of the new `rows` have a period after the old vintage's last."""
    if len(rows) == 0 or (series := find_series_index(comparison)) is None:
        return np.zeros(len(rows), bool)
    return series.period_ranks[NEW][rows] > series.period_ranks[OLD].max(initial=NO_PERIOD)


def find_latest_old_rows(comparison: Comparison, rows: Ints) -> Ints:
    """For each of the new `rows`, the old row of its series that has the latest period, or -1."""
    if (series := find_series_index(comparison)) is None:
        return np.full(len(rows), -1)
    ids, ranks = series.series_ids[OLD], series.period_ranks[OLD]
    latest_ranks, latest_rows = np.full(series.series_count, NO_PERIOD), np.full(series.series_count, -1)
    np.maximum.at(latest_ranks, ids, ranks)
    old_rows = np.flatnonzero(ranks == latest_ranks[ids])
    latest_rows[ids[old_rows]] = old_rows
    return latest_rows[series.series_ids[NEW][rows]]


def find_adjacent_rows(comparison: Comparison, rows: Ints) -> Ints:
    """The previous (first array row) and next (second) new row in the series of each of `rows`, or -1."""
    adjacent = np.full((2, comparison.new.height), -1)
    if (series := find_series_index(comparison)) is not None:
        ids = series.series_ids[NEW]
        members = np.flatnonzero(np.isin(ids, ids[rows]))
        members = members[np.lexsort((series.period_ranks[NEW][members], ids[members]))]
        is_same_series = ids[members[1:]] == ids[members[:-1]]
        earlier, later = members[:-1][is_same_series], members[1:][is_same_series]
        adjacent[0, later], adjacent[1, earlier] = earlier, later
    return adjacent[:, rows]
