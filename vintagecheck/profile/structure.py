"""How the rows of a table hold time: its period columns and its series key."""

import re
from dataclasses import dataclass

import polars as pl

from vintagecheck.metrics.series_index import SeriesAxes
from vintagecheck.model.errors import InputError
from vintagecheck.model.formatting import format_list
from vintagecheck.pairing.periods import build_period_sort_keys, parse_month_names, parse_regular_periods
from vintagecheck.profile.old_vintage import OldVintage
from vintagecheck.profile.profile import Profile, cache_in_profile
from vintagecheck.readers.names import match_names

SAMPLE_ROWS = 200
MIN_PERIOD_SHARE = 0.9  # Of a column's distinct labels. The others are totals, notes or malformed keys.
YEAR_RANGE = (1700, 2200)  # Codes such as 100101 also parse as months, but in implausible years.
MIN_EVENT_DATES = 3  # A date column with fewer values is a release stamp.


@dataclass(frozen=True)
class _PeriodUnit:
    name_pattern: str
    label_prefix: str
    """The letter that identifies the unit whatever the column's name, as in Q1."""
    max_value: int


_MONTH = _PeriodUnit(r"month(?!s)|monat|mois|maand|\bmese?\b|\bmon\b|\bmm\b", "M", 12)
_UNITS = (
    _PeriodUnit(r"quart|\bqtr\b|trimest|semest|\bhalf\b", "Q", 4),
    _MONTH,
    _PeriodUnit(r"week(?!s)|woche|semaine|semana|settimana|\bwk\b|\bkw\b|\btime\b|period", "W", 53),
    _PeriodUnit(r"day(?!s)|\btag\b|jour|\bd[ií]a\b|giorno|\bdd\b|\bdoy\b", "D", 366),
    _PeriodUnit(r"hour(?!s)|stunde|heure|\bhora\b|\bhr\b", "H", 24),
)
"""Coarsest first."""
_COUNTER_NAME = re.compile(r"(?i)year|quarter|month|week|day|hour|period|time|wave")


@dataclass(frozen=True)
class Structure:
    axes: SeriesAxes | None
    """The period columns and the series key, or None if rows have no period. Pass it to `get_series_index`."""


@cache_in_profile
def get_structure(profile: Profile) -> Structure:
    """Infer the structure from the old vintage. All names are those of the new vintage.

    The period is the first of these that exists:
    1. the columns of `--period`, in the key or not (InputError if one is unknown or has no order);
    2. the key column of dates, weeks, months, quarters or years with the most values, and its finer parts in other
       key columns (year + month + day, year + week, date + hour);
    3. a numbered key column that is named as a unit of time (`week`, `wave`);
    4. a date variable by which the file is sorted.
    The series key is the rest of the key, without other spellings of the period.
    """
    old = profile.old
    periods = _resolve_period_option(profile) if profile.period_columns else _infer_periods(old)
    axes = None
    if periods:
        is_in_key = all(name in old.keys for name in periods)
        axes = SeriesAxes(tuple(periods), _select_series_columns(old, periods, is_in_key), is_in_key)
    return Structure(axes)


def _resolve_period_option(profile: Profile) -> dict[str, pl.Series]:
    old, periods = profile.old, {}
    for requested in profile.period_columns:
        name = match_names([requested], [*old.keys, *old.summaries]).get(requested)
        if name is None:
            name = old.table.find_column(requested, "--period")
            periods[name] = old.table.read_text(name)
        else:
            periods[name] = old.keys[name] if name in old.keys else old.get_text(name)
        labels = _list_labels(periods[name])
        if old.table.height and build_period_sort_keys(labels, _get_date_order(old)) is None:
            raise InputError(
                f"{old.table.name}, column {name!r}: --period cannot put its values "
                f"({format_list(labels.sort().to_list()) or 'all empty'}) in order. "
                "Give a column of dates, of periods such as 2024-01, or of numbers."
            )
    return dict(sorted(periods.items(), key=lambda item: _find_unit_index(*item)))


