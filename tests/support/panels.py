"""Tables of series over time, and the Comparison that a detector receives for them."""

from datetime import date, timedelta

import numpy as np
import polars as pl

import vintagecheck

SERIES_CHECKS = [
    "added_rows",
    "added_wrong_column",
    "incomplete_period",
    "moved_series",
    "period_column",
    "repeated_period",
    "rewritten_history",
    "running_total",
]
PANEL_KEY = ["area", "day"]


def capture_comparison(old, new, **options):
    captured = []

    @vintagecheck.check("capture", "Records its input.")
    def record_comparison(comparison, _judge):
        captured.append(comparison)
        return []

    vintagecheck.compare(old, new, checks=[record_comparison], check=["capture"], **options)
    return captured[0]


def generate_walks(series_count=20, period_count=50, noise=0.03, seed=0):
    """Return a matrix of geometric random walks of different sizes, with a row for each series."""
    random = np.random.default_rng(seed)
    steps = random.normal(0, noise, (series_count, period_count))
    return np.rint(random.lognormal(9, 1, (series_count, 1)) * np.exp(np.cumsum(steps, axis=1)))


def build_panel(day_step=1, **matrices):
    """Return a long table with a variable for each matrix. NaN becomes null."""
    series_count, period_count = next(iter(matrices.values())).shape
    days = [str(date(2021, 1, 4) + timedelta(day_step * index)) for index in range(period_count)]
    keys = {
        "area": np.repeat([f"A{index:03}" for index in range(series_count)], period_count),
        "day": days * series_count,
    }
    return pl.DataFrame(keys | {name: pl.Series(values.ravel(), nan_to_null=True) for name, values in matrices.items()})


def split_panel(added_count=1, **options):
    """Return the old and the new vintage of a panel whose last `added_count` periods are added."""
    new = build_panel(**options)
    return new.filter(pl.col("day") < new["day"].unique().sort()[-added_count]), new


def replace_cells(matrix, index, change):
    """Return a copy of `matrix` with `change(matrix[index])` at `index`."""
    result = matrix.copy()
    result[index] = change(matrix[index])
    return result


def find_series_errors(old, new, key=PANEL_KEY, **options):
    result = vintagecheck.compare(old, new, key, check=SERIES_CHECKS, **options)
    return [finding for finding in result.findings if finding.severity == "error"]


def summarize_errors(old, new, **options):
    errors = find_series_errors(old, new, **options)
    return sorted((finding.check, finding.variable, finding.cause, finding.count) for finding in errors)
