"""How far the paired cells of a variable moved, by level and by the age of their period."""

import numpy as np

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features, get_samples
from vintagecheck.metrics.paired_column import MIN_RATIO_STEPS, MIN_SIGN_SHARE, PairedColumn
from vintagecheck.metrics.series_index import NO_PERIOD, SeriesAxes, get_series_index
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints

AGE_BOUNDS = (0, 1, 3, 12, 36)
"""The lower bound of each age group, in periods before the old vintage's newest. Rows with no period have age 0."""
MOVE_STATISTICS = ("largest", "fifth_largest", "median")
"""The order statistics of a group's moves: those that a single cell, a block and a whole column shift."""
BLOCK_RANK = 5
FLOOR_SHARE_OF_TYPICAL = 0.05
"""A value under this share of the variable's typical magnitude is too small for a ratio to mean much."""


def compute_moves(old: Floats, new: Floats, floor: Floats | float) -> Floats:
    """The change as a share of the smaller magnitude, or of `floor`. A change and its reversal have the same move."""
    return np.abs(new - old) / np.maximum(np.minimum(np.abs(old), np.abs(new)), floor)


@cache_feature
def get_move_floors(features: Features) -> Floats:
    """The `floor` of `compute_moves` for each numeric variable. For a signed one, it is the typical magnitude."""
    samples = get_samples(features, OLD)
    magnitudes = np.sort(np.where(np.abs(samples) > 0, np.abs(samples), np.nan), axis=1)
    magnitudes = np.pad(magnitudes, ((0, 0), (0, 1)), constant_values=np.nan)
    counts = np.isfinite(magnitudes).sum(axis=1)
    largest = np.fmax.reduce(np.abs(features.statistics.old.max), axis=1)
    typical = np.where(counts > 0, magnitudes[np.arange(len(counts)), counts // 2], largest)
    is_signed = np.minimum((samples < 0).sum(axis=1), (samples > 0).sum(axis=1)) > MIN_SIGN_SHARE * counts
    resolutions = np.array([features.summaries[name].old.resolution for name in features.numeric_variables])
    floors = np.fmax(typical * np.where(is_signed, 1, FLOOR_SHARE_OF_TYPICAL), MIN_RATIO_STEPS * resolutions)
    return np.fmax(floors, np.finfo(float).tiny)


def compute_column_moves(column: PairedColumn) -> Floats:
    return compute_moves(column.old, column.new, get_move_floors(column.features)[column.variable_index])


def has_newer_period(features: Features, axes: SeriesAxes) -> bool:
    ranks = get_series_index(features, axes).period_ranks
    return bool(ranks[NEW].max(initial=NO_PERIOD) > ranks[OLD].max(initial=NO_PERIOD))


@cache_feature
def get_age_groups(features: Features, axes: SeriesAxes | None) -> Ints:
    """For each position, its level index times `len(AGE_BOUNDS)` plus the index of its age group."""
    index = features.index
    groups = np.repeat(np.arange(index.level_count) * len(AGE_BOUNDS), np.diff(index.bounds))
    if axes is None:
        return groups
    ranks = get_series_index(features, axes).period_ranks[OLD]
    ages = np.arange(ranks.max(initial=NO_PERIOD), NO_PERIOD, -1)
    # The appended element is the one that NO_PERIOD selects.
    age_indexes = np.append(np.searchsorted(AGE_BOUNDS, ages, side="right") - 1, 0)
    return groups + age_indexes[index.old.take(ranks)]


def compute_move_statistics(moves: Floats, groups: Ints, group_count: int) -> Floats:
    """MOVE_STATISTICS (columns) for each group (rows). NaN for a group with no cell."""
    sizes = np.bincount(groups, minlength=group_count)
    # One sort orders by group and then by move, because the fraction is below 1.
    keys = np.sort(groups + np.arctan(moves) / np.pi)
    ranks = np.stack([np.ones_like(sizes), np.full_like(sizes, BLOCK_RANK), sizes // 2 + 1], axis=1)
    fractions = keys[np.maximum(np.cumsum(sizes)[:, None] - ranks, 0)] % 1
    values = np.where(ranks <= sizes[:, None], np.tan(fractions * np.pi), 0)
    return np.where(sizes[:, None] > 0, values, np.nan)
