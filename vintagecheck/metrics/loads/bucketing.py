"""Aggregating one side of a load by time bucket."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

import polars as pl

from vintagecheck.metrics.loads.aggregates import COUNT, Aggregated, Measure, aggregate_table
from vintagecheck.metrics.loads.buckets import TimeBucketSpec, parse_timestamp_range
from vintagecheck.metrics.loads.pushdown import aggregate_in_database, build_epoch_sql, build_window_sql
from vintagecheck.readers import dates
from vintagecheck.readers.table import Table

if TYPE_CHECKING:
    from vintagecheck.readers.sql.database import Database

type BucketRange = tuple[datetime, datetime]

_SUM_KINDS = ("sum", "size")


@dataclass(frozen=True)
class BucketRequest:
    table: Table
    """Only a sample if there is a `database`."""
    database: Database | None
    time_column: str
    sum_columns: dict[str, str]
    """This side's name for each column of --sum."""
    needs_rows: bool


@dataclass(frozen=True)
class BucketedSide:
    aggregated: Aggregated
    row_buckets: pl.Series
    """Each row's bucket. Empty if the rows were not read."""
    ambiguous_ranges: Sequence[BucketRange] = ()
    """The two buckets of each local time that the end of daylight saving time repeats."""


def aggregate_by_bucket(request: BucketRequest, spec: TimeBucketSpec) -> BucketedSide:
    columns = dict.fromkeys(request.sum_columns.values())
    side = _aggregate_side(request, [COUNT, *(Measure(kind, name) for name in columns for kind in _SUM_KINDS)], spec)
    frame = side.aggregated.frame
    renamed = {
        f"{kind}:{name}": frame[f"{kind}:{column}"]
        for name, column in request.sum_columns.items()
        for kind in _SUM_KINDS
    }
    frame = pl.DataFrame(frame.select("bucket", "count").to_dict() | renamed)
    return replace(side, aggregated=replace(side.aggregated, frame=frame))


def _aggregate_side(request: BucketRequest, measures: list[Measure], spec: TimeBucketSpec) -> BucketedSide:
    table, database, no_buckets = request.table, request.database, pl.Series(dtype=dates.TIMESTAMP)
    if database and table.height:
        time = request.time_column, spec
        if not request.needs_rows and (aggregated := aggregate_in_database(database, table, (), measures, time)):
            return BucketedSide(aggregated, no_buckets)
        epoch = build_epoch_sql(database, table, request.time_column)
        table = database.read_query("*", build_window_sql(epoch, spec) if epoch else "", table.options)
    if not table.height:
        return BucketedSide(aggregate_table(table, (), measures, no_buckets), no_buckets)
    table = table.cache_columns([table.find_column(name, "--sum") for name in request.sum_columns.values()])
    times = parse_timestamp_range(table, table.find_column(request.time_column, "--time"), spec)
    earliest, latest = pl.col("earliest"), pl.col("latest")
    if spec.window:
        rows = times.select(pl.arg_where(spec.is_inside(earliest))).to_series().to_numpy()
        table, times = table.select_rows(rows, "outside the window"), times[rows]
    buckets = times.select(spec.to_bucket_start(earliest)).to_series()
    ranges = times.filter(earliest != latest).select(spec.to_bucket_start(earliest), spec.to_bucket_start(latest))
    ambiguous_ranges = ranges.filter(earliest != latest).unique().rows()
    return BucketedSide(aggregate_table(table, (), measures, buckets), buckets, ambiguous_ranges)


def merge_ambiguous_buckets(sides: Sequence[BucketedSide]) -> list[BucketedSide]:
    """Merge, on both sides, the buckets that the naive timestamps of either side cannot tell apart."""
    ranges = _unite_ranges([bucket_range for side in sides for bucket_range in side.ambiguous_ranges])
    if not ranges:
        return list(sides)
    bucket = pl.col("bucket")
    merged = pl.coalesce(*(pl.when(bucket.is_between(first, last)).then(first) for first, last in ranges), bucket)
    return [
        BucketedSide(
            replace(
                side.aggregated, frame=side.aggregated.frame.group_by(bucket=merged).agg(pl.exclude("bucket").sum())
            ),
            side.row_buckets.to_frame("bucket").select(merged).to_series(),
        )
        for side in sides
    ]


def _unite_ranges(ranges: list[BucketRange]) -> list[BucketRange]:
    united: list[BucketRange] = []
    for first, last in sorted(ranges):
        if united and first <= united[-1][1]:
            united[-1] = united[-1][0], max(last, united[-1][1])
        else:
            united.append((first, last))
    return united
