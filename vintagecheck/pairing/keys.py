"""Normalizing a key column so that both vintages spell each key alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from vintagecheck.model.arrays import NEW, OLD
from vintagecheck.readers import dates
from vintagecheck.readers.codes import normalize_codes
from vintagecheck.readers.column import to_text
from vintagecheck.readers.names import normalize_name
from vintagecheck.readers.numeric_dates import TimeKind, parse_numeric_times
from vintagecheck.readers.table import Table

type SeriesPair = tuple[pl.Series, pl.Series]

PATTERN_SAMPLE_ROWS = 100
"""Sufficient to tell booleans and UUIDs from other keys."""
_BOOLEAN_OR_UUID = r"(?i)^(?:true|false|(?:[0-9a-f]{4}-?){8})$"


@dataclass(frozen=True)
class KeyColumn:
    name: str
    shown: SeriesPair
    """The old and new keys as stored: trimmed text, or integers."""
    joined: SeriesPair
    """The old and new keys in one spelling."""
    respelled: tuple[str, str] | None = None
    """An old and a new spelling that pair only after normalization, such as 01 and 1."""


def build_key_column(name: str, tables: Sequence[Table], names: Sequence[str], is_level: bool = False) -> KeyColumn:
    """`names` has the column's name in each of `tables`."""
    old, new = (table.get_stored_columns([column])[0] for table, column in zip(tables, names, strict=True))
    if old.dtype == new.dtype and old.dtype.is_integer() and not is_level:
        return KeyColumn(name, (old, new), (old, new))
    old_text = to_text(old)
    texts = old_text, old_text if old.dtype == new.dtype and old.equals(new) else to_text(new)
    if texts[OLD] is texts[NEW] or texts[OLD].equals(texts[NEW]):
        return KeyColumn(name, texts, texts)
    if any(map(dates.is_date_column, texts)):
        return KeyColumn(name, texts, _normalize_dates(name, tables, texts))
    normalizers = (
        (normalize_codes, any(map(_has_number_formatting, texts))),
        (_normalize_names, is_level),
        (
            _normalize_literals,
            all(text.head(PATTERN_SAMPLE_ROWS).str.contains(_BOOLEAN_OR_UUID).all() for text in texts),
        ),
    )
    for normalize, is_applicable in normalizers:
        if is_applicable and (key := _match_spellings(name, texts, normalize, is_level)):
            return key
    return KeyColumn(name, texts, texts)


def _has_number_formatting(text: pl.Series) -> bool:
    """Two searches are several times faster than one pattern with both alternatives."""
    return text.str.contains("^[0=]").any() or text.str.contains_any([".", ",", "+"]).any()


def _normalize_literals(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().str.replace_all("-", "", literal=True)


def _normalize_names(text: pl.Series) -> pl.Series:
    return pl.Series([name and normalize_name(name) for name in text], dtype=pl.String)


def _match_spellings(
    name: str, texts: SeriesPair, normalize: Callable[[pl.Series], pl.Series], is_level: bool
) -> KeyColumn | None:
    """Give new keys their old spelling. None if `normalize` pairs no further keys, or merges distinct ones.

    The new vintage may spell a level's name in several ways.
    """
    may_merge = is_level and normalize is _normalize_names
    old, new = (text.drop_nulls().unique() for text in texts)
    if (old.is_in(new.implode()).all() and not may_merge) or new.is_in(old.implode()).all():
        return None
    old_keys, new_keys = (
        pl.DataFrame({side: keys, "normalized": normalize(keys)}) for side, keys in (("old", old), ("new", new))
    )
    if old_keys["normalized"].is_duplicated().any() or (new_keys["normalized"].is_duplicated().any() and not may_merge):
        return None
    matches = old_keys.join(new_keys, on="normalized").filter(pl.col("old") != pl.col("new")).sort("old")
    if matches.is_empty():
        return None
    joined = texts[OLD], texts[NEW].replace(matches["new"], matches["old"])
    return KeyColumn(name, texts, joined, (matches["old"][0], matches["new"][0]))


def _normalize_dates(name: str, tables: Sequence[Table], texts: SeriesPair) -> SeriesPair:
    """A period repeats in every series, so only the distinct labels are parsed."""
    labels, normalized = [text.unique(maintain_order=True) for text in texts], []
    for table, side_labels in zip(tables, labels, strict=True):
        try:
            timestamps = _parse_dates(side_labels, table.options.date_order)
        except dates.AmbiguousDatesError as error:
            if labels[OLD].drop_nulls().is_in(labels[NEW].implode()).any():
                return texts  # Both sides use one format, so the order of day and month does not matter.
            raise error.to_input_error(table.name, name) from None
        normalized.append(dates.format_timestamps(timestamps).fill_null(side_labels))
    if any(spellings.is_duplicated().any() for spellings in normalized):
        return texts
    old, new = (
        text if before.equals(after) else text.replace(before, after)
        for text, before, after in zip(texts, labels, normalized, strict=True)
    )
    return old, new


def _parse_dates(text: pl.Series, order: str | None) -> pl.Series:
    """When paired with dates, 20240131 and the spreadsheet serial 45322 are dates too."""
    timestamps = dates.parse_dates(text, order)
    if timestamps.null_count() == text.null_count():
        return timestamps
    numeric = parse_numeric_times(text.cast(pl.Float64, strict=False))
    # Any number is a count from 1970, so that notation is no evidence of a date.
    return timestamps if numeric.kind is TimeKind.INSTANT else timestamps.fill_null(numeric.timestamps)
