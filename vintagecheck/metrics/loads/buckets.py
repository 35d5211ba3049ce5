"""Time buckets, and the window that is checked."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from vintagecheck.model.errors import InputError
from vintagecheck.readers import dates
from vintagecheck.readers.column import to_text
from vintagecheck.readers.declared import cast_to_declared_type
from vintagecheck.readers.numeric_dates import TimeKind, parse_numeric_times
from vintagecheck.readers.table import Table

type Occurrence = Literal["earliest", "latest"]
"""Which instant a local time means when the end of daylight saving time repeats it."""

OCCURRENCES: tuple[Occurrence, ...] = ("earliest", "latest")
NO_TIME = "(no time)"
SECONDS_PER_DAY = 86_400
UTC_OFFSET_STEP_SECONDS = 900  # Every UTC offset in use is a multiple of 15 minutes.
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": SECONDS_PER_DAY, "w": SECONDS_PER_DAY, "mo": SECONDS_PER_DAY}
_TIME_OF_DAY = r"\d:\d\d"
_UTC_OFFSET = r"(?i)\d:\d\d.*(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?)\s*$"


@dataclass(frozen=True)
class TimeBucketSpec:
    """Buckets of one length in one zone, and the window that is checked. Timestamps are in UTC, without a zone."""

    every: str
    zone: str
    """The zone of the buckets, and of dates without a time of day."""
    start: datetime | None
    stop: datetime | None
    data_zone: str = ""
    """The zone of naive timestamps in the data. Default: `zone`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "data_zone", self.data_zone or self.zone)

    @classmethod
    def from_options(
        cls,
        every: str | None,
        zone: str | None,
        start: datetime | str | None,
        stop: datetime | str | None,
        data_zone: str | None = None,
    ) -> TimeBucketSpec:
        every = (every or "1h").lower().replace("min", "m")
        if not re.fullmatch(r"[1-9]\d{0,3}(?:s|m|h|d|w|mo)", every):
            raise InputError(f"--every {every!r} is not a duration. Give one such as 15m, 1h, 1d, 1w or 1mo.")
        bucket_zone = _load_zone("--timezone", zone or "UTC")
        naive_zone = _load_zone("--data-timezone", data_zone or bucket_zone.key)
        first, last = _parse_window_edge("--from", start, bucket_zone), _parse_window_edge("--to", stop, bucket_zone)
        if first and last and first >= last:
            raise InputError("--from must be earlier than --to, which is exclusive.")
        return cls(every, bucket_zone.key, first, last, naive_zone.key)

    @property
    def is_utc(self) -> bool:
        return self.zone == self.data_zone == "UTC"

    @property
    def window(self) -> dict[str, str]:
        return {name: f"{edge.isoformat()}Z" for name, edge in (("from", self.start), ("to", self.stop)) if edge}

    @property
    def slot_seconds(self) -> int:
        """A duration that divides every bucket boundary and window edge, at any UTC offset."""
        count, unit = re.split(r"(?<=\d)(?=\D)", self.every)
        edges = (int(edge.replace(tzinfo=UTC).timestamp()) for edge in (self.start, self.stop) if edge)
        offset_step = SECONDS_PER_DAY if self.is_utc else UTC_OFFSET_STEP_SECONDS
        return math.gcd(int(count) * _UNIT_SECONDS[unit], offset_step, *edges)

    def is_inside(self, timestamps: pl.Expr) -> pl.Expr:
        """A row without a time may belong to any window, so it is never excluded."""
        bounds = ([timestamps >= self.start] if self.start else []) + ([timestamps < self.stop] if self.stop else [])
        return pl.all_horizontal(bounds).fill_null(True) if bounds else pl.lit(True)

    def to_bucket_start(self, timestamps: pl.Expr) -> pl.Expr:
        if self.zone == "UTC":
            return timestamps.dt.truncate(self.every)
        local = self._to_local(timestamps)
        if self.every.endswith(("d", "w", "mo")):
            # Truncating with a zone would split a day whose first hour is repeated.
            return localize_timestamps(local.dt.replace_time_zone(None).dt.truncate(self.every), self.zone)
        return local.dt.truncate(self.every).dt.convert_time_zone("UTC").dt.replace_time_zone(None)

    def format_label(self, buckets: pl.Expr) -> pl.Expr:
        label_format = "%Y-%m-%dT%H:%M:%S" + ("Z" if self.zone == "UTC" else "%:z")
        return self._to_local(buckets).dt.to_string(label_format).fill_null(NO_TIME)

    def is_partial(self, buckets: pl.Expr) -> pl.Expr:
        """Whether an edge of the window lies inside a bucket."""
        conditions = [
            (buckets == self.to_bucket_start(pl.lit(edge))) & (buckets != edge)
            for edge in (self.start, self.stop)
            if edge
        ]
        return pl.any_horizontal(conditions).fill_null(False) if conditions else pl.lit(False)

    def _to_local(self, timestamps: pl.Expr) -> pl.Expr:
        return timestamps.dt.replace_time_zone("UTC").dt.convert_time_zone(self.zone)


