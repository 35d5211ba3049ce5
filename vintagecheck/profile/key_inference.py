"""Infers the columns that identify the rows of two vintages."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from vintagecheck.profile.key_candidates import KeyCandidate, Stability, list_key_candidates
from vintagecheck.readers.table import Table

MAX_KEY_SIZE = 4  # Before the other parts of a period are added.
MIN_UNIQUENESS = 0.7  # Below this, the columns are no key with a few duplicates.
MIN_SCORE = 0.4
SUFFICIENT_SCORE = 0.9  # A unique key that pairs this fraction of the rows ends the search for a larger one.
SCORE_TOLERANCE = 0.02  # Keys within this of the best score are ranked by stability instead.


@dataclass(frozen=True)
class InferredKey:
    columns: list[str]
    """Empty if no columns identify the rows."""
    rename: dict[str, str]
    """The new name of each key column that was renamed, by its old name."""


@dataclass(frozen=True)
class _ScoredKey:
    columns: tuple[KeyCandidate, ...]
    uniqueness: tuple[float, float]
    """The fraction of distinct keys in the old and in the new vintage."""
    paired_fraction: float

    @property
    def score(self) -> float:
        return min(self.uniqueness) * self.paired_fraction

    @property
    def is_unique(self) -> bool:
        """For identifiers, one vintage suffices: duplicates in the other are a defect to report."""
        has_only_identifiers = all(column.stability is Stability.IDENTIFIER for column in self.columns)
        return (max if has_only_identifiers else min)(self.uniqueness) == 1


def infer_key(old: Table, new: Table) -> InferredKey:
    """Return the fewest and most stable columns that distinguish the rows and pair them."""
    candidates = list_key_candidates(old, new)
    # A measure can be unique by chance, so measures are tried only if the other columns have duplicates.
    key = _select_key([candidate for candidate in candidates if candidate.stability is not Stability.MEASURE])
    if key is None or not (key.is_unique or key.uniqueness[0] == 1):
        key = _select_key(candidates)
    columns = _add_period_parts(key, candidates) if key else []
    rename = {column.old_name: column.name for column in columns if column.is_renamed}
    return InferredKey([column.name for column in columns], rename)


def _select_key(candidates: Sequence[KeyCandidate]) -> _ScoredKey | None:
    keys: list[_ScoredKey] = []
    for size in range(1, MAX_KEY_SIZE + 1):
        keys += map(_score_key, combinations(candidates, size))
        if any(key.score >= SUFFICIENT_SCORE and key.is_unique and not _is_volatile(key) for key in keys):
            break
    min_score = max(max((key.score for key in keys), default=0) - SCORE_TOLERANCE, MIN_SCORE)
    # Of equal ranks, `min` returns the first, whose columns are leftmost.
    return min((key for key in keys if key.score >= min_score), key=_rank_key, default=None)


def _rank_key(key: _ScoredKey) -> tuple[float, ...]:
    duplicate_fraction = 0 if key.is_unique else 1 - min(key.uniqueness)
    return duplicate_fraction, _is_volatile(key), len(key.columns), sum(column.stability for column in key.columns)


def _is_volatile(key: _ScoredKey) -> bool:
    return any(column.stability is Stability.VOLATILE for column in key.columns)


def _add_period_parts(key: _ScoredKey, candidates: Sequence[KeyCandidate]) -> list[KeyCandidate]:
    """A month and a day may be unique so far, and repeat next year. A part that would unpair rows is not added."""
    if any(column.is_period_part for column in key.columns):
        for part in (candidate for candidate in candidates if candidate.is_period_part):
            if part not in key.columns:
                extended = _score_key((*key.columns, part))
                key = extended if extended.paired_fraction >= key.paired_fraction else key
    return [candidate for candidate in candidates if candidate in key.columns]


def _score_key(columns: tuple[KeyCandidate, ...]) -> _ScoredKey:
    old = _combine_hashes([column.old_hashes for column in columns])
    new = _combine_hashes([column.new_hashes for column in columns])
    old_keys, new_keys = old.unique(), new.unique()
    uniqueness = len(old_keys) / len(old), len(new_keys) / len(new)
    paired_count = int(old_keys.is_in(new_keys.implode()).sum()) if min(uniqueness) > MIN_UNIQUENESS else 0
    return _ScoredKey(columns, uniqueness, paired_count / len(old))


def _combine_hashes(hashes: Sequence[np.ndarray]) -> pl.Series:
    """Each position has its own odd multiplier, so that (a, b) and (b, a) differ."""
    weighted = [column * np.uint64(2 * position + 1) for position, column in enumerate(hashes, start=1)]
    return pl.Series(np.sum(weighted, axis=0))
