"""User-defined codes for a missing value, from `--null` or a contract's `null_codes`."""

from collections.abc import Iterable

import polars as pl


def match_null_codes(cells: pl.Series, codes: Iterable[str], numeric: bool = False) -> pl.Series:
    """Return a mask of the `cells`, numbers or trimmed text, that equal one of `codes`.

    Numbers match by value. Text matches literally, and with `numeric` also by value, so that -9 matches -9.0.
    """
    literals = pl.Series([code.strip() for code in codes], dtype=pl.String)
    values = literals.cast(pl.Float64, strict=False).drop_nulls()
    if cells.dtype.is_numeric():
        # The Float32 nearest to -99.9 differs from the Float64.
        dtype = pl.Float32 if cells.dtype == pl.Float32 else pl.Float64
        return cells.cast(dtype).is_in(values.cast(dtype).implode()).fill_null(False)
    matches = cells.is_in(literals.implode()).fill_null(False)
    return matches | match_null_codes(cells.cast(pl.Float64, strict=False), literals) if numeric else matches


def mask_null_codes(cells: pl.Series, codes: Iterable[str]) -> pl.Series:
    """Replace with null the `cells`, numbers or trimmed text, that equal one of `codes`."""
    codes = list(codes)
    return cells.set(match_null_codes(cells, codes), None) if codes else cells
