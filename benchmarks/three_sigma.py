"""The baseline: fail if a column statistic is more than three standard deviations from the mean of its past values."""

from collections.abc import Sequence

import numpy as np
import polars as pl

SIGMA_COUNT = 3
MIN_RELEASE_COUNT = 3  # With fewer past values, the baseline passes.
RELATIVE_TOLERANCE = 1e-9  # A statistic that never varied may still differ by rounding.

type Statistics = dict[tuple[str | None, str], float]
"""By variable, or None for the table, and name."""


def compute_statistics(frame: pl.DataFrame) -> Statistics:
    statistics = {(None, "rows"): frame.height}
    for column in frame:
        statistics[column.name, "null share"] = column.null_count() / max(frame.height, 1)
        names = ("mean", "std", "min", "max", "median") if column.dtype.is_numeric() else ("n_unique",)
        statistics |= {(column.name, name): getattr(column, name)() for name in names}
    return {key: float(value) for key, value in statistics.items() if value is not None and np.isfinite(value)}


def find_alarms(past: Sequence[Statistics], current: Statistics) -> set[tuple[str | None, str]]:
    alarms = set()
    for key, value in current.items():
        values = np.array([statistics[key] for statistics in past if key in statistics])
        if len(values) >= MIN_RELEASE_COUNT:
            limit = SIGMA_COUNT * values.std(ddof=1) + RELATIVE_TOLERANCE * abs(values.mean())
            if abs(value - values.mean()) > limit:
                alarms.add(key)
    return alarms
