"""The statistics of finite paired values, for each segment."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from vintagecheck.metrics.level_statistics import WORST_ROW_COUNT
from vintagecheck.metrics.order_statistics import compute_order_statistics
from vintagecheck.model.arrays import SIDE_NAMES, Floats, Ints
from vintagecheck.numerics.segments import Segments, Sums, compute_correlation

PEAK_CHUNK_COUNT = 16
MAX_SQUARABLE_EXPONENT = 200
"""Values within 2 to this power, up or down, can be squared and summed without overflow or underflow."""

type Statistics = dict[str, np.ndarray]


@dataclass(frozen=True)
class JumpBins:
    """The bin edges of the jump features, on abs(new - old) / (abs(old) + abs(new)). They decide no verdict."""

    jump_multiple: float = 10  # Of the segment's mean, within `jump_range`.
    jump_range: tuple[float, float] = (0.02, 0.7)
    tail_multiple: float = 2.5  # Of the segment's mean, within `tail_range`.
    tail_range: tuple[float, float] = (0.17, 0.5)  # Factors of 1.4 and 3.
    far: float = 0.7  # A factor of 5.7.


JUMP_BINS = JumpBins()


def compute_segment_statistics(
    old: Floats, new: Floats, tiebreak: Floats, segments: Segments, decimals: int | None
) -> Statistics:
    """Arrays with one entry for each segment. `worst_positions` holds indexes into `old`, and -1 for none."""
    sizes = segments.sizes
    statistics: Statistics = {"n": sizes}
    for side, values in zip(SIDE_NAMES, (old, new), strict=True):
        statistics[f"sum_{side}"] = segments.sum(values)
        statistics[f"mean_{side}"] = statistics[f"sum_{side}"] / sizes
        statistics[f"min_{side}"], statistics[f"max_{side}"] = segments.min(values), segments.max(values)
    ranges = [statistics[f"max_{side}"] - statistics[f"min_{side}"] for side in SIDE_NAMES]
    differences, scores = np.empty(len(old)), np.empty(len(old))
    relative_sum, nonzero_count, symmetric_sum, absolute_sum, changed_count = segments.sum_in_chunks(
        partial(_sum_changes, statistics), old, new, tiebreak, differences, scores
    )
    *products, deviation_sum = segments.sum_in_chunks(partial(_sum_moments, statistics, ranges), old, new)
    statistics |= {
        "mre": relative_sum / nonzero_count,
        "mae": absolute_sum / sizes,
        "smape": 2 * symmetric_sum / sizes,
        "scaled_error": np.where(ranges[0] > 0, absolute_sum / deviation_sum, np.nan),
        "changed": changed_count,
        "pearson": compute_correlation(*products),
        "worst_positions": _find_top_scores(scores, segments),
    }
    statistics |= _measure_jumps(old, new, differences, symmetric_sum / sizes, segments)
    del differences, scores  # The sort below reuses their memory.
    statistics |= compute_order_statistics(old, new, segments, statistics, decimals)
    for name in ("pearson", "spearman"):
        statistics[name][(ranges[0] == 0) | (ranges[1] == 0)] = np.nan
    return statistics


def _sum_changes(
    statistics: Statistics,
    segments: Segments,
    old: Floats,
    new: Floats,
    tiebreak: Floats,
    differences: Floats,
    scores: Floats,
) -> Sums:
    """Overwrites `differences` with the relative differences, and `scores` with the absolute changes."""
    changes = np.subtract(new, old, out=scores)
    np.abs(changes, out=changes)
    old_magnitudes = old if statistics["min_old"].min() >= 0 else np.abs(old)
    new_magnitudes = new if statistics["min_new"].min() >= 0 else np.abs(new)
    zeros = np.flatnonzero(old == 0) if statistics["min_old"].min() <= 0 else np.empty(0, np.intp)
    np.divide(changes, old_magnitudes, out=differences)[zeros] = 0
    relative_sum, nonzero_count = segments.sum(differences), segments.sizes - segments.count_indexes(zeros)
    np.add(old_magnitudes, new_magnitudes, out=differences)
    np.divide(changes, differences, out=differences)[zeros] = new[zeros] != 0
    sums = relative_sum, nonzero_count, segments.sum(differences), segments.sum(changes), segments.count(changes > 0)
    changes *= tiebreak
    return sums


def _sum_moments(statistics: Statistics, ranges: list[Floats], segments: Segments, old: Floats, new: Floats) -> Sums:
    """The products for Pearson's coefficient, then the absolute deviation of the old values."""
    old, new = old - segments.broadcast(statistics["mean_old"]), new - segments.broadcast(statistics["mean_new"])
    rescaled = _rescale_values(old, ranges[0], segments), _rescale_values(new, ranges[1], segments)
    return *segments.sum_products(*rescaled), segments.sum(np.abs(old, out=old))


