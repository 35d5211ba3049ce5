"""What some rows of a column have in common: a block of lines, or a value of a grouping column."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.metrics.groupings import get_groupings
from vintagecheck.metrics.paired_column import PairedColumn
from vintagecheck.model.arrays import Mask
from vintagecheck.model.formatting import format_list
from vintagecheck.numerics.runs import find_best_run, score_votes

UNFLAGGED_ROW_PENALTY = 2
MIN_GROUP_SCORE = 3
MAX_GROUP_LABELS = 3


@dataclass(frozen=True)
class RowGroup:
    is_member: Mask
    description: str = ""
    """Completes "the rows ...", without any row's values. Empty for scattered rows."""
    detail: str = ""
    is_period: bool = False
    is_series: bool = False
    """Whether these are whole series of a table that is keyed by series and period."""


def find_row_group(column: PairedColumn, is_flagged: Mask, is_eligible: Mask) -> RowGroup | None:
    """The group that holds most flagged rows and few other eligible ones. None if no row is flagged."""
    features, scores = column.features, score_votes(is_flagged, is_eligible, UNFLAGGED_ROW_PENALTY)
    table_rows = column.select_pairs(features.index.new.paired)
    if (table_rows[1:] > table_rows[:-1]).all():
        run = np.r_[find_best_run(scores)]
    else:
        file_order = np.argsort(table_rows, kind="stable")
        run = file_order[find_best_run(scores[file_order])]
    if len(run) == 0:
        return None
    is_member = np.zeros(len(column), bool)
    is_member[run] = True
    first, last = (features.new.get_line_number(int(table_rows[row])) for row in (run[0], run[-1]))
    best = RowGroup(is_member, f"from {'row' if features.new.lines is None else 'line'} {first:,} to {last:,}")
    best_score, groupings, key_names = scores[run].sum(), get_groupings(features), features.pairing.key_names
    has_period_key = any(grouping.is_period and grouping.name in key_names for grouping in groupings)
    flagged_rows = np.flatnonzero(is_flagged)
    for grouping in groupings:
        group_ids = column.select_pairs(grouping.group_ids)
        flagged_counts = np.bincount(group_ids[flagged_rows], minlength=len(grouping.labels))
        if np.sort(flagged_counts)[-MAX_GROUP_LABELS:].sum() < best_score:
            continue  # Even with no unflagged rows, no few groups could score as high.
        totals = np.bincount(group_ids, scores, len(grouping.labels))
        chosen = np.flatnonzero(totals >= max(MIN_GROUP_SCORE, float(totals.max()) / MAX_GROUP_LABELS))
        if 0 < len(chosen) <= MAX_GROUP_LABELS and totals[chosen].sum() >= best_score:
            best_score = totals[chosen].sum()
            best = RowGroup(
                np.isin(group_ids, chosen),
                f"with {'one value' if len(chosen) == 1 else 'certain values'} of {grouping.name}",
                f"{grouping.name}: {format_list(grouping.labels[chosen].to_list())}.",
                is_period=grouping.is_period,
                is_series=has_period_key and grouping.name in key_names and not grouping.is_period,
            )
    return best
