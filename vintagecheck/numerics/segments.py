"""Reductions over runs of an array, so that one numpy call serves many variables and levels."""

from collections.abc import Callable

import numpy as np

from vintagecheck.model.arrays import Floats, Ints, Mask

type Sums = tuple[np.ndarray, ...]
CACHE_ELEMENT_COUNT = 65_536
"""How many elements of a few arrays stay in a processor's cache from one numpy call to the next."""


class Segments:
    def __init__(self, sizes: np.ndarray, is_isolated: bool = False) -> None:
        """`sizes` are all positive. An isolated segment is never measured together with others."""
        self.sizes, self._is_isolated = sizes, is_isolated
        self.ends = sizes.cumsum()
        self.starts = self.ends - sizes

    def sum(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)

    def count(self, flags: Mask) -> Ints:
        if len(self.sizes) == 1:
            return np.array([np.count_nonzero(flags)])
        return np.add.reduceat(flags, self.starts, dtype=np.intp)

    def min(self, values: np.ndarray) -> np.ndarray:
        return np.minimum.reduceat(values, self.starts)

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts)

    def sum_products(self, first: Floats, second: Floats) -> Sums:
        """The three arguments of `compute_correlation`."""
        return self._sum_product(first, second), self._sum_product(first, first), self._sum_product(second, second)

    def _sum_product(self, first: Floats, second: Floats) -> Floats:
        # Not BLAS, whose last digits depend on the number of threads.
        return np.einsum("i,i->", first, second)[None] if self._is_isolated else self.sum(first * second)

    def sum_in_chunks(self, compute_sums: Callable[..., Sums], *arrays: np.ndarray) -> Sums:
        """`compute_sums(segments, *arrays)`, called on cache-sized chunks of a long isolated segment."""
        if not self._is_isolated or self.sizes[0] <= CACHE_ELEMENT_COUNT:
            return compute_sums(self, *arrays)
        starts = range(0, self.sizes[0], CACHE_ELEMENT_COUNT)
        chunks = ([array[start : start + CACHE_ELEMENT_COUNT] for array in arrays] for start in starts)
        sums = [compute_sums(Segments(np.array([len(chunk[0])]), is_isolated=True), *chunk) for chunk in chunks]
        return tuple(np.sum(sums, axis=0))

    def count_indexes(self, indexes: Ints) -> Ints:
        """How many of the ascending `indexes` each segment has."""
        return indexes.searchsorted(self.ends) - indexes.searchsorted(self.starts)

    def find_segments(self, indexes: Ints) -> Ints:
        """The segment of each of the ascending `indexes`."""
        return np.arange(len(self.sizes)).repeat(self.count_indexes(indexes))

    def broadcast(self, values: np.ndarray) -> np.ndarray:
        """One value for each segment, in a shape that broadcasts against its elements."""
        return values if len(values) == 1 else np.repeat(values, self.sizes)


def compute_correlation(cross_products: Floats, first_squares: Floats, second_squares: Floats) -> Floats:
    return np.minimum(np.maximum(cross_products / np.sqrt(first_squares * second_squares), -1), 1)
