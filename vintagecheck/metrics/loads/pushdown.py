"""Aggregates computed inside a database, where they equal those of its rows."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from vintagecheck.metrics.loads.aggregates import AGGREGATES, COUNTING, Aggregated, Measure, format_group_labels
from vintagecheck.metrics.loads.buckets import TimeBucketSpec
from vintagecheck.metrics.loads.pushdown_time import TimeSql, build_epoch_sql, build_time_sql, build_window_sql
from vintagecheck.model.errors import InputError
from vintagecheck.readers import dates
from vintagecheck.readers.sql.dialects import DIALECTS, Dialect
from vintagecheck.readers.table import Table

if TYPE_CHECKING:
    from vintagecheck.readers.sql.database import Database

__all__ = ["aggregate_in_database", "build_epoch_sql", "build_window_sql"]

MAX_INFERENCE_ROW_COUNT = 1_000_000
"""The frequencies of a text column's values are scaled down to this many rows to infer its type."""


@dataclass(frozen=True)
class _SqlColumn:
    quoted_name: str
    dtype: pl.DataType
    """In the sample."""
    dialect: Dialect

    @property
    def is_text(self) -> bool:
        """True also if the sample holds only nulls, since the type is then unknown."""
        return self.dtype in (pl.String, pl.Null)

    @property
    def group_terms(self) -> list[str]:
        return [self.quoted_name, *([self.dialect.exact_text.format(self.quoted_name)] if self.is_text else [])]

    def build_operand(self, kind: str) -> str:
        if kind == "distinct" and self.is_text:
            return f"CASE WHEN {self.quoted_name} IS NOT NULL THEN {self.group_terms[-1]} END"
        if self.dtype.is_float():
            return self.dialect.exported_float.format(self.quoted_name)
        # MySQL rounds the mean of integers and decimals to four more digits.
        return self.dialect.double.format(self.quoted_name) if kind == "mean" else self.quoted_name


def aggregate_in_database(
    database: Database,
    sample: Table,
    by: Sequence[str],
    measures: Sequence[Measure],
    time: tuple[str, TimeBucketSpec] | None = None,
) -> Aggregated | None:
    """The result of `aggregate_table`, from a GROUP BY. None if SQL might differ; the caller then reads the rows."""
    if database.dialect not in DIALECTS:
        return None
    measured_names = dict.fromkeys(measure.column for measure in measures if measure.column)
    columns = {name: _describe_column(database, sample, name) for name in (*by, *measured_names)}
    if not all(_is_supported(measure, columns, sample) for measure in measures):
        return None
    time_sql = build_time_sql(database, sample, *time) if time else None
    if time and not time_sql:
        return None
    try:
        if not all(_is_countable(database, sample, columns[name]) for name in measured_names if columns[name].is_text):
            return None
        result = _query_aggregates(database, sample, [columns[name] for name in by], measures, columns, time_sql)
    except InputError:
        # An overflow, or a type without equality. An error of the relation itself recurs when its rows are read.
        return None
    return _build_aggregated(result, sample, len(by), measures, time[1] if time else None)


def _describe_column(database: Database, sample: Table, name: str) -> _SqlColumn:
    name = sample.find_column(name, "this command")
    dtype = sample.get_stored_columns([name])[0].dtype
    return _SqlColumn(database.quote_identifier(name), dtype, DIALECTS[database.dialect])


def _is_supported(measure: Measure, columns: dict[str, _SqlColumn], sample: Table) -> bool:
    if measure.column is None:
        return True
    has_sql = AGGREGATES[measure.kind][1] is not None
    # SQL would take a --null code for a value.
    return (
        has_sql and not sample.options.null and (measure.kind in COUNTING or columns[measure.column].dtype.is_numeric())
    )


