"""A digest of a variable's new values that a rebuild preserves and a new defect does not.

Rows fall into buckets by their keys in the old vintage, which an acceptance pins by its hash.
Each bucket sums logarithms, so that an error in a small row weighs as much as one in a large row.
"""

from typing import Any

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.cache import cache_feature
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.numerics.quantiles import compute_quantile

# Accepted files store sketches, so these five constants must not change between releases.
MAX_BUCKET_COUNT = 64
MIN_BUCKET_SIZE = 4  # So that no sum is one row's value.
POSITIVE_OFFSET = 5.0  # Added to each logarithm, so that a 1 that becomes 0 changes the sum.
NEGATIVE_OFFSET = 15.0  # So that a change of sign changes the sum.
SUM_DECIMALS = 2

# The limits of a rebuild, as differences of natural logarithms.
MAX_DRIFT = 0.12  # Of all rows together.
MAX_TYPICAL_SCATTER = 0.1  # Of the median row, around that drift.
MAX_BUCKET_RESIDUAL = 0.4  # One row that changes by half exceeds it.
MAX_SCATTER_RATIO = 7  # A bucket's scatter as a multiple of the median: 4.7 standard deviations of normal noise.
MAX_ADDED_CHANGES = (0.3, 2)  # Of the added rows' mean and maximum, which vary more since those rows may differ.


def compute_sketch(data: Comparison, name: str) -> dict[str, Any]:
    values = data.get_columns(name)[NEW].to_floats()
    with np.errstate(all="ignore"):
        is_nonzero = np.isfinite(values) & (values != 0)
        offsets = np.where(values < 0, NEGATIVE_OFFSET, POSITIVE_OFFSET)
        logs = np.where(is_nonzero, np.log(np.abs(values)) + offsets, np.isnan(values))
    paired_logs, added_logs = data.index.new.take(logs), logs[data.index.new.unpaired]
    is_paired_nonzero = data.index.new.take(is_nonzero)
    sums = np.concatenate([np.bincount(buckets, paired_logs) for buckets in _assign_buckets(data)])
    row_counts = np.concatenate([np.bincount(buckets, is_paired_nonzero) for buckets in _assign_buckets(data)])
    added_statistics = (added_logs.mean(), added_logs.max()) if len(added_logs) else ()
    return {
        "sums": sums.round(SUM_DECIMALS).tolist(),
        "rows": row_counts.astype(int).tolist(),
        "added": [round(float(statistic), SUM_DECIMALS) for statistic in added_statistics],
    }


@cache_feature
def _assign_buckets(data: Comparison) -> list[Ints]:
    """Each pair's bucket, by each key column, so that a period or a series falls into one bucket."""
    bucket_count = min(max(len(data.index) // MIN_BUCKET_SIZE, 1), MAX_BUCKET_COUNT)
    rows, keys = data.index.old.paired, data.pairing.keys
    if len(keys) == 1:
        return [rows % bucket_count]
    return [key.shown[OLD].rank("dense").fill_null(0).to_numpy()[rows].astype(np.intp) % bucket_count for key in keys]


def is_same_change(accepted: dict[str, Any], current: dict[str, Any]) -> bool:
    if len(accepted["sums"]) != len(current["sums"]):
        return False
    changes = np.subtract(current["sums"], accepted["sums"])
    is_informative = (np.array(current["rows"]) > 0) | (changes != 0)
    row_counts, changes = np.maximum(current["rows"], 1)[is_informative], changes[is_informative]
    drift = compute_quantile(changes / row_counts)
    residuals = np.abs(changes - drift * row_counts)
    scatter = residuals / np.sqrt(row_counts)
    typical_scatter = compute_quantile(scatter)
    is_outlier = (residuals > MAX_BUCKET_RESIDUAL) & (scatter > MAX_SCATTER_RATIO * typical_scatter)
    added = zip(accepted["added"], current["added"], MAX_ADDED_CHANGES, strict=False)
    return (
        abs(drift) < MAX_DRIFT
        and typical_scatter < MAX_TYPICAL_SCATTER
        and not is_outlier.any()
        and all(abs(new - old) < limit for old, new, limit in added)
    )
