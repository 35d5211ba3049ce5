"""Writing computed numbers into a stored column, so that type inference reads them like the other cells."""

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Floats, Ints
from vintagecheck.readers.column import Column
from vintagecheck.readers.frames import MAX_EXACT_FLOAT_INTEGER

_FLOAT_PARTS = r"^(?<whole>-?\d+)(?:\.(?<fraction>\d+))?(?:e\+?(?<exponent>-?\d+))?$"


def select_number_cells(stored: pl.Series, column: Column) -> pl.Series:
    """Return the cells of a number column in a type that `write_numbers` accepts. Text keeps its invalid cells."""
    if stored.dtype.base_type() in (pl.String, pl.Categorical, pl.Enum):
        text = stored.cast(pl.String)
        if not text.str.contains("[.,]").any():
            return text
        # The separator of these cells was inferred from their column, which the new numbers would contradict.
        rows = column.values.is_not_null().arg_true().to_numpy().astype(np.intp)
        return write_numbers(text, rows, column.to_floats()[rows])
    return stored if stored.dtype.is_numeric() else column.values


def write_numbers(cells: pl.Series, rows: Ints, numbers: Floats) -> pl.Series:
    """Return a copy of `cells` with `numbers` at `rows`. NaN becomes null."""
    finite = numbers[~np.isnan(numbers)]
    is_whole = bool(((finite == np.rint(finite)) & (np.abs(finite) < MAX_EXACT_FLOAT_INTEGER)).all())
    values = pl.Series(numbers, nan_to_null=True)
    if cells.dtype == pl.String:
        values = values.cast(pl.Int64).cast(pl.String) if is_whole else _format_without_separator(values)
    else:
        fits_int64 = is_whole and cells.dtype.is_integer() and cells.dtype not in (pl.UInt64, pl.Int128)
        cells, values = (series.cast(pl.Int64 if fits_int64 else pl.Float64) for series in (cells, values))
    return cells.clone().scatter(rows, values).alias("")


def _format_without_separator(values: pl.Series) -> pl.Series:
    """Write 1.234 as 1234e-3, which has the same value whichever decimal separator the other cells use."""
    parts = values.cast(pl.String).str.extract_groups(_FLOAT_PARTS).struct.unnest()
    fraction = pl.col("fraction").fill_null("")
    exponent = pl.col("exponent").cast(pl.Int64).fill_null(0) - fraction.str.len_bytes()
    return parts.select(pl.concat_str("whole", fraction, pl.lit("e"), exponent)).to_series()
