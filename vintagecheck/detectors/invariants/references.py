"""A row's own past, which tells which member of a broken relation is at fault."""

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.rows.periods import find_latest_old_rows
from vintagecheck.metrics.row_values import get_positions, read_old_values, read_values
from vintagecheck.model.arrays import OLD, Floats, Ints


def read_reference_values(comparison: Comparison, name: str, rows: Ints) -> Floats:
    """For each of the new `rows`, its old value, or else the latest old value of its series, or else NaN."""
    values, is_added = read_old_values(comparison, name, rows), get_positions(comparison)[rows] < 0
    if is_added.any():
        latest = find_latest_old_rows(comparison, rows[is_added])
        values[is_added] = np.where(latest >= 0, read_values(comparison, name, OLD)[latest], np.nan)
    return values
