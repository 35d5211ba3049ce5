"""One wave's rows and weights, and the weighted statistics of a variable in it."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.metrics.waves.answers import Answers
from vintagecheck.model.arrays import Floats, Ints

PROBABILITIES = (0.1, 0.25, 0.5, 0.75, 0.9)
"""Of the quantiles in `NumberStatistics`."""
QUANTILE_EPSILON = 1e-12
"""Exceeds the rounding error of a cumulative share."""


@dataclass(frozen=True)
class Wave:
    rows: dict[str | None, Ints]
    """The rows with a usable weight, by level. None stands for all levels."""
    weights: Floats

    @property
    def effective_size(self) -> float:
        return compute_effective_size(self.get_weights(None)[1])

    def get_weights(self, level: str | None) -> tuple[Ints, Floats]:
        """The rows of `level`, and their normalized weights."""
        rows = self.rows.get(level, np.empty(0, np.intp))
        return rows, normalize_weights(self.weights[rows])


@dataclass(frozen=True)
class NumberStatistics:
    mean: float
    sd: float
    min: float
    p10: float
    p25: float
    median: float
    p75: float
    p90: float
    max: float


@dataclass(frozen=True)
class SampleStatistics:
    n: int
    """The unweighted count of answers."""
    effective_n: float
    points: Floats
    """The distinct answers, ascending."""
    point_shares: Floats
    has_equal_weights: bool
    numbers: NumberStatistics | None


@dataclass(frozen=True)
class Significance:
    """The result of a two-sample test."""

    statistic: float
    p_value: float
    effect: float


def normalize_weights(weights: Floats) -> Floats:
    """Scale to a maximum of 1, so that neither the sum nor the sum of squares overflows or underflows."""
    return weights / weights.max() if len(weights) else weights


def compute_effective_size(weights: Floats) -> float:
    """Kish's: the size of an unweighted sample that is as precise. `weights` are normalized."""
    return float(weights.sum() ** 2 / (weights**2).sum()) if len(weights) else 0.0


def select_answers(values: Floats, wave: Wave, level: str | None) -> tuple[Floats, Floats]:
    """The values at `level` that are not missing, and their normalized weights."""
    rows = wave.rows.get(level, np.empty(0, np.intp))
    rows = rows[~np.isnan(values[rows])]
    return values[rows], normalize_weights(wave.weights[rows])


def compute_sample_statistics(answers: Answers, values: Floats, weights: Floats) -> SampleStatistics:
    has_equal_weights = bool((weights == 1).all())
    points, point_weights = (
        np.unique(values, return_counts=True) if has_equal_weights else _sum_weights(values, weights)
    )
    shares = point_weights / weights.sum()
    numbers = _compute_number_statistics(points, shares) if len(points) and answers.labels is None else None
    return SampleStatistics(len(values), compute_effective_size(weights), points, shares, has_equal_weights, numbers)


def _sum_weights(values: Floats, weights: Floats) -> tuple[Floats, np.ndarray]:
    """The distinct values and the weight of each. It needs an argsort, and so is much slower than counting."""
    points, point_ids = np.unique(values, return_inverse=True)
    return points, np.bincount(point_ids, weights, len(points))


def _compute_number_statistics(points: Floats, shares: Floats) -> NumberStatistics:
    # A quantile that falls between two values is their midpoint, as the usual median is.
    cumulative_shares = np.cumsum(shares)[:-1]
    lower, upper = (
        points[np.searchsorted(cumulative_shares, np.add(PROBABILITIES, offset))]
        for offset in (-QUANTILE_EPSILON, QUANTILE_EPSILON)
    )
    mean = (points * shares).sum()
    sd = np.sqrt(((points - mean) ** 2 * shares).sum())
    return NumberStatistics(*map(float, (mean, sd, points[0], *(lower / 2 + upper / 2), points[-1])))
