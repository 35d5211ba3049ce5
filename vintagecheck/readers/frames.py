"""Tables that are already in memory: polars and pandas frames, and columns of Python values."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import polars as pl

from vintagecheck.model.errors import InputError
from vintagecheck.readers.column import unwrap_extension
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.table import InMemory, Table, hash_columns

MAX_EXACT_FLOAT_INTEGER = 2**53
MAX_DECIMAL_DIGITS = 38


def build_table(
    name: str, header: Sequence[str], columns: list[pl.Series], options: ReadOptions, form: str, typed: bool = True
) -> Table:
    """Wrap `columns`. `form` is the manifest's format, and `typed` says whether the source declares column types."""
    columns = list(map(unwrap_extension, columns))
    size = sum(int(column.estimated_size()) for column in columns)
    metadata = {"format": form, "size": size, "hash": hash_columns(header, columns)}
    row_count = len(columns[0]) if columns else 0
    return Table(name, header, row_count, InMemory(columns), options, metadata, declares_types=typed)


def read_frame(frame: Any, name: str, options: ReadOptions) -> Table:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        return build_table(name, frame.columns, frame.get_columns(), options, "polars")
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise InputError(f"{name} is a {type(frame).__name__}. Give a path, a URL, or a polars or pandas DataFrame.")
    index_names = [index for index in frame.index.names if index is not None and index not in frame.columns]
    frame = frame.reset_index(index_names) if index_names else frame
    columns = [_convert_pandas_column(frame.iloc[:, position]) for position in range(frame.shape[1])]
    return build_table(name, [str(label) for label in frame.columns], columns, options, "pandas")


def _convert_pandas_column(column: Any) -> pl.Series:
    # pl.from_pandas needs pyarrow, and refuses the mixed object columns that read_csv leaves.
    is_numpy = type(column.dtype).__module__.startswith("numpy")
    if is_numpy and (column.dtype.kind in "iufb" or column.dtype == "datetime64[ns]"):
        return pl.Series(column.to_numpy(), nan_to_null=True)
    values = build_series(column.astype(object).where(column.notna(), None).tolist())
    return values.cast(pl.Categorical) if column.dtype == "category" and values.dtype == pl.String else values


def build_series(values: Sequence[Any]) -> pl.Series:
    """Convert Python values to one column. Values that no single type holds exactly become text."""
    with suppress(TypeError, OverflowError, RuntimeError, pl.exceptions.PolarsError):
        if (series := _build_typed_series(values)) is not None:
            return series
    return pl.Series([_format_value(value) for value in values], dtype=pl.String)


def _build_typed_series(values: Sequence[Any]) -> pl.Series | None:
    types = set(map(type, values)) - {type(None)}
    if types <= {str} or types in ({int}, {bool}, {float}, {date}, {bytes}):
        return pl.Series(values, dtype=pl.Int64 if types == {int} else None)
    if types == {int, float} and all(abs(value) < MAX_EXACT_FLOAT_INTEGER for value in values if type(value) is int):
        return pl.Series(values, dtype=pl.Float64)
    if types == {Decimal}:
        return _build_decimal_series(values)
    if all(issubclass(value_type, datetime) for value_type in types):
        timestamps = [value.astimezone(UTC) if value and value.tzinfo else value for value in values]
        has_zone = any(value and value.tzinfo for value in timestamps)
        return pl.Series(timestamps, dtype=pl.Datetime("us", "UTC" if has_zone else None))
    return None


def _build_decimal_series(values: Sequence[Decimal | None]) -> pl.Series | None:
    """Return None unless all values fit polars' 38 digits at their common scale; it would null or round the others."""
    decimals = [value for value in values if value is not None]
    if not all(value.is_finite() for value in decimals):
        return None
    scale = max(0, *(-int(value.as_tuple().exponent) for value in decimals))
    integer_digits = max(0, *(value.adjusted() + 1 for value in decimals))
    return pl.Series(values) if integer_digits + scale <= MAX_DECIMAL_DIGITS else None


def _format_value(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
    return None if value is None else str(value).encode(errors="replace").decode()
