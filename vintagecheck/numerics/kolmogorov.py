"""P-values of the two-sample Kolmogorov-Smirnov test."""

from functools import cache
from itertools import accumulate
from math import comb

import numpy as np

from vintagecheck.model.arrays import Floats

EXACT_BELOW = 100
"""The sample size under which the p-value is exact, as in R."""


def compute_asymptotic_p_value(scaled_distances: Floats) -> Floats:
    from scipy.special import kolmogorov

    return kolmogorov(scaled_distances)


def compute_ks_p_values(distances: Floats, sizes: Floats) -> Floats:
    """For two samples of `sizes` each."""
    p_values = np.where(distances == 0, 1.0, np.nan)
    is_large, is_small = (sizes >= EXACT_BELOW) & (distances > 0), (sizes > 0) & (sizes < EXACT_BELOW)
    if is_large.any():
        p_values[is_large] = compute_asymptotic_p_value(np.sqrt(sizes[is_large] / 2) * distances[is_large])
    step_counts = np.rint(distances[is_small] * sizes[is_small])
    cases, case_indexes = np.unique((sizes[is_small] * EXACT_BELOW + step_counts).astype(int), return_inverse=True)
    decoded = (divmod(int(case), EXACT_BELOW) for case in cases)
    p_values[is_small] = np.array([compute_exact_p_value(size, size, steps / size) for size, steps in decoded])[
        case_indexes
    ]
    return p_values


@cache
def compute_exact_p_value(n: int, m: int, distance: float) -> float:
    """The share of lattice paths that deviate by `distance` from the diagonal. Like scipy's, it assumes no ties.

    scipy has this only in scipy.stats, whose import takes longer than a small run.
    """
    n, m = sorted((n, m))
    bound = round(distance * n * m)
    path_counts = [1] + [0] * m
    for i in range(n + 1):
        # The points j of this row with abs(i * m - j * n) < bound.
        low, high = max((i * m - bound) // n + 1, 0), min((i * m + bound - 1) // n + 1, m + 1)
        path_counts = [0] * low + list(accumulate(path_counts[low:high])) + [0] * (m + 1 - max(low, high))
    total = comb(n + m, n)
    return (total - path_counts[m]) / total
