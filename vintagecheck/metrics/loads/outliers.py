"""Robust z-scores of the values on which the two sides of a load disagree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.metrics.loads.bucketing import BucketedSide, BucketRequest
from vintagecheck.metrics.loads.deltas import BUCKET_UTC_FORMAT
from vintagecheck.metrics.memory_budget import SeriesLoader, SeriesStore, count_column_workers, get_series_store
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.metrics.parallel import map_parallel
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints
from vintagecheck.numerics.quantiles import compute_robust_scale
from vintagecheck.readers.table import Table

BUCKET_SCORE_SCHEMA = pl.Schema({"variable": pl.String, "level": pl.String, "score": pl.Float64})
MIN_VALUE_COUNT = 8
"""Fewer values give no usable estimate of their spread."""


@dataclass(frozen=True)
class RowScores:
    side: int
    table: Table
    column: str
    load_series: SeriesLoader

    @property
    def rows(self) -> Ints:
        """The rows whose value the other side does not confirm."""
        return self.load_series()[0].to_numpy()

    @property
    def scores(self) -> Floats:
        return self.load_series()[1].to_numpy()


def _retain_scores(store: SeriesStore, values: Floats, rows: Ints) -> SeriesLoader:
    return store.retain_series(pl.Series(rows), pl.Series(compute_z_scores(values, rows)))


@np.errstate(all="ignore")
def compute_z_scores(values: Floats, indexes: Ints) -> Floats:
    """The robust z-score of the values at `indexes` among all `values`. NaN where it is undefined."""
    finite = values[np.isfinite(values)]
    if len(finite) < MIN_VALUE_COUNT:
        return np.full(len(indexes), np.nan)
    center, scale = compute_robust_scale(finite)
    return np.abs(values[indexes] - center) / scale


def score_changed_rows(tables: PairedTables, changed: Mapping[str, Ints]) -> list[RowScores]:
    """Score the target's changed and extra rows in each column."""
    target_rows, store = tables.index.new, get_series_store(tables)

    def score_column(name: str) -> RowScores | None:
        rows = np.concatenate([target_rows.paired[changed[name]], target_rows.unpaired])
        values = _read_numbers(tables.new, name) if len(rows) else None
        return None if values is None else RowScores(NEW, tables.new, name, _retain_scores(store, values, rows))

    return list(filter(None, map_parallel(score_column, changed, count_column_workers(tables.new))))


def score_unconfirmed_rows(
    sides: Sequence[BucketedSide], requests: Sequence[BucketRequest], deltas: pl.DataFrame
) -> list[RowScores]:
    """Without a key: score the rows of the buckets whose sum differs, unless the other side has the same value."""
    readable = [side for side in (NEW, OLD) if not sides[side].aggregated.in_database and len(sides[side].row_buckets)]
    results, store = [], SeriesStore(requests[NEW].table)
    for name in requests[NEW].sum_columns if readable else ():
        labels = deltas.filter("differs", variable=f"sum:{name}")["bucket_utc"]
        if labels.is_empty():
            continue
        tables = [sides[side].aggregated.table for side in readable]
        columns = [
            table.find_column(requests[side].sum_columns[name], "--sum")
            for side, table in zip(readable, tables, strict=True)
        ]
        values, *other_values = map(_read_numbers, tables, columns, strict=True)
        if values is None:
            continue
        buckets = labels.str.to_datetime(BUCKET_UTC_FORMAT, time_unit="us")
        rows = np.flatnonzero(sides[readable[0]].row_buckets.is_in(buckets.implode(), nulls_equal=True).to_numpy())
        if other_values and other_values[0] is not None:
            rows = rows[~np.isin(values[rows], other_values[0])]
        results.append(RowScores(readable[0], tables[0], columns[0], _retain_scores(store, values, rows)))
    return results


def _read_numbers(table: Table, name: str) -> Floats | None:
    stored = table.get_stored_columns([name])[0]
    if table.declares_types and not stored.dtype.is_numeric():
        return None
    column = table.read_column(name, None, stored)
    return column.to_floats() if column.kind == "number" else None


def score_differing_buckets(deltas: pl.DataFrame) -> pl.DataFrame:
    """The `variable`, `level` and `score` of each whole bucket that differs, among the source's buckets."""
    scored = [
        buckets.filter("differs").select(
            "variable",
            "level",
            score=compute_z_scores(buckets["source"].to_numpy(), np.flatnonzero(buckets["differs"])),
        )
        for buckets in deltas.filter(~pl.col("partial")).partition_by("variable")
    ]
    return pl.concat([pl.DataFrame(schema=BUCKET_SCORE_SCHEMA), *scored])
