"""The series of each measure and group by partition, and the measurements that the checks of `trend` evaluate."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from vintagecheck.metrics.loads.aggregates import COUNTING, Aggregated, Measure, list_label_columns
from vintagecheck.metrics.loads.partitions import Timeline
from vintagecheck.model.outcome import IS_ROW_VALUE
from vintagecheck.readers.table import Table

_ORDER_STATISTICS = ("min", "max", "median")
_TOTALS = ("sum", "mean")
"""They reveal a row's value if a group has only one distinct value."""


@dataclass(frozen=True)
class Trend:
    aggregates: list[Aggregated]
    metrics: pl.DataFrame
    """Each measure and group by partition, with the limits that the partitions before it set."""
    timeline: Timeline
    unlabelled_row_count: int
    median_partition_size: float

    @property
    def tables(self) -> list[Table]:
        return [self.aggregates[0].table]

    @property
    def newest(self) -> str | None:
        """The partition to evaluate."""
        return self.timeline.labels[-1] if len(self.timeline.labels) else None


def list_required_measures(measures: Sequence[Measure]) -> list[Measure]:
    """`measures`, and those that `build_series` needs besides."""
    extremes = (Measure(kind, item.column) for item in measures if item.kind in _TOTALS for kind in ("min", "max"))
    return list(dict.fromkeys([Measure("count"), *measures, *extremes]))


def build_series(
    frame: pl.DataFrame, partitions: pl.Series, group_count: int, measures: Sequence[Measure]
) -> pl.DataFrame:
    """A row for each measure, group and partition, in that order. `frame` has the partition as g0, then the groups."""
    group_labels = list_label_columns(group_count + 1)[1:]
    level = pl.concat_str(group_labels, separator=" | ") if group_labels else pl.lit(None, pl.String)
    frame = frame.with_columns(level=level).filter(pl.col("g0").is_in(partitions.implode()))
    grid = frame.select("level").unique().sort("level")
    grid = grid.join(partitions.to_frame("g0"), how="cross", maintain_order="left_right")
    grid = grid.join(frame, on=["level", "g0"], how="left", nulls_equal=True, maintain_order="left")
    # A group's series starts with its first rows. After that, no rows is a count and sum of zero.
    has_started = pl.col("count").is_not_null().cum_sum().over("level") > 0
    parts = []
    for measure in measures:
        values = grid[measure.name].cast(pl.Float64)
        columns: dict[str, pl.Expr | pl.Series] = {
            "variable": pl.lit(measure.name),
            "level": pl.col("level"),
            "partition": pl.col("g0"),
            "value": values.fill_null(0) if measure.kind in (*COUNTING, "sum") else values,
            "has_started": has_started,
            IS_ROW_VALUE: _flag_row_values(grid, measure),
        }
        parts.append(grid.with_columns(**columns).select(list(columns)))
    return pl.concat(parts)


def _flag_row_values(grid: pl.DataFrame, measure: Measure) -> pl.Expr:
    """Flag a whole series if any of its values is a row's, because later limits are computed from that value."""
    if measure.kind not in _TOTALS:
        return pl.lit(measure.kind in _ORDER_STATISTICS)
    is_constant = grid[f"min:{measure.column}"] == grid[f"max:{measure.column}"]
    return pl.lit(is_constant.fill_null(False)).any().over("level")
