"""What is known about a variable as a whole, apart from its statistics by level."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Floats, Ints, Mask
from vintagecheck.numerics.segments import CACHE_ELEMENT_COUNT
from vintagecheck.pairing.row_index import RowIndex, SideRows
from vintagecheck.readers.column import Column, Kind

MAX_DECIMALS = 6
DECIMALS_SAMPLE_SIZE = 64
MAX_KEPT_UNPAIRED_VALUES = 20_000
MIN_FREE_TEXT_BYTES = 40
"""The mean length from which a text column with gaps holds notes, not labels."""
_NO_ROWS = np.empty(0, np.intp)


@dataclass(frozen=True)
class SideSummary:
    """The fields from `decimals` on are set for numeric columns only."""

    kind: Kind
    is_stored_as_text: bool
    missing_count: int
    """Over all rows, paired or not."""
    missing_by_level: Ints
    """Over paired rows."""
    bad_rows: Ints
    infinite_rows: Ints
    decimals: int | None = None
    """The fewest decimal places that write every value, if at most MAX_DECIMALS."""
    sample: Floats | None = None
    """The values at `RowIndex.sample`."""
    lagged_sample: Floats | None = None
    """The values at `RowIndex.lagged_sample`."""
    unpaired_values: Floats | None = None
    """The values in rows that have no partner, if at most MAX_KEPT_UNPAIRED_VALUES."""
    unpaired_sums: np.ndarray | None = None
    """Each level's sum over the rows that did not pair."""
    checksum: float = 0.0
    """A weighted sum over paired rows: equal for equal columns, and additive for columns that add up."""

    @property
    def resolution(self) -> float:
        """The unit of the last digit, or 0 for unrounded floats."""
        return 0.0 if self.decimals is None else 10.0**-self.decimals


@dataclass(frozen=True)
class ColumnSummary:
    old: SideSummary
    new: SideSummary
    changed_count: int = 0
    """Pairs that differ, for a variable that is not numeric."""
    is_free_text: bool = False

    @property
    def sides(self) -> tuple[SideSummary, SideSummary]:
        return self.old, self.new

    @property
    def is_numeric(self) -> bool:
        return bool(self._kinds) and self._kinds <= {"number", "boolean"}

    @property
    def is_comparable(self) -> bool:
        return self.is_numeric or len(self._kinds) == 1

    @property
    def is_integer(self) -> bool:
        return self.old.decimals == self.new.decimals == 0

    @property
    def _kinds(self) -> set[Kind]:
        return {self.old.kind, self.new.kind} - {"empty"}


def summarize_side(
    column: Column, stored: pl.Series, side: SideRows, index: RowIndex
) -> tuple[SideSummary, Floats | None]:
    """A column's summary and, if it is numeric or empty, its paired values with NaN for what is not finite."""
    no_missing = np.zeros(index.level_count, np.intp)
    summary = SideSummary(column.kind, stored.dtype == pl.String, 0, no_missing, column.bad_rows, _NO_ROWS)
    is_missing, paired_values = None, None
    if column.numeric or column.kind == "empty":
        summary, paired_values, is_missing = _summarize_numbers(summary, column, side, index)
    elif column.values.has_nulls():
        is_missing = column.values.is_null().to_numpy(writable=True)
    if is_missing is None:
        return summary, paired_values
    is_missing[column.bad_rows] = False
    missing_count = int(np.count_nonzero(is_missing))
    summary = replace(
        summary,
        kind="empty" if missing_count == len(is_missing) else summary.kind,
        missing_count=missing_count,
        missing_by_level=index.count_by_level(np.flatnonzero(side.take(is_missing))),
    )
    return summary, paired_values


def _summarize_numbers(
    summary: SideSummary, column: Column, side: SideRows, index: RowIndex
) -> tuple[SideSummary, Floats, Mask | None]:
    dtype, is_missing, infinite_rows = column.values.dtype, None, _NO_ROWS
    is_plain_integer = dtype.is_integer() and dtype != pl.Int128 and not column.values.has_nulls()
    values = column.to_floats()
    if not is_plain_integer and not np.isfinite(values).all():
        is_missing, infinite_rows = np.isnan(values), np.flatnonzero(np.isinf(values))
        values = np.where(np.isinf(values), np.nan, values) if len(infinite_rows) else values
    paired = side.take(values)
    filled = paired if is_missing is None else fill_nan_with_zero(paired)
    excluded = side.excluded
    summary = replace(
        summary,
        infinite_rows=infinite_rows,
        decimals=0 if dtype.is_integer() else count_decimals(filled),
        sample=paired[index.sample],
        lagged_sample=paired[index.lagged_sample],
        unpaired_values=(values[side.unpaired] if len(side.unpaired) <= MAX_KEPT_UNPAIRED_VALUES else None),
        unpaired_sums=np.bincount(side.level_ids[excluded], fill_nan_with_zero(values[excluded]), index.level_count),
        checksum=float(np.einsum("i,i->", filled, index.weights)),
    )
    return summary, paired, is_missing


def fill_nan_with_zero(values: Floats) -> Floats:
    """Has no branch, and so is several times faster than np.where on scattered NaN."""
    return np.fmax(values, 0) + np.fmin(values, 0)


def count_decimals(values: Floats) -> int | None:
    # A sample rules out most resolutions before all values are tested.
    sample = values[:: len(values) // DECIMALS_SAMPLE_SIZE + 1]
    chunks = [values[start : start + CACHE_ELEMENT_COUNT] for start in range(0, len(values), CACHE_ELEMENT_COUNT)]
    for decimals in range(MAX_DECIMALS + 1):
        if all(_is_on_grid(chunk, 10.0**decimals) for chunk in (sample, *chunks)):
            return decimals
    return None


def _is_on_grid(values: Floats, scale: float) -> bool:
    rounded = values * scale
    np.rint(rounded, out=rounded)
    rounded /= scale
    return bool((rounded == values).all())


def is_free_text(old: Column, new: Column) -> bool:
    """Whether a text column holds notes: it is mostly empty, or has long values and gaps."""
    texts = [column.values for column in (old, new) if column.kind == "text"]
    if not texts or not {old.kind, new.kind} <= {"text", "empty"}:
        return False
    is_long = texts[0].str.len_bytes().sum() > MIN_FREE_TEXT_BYTES * texts[0].count()
    if is_long:
        return texts[0].has_nulls()
    # Short values that all start with a digit are results, such as the scores of the matches played so far.
    return old.values.null_count() * 2 > len(old.values) and not texts[0].str.contains(r"^\d").all()
