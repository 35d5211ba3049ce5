"""Stata, SPSS and SAS files, through pyreadstat. Values that the file declares as missing are null."""

import io
from pathlib import Path
from typing import Any

import polars as pl

from vintagecheck.model.errors import InputError, summarize_error
from vintagecheck.readers.frames import build_series
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.stream import Stream
from vintagecheck.readers.table import InMemory, Table

_TRANSPORT_RECORD_BYTES = 80
_TRANSPORT_DATA_HEADER = b"HEADER RECORD*******OBS"


def read_stata(stream: Stream, options: ReadOptions) -> Table:
    return _build_table(stream, options, "stata", *_parse_file(stream, "read_dta"))


def read_spss(stream: Stream, options: ReadOptions) -> Table:
    return _build_table(stream, options, "spss", *_parse_file(stream, "read_sav"))


def read_sas(stream: Stream, options: ReadOptions) -> Table:
    return _build_table(stream, options, "sas", *_parse_file(stream, "read_sas7bdat"))


def read_sas_transport(stream: Stream, options: ReadOptions) -> Table:
    values_by_name, file_metadata = _parse_file(stream, "read_xport")
    # The format stores no row count, so an incomplete record or row is the only sign of truncation.
    content, row_bytes = stream.read_bytes(), sum(file_metadata.variable_storage_width.values())
    data_bytes = len(content) - content.find(_TRANSPORT_DATA_HEADER) - _TRANSPORT_RECORD_BYTES
    padding = content[len(content) - data_bytes % max(row_bytes, 1) :]
    if len(content) % _TRANSPORT_RECORD_BYTES or padding.strip(b" \0"):
        raise InputError(f"{stream.name} is truncated, or holds several data sets. Copy or export it again.")
    return _build_table(stream, options, "sas transport", values_by_name, file_metadata)


def _parse_file(stream: Stream, function_name: str) -> tuple[dict[str, Any], Any]:
    """Return the values by column name, and pyreadstat's metadata."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f'{stream.name} is a Stata, SPSS or SAS file. To read it: pip install "vintagecheck[stat]"'
        ) from None
    source = stream.get_random_access_source()
    try:
        return getattr(pyreadstat, function_name)(
            source if isinstance(source, Path) else io.BytesIO(source), output_format="dict"
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise InputError(f"{stream.name} is truncated or damaged: {summarize_error(error)}. Copy it again.") from None


def _build_table(
    stream: Stream, options: ReadOptions, format_name: str, values_by_name: dict[str, Any], file_metadata: Any
) -> Table:
    columns = [
        _build_column(list(values), file_metadata.readstat_variable_types[name])
        for name, values in values_by_name.items()
    ]
    return Table(
        stream.name,
        list(values_by_name),
        len(columns[0]) if columns else 0,
        InMemory(columns),
        options,
        {"format": format_name, **stream.identify()},
        declares_types=True,
        paths=stream.paths,
    )


def _build_column(values: list[Any], storage_type: str) -> pl.Series:
    column = build_series(values)
    if storage_type == "float" and column.dtype == pl.Float64:
        # Stata's default type has single precision: the shortest decimal form of 1.100000023 is the 1.1 entered.
        return column.cast(pl.Float32).cast(pl.String).cast(pl.Float64)
    return column
