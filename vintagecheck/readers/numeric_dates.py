"""Dates and times written as numbers: digits such as 2024013109, day numbers, and counts from 1970."""

import re
from dataclasses import dataclass
from enum import Enum, auto

import polars as pl

from vintagecheck.readers import dates

MAX_EPOCH_MICROSECONDS = 6e16
"""About 1,900 years. A number further from 1970 is not a time."""
SERIAL_DAY_RANGE = (20_000, 70_000)  # 1954 to 2091.
JULIAN_DAY_RANGE = (2.43e6, 2.49e6)  # 1941 to 2105.
JULIAN_EPOCH = -2_440_587.5
"""Julian day 0, in days from 1970-01-01."""
OUTLIER_SHARE = 0.02
"""This share of the numbers at either end does not influence the choice of notation."""
MIN_VALID_DIGITS_SHARE = 0.9
"""Seconds since 1970 can start like a year, but few of them continue with a valid month, day and hour."""
MILLISECONDS_PER_DAY = 86_400_000
_MICROSECONDS_BY_MAGNITUDE = ((1e11, 1e6), (1e14, 1e3), (1e17, 1), (float("inf"), 1e-3))
"""Microseconds per unit, for counts below each magnitude: seconds, then milli-, micro- and nanoseconds."""
_CALENDAR_DIGITS = r"19[5-9]\d{3}|19[5-9]\d{5}|(?:199|20\d)\d(?:\d\d){1,5}"
_YEAR_START = "00000101000000"


class TimeKind(Enum):
    DATE = auto()
    NAIVE = auto()  # A local time without a UTC offset.
    INSTANT = auto()


@dataclass(frozen=True)
class NumericTimes:
    timestamps: pl.Series
    """Null where a number is not a time. In UTC if `kind` is INSTANT."""
    kind: TimeKind


def parse_numeric_times(numbers: pl.Series) -> NumericTimes:
    """Parse Float64 `numbers` in the one notation that their magnitude implies."""
    magnitudes = numbers.fill_nan(None).abs()
    low, median, high = (float(magnitudes.quantile(share) or 0) for share in (OUTLIER_SHARE, 0.5, 1 - OUTLIER_SHARE))
    if times := _parse_calendar_digits(numbers, f"{median:.0f}"):
        return times
    if SERIAL_DAY_RANGE[0] <= low <= high < SERIAL_DAY_RANGE[1]:
        kind = TimeKind.DATE if (numbers == numbers.floor()).all() else TimeKind.NAIVE
        return NumericTimes(_parse_day_numbers(numbers + dates.SERIAL_EPOCH), kind)
    if JULIAN_DAY_RANGE[0] <= low <= high < JULIAN_DAY_RANGE[1]:
        return NumericTimes(_parse_day_numbers(numbers + JULIAN_EPOCH), TimeKind.INSTANT)
    scale = next((scale for magnitude, scale in _MICROSECONDS_BY_MAGNITUDE if median < magnitude), 1)
    return NumericTimes(_parse_microseconds(numbers * scale), TimeKind.INSTANT)


def _parse_calendar_digits(numbers: pl.Series, median_digits: str) -> NumericTimes | None:
    if not re.fullmatch(_CALENDAR_DIGITS, median_digits):
        return None
    padded = numbers.cast(pl.Int64, strict=False).cast(pl.String) + _YEAR_START[len(median_digits) :]
    timestamps = padded.str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False)
    if timestamps.count() <= MIN_VALID_DIGITS_SHARE * numbers.count():
        return None
    return NumericTimes(timestamps, TimeKind.DATE if len(median_digits) <= len("YYYYMMDD") else TimeKind.NAIVE)


def _parse_day_numbers(epoch_days: pl.Series) -> pl.Series:
    # A float holds a Julian day to about a tenth of a millisecond.
    return _parse_microseconds((epoch_days * MILLISECONDS_PER_DAY).round() * 1e3)


def _parse_microseconds(microseconds: pl.Series) -> pl.Series:
    is_out_of_range = (microseconds.abs() > MAX_EPOCH_MICROSECONDS).fill_null(False)
    return microseconds.round().set(is_out_of_range, None).cast(pl.Int64, strict=False).cast(dates.TIMESTAMP)
