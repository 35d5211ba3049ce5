"""Scans of Parquet and Arrow files, with corrections for the types that polars alone reads wrongly or not at all."""

import io
import os
import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from vintagecheck.model.errors import InputError, summarize_error
from vintagecheck.readers.frames import MAX_DECIMAL_DIGITS
from vintagecheck.readers.stream import Stream

# Polars panics on a zone such as +05:30 otherwise. It reads the variable whenever a lazy scan is collected.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")

_ARROW_FILE_SIGNATURE = b"ARROW1"
_SATURATED_NANOSECONDS = 2**63 - 1
"""What polars gives for an INT96 timestamp outside the years 1677 to 2262."""
_PARQUET_TRAILER_BYTES = 8
_UUID_ANNOTATION = rb"(?:\x6c|\x55[\x80-\xff]*[\x00-\x7f]\x1c)\xec\x00"
"""What follows a column's name in the Thrift footer: an optional field id, then the logical type UUID."""
_WIDE_DECIMAL_MESSAGE = re.compile(r"precision must be between|decode Decimal128|Int256")


def scan_parquet(stream: Stream) -> pl.LazyFrame:
    source = stream.get_random_access_source()
    scan = _scan_or_convert(stream, source, lambda: pl.scan_parquet(source, glob=False, hive_partitioning=False))
    if overflowing_columns := _find_overflowing_timestamps(scan, source):
        schema = {**scan.collect_schema(), **dict.fromkeys(overflowing_columns, pl.Datetime("us"))}
        scan = pl.scan_parquet(source, glob=False, hive_partitioning=False, schema=schema)
    return _format_uuids(_convert_offset_zones(scan), source)


def scan_arrow(stream: Stream) -> pl.LazyFrame:
    source = stream.get_random_access_source()

    def create_scan() -> pl.LazyFrame:
        if stream.head.startswith(_ARROW_FILE_SIGNATURE):
            return pl.scan_ipc(source, glob=False, hive_partitioning=False)
        return pl.read_ipc_stream(stream.read_bytes()).lazy()

    return _convert_offset_zones(_scan_or_convert(stream, source, create_scan))


def _scan_or_convert(stream: Stream, source: Path | bytes, create_scan: Callable[[], pl.LazyFrame]) -> pl.LazyFrame:
    """Return polars' scan, unless the file has 256-bit decimals, which polars cannot decode."""
    try:
        scan = create_scan()
        if decimals := [index for index, dtype in enumerate(scan.collect_schema().dtypes()) if dtype.is_decimal()]:
            scan.select(pl.nth(decimals)).head(1).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        if not _WIDE_DECIMAL_MESSAGE.search(str(error)):
            raise
        return _read_wide_decimals_as_text(stream, source)
    return scan


def _read_wide_decimals_as_text(stream: Stream, source: Path | bytes) -> pl.LazyFrame:
    try:
        import pyarrow as pa
        from pyarrow import ipc, parquet
    except ImportError:
        raise InputError(
            f"{stream.name} has a decimal column of over {MAX_DECIMAL_DIGITS} digits. To read it: pip install pyarrow"
        ) from None
    try:
        with pa.memory_map(str(source)) if isinstance(source, Path) else pa.BufferReader(source) as file:
            if stream.head.startswith(b"PAR"):
                table = parquet.ParquetFile(file).read()
            else:
                table = (ipc.open_file if stream.head.startswith(_ARROW_FILE_SIGNATURE) else ipc.open_stream)(
                    file
                ).read_all()
            fields = [
                field.with_type(pa.string()) if pa.types.is_decimal256(field.type) else field for field in table.schema
            ]
            return pl.DataFrame(table.cast(pa.schema(fields))).lazy()
    except pa.ArrowException as error:
        raise InputError(f"{stream.name} is truncated or damaged: {summarize_error(error)}.") from None


def _find_overflowing_timestamps(scan: pl.LazyFrame, source: Path | bytes) -> list[str]:
    """Return the INT96 columns with dates such as 0001-01-01 or 9999-12-31, which need microseconds."""
    schema = scan.collect_schema()
    indexes = [index for index, dtype in enumerate(schema.dtypes()) if dtype == pl.Datetime("ns", None)]
    # Nanoseconds that an Arrow schema declares were in range when they were written.
    if not indexes or "ARROW:schema" in pl.read_parquet_metadata(_open_in_memory(source)):
        return []
    maximums = scan.select(pl.nth(indexes).to_physical().max()).collect().row(0, named=True)
    return [name for name, maximum in maximums.items() if maximum == _SATURATED_NANOSECONDS]


def _open_in_memory(source: Path | bytes) -> Path | io.BytesIO:
    return source if isinstance(source, Path) else io.BytesIO(source)


def _convert_offset_zones(scan: pl.LazyFrame) -> pl.LazyFrame:
    """Relabel timestamps with a zone such as +05:30 as UTC, which is how their values are stored."""
    conversions = [
        pl.nth(index).to_physical().cast(pl.Datetime(dtype.time_unit, "UTC"))
        for index, dtype in enumerate(scan.collect_schema().dtypes())
        if isinstance(dtype, pl.Datetime) and (dtype.time_zone or "").startswith(("+", "-"))
    ]
    return scan.with_columns(conversions) if conversions else scan


def _format_uuids(scan: pl.LazyFrame, source: Path | bytes) -> pl.LazyFrame:
    """Turn Parquet's UUID columns, which polars gives as plain binary, into their standard text form."""
    binary_columns = {
        index: name for index, (name, dtype) in enumerate(scan.collect_schema().items()) if dtype == pl.Binary
    }
    if not binary_columns:
        return scan
    footer = _read_parquet_footer(source)
    return scan.with_columns(
        pl.nth(index).bin.encode("hex").str.replace(r"^(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")
        for index, name in binary_columns.items()
        if re.search(re.escape(bytes([len(name.encode()) % 128]) + name.encode()) + _UUID_ANNOTATION, footer)
    )


def _read_parquet_footer(source: Path | bytes) -> bytes:
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        file.seek(-_PARQUET_TRAILER_BYTES, io.SEEK_END)
        footer_size = int.from_bytes(file.read(4), "little")
        file.seek(-_PARQUET_TRAILER_BYTES - footer_size, io.SEEK_END)
        return file.read(footer_size)
