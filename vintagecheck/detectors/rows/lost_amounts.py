"""The share of an additive variable's total that lost rows held."""

import re
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.rows.periods import flag_later_rows
from vintagecheck.metrics.row_values import get_unpaired_values, read_values
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.profile.roles import get_roles

NON_ADDITIVE_NAME = re.compile(
    r"(?i)(?<![a-z])(?:rate|ratio|price|per|pct|percent\w*|share|index|mean|avg|average|median|density"
    r"|rank\w*|pos|position|rating|score|age|year)(?![a-z])|%"
)
MIN_NONZERO_SHARE = 0.25
"""In a sparser variable, any one row holds a large share of the total."""
MAX_TRANSFER_MISFIT = 0.1
"""Paired rows that gained the lost amount, to within this share of it, absorbed the lost rows."""


@dataclass(frozen=True)
class LostAmount:
    variable: str
    share: float


def find_largest_lost_amount(comparison: Comparison, rows: Ints, level_index: int, limit: float) -> LostAmount | None:
    """The variable that lost most with the old `rows` of one level, if that is over `limit` of the level's total."""
    statistics, roles = comparison.statistics.old, get_roles(comparison.profile)
    indexes, amounts = np.searchsorted(comparison.index.old.unpaired, rows), []
    for index, name in enumerate(comparison.numeric_variables):
        cell = index, level_index
        if roles[name] != "measure" or not statistics.min[cell] >= 0 or NON_ADDITIVE_NAME.search(name):
            continue
        lost_sum = float(np.nansum(get_unpaired_values(comparison, name, OLD)[indexes]))
        if lost_sum > limit * (statistics.sum[cell] + lost_sum):
            amounts.append(LostAmount(name, _compute_net_share(comparison, name, lost_sum, level_index)))
    return max((amount for amount in amounts if amount.share > limit), key=lambda amount: amount.share, default=None)


def _compute_net_share(comparison: Comparison, name: str, lost_sum: float, level_index: int) -> float:
    """Rows that were renamed, split or merged have successors, whose amount is deducted."""
    index, statistics = comparison.index, comparison.statistics
    values = read_values(comparison, name, OLD)[index.old.level_ids == level_index]
    if np.mean(values > 0) < MIN_NONZERO_SHARE:
        return 0.0
    added = index.new.unpaired
    is_successor = (index.new.level_ids[added] == level_index) & ~flag_later_rows(comparison, added)
    net_loss = lost_sum - float(np.nansum(get_unpaired_values(comparison, name, NEW)[is_successor]))
    cell = comparison.variable_indexes[name], level_index
    is_absorbed = abs(statistics.new.sum[cell] - statistics.old.sum[cell] - net_loss) < MAX_TRANSFER_MISFIT * net_loss
    return 0.0 if is_absorbed else net_loss / float(np.nansum(values))
