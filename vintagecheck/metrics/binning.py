"""Assigning the pooled old and new values to ascending bins, one for each value, within each segment."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vintagecheck.model.arrays import Floats, Ints
from vintagecheck.numerics.segments import Segments

MAX_BINS_PER_PAIR = 2
"""With more bins than this, counting is slower than sorting."""
SEARCH_COST = 16
"""A binary search takes about as long as scanning this many values."""
MAX_EXACT_INTEGER = 2.0**50


@dataclass(frozen=True)
class Bins:
    get_values: Callable[[Ints], Floats]
    """Maps bin numbers, with the segments along the first of three axes, to their values."""
    segments: Segments
    """The bins of each segment."""
    old: Ints
    new: Ints

    @property
    def count(self) -> int:
        return int(self.segments.sizes.sum())


def bin_values(old: Floats, new: Floats, segments: Segments, low: Floats, high: Floats, decimals: int | None) -> Bins:
    """Bin by arithmetic where the values lie on a short decimal grid, and otherwise by sorting."""
    if decimals is None:
        return _bin_by_sorting(old, new, segments)
    scale = 10.0**decimals
    first, last = np.rint(low * scale), np.rint(high * scale)
    is_exact = max(-float(first.min()), float(last.max())) < MAX_EXACT_INTEGER
    if not (is_exact and (last - first).sum() <= MAX_BINS_PER_PAIR * len(old)):
        return _bin_by_sorting(old, new, segments)
    bins = Segments((last - first).astype(np.intp) + 1)
    shifts = bins.starts - first
    offsets = segments.broadcast(shifts + 0.5)  # The half makes truncation round to the nearest bin.
    old_bins, new_bins = np.empty(len(old), np.intp), np.empty(len(old), np.intp)
    for values, output in ((old, old_bins), (new, new_bins)):
        np.add(values * scale if decimals else values, offsets, out=output, casting="unsafe")
    return Bins(lambda numbers: (numbers - shifts[:, None, None]) / scale, bins, old_bins, new_bins)


def _bin_by_sorting(old: Floats, new: Floats, segments: Segments) -> Bins:
    pooled = np.concatenate([old, new])
    pooled += 0.0  # Negative zero becomes zero.
    order, ordered = _sort_within_segments(pooled, segments)
    is_bin_start = np.empty(len(pooled), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_bin_start[1:])
    is_bin_start[2 * segments.starts] = True
    is_bin_start[0] = False  # So that bins are numbered from zero.
    ordered_bins = np.cumsum(is_bin_start, dtype=np.int32)
    is_bin_start[0] = True
    bins = np.empty(len(pooled), np.intp)
    bins[order] = ordered_bins
    sizes = np.diff(ordered_bins[2 * segments.starts], append=ordered_bins[-1] + 1)

    def get_values(numbers: Ints) -> Floats:
        if numbers.size * SEARCH_COST > len(pooled):
            return ordered.compress(is_bin_start).take(numbers)
        return ordered[np.searchsorted(ordered_bins, numbers.astype(np.int32))]

    return Bins(get_values, Segments(sizes), bins[: len(old)], bins[len(old) :])


def _sort_within_segments(pooled: Floats, segments: Segments) -> tuple[Ints, Floats]:
    """The permutation that orders `pooled` by segment and then value, and the values in that order.

    Sorting integers is several times faster than argsort, so each element is packed into one:
    its segment, the leading bits of its value, and its index.
    """
    index_bits, segment_bits = (len(pooled) - 1).bit_length(), (len(segments.sizes) - 1).bit_length()
    index_mask = np.uint64(2**index_bits - 1)
    sortable = pooled.view(np.int64) >> 63
    sortable |= np.int64(-(2**63))
    sortable ^= pooled.view(np.int64)
    packed = sortable.view(np.uint64)
    if segment_bits:
        packed >>= np.uint64(segment_bits)
        prefixes = np.arange(len(segments.sizes), dtype=np.uint64) << np.uint64(64 - segment_bits)
        sides = packed.reshape(2, -1)
        sides |= segments.broadcast(prefixes)
    packed &= ~index_mask
    packed |= np.arange(len(pooled), dtype=np.uint64)
    packed.sort()
    order = (packed & index_mask).view(np.intp)
    ordered = pooled.take(order)
    # Values that differ only past the leading bits may be out of order, so those runs are sorted in full.
    is_descending = ordered[1:] < ordered[:-1]
    is_descending[2 * segments.starts[1:] - 1] = False
    if is_descending.any():
        prefixes = np.unique(packed[1:][is_descending] & ~index_mask)
        starts = np.searchsorted(packed, prefixes)
        runs = Segments(np.searchsorted(packed, prefixes | index_mask, side="right") - starts)
        members = np.arange(runs.sizes.sum()) + runs.broadcast(starts - runs.starts)
        sorted_members = members[np.lexsort((ordered[members], packed[members] & ~index_mask))]
        order[members], ordered[members] = order[sorted_members], ordered[sorted_members]
    return order, ordered
