"""The columns that could be part of a key, and how stable each kind is between releases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice

import numpy as np
import polars as pl

from vintagecheck.pairing.periods import is_period_column
from vintagecheck.readers.codes import normalize_codes
from vintagecheck.readers.column import to_text
from vintagecheck.readers.names import is_identifier_name, match_names
from vintagecheck.readers.table import Table

MAX_CANDIDATE_COUNT = 10  # The search tries every combination of up to four.
MAX_LEADING_COLUMNS = 60  # Past these, only text columns are examined.
MAX_TRAILING_TEXT_COLUMNS = 20
MAX_RENAMED_COLUMNS = 3  # Of each vintage's unmatched columns, this many leading ones may be a renamed key.
MIN_SHARED_FRACTION = 0.5  # Of the old rows, whose value must occur in the new vintage.
MAX_PERIOD_PART_VALUES = 366
SAMPLE_SIZE = 1000
_CODE_NAME = re.compile(r"(?i)id$|^id|cod|fips|zip|(?:no|nr|number)$")
_PERIOD_NAME = re.compile(r"(?i)year|month|quarter|week|day|date|time|period")
_PERIOD_PART_NAME = re.compile(
    r"(?i)(?:(?:fiscal|calendar|iso|epi)[_ ]?)?"
    r"(?:year|yr|jahr|ann[eé]e|a[nñ]n?o|quarter|qtr|month|monat|mois|mese?|week|woche|day|tag|hour|time|period"
    r"|freq|frequency)(?:[_ ](?:unit|type|num|number|(?:start|end)?_?of\w+))?"
)
_AUDIT_NAME = re.compile(r"(?i)updated?|modified|loaded|extracted|retrieved")
_ANNOTATION_NAME = re.compile(r"(?i)(?:^|[_ ])(?:status|notes?|comments?|flag)$")
_CODE_VALUE = r"^(?:[A-Z]{2,5}|[A-Za-z]{0,5}[-_]?\d[\w-]*)$"
_TIME_OF_DAY = r"[T ](?:0?[1-9]|[12]\d):\d\d|[T ]0?0:(?:0[1-9]|[1-5]\d)"


class Stability(IntEnum):
    """The lower the value, the less likely the column's cells change in a later release."""

    IDENTIFIER = 0
    PERIOD = 1
    NAME = 2
    PARTIAL_IDENTIFIER = 3  # Empty in some rows, of which a later release may have more.
    VOLATILE = 4  # A timestamp, a status or a note.
    MEASURE = 5


@dataclass(frozen=True, eq=False)
class KeyCandidate:
    old_name: str
    name: str
    is_renamed: bool
    stability: Stability
    is_period_part: bool
    """Whether it is a year, a month or the like, which locates a period only with its other parts."""
    old_hashes: np.ndarray
    new_hashes: np.ndarray


def list_key_candidates(old: Table, new: Table) -> list[KeyCandidate]:
    """Return the leading candidates in column order. Measures only fill the positions that are left."""
    row_labels = {*old.find_row_label_columns(), *new.find_row_label_columns()}
    pairs = (pair for pair in _list_column_pairs(old, new) if row_labels.isdisjoint(pair))
    candidates, measure_count = [], 0
    for candidate in filter(None, (_build_candidate(old, new, *pair) for pair in pairs)):
        candidates.append(candidate)
        measure_count += candidate.stability is Stability.MEASURE
        if MAX_CANDIDATE_COUNT in (measure_count, len(candidates) - measure_count):
            break
    selected = sorted(candidates, key=lambda candidate: candidate.stability is Stability.MEASURE)[:MAX_CANDIDATE_COUNT]
    return [candidate for candidate in candidates if candidate in selected]


def _list_column_pairs(old: Table, new: Table) -> Iterator[tuple[str, str]]:
    old_names = match_names(new.names, old.names)
    removed = [name for name in old.names if name not in old_names.values()][:MAX_RENAMED_COLUMNS]
    added = [name for name in new.names[:MAX_RENAMED_COLUMNS] if name not in old_names]
    yield from ((old_name, name) for name in added for old_name in removed)
    pairs = [(old_names[name], name) for name in new.names if name in old_names]
    yield from pairs[:MAX_LEADING_COLUMNS]
    text_pairs = (
        pair for pair in pairs[MAX_LEADING_COLUMNS:] if new.get_stored_columns([pair[1]])[0].dtype == pl.String
    )
    yield from islice(text_pairs, MAX_TRAILING_TEXT_COLUMNS)


def _build_candidate(old: Table, new: Table, old_name: str, name: str) -> KeyCandidate | None:
    old_codes, new_codes = _read_codes(old, old_name), _read_codes(new, name)
    if old_codes is None or new_codes is None or new_codes.n_unique() <= 1:
        return None
    shared_count = old_codes.is_in(new_codes.unique().implode(), nulls_equal=True).sum()
    if shared_count < MIN_SHARED_FRACTION * max(old.height, 1):
        return None
    sample = new.read_text(name).drop_nulls().unique(maintain_order=True).head(SAMPLE_SIZE)
    is_date = sample.str.contains(r"\d{4}\D\d|\d\D\d{4}|\d\D\d+\D\d").any()
    is_period_part = bool(_PERIOD_PART_NAME.fullmatch(name)) and len(sample) <= MAX_PERIOD_PART_VALUES and not is_date
    stability = Stability.PERIOD if is_period_part else _classify_column(name, sample)
    if stability is Stability.IDENTIFIER and (old_codes.has_nulls() or new_codes.has_nulls()):
        stability = Stability.PARTIAL_IDENTIFIER
    return KeyCandidate(
        old_name=old_name,
        name=name,
        is_renamed=not match_names([name], [old_name]),
        stability=stability,
        is_period_part=is_period_part,
        old_hashes=old_codes.hash().to_numpy(),
        new_hashes=new_codes.hash().to_numpy(),
    )


def _classify_column(name: str, sample: pl.Series) -> Stability:
    if is_period_column(sample):
        is_timestamp = _AUDIT_NAME.search(name) or sample.str.contains(_TIME_OF_DAY).any()
        return Stability.VOLATILE if is_timestamp else Stability.PERIOD
    if _ANNOTATION_NAME.search(name):
        return Stability.VOLATILE
    if is_identifier_name(name) or _CODE_NAME.search(name) or sample.str.contains(r"^0\d+$").any():
        return Stability.IDENTIFIER
    if _is_majority(sample.str.contains(r"[^\d.,-]|\d-")):
        return Stability.IDENTIFIER if sample.str.contains(_CODE_VALUE).all() else Stability.NAME
    return Stability.NAME if _PERIOD_NAME.search(name) or "key" in name.lower() else Stability.MEASURE


def _read_codes(table: Table, name: str) -> pl.Series | None:
    """Return the column as normalized text, or None if it is nested, mostly empty or mostly fractional."""
    stored = table.get_stored_columns([name])[0]
    if stored.dtype.is_nested() or _is_majority(stored.is_null()):
        return None
    if stored.dtype.is_integer():
        return to_text(stored)
    if stored.dtype.is_float() and _is_majority(stored != stored.round()):
        return None
    text = normalize_codes(to_text(stored))
    return None if _is_majority(text.str.contains(r"^-?\d*[.,]\d+$")) else text


def _is_majority(mask: pl.Series) -> bool:
    return 2 * mask.sum() > len(mask)
