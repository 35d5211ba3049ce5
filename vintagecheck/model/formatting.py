"""Formatting of numbers and lists for messages."""

import math
from collections.abc import Sequence

FLOAT_DIGITS = 15  # The decimal digits that a 64-bit float, and so a spreadsheet cell, always preserves.
MAX_EXACT_INTEGER = 10**FLOAT_DIGITS
_MIN_ROUNDED_TO_INTEGER = 1000  # From here on, the integer part alone has four significant digits.
_MIN_GROUPED_VALUE = 10_000  # A four-digit cell may be a year, which takes no thousands separator.
_MIN_WHOLE_PERCENT = 0.1  # From here on, a whole percentage has two significant digits.


def format_number(value: float) -> str:
    """Format a statistic or a total, rounded to about four significant digits. For a cell, use `format_value`."""
    if not math.isfinite(value):
        return str(value)
    if _MIN_ROUNDED_TO_INTEGER <= abs(value) < MAX_EXACT_INTEGER:
        return f"{value:,.0f}"
    return f"{value + 0.0:.4g}"


def format_value(value: float | str | None) -> str:
    """Format a cell of the data without rounding, so that two different values never look equal."""
    if value is None:
        return "null"
    if isinstance(value, str):
        return value
    separator = "," if abs(value) >= _MIN_GROUPED_VALUE else ""
    return f"{value:{separator}d}" if isinstance(value, int) else f"{value + 0.0:{separator}.{FLOAT_DIGITS}g}"


def format_percent(share: float) -> str:
    return f"{share:,.0%}" if abs(share) >= _MIN_WHOLE_PERCENT else f"{share * 100:.2g}%"


def format_count(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_list(items: Sequence[object], max_items: int = 3, total_count: int | None = None) -> str:
    """Join the first `max_items` items and count the rest. Pass `total_count` if `items` is only a sample."""
    listed = [str(item) for item in items[:max_items]]
    omitted_count = (len(items) if total_count is None else total_count) - len(listed)
    # A row's label, such as "STATE=48, COUNTY=301", has commas of its own.
    text = ("; " if any(", " in item for item in listed) else ", ").join(listed)
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text


def format_level(level: str, column: str | None) -> str:
    """A numeric code, which says nothing by itself, gets its column's name: `SUMLEV=050`."""
    return f"{column}={level}" if column and level.isdecimal() else level


def format_location(variable: str | None, level: str | None) -> str:
    return " at ".join(part for part in (variable, level) if part is not None)
