"""Choice of the polars type in which each column of a text file is parsed, from a sample of rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import polars as pl

from vintagecheck.readers.column import MISSING_MARKERS
from vintagecheck.readers.names import is_identifier_name, normalize_name
from vintagecheck.readers.options import ReadOptions

SAMPLE_ROWS = 100  # A wrong choice costs only a second parse of one block.
_INT32_LINES = re.compile(r"(?:(?:-?[0-9]{1,9})?\n)*")
_INT64_LINES = re.compile(r"(?:(?:-?[0-9]{1,18})?\n)*")
_FLOAT_LINES = re.compile(r"(?:(?:-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)?\n)*")
_ZERO_PADDED_LINE = re.compile(r"(?m)^0[0-9]+$")
_UNAMBIGUOUS_DECIMAL_POINT = re.compile(r"\.(?![0-9]{3}\n)|(?:^|\n|-)0\.|[0-9]{4}\.")
_MARKERS = frozenset(variant for marker in MISSING_MARKERS for variant in (marker, marker.upper()))


@dataclass(frozen=True)
class StorageTypes:
    dtypes: tuple[type[pl.DataType], ...]
    missing_marker: str | None
    """The most frequent missing marker, which numeric columns parse as null."""


def infer_storage_types(
    header: Sequence[str], rows: Sequence[Sequence[str]], has_decimal_points: bool, options: ReadOptions
) -> StorageTypes:
    """Choose a type for each column. Unless `has_decimal_points`, 1.234 may be an integer, and so stays text."""
    rows = rows[:SAMPLE_ROWS]
    marker_counts = Counter(marker for cells in rows for marker in _MARKERS.intersection(cells))
    marker = max(sorted(marker_counts), key=marker_counts.__getitem__, default=None)
    identifiers = set(map(normalize_name, options.identifiers))
    dtypes: list[type[pl.DataType]] = []
    for name, *cells in zip_longest(header, *rows, fillvalue=""):
        if options.all_text or normalize_name(name) in identifiers or is_identifier_name(name):
            dtypes.append(pl.String)
        else:
            sample = "\n".join(filter(marker.__ne__, cells) if marker else cells) + "\n"
            dtypes.append(_infer_dtype(sample, has_decimal_points, options))
    return StorageTypes(tuple(dtypes), marker)


def _infer_dtype(sample: str, has_decimal_points: bool, options: ReadOptions) -> type[pl.DataType]:
    if not sample.strip("\n") or _ZERO_PADDED_LINE.search(sample):
        return pl.String
    if _INT32_LINES.fullmatch(sample):
        return pl.Int32
    if _INT64_LINES.fullmatch(sample):
        return pl.Int64
    is_float = options.decimal != "," and _FLOAT_LINES.fullmatch(sample)
    return pl.Float64 if is_float and (has_decimal_points or _UNAMBIGUOUS_DECIMAL_POINT.search(sample)) else pl.String