def _rescale_values(centered: Floats, ranges: Floats, segments: Segments) -> Floats:
    """Scale extreme values by a power of two, which changes no digit."""
    exponents = np.frexp(ranges)[1]
    is_extreme = np.abs(exponents).max() > MAX_SQUARABLE_EXPONENT
    return np.ldexp(centered, segments.broadcast(-exponents)) if is_extreme else centered


def _measure_jumps(old: Floats, new: Floats, differences: Floats, means: Floats, segments: Segments) -> Statistics:
    jump_edges = (JUMP_BINS.jump_multiple * means).clip(*JUMP_BINS.jump_range)
    tail_edges = (JUMP_BINS.tail_multiple * means).clip(*JUMP_BINS.tail_range)
    indexes = np.flatnonzero(differences > segments.broadcast(np.minimum(jump_edges, tail_edges)))
    segment_ids, differences = segments.find_segments(indexes), differences[indexes]
    is_jump = differences > jump_edges[segment_ids]
    jumps, largest = indexes[is_jump], np.zeros(len(segments.sizes))
    changes = np.abs(new[jumps] - old[jumps])
    np.maximum.at(largest, segment_ids[is_jump], changes)
    return {
        "tail_share": segments.count_indexes(indexes[differences > tail_edges[segment_ids]]) / segments.sizes,
        "far_share": segments.count_indexes(indexes[differences > JUMP_BINS.far]) / segments.sizes,
        "jump_count": segments.count_indexes(jumps),
        "largest_jump": largest,
        "large_jump_count": segments.count_indexes(jumps[changes > largest[segment_ids[is_jump]] / 2]),
    }


def _find_top_scores(scores: Floats, segments: Segments) -> Ints:
    """The indexes of each segment's WORST_ROW_COUNT highest positive scores, highest first."""
    starts = segments.starts[:, None] + segments.sizes[:, None] * np.arange(PEAK_CHUNK_COUNT) // PEAK_CHUNK_COUNT
    peaks = np.sort(np.maximum.reduceat(scores, starts.ravel()).reshape(-1, PEAK_CHUNK_COUNT), axis=1)
    # At least WORST_ROW_COUNT scores reach this floor, and seldom many more.
    floors = np.where(segments.sizes < PEAK_CHUNK_COUNT, 0, peaks[:, -WORST_ROW_COUNT])
    indexes = np.flatnonzero(scores >= segments.broadcast(np.maximum(floors, np.finfo(float).smallest_subnormal)))
    segment_ids = segments.find_segments(indexes)
    indexes = indexes[np.lexsort((-scores[indexes], segment_ids))]
    ranks = np.arange(len(segment_ids)) - np.searchsorted(segment_ids, segment_ids)
    is_top = ranks < WORST_ROW_COUNT
    top_indexes = np.full((len(segments.sizes), WORST_ROW_COUNT), -1)
    top_indexes[segment_ids[is_top], ranks[is_top]] = indexes[is_top]
    return top_indexes
