"""Some rows of a column that were shuffled among themselves, while the rest stayed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.metrics.paired_column import PairedColumn
from vintagecheck.model.arrays import Ints, Mask
from vintagecheck.numerics.distance import compute_spearman
from vintagecheck.numerics.permutations import compute_sorted_distance_ratio, has_identical_values
from vintagecheck.numerics.quantiles import compute_quantile
from vintagecheck.numerics.runs import find_best_run, score_votes


@dataclass(frozen=True)
class Cutoff:
    """A relative difference: `multiple` times the column's usual one plus `offset`, and at most `ceiling`."""

    multiple: float
    offset: float
    ceiling: float

    def get_value(self, usual_difference: float) -> float:
        return min(self.multiple * usual_difference + self.offset, self.ceiling)


@dataclass(frozen=True)
class ShuffledRowParameters:
    min_exact_count: int = 3  # Two rows are an exchange, which the `outlier` check names.
    max_spearman: float = 0.6
    usual_quantile: float = 0.4  # Below the median, since up to half of the rows may be shuffled.
    far: Cutoff = Cutoff(8, 0.02, 0.45)
    near: Cutoff = Cutoff(4, 0.01, 0.3)
    min_far_to_near: float = 1.5  # In a revision's tail, each step further out holds fewer rows.
    min_far_steps: int = 10  # Of the last digit.
    min_scattered_count: int = 5
    min_scattered_share: float = 0.01
    max_usual_differences: tuple[float, float] = (0.12, 0.02)  # For scattered rows; the second in a signed variable.
    # Beside a run that was revised, a block shows only at the higher cutoff.
    block_cutoffs: tuple[Cutoff, ...] = (Cutoff(3, 0.002, 0.3), Cutoff(3, 0.1, 0.3))
    min_block_count: int = 6
    min_block_share: float = 0.04
    varied_distinct_count: int = 12  # Or four in five of the rows distinct.
    max_zero_share: float = 0.3
    collapsed_spearman: float = 0.2  # Plus 1.5 standard errors.
    max_remainder: float = 0.25  # Of the distance from old to new, when both are sorted.


def find_permuted_rows(column: PairedColumn, parameters: ShuffledRowParameters) -> Ints | None:
    """Where the rest of the column was not revised, the values that moved can be followed exactly."""
    has_same_values = not (column.features.statistics.ks_statistic[column.variable_index] > 0).any()
    count = column.changed_count
    if count < parameters.min_exact_count or not (has_same_values or 2 * count < len(column)):
        return None
    changed = np.flatnonzero(column.old != column.new)
    old, new = column.old[changed], column.new[changed]
    is_permuted = has_same_values or (
        has_identical_values(old, new) and compute_spearman(old, new) < parameters.max_spearman
    )
    # Counts that each moved by one can trade values by chance.
    return changed if is_permuted and np.ptp(old) > 2 * column.resolution else None


def find_shuffled_rows(column: PairedColumn, parameters: ShuffledRowParameters) -> Ints | None:
    """A block or a scattering of rows that kept its distribution and lost its order, in a revised column."""
    is_sized = column.is_large | (np.abs(column.new) >= column.typical_magnitude)
    usual = compute_quantile(column.differences.compress(is_sized), parameters.usual_quantile)
    for rows in _iter_suspect_rows(column, parameters, is_sized, usual):
        old, new = column.old[rows], column.new[rows]
        max_spearman = min(parameters.collapsed_spearman + 1.5 / math.sqrt(len(rows)), parameters.max_spearman)
        if (
            max(float(np.mean(old == 0)), float(np.mean(new == 0))) <= parameters.max_zero_share
            and compute_quantile(column.differences[rows]) > parameters.near.multiple * usual
            and len(np.unique(old)) >= min(0.8 * len(rows), parameters.varied_distinct_count)
            and compute_spearman(np.abs(old), np.abs(new)) < max_spearman
            and compute_sorted_distance_ratio(old, new) < parameters.max_remainder
        ):
            return rows
    return None


def _iter_suspect_rows(
    column: PairedColumn, parameters: ShuffledRowParameters, is_sized: Mask, usual: float
) -> Iterator[Ints]:
    for cutoff in sorted({cutoff.get_value(usual) for cutoff in parameters.block_cutoffs}):
        run = find_best_run(score_votes(is_sized & (column.differences > cutoff), is_sized))
        if run.stop - run.start >= max(parameters.min_block_count, parameters.min_block_share * len(column)):
            yield np.arange(run.start, run.stop)
    if usual > parameters.max_usual_differences[column.is_signed]:
        return
    is_far = is_sized & (column.differences > parameters.far.get_value(usual))
    is_far &= np.abs(column.new - column.old) >= min(
        parameters.min_far_steps * column.resolution, 2 * column.typical_magnitude
    )
    near_count = int(np.count_nonzero(is_sized & ~is_far & (column.differences > parameters.near.get_value(usual))))
    min_count = max(parameters.min_scattered_count, parameters.min_scattered_share * int(is_sized.sum()))
    if is_far.sum() >= max(min_count, parameters.min_far_to_near * near_count):
        yield np.flatnonzero(is_far)
