"""Matching the row keys that a crosswalk or a parent table names to the rows of a table."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import polars as pl

from vintagecheck.model.errors import InputError
from vintagecheck.readers.codes import normalize_codes
from vintagecheck.readers.column import to_text

PART_SEPARATOR = "|"
"""Between the parts of a compound key, as in `9 | 110`."""


def split_keys(keys: pl.Series, part_count: int) -> list[pl.Series]:
    if part_count == 1:
        return [keys]
    return [to_text(part) for part in keys.str.splitn(PART_SEPARATOR, part_count).struct.unnest()]


def join_keys(parts: Sequence[pl.Series]) -> pl.Series:
    frame = pl.DataFrame({f"k{index}": part.cast(pl.String).fill_null("") for index, part in enumerate(parts)})
    return frame.select(pl.concat_str(pl.all(), separator=f" {PART_SEPARATOR} ")).to_series()


def respell_codes(codes: pl.Series, *references: pl.Series) -> pl.Series:
    """Spell `codes` as the first of `references` that has them does, allowing for lost zero padding."""
    respelled, normalized = pl.repeat(None, len(codes), dtype=pl.String, eager=True), normalize_codes(codes)
    for reference in references:
        spellings = reference.drop_nulls().unique()
        plain = normalize_codes(spellings)
        is_unambiguous = plain.is_unique()
        matches = normalized.replace_strict(
            plain.filter(is_unambiguous), spellings.filter(is_unambiguous), default=None, return_dtype=pl.String
        )
        respelled = respelled.fill_null(codes.zip_with(codes.is_in(spellings.implode()).fill_null(False), matches))
    return respelled.fill_null(codes)


def select_key_columns(file_name: str, keys: pl.Series, cells: Mapping[str, pl.Series]) -> list[str]:
    """Return the columns of `cells` that match most of `keys`. The others, such as a year, are no part of them."""
    identifiers = list(cells)
    part_counts = keys.str.count_matches(PART_SEPARATOR, literal=True).unique() + 1
    scores: dict[tuple[str, ...], tuple[int, int]] = {}
    for part_count in sorted({1, *part_counts}):
        parts = split_keys(keys.unique(), part_count)
        for names in combinations(identifiers, part_count):
            known = join_keys([cells[name] for name in names]).unique()
            requested = join_keys([respell_codes(part, cells[name]) for part, name in zip(parts, names, strict=True)])
            # Of two columns with the same small codes, the one with more values identifies the rows.
            scores[names] = int(requested.is_in(known.implode()).sum()), len(known)
    best = max(scores, key=scores.__getitem__)
    if scores[best][0] == 0 and len(cells[identifiers[0]]):
        example = f" {PART_SEPARATOR} ".join(identifiers)
        hint = f" Write a key of several columns as {example}." if len(identifiers) > 1 else ""
        raise InputError(f"{file_name} names no row of the table, whose key is {', '.join(identifiers)}.{hint}")
    return list(best)
