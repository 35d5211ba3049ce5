"""Cheap tests on the statistics, shared by the detectors. They select the columns that are worth a second read."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features, flag_integer_variables
from vintagecheck.model.arrays import Mask


@dataclass(frozen=True)
class ScreeningParameters:
    max_tiny_count: int = 20  # Poisson noise moves a count of 20 by over a fifth.
    signed_quantiles: tuple[float, float] = (0.05, 0.95)  # Zero lies between these in a signed variable.
    many_level_count: int = 20  # Among more levels, some show any shape by chance.
    mean_change_multiple: float = 8  # A jump is material at this multiple of the mean absolute change...
    typical_value_share: float = 0.25  # ...or, in a variable that is not noisy, at this share of a typical value.
    typical_quantiles: tuple[float, ...] = (0.2, 0.5, 0.8)
    range_multiple: float = 2  # A jump of this multiple of the largest old magnitude is always examined.
    max_large_jump_count: int = 12  # With more jumps of like size, they are the end of a long tail.
    max_far_count: int = 3  # So few far rows are examined whatever the tail is.
    min_far_share_of_tail: float = 0.3  # A revision's tail thins out; a defect's does not.
    small_level_size: int = 1000  # Smaller levels are cheap enough to examine whatever the tail is.
    min_integer_jump: int = 20  # Small counts jump by chance...
    integer_mean_change_multiple: float = 100  # ...unless the rest of the column hardly moved.
    min_tail_count: int = 3
    min_tail_share: float = 0.02  # With more rows in the tail, none of them stands out alone.


PARAMETERS = ScreeningParameters()


def has_many_levels(features: Features) -> bool:
    return len(features.levels) > PARAMETERS.many_level_count


@cache_feature
def flag_tiny_counts(features: Features) -> Mask:
    """By variable and level."""
    old, new = features.statistics.sides
    medians = np.maximum(np.abs(old.median), np.abs(new.median))
    return flag_integer_variables(features) & (medians <= PARAMETERS.max_tiny_count)


@cache_feature
def flag_noisy_levels(features: Features) -> Mask:
    """By variable and level: tiny counts, or signed values around zero."""
    statistics = features.statistics
    # The largest level decides, since a few totals cannot show that a variable takes both signs.
    largest_levels = np.arange(len(statistics.n)), statistics.n.argmax(axis=1)
    low, high = (statistics.old.get_quantile(share)[largest_levels] for share in PARAMETERS.signed_quantiles)
    return flag_tiny_counts(features) | ((low < 0) & (high > 0))[:, None]


@cache_feature
def flag_large_changes(features: Features) -> Mask:
    """By variable: some row moved by a material amount, and far more than is usual at its level."""
    statistics, old, jump = features.statistics, features.statistics.old, features.statistics.largest_jump
    typical = np.abs([old.get_quantile(share) for share in PARAMETERS.typical_quantiles]).max(axis=0)
    value_floor = np.where(flag_noisy_levels(features), np.inf, PARAMETERS.typical_value_share * typical)
    is_material = jump > np.minimum(PARAMETERS.mean_change_multiple * statistics.mae, value_floor)
    far_count = statistics.far_share * statistics.n
    stands_out = (
        (statistics.large_jump_count <= PARAMETERS.max_large_jump_count)
        | ((far_count > 0) & (far_count <= PARAMETERS.max_far_count))
        | (jump > PARAMETERS.range_multiple * np.maximum(np.abs(old.min), np.abs(old.max)))
        | (statistics.far_share >= PARAMETERS.min_far_share_of_tail * statistics.tail_share)
        | (statistics.n < PARAMETERS.small_level_size)
    )
    integer_floor = np.minimum(PARAMETERS.min_integer_jump, PARAMETERS.integer_mean_change_multiple * statistics.mae)
    is_chance = flag_integer_variables(features) & (jump < integer_floor)
    return np.asarray((is_material & stands_out & ~is_chance).any(axis=1))


def flag_heavy_tails(features: Features) -> Mask:
    """By variable and level: so many rows moved far that none of them stands out."""
    share = features.statistics.tail_share
    is_heavy = (share * features.statistics.n >= PARAMETERS.min_tail_count) & (share > PARAMETERS.min_tail_share)
    return is_heavy & ~flag_tiny_counts(features)
