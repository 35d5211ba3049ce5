"""A level whose pairing collapsed: shuffled, or a variable that is drawn anew for each release?"""

import math
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.screening import flag_noisy_levels
from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features, get_samples
from vintagecheck.metrics.paired_column import PairedColumn
from vintagecheck.model.arrays import NEW, OLD, Floats
from vintagecheck.numerics import permutations
from vintagecheck.numerics.distance import compute_unit_ranks


@dataclass(frozen=True)
class ShuffledLevelParameters:
    """The *remainder* is the share of the distance from old to new that is left when both are sorted."""

    min_changed_count: int = 5
    min_changed_share: float = 0.8
    min_sample_size: int = 30  # Of a level that holds under half of the rows, for its correlations to count.
    large_level_size: int = 50
    min_distinct_count: int = 4  # Fewer values can repeat their histogram exactly in a small level.
    tiny_remainder: float = 0.02  # Two independent draws are never this alike...
    max_tiny_remainder_size: int = 1000  # ...unless they are this large...
    varied_distinct_count: int = 20  # ...or have fewer values than this.
    max_remainder: float = 0.6
    max_noisy_remainder: float = 0.2  # For a noisy level...
    small_noisy_size: int = 100  # ...under this size.
    max_small_remainders: tuple[float, float] = (0.15, 0.35)  # In a small level; the second if a finer level held.
    collapsed_spearman: float = 0.3
    stable_spearman: float = 0.75
    max_unstable_share: float = 0.25  # Where more of the other variables are unstable too, the level is volatile.
    finer_level_multiple: int = 3
    max_covariate_count: int = 5  # The variables that correlated most with this one in the old vintage...
    min_covariate_spearman: float = 0.2  # ...by this much beyond chance...
    max_retained_correlation: float = 0.3  # ...keep less than this share of it, beyond chance, after a shuffle.


def is_shuffled_level(column: PairedColumn, parameters: ShuffledLevelParameters, level_index: int) -> bool:
    statistics, cell = column.features.statistics, (column.variable_index, level_index)
    if statistics.changed[cell] < parameters.min_changed_count:
        return False
    rows = column.get_level_rows(level_index)
    old, new = column.old[rows], column.new[rows]
    remainder = permutations.compute_sorted_distance_ratio(old, new)
    if _is_permutation(parameters, old, new, remainder, statistics.old.distinct_count[cell], statistics.spearman[cell]):
        return True
    # A shuffle leaves few rows where they were, unless values repeat.
    is_varied = 2 * statistics.old.distinct_count[cell] > len(old)
    if is_varied and statistics.changed[cell] < parameters.min_changed_share * len(old):
        return False
    is_noisy = flag_noisy_levels(column.features)[cell]
    is_small_and_noisy = is_noisy and len(old) < parameters.small_noisy_size
    if remainder > (parameters.max_noisy_remainder if is_small_and_noisy else parameters.max_remainder):
        return False
    if (has_lost := _has_lost_covariates(column, parameters, level_index)) is not None:
        return has_lost
    other_spearmans = np.delete(statistics.spearman[:, level_index], column.variable_index)
    unstable_count = np.count_nonzero(other_spearmans < parameters.stable_spearman)
    if is_noisy or unstable_count > parameters.max_unstable_share * len(statistics.n):
        return False
    is_finer = statistics.n[column.variable_index] > parameters.finer_level_multiple * len(old)
    has_stable_finer_level = bool(
        (statistics.spearman[column.variable_index][is_finer] > parameters.stable_spearman).any()
    )
    return (
        len(old) >= parameters.large_level_size or remainder < parameters.max_small_remainders[has_stable_finer_level]
    )


def _is_permutation(
    parameters: ShuffledLevelParameters,
    old: Floats,
    new: Floats,
    remainder: float,
    distinct_count: float,
    spearman: float,
) -> bool:
    """Whether the values themselves show it, without the other variables or levels."""
    if remainder == 0 and (len(old) >= parameters.large_level_size or distinct_count >= parameters.min_distinct_count):
        return True
    is_varied = distinct_count >= min(len(old) / 2, parameters.varied_distinct_count)
    if remainder < parameters.tiny_remainder and len(old) < parameters.max_tiny_remainder_size and is_varied:
        return True
    if remainder < parameters.max_remainder and (
        permutations.has_identical_values(old, new) or permutations.has_lost_smoothness(old, new)
    ):
        return True
    return spearman < parameters.collapsed_spearman and permutations.has_identical_histogram(old, new)


@cache_feature
def _get_magnitude_ranks(features: Features, side: int, level_index: int) -> Floats:
    """One row for each numeric variable, over the sampled rows of a level."""
    return compute_unit_ranks(np.abs(get_samples(features, side)[:, features.index.sample_levels == level_index]))


def _has_lost_covariates(column: PairedColumn, parameters: ShuffledLevelParameters, level_index: int) -> bool | None:
    """Whether the variable correlated with others at this level and no longer does. None if it had none."""
    features, index = column.features, column.variable_index
    sample_size = int(np.count_nonzero(features.index.sample_levels == level_index))
    if sample_size < parameters.min_sample_size and 2 * sample_size <= len(features.index.sample):
        return None
    old, new = (
        ranks @ ranks[index] for ranks in (_get_magnitude_ranks(features, side, level_index) for side in (OLD, NEW))
    )
    old[index] = 0
    standard_error = 1 / math.sqrt(sample_size)
    covariates = np.argsort(-np.abs(old), kind="stable")[: parameters.max_covariate_count]
    covariates = covariates[
        np.abs(old[covariates]) > min(parameters.min_covariate_spearman + 2.5 * standard_error, 0.8)
    ]
    if len(covariates) == 0:
        return None
    return float((new[covariates] / old[covariates]).mean()) < min(
        parameters.max_retained_correlation + standard_error, 0.55
    )
