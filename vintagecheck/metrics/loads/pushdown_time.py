"""A time column in SQL: its value in seconds since 1970, and the window as a WHERE clause."""

import math
from dataclasses import dataclass
from datetime import UTC
from typing import TYPE_CHECKING

import polars as pl

from vintagecheck.metrics.loads.buckets import TimeBucketSpec, parse_timestamps
from vintagecheck.readers.sql.dialects import DIALECTS
from vintagecheck.readers.table import Table

if TYPE_CHECKING:
    from vintagecheck.readers.sql.database import Database

MAX_UTC_OFFSET_SECONDS = 86_400
MAX_EPOCH_SECONDS = 60_000_000_000
"""`parse_timestamps` takes a larger number for no time."""
# SQLite also accepts February 30, a bare time and a Julian day, and it rounds a fraction of a second up.
_SQLITE_TEXT_EPOCH = (
    "CASE WHEN date(substr({0}, 1, 10), '+0 days') = substr({0}, 1, 10) "
    "AND (length({0}) = 10 OR substr({0}, 11) GLOB '[ T][0-9][0-9]:*') "
    "THEN CAST(strftime('%s', iif(substr({0}, 20, 1) = '.', "
    "substr({0}, 1, 19) || ltrim(substr({0}, 21), '0123456789'), {0})) AS INTEGER) END"
)
_SQLITE_TEXT_IS_NAIVE = "NOT ({0} GLOB '*:*[-+][0-9][0-9]:[0-9][0-9]' OR {0} GLOB '*:*Z')"
_SQLITE_INTEGER_EPOCH = (
    f"CASE WHEN typeof({{0}}) = 'integer' AND {{0}} BETWEEN -{MAX_EPOCH_SECONDS} AND {MAX_EPOCH_SECONDS} THEN {{0}} END"
)


@dataclass(frozen=True)
class TimeSql:
    """The parts of a query that groups by time."""

    slot: str
    """The start of a row's slot in seconds since 1970. No bucket boundary lies inside a slot."""
    where: str
    guards: list[str]
    """Conditions that hold for a row whose time SQL would misread."""


def build_epoch_sql(database: Database, sample: Table, name: str) -> str | None:
    """SQL for a time column in whole seconds since 1970, taking naive values as UTC. None if SQL cannot parse it."""
    name = sample.find_column(name, "--time")
    stored, column = sample.get_stored_columns([name])[0], database.quote_identifier(name)
    template = None
    if stored.dtype in (pl.Date, pl.Datetime) and database.dialect in DIALECTS:
        template = DIALECTS[database.dialect].epoch_seconds
    elif database.dialect == "sqlite" and stored.dtype == pl.String and not sample.options.null:
        template = _SQLITE_TEXT_EPOCH if stored.str.contains(r"^\d{4}-\d\d-\d\d").all() else None
    elif database.dialect == "sqlite" and stored.dtype == pl.Int64:
        template = _SQLITE_INTEGER_EPOCH if parse_timestamps(sample, name).dt.epoch("s").equals(stored) else None
    return template and template.format(column)


def build_window_sql(epoch: str, clock: TimeBucketSpec) -> str:
    """A WHERE clause that keeps at least the rows in the window. The caller applies the exact window to them."""
    return _build_where(epoch, clock, 0 if _is_utc(clock) else MAX_UTC_OFFSET_SECONDS)


def build_time_sql(database: Database, sample: Table, name: str, clock: TimeBucketSpec) -> TimeSql | None:
    """None if the buckets of `clock` cannot be computed exactly in SQL."""
    epoch = build_epoch_sql(database, sample, name)
    if epoch is None or any(edge and edge.microsecond for edge in (clock.start, clock.stop)):
        return None
    name = sample.find_column(name, "--time")
    dtype, column = sample.get_stored_columns([name])[0].dtype, database.quote_identifier(name)
    guards = [f"({epoch} IS NULL AND {column} IS NOT NULL)"] if database.dialect == "sqlite" else []
    where = _build_where(epoch, clock, 0)
    is_naive = isinstance(dtype, pl.Datetime) and dtype.time_zone is None
    if (dtype == pl.Date and clock.zone != "UTC") or (is_naive and clock.data_zone != "UTC"):
        return None
    if not _is_utc(clock) and dtype == pl.String:
        guards.append(_SQLITE_TEXT_IS_NAIVE.format(column))
        # A naive value may be in the window although its UTC reading is not, so the guard must see it.
        where = where and f"{where} OR {guards[-1]}"
    return TimeSql(DIALECTS[database.dialect].floor_to_multiple.format(epoch, clock.slot_seconds), where, guards)


def _is_utc(clock: TimeBucketSpec) -> bool:
    return clock.zone == clock.data_zone == "UTC"


def _build_where(epoch: str, clock: TimeBucketSpec, margin_seconds: int) -> str:
    bounds = []
    if clock.start:
        bounds.append(f"{epoch} >= {math.floor(clock.start.replace(tzinfo=UTC).timestamp()) - margin_seconds}")
    if clock.stop:
        bounds.append(f"{epoch} < {math.ceil(clock.stop.replace(tzinfo=UTC).timestamp()) + margin_seconds}")
    # A row without a time may belong to any window.
    return f"WHERE {epoch} IS NULL OR ({' AND '.join(bounds)})" if bounds else ""
