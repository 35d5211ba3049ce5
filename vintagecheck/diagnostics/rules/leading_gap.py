"""A change from the previous period has no value in the first one, so its gap moves with a rolling window."""

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.rows.periods import find_series_index
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.model.arrays import NEW, OLD
from vintagecheck.model.check import Candidate


@suppression_rule(
    "leading_gap", "`nulls` in the first periods of a rolling window, where the old vintage had as many.", "info"
)
def explain_leading_gap(candidate: Candidate, comparison: Comparison) -> str | None:
    name = candidate.finding.variable
    if candidate.finding.check != "nulls" or name is None or len(comparison.index.old.unpaired) == 0:
        return None
    if not comparison.summaries[name].old.missing_count or (series := find_series_index(comparison)) is None:
        return None
    columns, gap_lengths, gap_ends = comparison.get_columns(name), [], []
    for side in (OLD, NEW):
        ranks = series.period_ranks[side]
        gap_ends.append(ranks[columns[side].get_filled_mask()].min(initial=series.period_count))
        gap_lengths.append(len(np.unique(ranks[ranks < gap_ends[side]])))
    index = comparison.index
    is_lost = index.old.take(columns[OLD].get_filled_mask()) & ~index.new.take(columns[NEW].get_filled_mask())
    is_leading = (series.period_ranks[NEW][index.new.paired[is_lost]] < gap_ends[NEW]).all()
    is_moved_gap = is_leading and gap_lengths[NEW] <= gap_lengths[OLD]
    return "The old vintage began with the same gap." if is_moved_gap else None
