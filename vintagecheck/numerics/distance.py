"""How far apart two columns are, whatever their scale."""

import numpy as np

from vintagecheck.model.arrays import Floats

TINY = 1e-300
"""A floor for denominators."""


def compute_finite_difference(first: Floats, second: Floats) -> Floats:
    """abs(first - second) / (abs(first) + abs(second)) for finite values: from 0 (equal) to 1."""
    with np.errstate(all="ignore"):
        differences, magnitudes = np.subtract(first, second, dtype=float), np.abs(first) + np.abs(second)
        np.divide(np.abs(differences, out=differences), magnitudes, out=differences)
    return np.fmax(differences, 0, out=differences)


def compute_relative_difference(first: Floats, second: Floats) -> Floats:
    """The same where values may be NaN: 1 if one of the two is, and 0 if both are."""
    return np.where(np.isnan(first) != np.isnan(second), 1.0, compute_finite_difference(first, second))


def compute_column_distance(first: Floats, second: Floats) -> float:
    """The mean relative difference, over the rows where either has a value other than zero."""
    row_count = int(np.count_nonzero((np.abs(first) > 0) | (np.abs(second) > 0)))
    return float(compute_relative_difference(first, second).sum()) / max(row_count, 1)


def compute_unit_ranks(values: Floats) -> Floats:
    """Average ranks along the last axis, scaled so that a dot product is Spearman's coefficient."""
    rows = np.atleast_2d(np.nan_to_num(values))
    doubled_ranks = np.array(
        [
            np.searchsorted(ordered, row) + np.searchsorted(ordered, row, "right")
            for ordered, row in zip(np.sort(rows), rows, strict=True)
        ]
    )
    centered = doubled_ranks - float(rows.shape[1])
    norms = np.sqrt((centered**2).sum(axis=1, keepdims=True))
    return (centered / np.maximum(norms, TINY)).reshape(values.shape)


def compute_spearman(first: Floats, second: Floats) -> float:
    return float(compute_unit_ranks(first) @ compute_unit_ranks(second))
