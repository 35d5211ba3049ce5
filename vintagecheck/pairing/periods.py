"""Parsing and ordering of period labels: dates, weeks, months, quarters and years, in one column or several."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise

import polars as pl

from vintagecheck.readers import dates

MONTHS_PER_YEAR = 12
MIN_MONTH_LENGTH = timedelta(days=28)
MIN_PERIODS_FOR_INTERVAL = 3
MAX_MISSING_PER_GAP = 1000
MIN_SPAN_FOR_WEEKDAYS = timedelta(days=20)  # Every weekday occurs three times, so an absent one is not scheduled.
CYCLES = (timedelta(days=1), timedelta(days=7), timedelta(days=365))
WEEKDAYS, WEEKEND = frozenset(range(7)), frozenset({5, 6})

_ISO_WEEK = r"(?i)^(\d{4})[-_ ]?K?W(\d\d?)$"
_YEAR_RANGE = r"^(\d{4})[-/–](?:\d\d)?(\d\d)$"
_DATE_REWRITES = {
    **{rf"(?i)^(?:(\d{{4}})[-_ ]?Q{n + 1}|Q{n + 1}[-/ ]?(\d{{4}}))$": f"${{1}}${{2}}-{3 * n + 1:02}" for n in range(4)},
    **{rf"(?i)^(\d{{4}})[-_ ]?[HS]{n + 1}$": f"${{1}}-{6 * n + 1:02}" for n in range(2)},
    r"^(?:FY ?)?((?:1[789]|2[01])\d\d)$": "${1}-01",
    r"^(\d{4})(?:[-/M]|-M)?(0[1-9]|1[0-2])$": "${1}-${2}-01",
    r"^(\d{4})[-/M]([1-9])$": "${1}-${2}-01",
    r"^(\d\d?)[-/.](\d{4})$": "${2}-${1}-01",
    r"^([A-Za-z]{3,9})[ -](\d{4})$": "1 ${1} ${2}",
    r"^([A-Za-z]{3,9})-(\d\d)$": "1 ${1} ${2}",  # Jan-19 is a spreadsheet's month, but Jan 19 is a day.
    r"^(\d{4})[ -]([A-Za-z]{3,9})$": "1 ${2} ${1}",
    r"^(\d{4})(\d\d)(\d\d)$": "${1}-${2}-${3}",
}
_ANY_REWRITE = "|".join(f"(?:{pattern})" for pattern in (_ISO_WEEK, _YEAR_RANGE, *_DATE_REWRITES))
# English, German, French, Spanish, Portuguese, Italian and Dutch names, and their abbreviations.
_MONTH_NAMES = (
    r"jan(?:uary?|uari|vier|v|eiro)?|ene(?:ro)?|gen(?:naio)?",
    r"feb(?:ruary?|ruari|rero|braio)?|f[eé]v(?:rier|r|ereiro)?",
    r"m[aä]r(?:ch|z|s|zo|ço)?|maart|mrt",
    r"a[pbv]r(?:ile?)?",
    r"ma[iy]o?|mei|mag(?:gio)?",
    r"jun(?:e|io?|ho)?|juin|giu(?:gno)?",
    r"jul(?:y|io?|ho)?|juil(?:let)?|lug(?:lio)?",
    r"aug(?:ust(?:us)?)?|ao[uû]t|ago(?:sto)?",
    r"se(?:pt?|tt?)(?:i?emb(?:er|re|ro))?",
    r"o[ckut]t(?:[ou]b(?:er|re|ro))?",
    r"nov(?:i?emb(?:er|re|ro))?",
    r"d[eéi][cz](?:i?emb(?:er|re|ro))?",
)


def is_period_column(text: pl.Series) -> bool:
    return dates.is_date_column(text) or bool(text.str.contains(r"^(?:1[789]|20)\d\d(?:$|\D)").all())


def parse_periods(labels: pl.Series, order: str | None) -> pl.Series | None:
    """Return the timestamp at which each period starts, with null for a label that is no period.

    Returns None if most labels are no period. Raises AmbiguousDatesError if `order` is needed and is None.
    """
    text = _rewrite_as_dates(labels) if labels.str.contains(_ANY_REWRITE).any() else labels
    timestamps = dates.parse_dates(text, order) if len(text) and dates.is_date_column(text) else None
    return timestamps if timestamps is not None and timestamps.count() * 2 > len(timestamps) else None


def _rewrite_as_dates(labels: pl.Series) -> pl.Series:
    text, rewritten = _rewrite_iso_weeks(_rewrite_year_ranges(labels)), pl.col("label")
    for pattern, replacement in _DATE_REWRITES.items():
        rewritten = rewritten.str.replace(pattern, replacement)
    return text.to_frame("label").select(rewritten).to_series().alias(labels.name)


def _rewrite_year_ranges(labels: pl.Series) -> pl.Series:
    """Replace 2012/13 by 2012. 2011/12 is also a month, so every such label must span two consecutive years."""
    first, second = (labels.str.extract(_YEAR_RANGE, group).cast(pl.Int64, strict=False) for group in (1, 2))
    is_range = first.drop_nulls().n_unique() > 1 and ((first + 1) % 100 == second).all()
    return labels.str.replace(_YEAR_RANGE, "${1}") if is_range else labels


def _rewrite_iso_weeks(labels: pl.Series) -> pl.Series:
    """Replace 2012-W40 by the date of its Monday."""
    is_week = labels.str.contains(_ISO_WEEK).fill_null(False)
    if not is_week.any():
        return labels
    mondays = labels.set(~is_week, None).str.replace(_ISO_WEEK, "${1}-${2}-1").str.to_date("%G-%V-%u", strict=False)
    return mondays.cast(pl.String).fill_null(labels)


def parse_regular_periods(labels: pl.Series, order: str | None) -> pl.Series | None:
    """Like `parse_periods`, but ambiguous dates are read in the order that leaves the smaller largest gap.

    The result is for sorting only, and is never shown as a date.
    """
    with suppress(dates.AmbiguousDatesError):
        return parse_periods(labels, order)
    readings = [reading for guess in ("dmy", "mdy") if (reading := parse_periods(labels, guess)) is not None]
    return min(readings, key=lambda reading: (reading.null_count(), reading.sort().diff().max()), default=None)


def parse_month_names(labels: pl.Series) -> pl.Series:
    """Return 1 to 12 for a month's name, and null for any other label."""
    numbers = {
        label: number
        for label in labels.drop_nulls().unique()
        for number, pattern in enumerate(_MONTH_NAMES, 1)
        if re.fullmatch(pattern, label.rstrip("."), re.IGNORECASE)
    }
    return labels.replace_strict(numbers, default=None, return_dtype=pl.Int64)