def _load_zone(option: str, name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise InputError(f"{option} {name!r} is unknown. Give a name such as Europe/Rome.") from None


def _parse_window_edge(option: str, value: datetime | str | None, zone: ZoneInfo) -> datetime | None:
    if value is None:
        return None
    try:
        edge = datetime.fromisoformat(str(value))
    except ValueError:
        raise InputError(f"{option} {value!r} is not a time. Write it as 2024-01-31 or 2024-01-31T09:00:00Z.") from None
    return (edge if edge.tzinfo else edge.replace(tzinfo=zone)).astimezone(UTC).replace(tzinfo=None)


def localize_timestamps(local: pl.Expr, zone: str, occurrence: Occurrence = "earliest") -> pl.Expr:
    """Convert naive times in `zone` to UTC. A time that daylight saving skips has the offset of the day before."""
    if zone == "UTC":
        return local
    same_day, previous_day = (
        times.dt.replace_time_zone(zone, ambiguous=occurrence, non_existent="null")
        .dt.convert_time_zone("UTC")
        .dt.replace_time_zone(None)
        for times in (local, local - pl.duration(days=1))
    )
    return same_day.fill_null(previous_day + pl.duration(days=1))


def parse_timestamps(table: Table, name: str, spec: TimeBucketSpec | None = None) -> pl.Series:
    """Parse a column as UTC timestamps, null where a cell is not a time. Without `spec`, every zone is UTC."""
    stored = table.get_stored_columns([name])[0]
    timestamps, kind = _parse_cells(table, name, stored)
    return convert_to_utc(stored, timestamps, spec, kind=kind) if spec else timestamps


def parse_timestamp_range(table: Table, name: str, spec: TimeBucketSpec) -> pl.DataFrame:
    """The `earliest` and `latest` UTC timestamp of each cell. They differ for a local time that occurs twice."""
    stored = table.get_stored_columns([name])[0]
    timestamps, kind = _parse_cells(table, name, stored)
    return pl.DataFrame(
        {occurrence: convert_to_utc(stored, timestamps, spec, occurrence, kind) for occurrence in OCCURRENCES}
    )


def convert_to_utc(
    stored: pl.Series,
    timestamps: pl.Series,
    spec: TimeBucketSpec,
    occurrence: Occurrence = "earliest",
    kind: TimeKind | None = None,
) -> pl.Series:
    """Apply the zones of `spec` to `timestamps`, which were parsed from `stored` as if every zone were UTC."""
    if spec.is_utc:
        return timestamps
    parsed = pl.col("parsed")
    conversions = {
        TimeKind.DATE: localize_timestamps(parsed, spec.zone),
        TimeKind.NAIVE: localize_timestamps(parsed, spec.data_zone, occurrence),
        TimeKind.INSTANT: parsed,
    }
    if kind := kind or _get_declared_kind(stored.dtype):
        return timestamps.to_frame("parsed").select(conversions[kind]).to_series()
    text = pl.col("text")
    conversion = (
        pl.when(text.str.contains(_UTC_OFFSET))
        .then(conversions[TimeKind.INSTANT])
        .when(text.str.contains(_TIME_OF_DAY))
        .then(conversions[TimeKind.NAIVE])
        .otherwise(conversions[TimeKind.DATE])
    )
    return pl.DataFrame({"parsed": timestamps, "text": to_text(stored)}).select(conversion).to_series()


def _get_declared_kind(dtype: pl.DataType) -> TimeKind | None:
    if isinstance(dtype, pl.Datetime):
        return TimeKind.INSTANT if dtype.time_zone else TimeKind.NAIVE
    return TimeKind.DATE if dtype == pl.Date else None


def _parse_cells(table: Table, name: str, stored: pl.Series) -> tuple[pl.Series, TimeKind | None]:
    """The timestamps as if every zone were UTC, and their kind if they were written as numbers."""
    numbers = stored.cast(pl.Float64, strict=False) if stored.dtype.is_numeric() or stored.dtype == pl.String else None
    if numbers is not None and numbers.count() * 2 > stored.count():
        times = parse_numeric_times(numbers)
        return times.timestamps, times.kind
    try:
        return cast_to_declared_type(stored, "datetime", table.options, lambda _: ".").values, None
    except dates.AmbiguousDatesError as error:
        raise error.to_input_error(table.name, name) from None
