"""Periods that are held as columns: `2023`, `3/11/23`, `POPESTIMATE2024`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from vintagecheck.pairing.periods import parse_regular_periods

MIN_FAMILY_SIZE = 2
_YEAR = r"(?:1[789]|2[01])\d\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PERIOD = re.compile(
    rf"(?<!\d)(?:{_YEAR}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}|\d\d?/\d\d?/\d\d"
    rf"|\b(?:\d\d?[ -])?{_MONTH}[ -](?:{_YEAR}|\d\d)|Q[1-4][-/ ]?{_YEAR}"
    rf"|{_YEAR}(?:[-_ ]?[QHW]\d\d?|[-/M]\d\d?|\d\d(?:\d\d)?)?)(?!\d)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ColumnFamily:
    """Columns that hold one quantity for several periods, so that each row is a series."""

    template: str
    """The columns' name with `*` in place of the period, such as `POPESTIMATE*`."""
    columns: tuple[str, ...]
    """Oldest first."""


def find_column_families(names: Iterable[str], order: str | None) -> list[ColumnFamily]:
    """Group the `names` that differ only in a period. `order` is the value of `--date-order`."""
    labels_by_template: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        if match := _PERIOD.search(name):
            labels_by_template[name.replace(match[0], "*")][match[0]] = name
    families = []
    ordered_labels: dict[tuple[str, ...], list[str]] = {}  # The families of a table usually share their periods.
    for template, columns in labels_by_template.items():
        labels = tuple(columns)
        if labels not in ordered_labels:
            ordered_labels[labels] = _sort_labels(labels, order) if len(labels) >= MIN_FAMILY_SIZE else []
        if len(ordered_labels[labels]) >= MIN_FAMILY_SIZE:
            families.append(ColumnFamily(template, tuple(columns[label] for label in ordered_labels[labels])))
    return families


def _sort_labels(labels: tuple[str, ...], order: str | None) -> list[str]:
    """Return the `labels` that are periods, oldest first."""
    text = pl.Series(labels)
    timestamps = parse_regular_periods(text, order)
    if timestamps is None:
        return []
    return pl.DataFrame({"label": text, "start": timestamps}).drop_nulls().sort("start")["label"].to_list()
