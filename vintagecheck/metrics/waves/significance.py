"""Two-sample tests on weighted shares and effective sizes."""

import numpy as np
from scipy import special

from vintagecheck.metrics.waves.sample import SampleStatistics, Significance
from vintagecheck.model.arrays import Floats
from vintagecheck.numerics.kolmogorov import EXACT_BELOW, compute_exact_p_value

MIN_EXPECTED_COUNT = 5
"""Cochran's rule: below it, Pearson's statistic does not follow the chi-square distribution."""
MIN_RANK_VARIANCE = 1e-9
"""Below it, all answers are tied."""
CONTINUITY_CORRECTION = 0.5


def align_shares(old: SampleStatistics, new: SampleStatistics) -> Floats:
    """A row of shares for each sample, and a column for each answer that either has."""
    points = np.union1d(old.points, new.points)
    shares = np.zeros((2, len(points)))
    for side, sample in enumerate((old, new)):
        shares[side, np.searchsorted(points, sample.points)] = sample.point_shares
    return shares


def run_ks_test(shares: Floats, old_size: float, new_size: float, is_unweighted: bool) -> Significance:
    distance = float(np.abs(np.cumsum(shares[0] - shares[1])).max())
    if is_unweighted and old_size * new_size < EXACT_BELOW**2:
        return Significance(distance, compute_exact_p_value(round(old_size), round(new_size), distance), distance)
    scaled_distance = np.sqrt(old_size * new_size / (old_size + new_size)) * distance
    return Significance(distance, float(special.kolmogorov(scaled_distance)), distance)


def run_mann_whitney_test(shares: Floats, old_size: float, new_size: float) -> Significance:
    """The normal approximation with a correction for ties. The effect is Cliff's delta."""
    (old, new), pair_count, size = shares, old_size * new_size, old_size + new_size
    superiority = float((old * (np.cumsum(new) - new / 2)).sum())
    ties = old * old_size + new * new_size
    variance = pair_count / 12 * (size + 1 - (ties**3 - ties).sum() / (size * (size - 1)))
    effect = abs(2 * superiority - 1)
    distance = effect * pair_count / 2 - CONTINUITY_CORRECTION
    p_value = 2 * float(special.ndtr(-distance / np.sqrt(variance))) if variance > MIN_RANK_VARIANCE else 1.0
    return Significance(superiority * pair_count, min(p_value, 1.0), effect)


def run_welch_test(old: SampleStatistics, new: SampleStatistics) -> Significance | None:
    """The normal approximation. The effect is in units of the smaller standard deviation."""
    if not (old.numbers and new.numbers and min(old.numbers.sd, new.numbers.sd) > 0):
        return None
    change = np.abs(np.float64(new.numbers.mean) - old.numbers.mean)
    z_score = float(change / np.hypot(old.numbers.sd / old.effective_n**0.5, new.numbers.sd / new.effective_n**0.5))
    return Significance(z_score, 2 * float(special.ndtr(-z_score)), float(change / min(old.numbers.sd, new.numbers.sd)))


def run_chi_square_test(shares: Floats, old_size: float, new_size: float) -> Significance:
    """Pearson's test, with rare categories pooled. The effect is the total variation distance.

    Pooling would hide a rare category that became common, so each is also tested exactly, with Bonferroni's correction.
    """
    effect = float(np.abs(shares[0] - shares[1]).sum() / 2)
    counts = shares * [[old_size], [new_size]]
    counts = counts[:, counts.sum(axis=0) > 0]
    min_total = MIN_EXPECTED_COUNT * (old_size + new_size) / min(old_size, new_size)
    is_rare = counts.sum(axis=0) < min_total
    pooled = _pool_categories(counts, min_total)
    expected = np.outer(pooled.sum(axis=1), pooled.sum(axis=0)) / pooled.sum()
    statistic = float(((pooled - expected) ** 2 / expected).sum())
    p_values = [float(special.chdtrc(pooled.shape[1] - 1, statistic))] if pooled.shape[1] > 1 else []
    if is_rare.any() and counts.shape[1] > 1:
        p_values.append(_test_rare_categories(counts[:, is_rare], new_size / (old_size + new_size)))
    return Significance(statistic, min(min(p_values, default=1) * max(len(p_values), 1), 1.0), effect)


def _pool_categories(counts: Floats, min_total: float) -> Floats:
    """Merge categories of similar frequency until each has `min_total` rows in both samples together."""
    pools: list[Floats] = []
    remainder = np.zeros(2)
    for category in counts.T[np.argsort(counts.sum(axis=0), kind="stable")]:
        remainder = remainder + category
        if remainder.sum() >= min_total:
            pools.append(remainder)
            remainder = np.zeros(2)
    return np.column_stack([*pools[:-1], pools[-1] + remainder] if pools else [remainder])


def _test_rare_categories(counts: Floats, new_share: float) -> float:
    """Two-sided binomial tests that each category's rows are split between the samples as all rows are."""
    old, new = counts
    # betainc(k, n - k + 1, p) is the probability of k or more successes, and allows fractional counts.
    upper_tails = np.where(new > 0, special.betainc(new, old + 1, new_share), 1)
    lower_tails = np.where(old > 0, special.betainc(old, new + 1, 1 - new_share), 1)
    return 2 * len(old) * float(np.minimum(upper_tails, lower_tails).min())