def build_natural_sort_keys(labels: pl.Series) -> pl.Series | None:
    """Return sort keys for numbered labels such as day9 and day10, or None if their order is ambiguous."""
    numbers = labels.cast(pl.Float64, strict=False)
    if not numbers.has_nulls():
        return numbers
    is_year_last = labels.str.contains(r"^\D*\d{1,2}\D+(?:19|20)\d\d$").any()
    if is_year_last or labels.str.replace_all(r"\d+", "0").n_unique() > 1:
        return None
    return labels.str.replace_all(r"(\d+)", "0" * 20 + "${1}").str.replace_all(r"0*(\d{20})", "${1}")


def build_period_sort_keys(labels: pl.Series, order: str | None) -> pl.Series | None:
    """Return sort keys for the distinct, non-null `labels` of a period or of a part of one, such as a month.

    A label that is unlike the majority gets null. Returns None if the labels have no order.
    """
    if labels.is_empty():
        return None
    numbers = labels.cast(pl.Float64, strict=False)
    if not numbers.has_nulls() and not labels.str.contains(r"^\d\d?\.\d{4}$").all():
        return numbers
    if (timestamps := parse_regular_periods(labels, order)) is not None:
        return timestamps
    for keys in (numbers, parse_month_names(labels)):
        if keys.count() * 2 > len(keys):
            return keys
    shapes = labels.str.replace_all(r"\d+", "0")
    is_numbered = (shapes == shapes.mode().min()) & shapes.str.contains("0")
    natural_keys = build_natural_sort_keys(labels.filter(is_numbered)) if is_numbered.sum() * 2 > len(labels) else None
    return (
        natural_keys
        if natural_keys is None
        else labels.replace_strict(labels.filter(is_numbered), natural_keys, default=None)
    )


def find_season_lengths(starts: pl.Series) -> tuple[int, ...]:
    """Return the number of periods in each cycle that the ascending `starts` span: a day, a week and a year.

    Where a period has several columns, its start is that of the coarsest one.
    """
    lengths = set()
    for cycle in CYCLES:
        if len(starts) and starts[-1] - starts[0] >= cycle:
            counts = starts.search_sorted(starts + cycle, "left") - starts.search_sorted(starts, "left")
            lengths.add(int(counts.to_numpy().max()))
    return tuple(sorted(lengths))


def find_missing_periods(timestamps: list[datetime]) -> list[datetime]:
    """Return the periods that are absent between the ascending `timestamps`, at their most frequent interval."""
    if len(timestamps) < MIN_PERIODS_FOR_INTERVAL:
        return []
    if len({timestamp.date() for timestamp in timestamps}) == len(timestamps):
        timestamps = [datetime.combine(timestamp.date(), datetime.min.time()) for timestamp in timestamps]
    interval_counts = Counter(later - earlier for earlier, later in pairwise(timestamps))
    if min(interval_counts) >= MIN_MONTH_LENGTH:
        return _find_missing_months(timestamps)
    interval = min(interval_counts, key=lambda step: (-interval_counts[step], step))
    missing = [
        earlier + interval * step
        for earlier, later in pairwise(timestamps)
        for step in range(1, min(round((later - earlier) / interval), MAX_MISSING_PER_GAP))
    ]
    unscheduled = _find_unscheduled_weekdays(timestamps) if interval == timedelta(days=1) else frozenset()
    return [timestamp for timestamp in missing if timestamp.weekday() not in unscheduled]


def _find_missing_months(timestamps: list[datetime]) -> list[datetime]:
    months = [timestamp.year * MONTHS_PER_YEAR + timestamp.month - 1 for timestamp in timestamps]
    stride = max(min(later - earlier for earlier, later in pairwise(months)), 1)
    return [
        datetime(month // MONTHS_PER_YEAR, month % MONTHS_PER_YEAR + 1, 1)
        for month in range(months[0], months[-1], stride)
        if month not in months
    ]


def _find_unscheduled_weekdays(timestamps: list[datetime]) -> frozenset[int]:
    """Return the weekdays on which a daily feed has no periods."""
    seen = {timestamp.weekday() for timestamp in timestamps}
    if timestamps[-1] - timestamps[0] >= MIN_SPAN_FOR_WEEKDAYS:
        return WEEKDAYS - seen
    return frozenset() if seen & WEEKEND else WEEKEND
