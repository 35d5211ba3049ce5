"""The metrics as the HTML report shows them."""

import re
from typing import Any

import polars as pl

from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.grid import ALL_ROWS, StatusGrid, sort_flagged_first

MAX_METRIC_ROWS = 4_000
_SIGNIFICANT_DIGITS = {
    # Cells and totals keep their cents, up to billions, and lose only floating-point noise.
    r"(sum|min|max|median)_(old|new)|old|new|source|target|delta|value|sum": 12,
    r"mean(_old|_new)?|lower|upper": 7,
    r".*": 4,
}
"""By the first pattern that matches a column's name."""
_DETAIL_COLUMNS = {
    "spearman": ("level", "n", "sum_old", "sum_new", "mre", "pearson", "spearman", "ks_statistic"),
    "effect": ("level", "test", "n_old", "n_new", "mean_old", "mean_new", "effect", "p_value"),
    "bucket_utc": ("level", "source", "target", "delta", "status"),
    "partition": ("level", "partition", "value", "lower", "upper", "status"),
}
"""The columns of a variable's table, by a column that only that command's metrics have."""
_TREND_STATUSES = {
    "pass": "within range",
    "warning": "outside range",
    "fail": "outside range",
    "unjudged": "too little history",
}


def build_metrics_table(outcome: Outcome, grid: StatusGrid) -> dict[str, Any]:
    metrics = outcome.metrics
    if "partition" in metrics.columns:
        metrics = _describe_trend_statuses(metrics)
    # Buckets and groups have no hierarchy to preserve, and there may be hundreds before the failing one.
    if metrics.height > MAX_METRIC_ROWS or "delta" in metrics.columns:
        metrics = sort_flagged_first(metrics, grid)
    metrics = metrics.head(MAX_METRIC_ROWS)
    metrics = metrics.with_columns(
        round_significant(column, _get_significant_digits(column.name)) for column in metrics if column.dtype.is_float()
    )
    if "level" in metrics.columns and metrics["level"].count():
        metrics = metrics.with_columns(pl.col("level").fill_null(ALL_ROWS))
    detail_columns = next(
        (columns for marker, columns in _DETAIL_COLUMNS.items() if marker in metrics.columns), metrics.columns[1:]
    )
    return {
        "columns": metrics.columns,
        "rows": metrics.rows(),
        "detailColumns": [name for name in detail_columns if name in metrics.columns],
    }


def _describe_trend_statuses(metrics: pl.DataFrame) -> pl.DataFrame:
    """Put the newest partition first, and say that an earlier one does not decide the verdict."""
    age = pl.int_range(pl.len()).reverse().over("variable", "level")
    status = pl.col("status").replace(_TREND_STATUSES)
    is_context = (age > 0) & pl.col("status").is_in(["fail", "warning"])
    described = pl.when(is_context).then(status + " (an earlier partition: not part of this verdict)").otherwise(status)
    return metrics.with_columns(status=described).sort(age, maintain_order=True)


def round_significant(values: pl.Series, digits: int) -> pl.Series:
    """Round to `digits` significant digits, but keep every digit of the integer part."""
    return values.round().zip_with(values.abs() >= 10**digits, values.round_sig_figs(digits))


def _get_significant_digits(column: str) -> int:
    return next(digits for pattern, digits in _SIGNIFICANT_DIGITS.items() if re.fullmatch(pattern, column))
