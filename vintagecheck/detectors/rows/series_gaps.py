"""Lost rows that leave gaps in a complete panel, or in a regular sequence of periods."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.rows.periods import find_series_index
from vintagecheck.detectors.rows.unpaired_rows import DEFAULT_LOST_SHARE, LOST_ROWS
from vintagecheck.metrics.evidence import cite_rows, format_example_labels
from vintagecheck.metrics.series_index import NO_PERIOD, SeriesIndex
from vintagecheck.model.arrays import NEW, OLD, Ints, Mask
from vintagecheck.model.check import Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count
from vintagecheck.pairing.periods import parse_regular_periods


@dataclass(frozen=True)
class SeriesGapParameters:
    min_series_count: int = 3  # In a period. A single series is complete by definition, also a list of events.
    min_period_count: int = 8
    min_filled_share: float = 0.98  # Of the grid. A panel that had more gaps omits rows by design.
    min_gap_count: int = 3  # One or two wrong rows are withdrawn on purpose.
    min_step_multiple: float = 1.5  # Of the largest recent step, for a lost period to leave a gap in time.
    recent_step_count: int = 8


@detector(
    "series_gap",
    "Rows are missing from the middle of a panel that was complete, or a whole period from a regular sequence.",
    Precedence.STRUCTURE,
    SeriesGapParameters(),
    threshold=LOST_ROWS,
)
def detect_series_gaps(comparison: Comparison, judge: Judge, parameters: SeriesGapParameters) -> Findings:
    lost = comparison.index.old.unpaired
    # A raised limit leaves lost rows to `unpaired_rows`.
    if judge.limit() > DEFAULT_LOST_SHARE:
        return
    if len(lost) < parameters.min_gap_count or (series := find_series_index(comparison)) is None:
        return
    series_count, period_count = (len(np.unique(ids[OLD])) for ids in (series.series_ids, series.period_ranks))
    if comparison.old.height < parameters.min_series_count * period_count or period_count < parameters.min_period_count:
        return
    rows = lost[_flag_interior_rows(series, lost)]
    ranks = series.period_ranks[OLD][rows]
    absent_ranks = np.setdiff1d(ranks, series.period_ranks[NEW])
    was_complete = parameters.min_filled_share <= comparison.old.height / (series_count * period_count) <= 1
    has_skipped_period = len(absent_ranks) > 0 and _has_longer_step(series, int(absent_ranks[0]), parameters)
    rows = rows[np.where(np.isin(ranks, absent_ranks), has_skipped_period, was_complete)]
    if len(rows) >= parameters.min_gap_count:
        evidence = cite_rows(comparison, OLD, rows)
        yield judge.finding(
            f"{format_count(len(rows), 'row')} in the middle of series are gone, where the old vintage had no gap.",
            value=len(rows) / comparison.old.height,
            cause="series_gap",
            detail=format_example_labels(evidence),
            **evidence,
        )


def _flag_interior_rows(series: SeriesIndex, rows: Ints) -> Mask:
    """Which of the old `rows` lie between the first and the last period that their series has in the new vintage."""
    new_ids, new_ranks = series.series_ids[NEW], series.period_ranks[NEW]
    first, last = np.full(series.series_count, series.period_count), np.full(series.series_count, NO_PERIOD)
    np.minimum.at(first, new_ids[new_ranks != NO_PERIOD], new_ranks[new_ranks != NO_PERIOD])
    np.maximum.at(last, new_ids, new_ranks)
    ids, ranks = series.series_ids[OLD][rows], series.period_ranks[OLD][rows]
    return (first[ids] < ranks) & (ranks < last[ids])


def _has_longer_step(series: SeriesIndex, absent_rank: int, parameters: SeriesGapParameters) -> bool:
    """False if another period took the place of the absent one, as when a running month is labelled by its last day."""
    ranks = np.unique(series.period_ranks[NEW])
    next_index = int(np.searchsorted(ranks, absent_rank))
    recent_ranks = ranks[max(next_index - parameters.recent_step_count, 0) : next_index + 1]
    labels = pl.Series([series.period_labels[rank] for rank in recent_ranks if rank != NO_PERIOD])
    if (timestamps := parse_regular_periods(labels, None)) is None:
        return False
    *earlier_steps, step = np.diff(timestamps.to_physical().to_numpy()).tolist()
    is_regular = bool(earlier_steps) and max(earlier_steps) < parameters.min_step_multiple * min(earlier_steps)
    return is_regular and step > parameters.min_step_multiple * max(earlier_steps)