def _infer_periods(old: OldVintage) -> dict[str, pl.Series]:
    candidates = [name for name, cells in old.keys.items() if _holds_periods(old, cells)]
    if candidates:
        main = max(candidates, key=lambda name: old.keys[name].n_unique()) if len(candidates) > 1 else candidates[0]
        units = {name: _find_unit_index(name, cells) for name, cells in old.keys.items() if name not in candidates}
        # Beside a date, a number of weeks or days is a horizon or an age.
        is_year = _sample_labels(old.keys[main]).str.len_chars().median() == len("2024")
        coarsest_unit = 0 if is_year else len(_UNITS) - 1
        parts = sorted((name for name in units if units[name] >= coarsest_unit), key=units.__getitem__)
        return {name: old.keys[name] for name in (main, *parts)}
    for name, cells in old.keys.items():
        if _COUNTER_NAME.fullmatch(name) and build_period_sort_keys(_list_labels(cells), None) is not None:
            return {name: cells}
    event_date = next((name for name in old.summaries if _is_event_date(old, name)), None)
    return {} if event_date is None else {event_date: old.get_text(event_date)}


def _holds_periods(old: OldVintage, cells: pl.Series) -> bool:
    labels = _sample_labels(cells)
    if not labels.str.contains(r"\d{4}|\d[-/ ]\w+[-/ ]\d\d|^[A-Za-z]{3,9}[- ]\d\d$").any():
        return False
    timestamps = parse_regular_periods(labels, _get_date_order(old))
    if timestamps is None:
        return False
    stray_count = len(labels) - timestamps.dt.year().is_between(*YEAR_RANGE).sum()
    has_text_stray = labels.filter(timestamps.is_null()).cast(pl.Int64, strict=False).has_nulls()
    return stray_count <= max((1 - MIN_PERIOD_SHARE) * len(labels), has_text_stray)


def _find_unit_index(name: str, cells: pl.Series) -> int:
    """Return the index in `_UNITS` of a part of a period, or -1 if the column is no such part."""
    labels = _sample_labels(cells)
    words = re.sub(r"[\W_\d]+", " ", name).lower()
    numbers = labels.str.extract(r"^\D{0,8}(\d{1,3})(?::00)*$").cast(pl.Int64, strict=False)
    for index, unit in enumerate(_UNITS):
        is_prefixed = unit.label_prefix in "QM" and labels.str.contains(rf"^{unit.label_prefix}\d\d?$").all()
        is_named = bool(re.search(unit.name_pattern, words)) or (is_prefixed and len(labels) >= unit.max_value)
        if is_named and (numbers <= unit.max_value).sum() > MIN_PERIOD_SHARE * len(labels):
            return index
    is_month_name = len(labels) <= 2 * _MONTH.max_value and parse_month_names(labels).count() * 2 > len(labels)
    return _UNITS.index(_MONTH) if is_month_name else -1


def _is_event_date(old: OldVintage, name: str) -> bool:
    if old.summaries[name].kind != "date" or old.summaries[name].missing_count:
        return False
    timestamps = old.get_column(name).values.drop_nulls()
    return (
        timestamps.is_sorted() or timestamps.is_sorted(descending=True)
    ) and timestamps.n_unique() >= MIN_EVENT_DATES


def _select_series_columns(old: OldVintage, periods: dict[str, pl.Series], is_in_key: bool) -> tuple[str, ...]:
    """Leave out a key column that the period determines, such as a year beside a date, or a row number."""
    frame = pl.DataFrame({f"part_{index}": cells for index, cells in enumerate(periods.values())})
    return tuple(
        name
        for name, cells in old.keys.items()
        if name not in periods
        and not (
            (not is_in_key or _holds_periods(old, cells))
            and frame.with_columns(key=cells).n_unique() == frame.n_unique()
        )
    )


def _list_labels(cells: pl.Series) -> pl.Series:
    return cells.drop_nulls().unique().cast(pl.String)


def _sample_labels(cells: pl.Series) -> pl.Series:
    """Return the distinct labels of a seeded random sample: a fixed stride could equal the length of a series."""
    return _list_labels(cells.sample(SAMPLE_ROWS, with_replacement=True, seed=0) if len(cells) > SAMPLE_ROWS else cells)


def _get_date_order(old: OldVintage) -> str | None:
    return old.table.options.date_order
