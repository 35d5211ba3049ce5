"""An added period that lacks most of the series of a panel that was complete."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.series.plots import format_series_name, get_series_axes
from vintagecheck.metrics.evidence import MAX_LISTED_LABELS, cite_rows
from vintagecheck.metrics.panels import MAX_HISTORY_ROWS
from vintagecheck.metrics.series_index import NO_PERIOD, SeriesIndex, get_series_index
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count, format_list


@dataclass(frozen=True)
class IncompletePeriodParameters:
    min_series_count: int = 5
    min_period_count: int = 4
    recent_period_count: int = 14  # Two weeks of daily periods show whether weekends have fewer series.
    min_past_coverage: float = 0.85  # Of the largest recent period. A thinner one shows that series arrive late.
    max_coverage: float = 0.5  # Of the last old period.
    max_precedent_coverage: float = 0.6  # Of the period before it, for any old period.


@detector(
    "incomplete_period",
    "An added period has rows for under half of the series, in a panel whose recent periods were all complete.",
    Precedence.ADDED_PERIOD,
    IncompletePeriodParameters(),
)
def detect_incomplete_period(comparison: Comparison, judge: Judge, parameters: IncompletePeriodParameters) -> Findings:
    axes = get_series_axes(comparison)
    if axes is None or len(comparison.index.new.unpaired) == 0:
        return
    index = get_series_index(comparison, axes)
    old_counts, new_counts = (
        np.bincount(ranks[ranks != NO_PERIOD], minlength=index.period_count) for ranks in index.period_ranks
    )
    old_periods = np.flatnonzero(old_counts)[-parameters.recent_period_count :]
    if len(old_periods) < parameters.min_period_count:
        return
    # A panel that grows is complete too, so each period is compared with the largest one up to it.
    recent_counts, last = old_counts[old_periods], int(old_periods[-1])
    is_complete = (recent_counts >= parameters.min_past_coverage * np.maximum.accumulate(recent_counts)).all()
    is_regular = recent_counts[-parameters.min_period_count :].min() >= parameters.min_past_coverage * old_counts[last]
    # Series that are gone from the last old period as well are lost rows.
    series_count = min(int(old_counts[last]), int(new_counts[last] or old_counts[last]))
    # Weekly series beside monthly ones, or a seasonal subset, have made periods thin before.
    past_counts = old_counts[old_counts > 0][-MAX_HISTORY_ROWS:]
    has_precedent = (past_counts[1:] < parameters.max_precedent_coverage * past_counts[:-1]).any()
    if is_complete and is_regular and not has_precedent and series_count >= parameters.min_series_count:
        thin_periods = np.flatnonzero(new_counts[last + 1 :] < parameters.max_coverage * series_count) + last + 1
        if len(thin_periods):
            yield _report_periods(comparison, judge, index, last, thin_periods)


def _report_periods(comparison: Comparison, judge: Judge, index: SeriesIndex, last: int, periods: Ints) -> Candidate:
    last_rows, present_rows = (
        np.flatnonzero(index.period_ranks[OLD] == last),
        np.flatnonzero(index.period_ranks[NEW] == periods[0]),
    )
    absent_rows = last_rows[~np.isin(index.series_ids[OLD][last_rows], index.series_ids[NEW][present_rows])]
    names = [format_series_name(comparison, row, OLD) for row in absent_rows[:MAX_LISTED_LABELS].tolist()]
    others = f", and {format_count(len(periods) - 1, 'later period')} too" if len(periods) > 1 else ""
    absent = format_list(names, MAX_LISTED_LABELS, len(absent_rows))
    return judge.finding(
        f"An added period lacks {len(absent_rows):,} of {len(last_rows):,} series{others}: a partial load?",
        value=len(absent_rows) / len(last_rows),
        cause="period_incomplete",
        detail=f"Period {index.period_labels[periods[0]]} lacks {absent}.",
        **cite_rows(comparison, NEW, np.flatnonzero(np.isin(index.period_ranks[NEW], periods))),
    )
