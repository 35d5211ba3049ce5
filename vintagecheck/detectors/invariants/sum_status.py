"""Which of the old vintage's column sums still hold in the paired rows."""

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.cache import cache_feature
from vintagecheck.profile.sums import ColumnSum, get_column_sums

CHECKSUM_TOLERANCE = 1e-13
"""Relative to the parts: a few units of float64 precision."""


@cache_feature
def get_intact_sums(comparison: Comparison) -> frozenset[ColumnSum]:
    return frozenset(
        column_sum for column_sum in get_column_sums(comparison.profile) or () if _is_intact(comparison, column_sum)
    )


@cache_feature
def get_intact_sum_variables(comparison: Comparison) -> frozenset[str]:
    return frozenset(name for column_sum in get_intact_sums(comparison) for name in column_sum.members)


def _is_intact(comparison: Comparison, column_sum: ColumnSum) -> bool:
    checksums = np.array([comparison.summaries[name].new.checksum for name in column_sum.members])
    total, parts = checksums[0], checksums[1:]
    return bool(abs(parts.sum() - total) <= CHECKSUM_TOLERANCE * np.abs(parts).sum())
