"""Parsing of dates and times in common formats. The order of day and month is never guessed."""

import polars as pl

from vintagecheck.model.errors import InputError

TIMESTAMP = pl.Datetime("us")
SERIAL_EPOCH = -25569
"""Day 0 of spreadsheet serial dates, in days from 1970-01-01."""
DATE_SAMPLE_ROWS = 200  # Sufficient to find the majority format of a column.
MAX_HOUR = 24  # ISO 8601 allows 24:00.
MINUTES_PER_HOUR = 60
SECONDS_LIMIT = 61  # Exclusive; allows a leap second.
MICROSECOND_EPSILON = 1e-4  # Keeps float error from rounding a whole microsecond down.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[ -]{_MONTH}[ -](?:\d{{4}}|\d\d)|{_MONTH} \d\d?,? \d{{4}}|\d\d{_MONTH}\d{{4}}"
)
DATE_PATTERN = (
    rf"(?i)^(?<day>{_DAY})(?:(?:T|,? +)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?"
    r" ?(?<meridiem>[ap]m)? ?(?:Z|UTC|GMT|(?<sign>[-+])(?<hours>\d\d):?(?<minutes>\d\d)?)?)?$"
)
_NAMED_FORMATS = ("%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y")


class AmbiguousDatesError(Exception):
    """The dates of a column do not determine whether the day or the month comes first."""

    def to_input_error(self, table: str, column: str) -> InputError:
        return InputError(
            f"{table}, column {column!r}: {self} is ambiguous, as no date there shows whether the day or the month "
            "comes first. Give --date-order dmy or --date-order mdy."
        )


def is_date_column(text: pl.Series) -> bool:
    """Return whether most cells of trimmed `text` match a date format."""
    non_null = text.drop_nulls()
    sample = non_null.gather_every(len(non_null) // DATE_SAMPLE_ROWS + 1)
    return bool(sample.str.contains(DATE_PATTERN).sum() * 2 > len(sample))


def to_timestamps(values: pl.Series, keeps_nanoseconds: bool = False) -> pl.Series:
    """Convert dates or datetimes to naive timestamps, in UTC if `values` has a time zone.

    The unit is microseconds, unless `keeps_nanoseconds` is set and some value needs them.
    """
    if isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone:
        values = values.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    timestamps = values.cast(TIMESTAMP)
    may_be_finer = keeps_nanoseconds and values.dtype == pl.Datetime("ns")
    return values if may_be_finer and not timestamps.cast(values.dtype).equals(values) else timestamps


def parse_dates(text: pl.Series, order: str | None) -> pl.Series:
    """Parse trimmed `text` as timestamps, in UTC if there is an offset. A cell that is not a date becomes null."""
    distinct = text.drop_nulls().unique()
    parts = (
        distinct.str.extract_groups(DATE_PATTERN).struct.unnest().with_columns(pl.col("meridiem").str.to_lowercase())
    )
    hour, minute = pl.col("hour").cast(pl.Int64, strict=False), pl.col("minute").cast(pl.Int64, strict=False)
    hour = pl.when(pl.col("meridiem").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("meridiem") == "pm"))
    second = pl.col("second").cast(pl.Float64, strict=False).fill_null(0)
    hours, minutes = (pl.col(name).cast(pl.Int64, strict=False).fill_null(0) for name in ("hours", "minutes"))
    offset = (hours * MINUTES_PER_HOUR + minutes) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    time_of_day = pl.duration(
        minutes=(hour * MINUTES_PER_HOUR + minute).fill_null(0) - offset,
        microseconds=(second * 1e6 + MICROSECOND_EPSILON).floor().cast(pl.Int64),
    )
    is_valid = ((hour <= MAX_HOUR) & (minute < MINUTES_PER_HOUR) & (second < SECONDS_LIMIT)).fill_null(True)
    timestamps = parts.select(
        pl.when(is_valid).then(pl.lit(_parse_days(parts["day"], order)).cast(TIMESTAMP) + time_of_day)
    ).to_series()
    return text.replace_strict(distinct, timestamps, default=None, return_dtype=TIMESTAMP)


def _parse_days(text: pl.Series, order: str | None) -> pl.Series:
    days = text.str.replace(r"^(\d\d)([A-Za-z]+)(\d{4})$", "${1}-${2}-${3}")
    days = days.str.replace_all(r"[-/., ]+", "-").str.replace(r"^(\d\d?-\w+-)([0-6]\d)$", "${1}20${2}")
    days = days.str.replace(r"^(\d\d?-\w+-)([7-9]\d)$", "${1}19${2}")
    is_year_first = days.str.contains(r"^\d{4}").fill_null(False)
    parsed = days.set(~is_year_first, None).str.to_date("%Y-%m-%d", strict=False)
    if is_year_first.all():
        return parsed
    days = days.set(is_year_first, None)
    for date_format in _NAMED_FORMATS:
        parsed = parsed.fill_null(days.str.to_date(date_format, strict=False))
    day_first, month_first = (days.str.to_date(date_format, strict=False) for date_format in ("%d-%m-%Y", "%m-%d-%Y"))
    if order is None:
        requires_day_first = (day_first.is_not_null() & month_first.is_null()).any()
        requires_month_first = (month_first.is_not_null() & day_first.is_null()).any()
        # No locale writes the month first with dots as separators.
        is_dotted = text.filter(day_first.is_not_null()).str.contains(".", literal=True).all()
        if (
            requires_day_first == requires_month_first
            and (requires_day_first or not is_dotted)
            and not day_first.equals(month_first)
        ):
            raise AmbiguousDatesError(text.filter(day_first.ne_missing(month_first)).min())
        order = "mdy" if requires_month_first else "dmy"
    return parsed.fill_null(day_first if order == "dmy" else month_first)


def format_timestamps(timestamps: pl.Series) -> pl.Series:
    """Format as ISO 8601, omitting a time of midnight."""
    return timestamps.dt.to_string("%Y-%m-%dT%H:%M:%S%.f").str.strip_suffix("T00:00:00")
