"""The contiguous run of rows in which a pattern holds best."""

import numpy as np

from vintagecheck.model.arrays import Mask


def score_votes(is_for: Mask, is_against: Mask, against_weight: int = 1) -> np.ndarray:
    """1 where `is_for`, else minus `against_weight` where `is_against`, else 0."""
    return is_for.view(np.int8) - (is_against & ~is_for).view(np.int8) * np.int8(against_weight)


def find_best_run(scores: np.ndarray) -> slice:
    """The slice of `scores` with the highest sum."""
    # It starts and ends on a positive score, and those are few.
    gains = np.flatnonzero(scores > 0)
    if len(gains) == 0:
        return slice(0, 0)
    sums_after = np.cumsum(scores, dtype=np.int32)[gains]
    sums_before = sums_after - scores[gains]
    last = int(np.argmax(sums_after - np.minimum.accumulate(sums_before)))
    return slice(int(gains[last - np.argmin(sums_before[last::-1])]), int(gains[last]) + 1)