def _is_countable(database: Database, sample: Table, column: _SqlColumn) -> bool:
    """Whether reading a text column keeps every distinct value distinct and non-null.

    Reading trims text, and may take an empty string or `NA` for null, or `1.0` for `1`.
    """
    clauses = f"WHERE {column.quoted_name} IS NOT NULL GROUP BY {', '.join(column.group_terms)}"
    histogram = database.read_query(f"{column.quoted_name} AS c0, COUNT(*) AS c1", clauses, sample.options)
    if not histogram.height:
        return True
    stored, frequencies = histogram.get_stored_columns(histogram.names)
    scale = min(MAX_INFERENCE_ROW_COUNT / frequencies.sum(), 1)
    repeated = stored.gather(np.repeat(np.arange(len(stored)), np.ceil(frequencies.to_numpy() * scale).astype(int)))
    values = histogram.read_column(histogram.names[0], None, repeated).values
    return not values.has_nulls() and values.n_unique() == len(stored)


def _query_aggregates(
    database: Database,
    sample: Table,
    group_columns: Sequence[_SqlColumn],
    measures: Sequence[Measure],
    columns: dict[str, _SqlColumn],
    time_sql: TimeSql | None,
) -> Table:
    """A row for each group: its labels, each measure, whether a guard holds for any of its rows, and its row count."""
    labels = [time_sql.slot] if time_sql else [column.quoted_name for column in group_columns]
    group_terms = [time_sql.slot] if time_sql else [term for column in group_columns for term in column.group_terms]
    aggregates = [
        str(AGGREGATES[measure.kind][1]).format(
            columns[measure.column].build_operand(measure.kind) if measure.column else "*"
        )
        for measure in measures
    ]
    guards = [guard for column in columns.values() for guard in _build_guards(database, column)]
    guards += time_sql.guards if time_sql else []
    is_misread = f"MAX(CASE WHEN {' OR '.join(guards)} THEN 1 ELSE 0 END)" if guards else "0"
    terms = [*labels, *aggregates, is_misread, "COUNT(*)"]
    select_list = ", ".join(f"{term} AS c{index}" for index, term in enumerate(terms))
    clauses = f"{time_sql.where if time_sql else ''} GROUP BY {', '.join(group_terms)}"
    return database.read_query(select_list, clauses, sample.options)


def _build_guards(database: Database, column: _SqlColumn) -> list[str]:
    """Conditions that hold for a cell which reading would report as bad, and SQL would add or count."""
    if column.dtype in (pl.Date, pl.Datetime) and (epoch := column.dialect.epoch_seconds):
        return [f"({epoch.format(column.quoted_name)} IS NULL AND {column.quoted_name} IS NOT NULL)"]
    if not column.dtype.is_numeric():
        return []
    # SQLite allows text and floats in any column, and orders text after every number.
    if column.dtype.is_integer() and database.dialect != "sqlite":
        return []
    return [f"NOT ({column.quoted_name} BETWEEN -{sys.float_info.max} AND {sys.float_info.max})"]


def _build_aggregated(
    result: Table, sample: Table, group_count: int, measures: Sequence[Measure], clock: TimeBucketSpec | None
) -> Aggregated | None:
    *columns, is_misread, row_counts = result.get_stored_columns(result.names)
    if is_misread.cast(pl.Int64).sum():
        return None
    label_names = ["bucket"] if clock else [f"g{index}" for index in range(group_count)]
    labels, values = columns[: len(label_names)], [_cast_measure(column) for column in columns[len(label_names) :]]
    if not all(column.is_finite().all() for column in values):
        return None
    names = [*label_names, *(measure.name for measure in measures)]
    frame = pl.DataFrame(dict(zip(names, [*labels, *values], strict=True)))
    if clock:
        slot_starts = pl.from_epoch(pl.col("bucket").cast(pl.Int64), "s").cast(dates.TIMESTAMP)
        frame = frame.group_by(bucket=clock.to_bucket_start(slot_starts)).agg(pl.exclude("bucket").sum())
    frame = format_group_labels(frame, group_count)
    if frame.select(label_names).is_duplicated().any():
        return None  # Labels that differ only in padding are one group, and a mean or distinct count cannot be merged.
    metadata = result.metadata | {"rows": int(row_counts.cast(pl.Int64).sum()), "aggregated_in_database": True}
    return Aggregated(replace(sample, metadata=metadata), frame, in_database=True)


def _cast_measure(column: pl.Series) -> pl.Series:
    if column.dtype.is_integer():
        return column
    is_whole = isinstance(column.dtype, pl.Decimal) and column.dtype.scale == 0
    return column.cast(pl.Int128 if is_whole else pl.Float64)
