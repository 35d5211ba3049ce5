"""Numbering the distinct values of columns, in the order of their first appearance."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from vintagecheck.readers.column import create_categorical_type, to_text

type Codes = NDArray[np.uint32]
"""Polars indexes rows with 32 bits, so these take half the memory and gather without a cast."""

MAX_CODES_PER_ROW = 4
"""Up to this many possible codes for each row, a lookup array is faster than hashing."""
_UNSEEN = np.iinfo(np.uint32).max


@dataclass(frozen=True)
class Groups:
    ids: Codes
    """The group of each row."""
    first_rows: Codes
    """The first row of each group, ascending."""

    def __len__(self) -> int:
        return len(self.first_rows)


def group_rows(columns: Iterable[pl.Series]) -> Groups:
    """Group the rows that are equal in all `columns`, compared as trimmed text. A null equals a null."""
    encoded = map(_encode_cells, columns)
    codes, code_count = next(encoded)
    for column_codes, column_count in encoded:
        code_count *= column_count
        if code_count <= min(MAX_CODES_PER_ROW * len(codes), _UNSEEN):
            codes = codes * np.uint32(column_count)
            codes += column_codes
        else:
            codes, code_count = _rank_cells(pl.Series(codes.astype(np.uint64) * column_count + column_codes))
    first_rows = np.full(code_count, _UNSEEN, np.uint32)
    np.minimum.at(first_rows, codes, np.arange(len(codes), dtype=np.uint32))
    first_rows = np.sort(first_rows[first_rows != _UNSEEN])
    ids_by_code = np.empty(code_count, np.uint32)
    ids_by_code[codes[first_rows]] = np.arange(len(first_rows))
    return Groups(ids_by_code[codes], first_rows)


def count_occurrences(ids: Codes) -> Codes:
    """Return, for each row, the number of earlier rows with the same id."""
    frame = pl.DataFrame({"id": ids})
    return frame.select(pl.int_range(pl.len(), dtype=pl.UInt32).over("id")).to_series().to_numpy()


def encode_text(cells: pl.Series) -> pl.Series:
    """Return text as a categorical, which takes a quarter of the memory. Other columns are unchanged."""
    if cells.dtype not in (pl.String, pl.Enum):
        return cells
    return cells.cast(pl.String).cast(create_categorical_type())


def _encode_cells(cells: pl.Series) -> tuple[Codes, int]:
    """Return a code for each cell, and an exclusive upper bound of the codes."""
    if cells.dtype in (pl.Int16, pl.Int32, pl.Int64) and len(cells) and not cells.has_nulls():
        values = cells.to_numpy()
        low, high = int(values.min()), int(values.max())
        if high - low < len(cells):
            return np.subtract(values, low, dtype=np.int64).astype(np.uint32), high - low + 1
    if cells.dtype.base_type() not in (pl.String, pl.Categorical, pl.Enum):
        return _rank_cells(cells if cells.dtype.is_numeric() or cells.dtype.is_temporal() else to_text(cells))
    # Only the distinct values are trimmed.
    encoded = encode_text(cells)
    assert isinstance(encoded.dtype, pl.Categorical)
    labels = encoded.dtype.categories.to_series().extend_constant(None, 1)
    codes = encoded.to_physical().cast(pl.UInt32).fill_null(len(labels) - 1).to_numpy()
    trimmed = to_text(labels)
    if trimmed.equals(labels):
        return codes, len(labels)
    trimmed_codes, code_count = _rank_cells(trimmed)
    return trimmed_codes[codes], code_count


def _rank_cells(cells: pl.Series) -> tuple[Codes, int]:
    distinct = cells.alias("cell").unique().to_frame().with_row_index("code")
    matched = cells.to_frame("cell").join(distinct, on="cell", how="left", nulls_equal=True, maintain_order="left")
    return matched["code"].to_numpy(), distinct.height
