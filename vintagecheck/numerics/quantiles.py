"""Statistics that a few extreme values do not move."""

import numpy as np

from vintagecheck.model.arrays import Floats

MEDIAN_DEVIATION_TO_SIGMA = 1.4826
MEAN_DEVIATION_TO_SIGMA = 1.2533
TIE_SAMPLE_SIZE = 32
MIN_TIE_COUNT = 10
"""Where one value has this many of the sample, numpy sorts up to ten times faster than it partitions."""
MIN_PARTITIONED_LENGTH = 1000
"""A shorter array is sorted in less time than it takes to sample it."""


def compute_quantile(values: np.ndarray, probability: float = 0.5) -> float:
    """A quantile without interpolation, or 0 for no values. Much faster than numpy's on small arrays."""
    return _select_quantile(values.copy(), probability) if len(values) else 0.0


def compute_robust_scale(values: Floats) -> tuple[float, float]:
    """The center and scale of Iglewicz and Hoaglin's modified z-score. Overwrites `values` in place."""
    center = _select_quantile(values)
    values -= center
    deviation = _select_quantile(np.abs(values, out=values))
    return center, float(MEDIAN_DEVIATION_TO_SIGMA * deviation or MEAN_DEVIATION_TO_SIGMA * values.mean())


def _select_quantile(values: np.ndarray, probability: float = 0.5) -> float:
    """Reorders `values` in place."""
    index = round(probability * (len(values) - 1))
    if len(values) < MIN_PARTITIONED_LENGTH or _has_dominant_value(values):
        values.sort()
    else:
        values.partition(index)
    return float(values[index])


def _has_dominant_value(values: np.ndarray) -> bool:
    sample = np.sort(values[:: len(values) // TIE_SAMPLE_SIZE])
    return bool((sample[MIN_TIE_COUNT - 1 :] == sample[: 1 - MIN_TIE_COUNT]).any())
