"""Sums and differences of columns that floats cannot hold: decimals, and integers past 2**53."""

import polars as pl

from vintagecheck.model.arrays import Floats
from vintagecheck.pairing.row_index import RowIndex

MAX_INT128_SUM = 1e19 * 2**32
MAX_DECIMAL_SUM = 1e37
"""A polars Decimal has 38 digits."""
MAX_EXACT_FLOAT = 2.0**53


def choose_exact_type(old: pl.Series, new: pl.Series, magnitude: float) -> pl.DataType | None:
    """The type in which to add these columns, or None where floats are exact or are what was stored."""
    dtypes = (old.dtype, new.dtype)
    if not all(dtype.is_integer() or dtype.is_decimal() for dtype in dtypes) or magnitude >= MAX_INT128_SUM:
        return None
    scales = [dtype.scale for dtype in dtypes if isinstance(dtype, pl.Decimal)]
    if scales:
        return pl.Decimal(38, max(scales)) if magnitude * 10.0 ** max(scales) < MAX_DECIMAL_SUM else None
    return pl.Int128() if magnitude >= MAX_EXACT_FLOAT else None


def compute_exact_statistics(old: pl.Series, new: pl.Series, dtype: pl.DataType, index: RowIndex) -> dict[str, Floats]:
    """By level, rounded to a float only at the end."""
    pairs = pl.DataFrame(
        {
            "level": pl.Series(index.new.take(index.new.level_ids), dtype=pl.Int64),
            "old": old.gather(index.old.paired).cast(dtype),
            "new": new.gather(index.new.paired).cast(dtype),
        }
    ).drop_nulls()
    change, old_magnitude = (pl.col("new") - pl.col("old")).abs(), pl.col("old").cast(pl.Float64).abs()
    by_level = pairs.group_by("level").agg(
        sum_old=pl.col("old").sum().cast(pl.Float64),
        sum_new=pl.col("new").sum().cast(pl.Float64),
        mae=change.sum().cast(pl.Float64) / pl.len(),
        mre=(change.cast(pl.Float64) / old_magnitude).filter(old_magnitude > 0).mean(),
        changed=(change > 0).sum().cast(pl.Float64),
    )
    levels = pl.DataFrame({"level": range(index.level_count)}).join(
        by_level, on="level", how="left", maintain_order="left"
    )
    return {column.name: column.to_numpy() for column in levels.drop("level")}
