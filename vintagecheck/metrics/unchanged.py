"""The statistics of a variable whose paired values did not change. One sort of one side gives them all."""

import numpy as np

from vintagecheck.metrics.order_statistics import get_quantile_ranks, interpolate_quantiles
from vintagecheck.model.arrays import SIDE_NAMES, Floats
from vintagecheck.numerics.segments import Segments

_ZERO_STATISTICS = (
    *("changed", "mae", "smape", "ks_statistic", "tail_share", "far_share"),
    *("jump_count", "largest_jump", "large_jump_count", "frequency_gain", "edge_frequency_gain"),
)


def compute_unchanged_statistics(values: Floats, segments: Segments) -> dict[str, np.ndarray]:
    """What `compute_segment_statistics` gives for finite `values` on both sides, without the worst rows."""
    ordered = values + 0.0  # A copy, in which negative zero is zero.
    for start, end in zip(segments.starts.tolist(), segments.ends.tolist(), strict=True):
        ordered[start:end].sort()
    is_first = np.append(True, ordered[1:] != ordered[:-1])
    is_first[segments.starts] = True
    sums, lows, highs = segments.sum(values), ordered[segments.starts], ordered[segments.ends - 1]
    quantiles, medians = interpolate_quantiles(ordered[get_quantile_ranks(segments)], segments)
    side = {"sum": sums, "mean": sums / segments.sizes, "min": lows, "max": highs, "median": medians}
    side |= {"quantiles": quantiles, "distinct_count": segments.count(is_first)}
    zero_if_varied = np.where(lows < highs, 0.0, np.nan)
    return {
        **{f"{name}_{side_name}": array for name, array in side.items() for side_name in SIDE_NAMES},
        **dict.fromkeys(_ZERO_STATISTICS, np.zeros(len(sums))),
        "n": segments.sizes,
        "mre": np.where((lows != 0) | (highs != 0), 0.0, np.nan),
        "scaled_error": zero_if_varied,
        "pearson": zero_if_varied + 1,
        "spearman": zero_if_varied + 1,
    }
