"""Quantiles, ranks, the KS distance and value frequencies, from one binning of the pooled old and new values."""

import numpy as np

from vintagecheck.metrics.binning import bin_values
from vintagecheck.metrics.level_statistics import QUANTILES
from vintagecheck.model.arrays import SIDE_NAMES, Floats, Ints
from vintagecheck.numerics.segments import Segments, Sums, compute_correlation

_MEDIAN_INDEX = QUANTILES.tolist().index(0.5)


def compute_order_statistics(
    old: Floats, new: Floats, segments: Segments, extremes: dict[str, np.ndarray], decimals: int | None
) -> dict[str, np.ndarray]:
    """`extremes` has each segment's `min_` and `max_` of both sides."""
    low = np.minimum(extremes["min_old"], extremes["min_new"])
    high = np.maximum(extremes["max_old"], extremes["max_new"])
    bins = bin_values(old, new, segments, low, high, decimals)
    quantile_ranks = get_quantile_ranks(segments)
    centers = bins.segments.broadcast((2 * segments.starts + segments.sizes).astype(np.int32))
    statistics: dict[str, np.ndarray] = {}
    counts, cumulative_counts, ranks = [], [], []
    for side, bin_ids in zip(SIDE_NAMES, (bins.old, bins.new), strict=True):
        # There may be more bins than values, and 4 bytes each keep them in the processor's cache.
        counts.append(np.bincount(bin_ids, minlength=bins.count).astype(np.int32))
        cumulative_counts.append(np.cumsum(counts[-1], dtype=np.int32))
        neighbours = bins.get_values(cumulative_counts[-1].searchsorted(quantile_ranks, "right"))
        statistics[f"quantiles_{side}"], statistics[f"median_{side}"] = interpolate_quantiles(neighbours, segments)
        statistics[f"distinct_count_{side}"] = bins.segments.count(counts[-1] > 0)
        # Twice the average rank of each bin, less its mean.
        doubled_ranks = cumulative_counts[-1] - counts[-1]
        doubled_ranks -= centers
        doubled_ranks += cumulative_counts[-1]
        ranks.append(doubled_ranks)

    def sum_rank_products(chunk: Segments, *bin_ids: Ints) -> Sums:
        chunk_ranks = (side.take(ids, mode="clip") for side, ids in zip(ranks, bin_ids, strict=True))
        return chunk.sum_products(*(side.astype(np.float64) for side in chunk_ranks))

    statistics["spearman"] = compute_correlation(*segments.sum_in_chunks(sum_rank_products, bins.old, bins.new))
    distances = cumulative_counts[0] - cumulative_counts[1]
    statistics["ks_statistic"] = (
        np.maximum(bins.segments.max(distances), -bins.segments.min(distances)) / segments.sizes
    )
    edge_ranks = np.array([segments.starts, segments.ends - 1], np.int32)
    edge_bins = np.searchsorted(cumulative_counts[1], edge_ranks, side="right")
    has_shrunk = [extremes["min_new"] > extremes["min_old"], extremes["max_new"] < extremes["max_old"]]
    doubled_gains = 2 * counts[1] - 3 * counts[0]
    statistics["edge_frequency_gain"] = (doubled_gains[edge_bins] * has_shrunk).max(axis=0) / 2
    statistics["frequency_gain"] = bins.segments.max(doubled_gains) / 2
    return statistics


def get_quantile_ranks(segments: Segments) -> np.ndarray:
    """By segment and quantile: the indexes, in the sorted values, just below and just above it."""
    offsets = (segments.sizes[:, None] - 1) * QUANTILES
    return (np.stack([np.floor(offsets), np.ceil(offsets)], axis=2) + segments.starts[:, None, None]).astype(np.int32)


def interpolate_quantiles(neighbours: Floats, segments: Segments) -> tuple[Floats, Floats]:
    """The quantiles and the medians, from the values at `get_quantile_ranks`."""
    lower, upper = neighbours.transpose(2, 0, 1)
    fractions = (segments.sizes[:, None] - 1) * QUANTILES % 1
    return lower + (upper - lower) * fractions, lower[:, _MEDIAN_INDEX] / 2 + upper[:, _MEDIAN_INDEX] / 2
