"""Rounded numbers show a factor however noisy they are: they become its multiples, or leave their grid."""

import math

import numpy as np

from vintagecheck.model.arrays import Floats
from vintagecheck.numerics.ratios import Ratio

MAX_EXACT_INTEGER = 2**50
MIN_NONZERO_COUNT = 12
MIN_DISTINCT_COUNT = 5
MAX_GROWTH_MISFIT = 0.45
"""How far the logarithm of the sum's growth may be from that of the factor, as a share of the latter."""
GRID_TOLERANCE = 1e-3
MIN_FRACTIONAL_FOLD = 1.3
"""Counts that became fractions and grew by this much were multiplied."""


def infer_factor_from_granularity(old: Floats, new: Floats, resolution: float, ratio: Ratio) -> float | None:
    """`resolution` is the unit of the last digit of `old`, or 0 if it has none."""
    largest = max(float(np.abs(old).max()), float(np.abs(new).max()))
    if not resolution or largest > MAX_EXACT_INTEGER * resolution:
        return None
    old, new = np.rint(old / resolution), np.round(new / resolution, 9 if resolution == 1 else 7)
    growth = float(np.abs(new).sum() / np.abs(old).sum())
    if np.count_nonzero(new) < MIN_NONZERO_COUNT or not 0 < growth < math.inf:
        return None
    if (new == np.rint(new)).all():
        step = float(np.gcd.reduce(new.astype(np.int64)) / np.gcd.reduce(old.astype(np.int64)))
        return step if step > 1 and abs(math.log(growth / step)) < MAX_GROWTH_MISFIT * math.log(step) else None
    values = np.unique(np.abs(new[new != 0]))
    step = float(np.diff(values, prepend=0).min())
    multiples = values / step
    is_on_grid = len(values) >= MIN_DISTINCT_COUNT and np.abs(multiples - np.rint(multiples)).max() < GRID_TOLERANCE
    if is_on_grid and abs(math.log(growth / step)) < MAX_GROWTH_MISFIT * max(abs(math.log(step)), 1):
        return float(f"{step:.5g}")
    is_multiplied = resolution == 1 and ratio.fold > MIN_FRACTIONAL_FOLD and ratio.spread < abs(ratio.log)
    return ratio.factor if is_multiplied else None
