"""Values that moved up or down by a fixed number of rows."""

import math
from dataclasses import dataclass

import numpy as np

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features, get_samples
from vintagecheck.metrics.paired_column import PairedColumn
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints, Mask
from vintagecheck.numerics.distance import TINY, compute_relative_difference
from vintagecheck.numerics.runs import find_best_run, score_votes


@dataclass(frozen=True)
class ShiftParameters:
    vote_ratio: float = 2  # A row votes for the old value that is this many times closer: its own or a neighbour's.
    clear_ratio: float = 20  # A clear vote...
    min_clear_change: float = 0.2  # ...also needs a change of this share of the value.
    min_sample_votes: int = 4
    min_level_sample_size: int = 20
    chance_multiple: int = 3  # Of the clear votes at the worst lag, which shows how often neighbours match by chance.
    whole_column_share: float = 0.8  # A run this long needs...
    whole_column_z_score: float = 2.5  # ...this z-score. A shorter one, picked from many, needs more:
    run_z_score: float = 1.5  # this plus half the logarithm of the row count.
    min_vote_count: int = 6
    min_vote_share: float = 0.04
    max_remaining_distances: tuple[float, float] = (0.6, 0.85)  # As a share of the distance without the shift.
    max_rank_misfit: float = 0.2  # Ranks rise by one a row, apart from ties at either end.
    decisive_multiple: float = 3  # Of the required z-score. From here the second share applies, for noisy columns.


@cache_feature
def flag_suspect_lags(features: Features, parameters: ShiftParameters) -> Mask:
    """By variable and lag: whether the sample suggests a shift."""
    names, new = features.numeric_variables, get_samples(features, NEW)[:, None]
    lagged = np.array([features.summaries[name].old.lagged_sample for name in names], float)
    lagged_changes = np.abs(new - lagged.reshape(len(names), *features.index.lagged_sample.shape))
    changes = np.abs(new - get_samples(features, OLD)[:, None])
    # One column for the whole sample, then one for each level that has enough of it to hold a vote of its own.
    sample_levels = features.index.sample_levels
    voting_levels = np.flatnonzero(np.bincount(sample_levels) >= parameters.min_level_sample_size)
    scopes = np.column_stack([np.ones(len(sample_levels)), sample_levels[:, None] == voting_levels])
    votes_for, votes_against = (flags @ scopes for flags in _cast_votes(parameters, changes, lagged_changes))
    is_clear = (parameters.clear_ratio * lagged_changes < changes) & (
        changes > parameters.min_clear_change * np.abs(new)
    )
    clear_counts = is_clear.sum(axis=2)
    chance_counts = parameters.chance_multiple * clear_counts.min(axis=1, keepdims=True)
    has_majority = ((votes_for > votes_against) & (votes_for >= parameters.min_sample_votes)).any(axis=2)
    return has_majority | (clear_counts >= chance_counts + parameters.min_sample_votes)


def _cast_votes(parameters: ShiftParameters, changes: Floats, lagged_changes: Floats) -> tuple[Mask, Mask]:
    return parameters.vote_ratio * lagged_changes < changes, parameters.vote_ratio * changes < lagged_changes


def find_shift(column: PairedColumn, parameters: ShiftParameters) -> tuple[int, Ints] | None:
    """The lag that fits best, and the changed rows of the run in which it fits."""
    index, is_suspect = column.features.index, flag_suspect_lags(column.features, parameters)[column.variable_index]
    if not is_suspect.any():
        return None
    all_old, shifts = index.old.take(column.columns[OLD].to_floats()), []
    for lag in np.compress(is_suspect, index.lags).tolist():
        lagged_differences = compute_relative_difference(np.roll(all_old, lag)[column.positions], column.new)
        is_for, is_against = _cast_votes(parameters, column.differences, lagged_differences)
        run = find_best_run(score_votes(is_for, is_against))
        for_count, against_count = int(is_for[run].sum()), int(is_against[run].sum())
        is_whole = run.stop - run.start > parameters.whole_column_share * len(column)
        z_score = parameters.whole_column_z_score if is_whole else parameters.run_z_score + math.log(len(column)) / 2
        remaining = float(lagged_differences[run].sum()) / max(float(column.differences[run].sum()), TINY)
        margin = (for_count - against_count) / max(math.sqrt(for_count + against_count), 1)
        if (
            margin >= z_score
            and for_count >= max(parameters.min_vote_count, parameters.min_vote_share * len(column))
            and remaining < parameters.max_remaining_distances[margin >= parameters.decisive_multiple * z_score]
        ):
            shifts.append((for_count - against_count, lag, run.start, run.stop))
    if not shifts:
        return None
    _, lag, start, stop = max(shifts)
    rows = np.flatnonzero(column.differences[start:stop]) + start
    return None if _is_ranking(column, parameters, rows) else (lag, rows)


def _is_ranking(column: PairedColumn, parameters: ShiftParameters, rows: Ints) -> bool:
    """Whether `rows` number their positions in the file, so that an entrant above them gives each its neighbor's."""
    steps = np.diff(column.new[rows[0] : rows[-1] + 1])
    is_in_order = column.summary.is_integer and len(steps) > 0 and bool((steps >= 0).all())
    is_dense = abs(float(steps.sum()) - len(steps)) <= parameters.max_rank_misfit * len(steps)
    return is_in_order and is_dense and float(column.new.min()) <= 1
