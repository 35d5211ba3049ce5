"""The statistics of a step that need no further pass over the numeric columns. None of them is a row's value."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features
from vintagecheck.metrics.revision_sizes import compute_moves, get_move_floors
from vintagecheck.model.arrays import Floats


@dataclass(frozen=True)
class StepStatistics:
    """Arrays with a row for each numeric variable and a column for each level. NaN where no values pair."""

    changed_share: Floats
    mean_move: Floats
    worst_move: Floats
    """The largest move among the few largest absolute changes."""
    nulled_share: Floats
    """Of the pairs that had a value, those that lost it."""
    rank_loss: Floats
    """One minus Spearman's coefficient."""


@cache_feature
def get_step_statistics(features: Features) -> StepStatistics:
    statistics = features.statistics
    filled_counts = np.diff(features.index.bounds) - statistics.old.nulls
    floors = get_move_floors(features)[:, None, None]
    with np.errstate(all="ignore"):
        worst_moves = compute_moves(statistics.old.worst_values, statistics.new.worst_values, floors)
        return StepStatistics(
            changed_share=statistics.changed / statistics.n,
            mean_move=statistics.smape,
            worst_move=np.where(statistics.n > 0, np.fmax.reduce(worst_moves, axis=2, initial=0), np.nan),
            nulled_share=1 - statistics.n / filled_counts,
            rank_loss=1 - statistics.spearman,
        )


def compute_unpaired_shares(features: Features) -> tuple[Floats, Floats]:
    """The lost and the added rows of each level, as shares of its old rows. NaN for a new level."""
    level_count = len(features.levels)
    sizes = np.bincount(features.index.old.level_ids, minlength=level_count)
    lost, added = (
        np.bincount(side.level_ids[side.unpaired], minlength=level_count) / np.where(sizes > 0, sizes, np.nan)
        for side in features.index.sides
    )
    return lost, added


def has_same_cells(features: Features) -> bool:
    """Whether all rows and columns pair, and no compared cell changed."""
    schema = features.schema
    if schema.added or schema.missing or any(len(side.unpaired) for side in features.index.sides):
        return False
    return not features.statistics.changed.any() and not any(
        summary.changed_count or summary.old.missing_count != summary.new.missing_count or not summary.is_comparable
        for summary in features.summaries.values()
    )


def count_date_directions(features: Features, variable: str) -> tuple[int, int]:
    """How many paired cells of a date variable advanced, and how many went back."""
    old, new = (
        side.gather(column.values)
        for side, column in zip(features.index.sides, features.get_columns(variable), strict=True)
    )
    return (int((new > old).sum()), int((new < old).sum())) if old.dtype == new.dtype else (0, 0)
