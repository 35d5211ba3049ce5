"""Tests of whether new values are the old ones in another order, and not an independent draw."""

import math

import numpy as np

from vintagecheck.model.arrays import Floats
from vintagecheck.numerics.distance import compute_relative_difference, compute_unit_ranks

MIN_DISTINCT_COUNT = 6
MIN_RECURRING_SHARE = 0.6
MIN_SMOOTH_LENGTH = 20
SMOOTH_ROUGHNESS, ROUGH_ROUGHNESS = 0.75, 0.9
"""Roughness is 1 for values in random order."""
HISTOGRAM_BIN_COUNT, MIN_BIN_SIZE = 200, 10
IDENTICAL_HISTOGRAM_P_VALUE = 1e-4


def compute_sorted_distance_ratio(old: Floats, new: Floats) -> float:
    """The share of the distance between `old` and `new` that remains when each is sorted. 0 for a permutation."""
    sorted_distance = compute_relative_difference(np.sort(old), np.sort(new)).sum()
    return float(sorted_distance / compute_relative_difference(old, new).sum())


def has_identical_values(old: Floats, new: Floats) -> bool:
    """Whether most new values are old ones to the last digit, twice as often as the values just beside them are."""
    old_values, new_values = np.unique(old), np.unique(new)
    if min(len(old_values), len(new_values)) < MIN_DISTINCT_COUNT:
        return False
    step = np.diff(np.union1d(old_values, new_values)).min()
    # The control: an old value exactly three steps above a new one.
    above = np.searchsorted(old_values, new_values + 2.5 * step).clip(max=len(old_values) - 1)
    chance_share = np.mean(np.abs(old_values[above] - new_values) < 3.5 * step)
    recurring_share = np.isin(new_values, old_values).mean()
    return bool(recurring_share > MIN_RECURRING_SHARE and chance_share < recurring_share / 2)


def has_lost_smoothness(old: Floats, new: Floats) -> bool:
    """Whether neighbouring rows were alike, as in a series or on a map, and no longer are."""
    if len(old) < MIN_SMOOTH_LENGTH:
        return False
    before, after, margin = _compute_roughness(old), _compute_roughness(new), 1.5 / math.sqrt(len(old))
    return before < SMOOTH_ROUGHNESS - margin and after > max(1.5 * before, ROUGH_ROUGHNESS - margin)


def _compute_roughness(values: Floats) -> float:
    """The mean rank difference of adjacent rows, over that of distant rows."""
    ranks = compute_unit_ranks(values)
    return float(np.abs(np.diff(ranks)).mean() / np.abs(ranks - np.roll(ranks, len(ranks) // 3)).mean())


def has_identical_histogram(old: Floats, new: Floats) -> bool:
    """Whether two histograms agree better than two independent draws would: the lower tail of chi-square."""
    pooled = np.sort(np.concatenate([old, new]))
    edges = np.unique(pooled[:: max(len(pooled) // HISTOGRAM_BIN_COUNT, MIN_BIN_SIZE)])
    before, after = (
        np.bincount(np.searchsorted(edges, values, "right") - 1, minlength=len(edges)) for values in (old, new)
    )
    chi_square, degrees = float(((before - after) ** 2 / (before + after)).sum()), max(len(edges) - 1, 1)
    if chi_square > degrees / 1.5:
        return False  # Far above the critical value for 200 bins or fewer; this saves the import.
    from scipy.special import chdtr

    return bool(chdtr(degrees, chi_square) < IDENTICAL_HISTOGRAM_P_VALUE)
