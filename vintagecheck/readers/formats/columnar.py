"""Parquet and Arrow IPC. Columns stay on disk until they are requested."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from vintagecheck.model.errors import InputError, summarize_error
from vintagecheck.model.redaction import redact_source_secrets, redact_url
from vintagecheck.readers.formats.arrow_types import scan_arrow, scan_parquet
from vintagecheck.readers.frames import build_table
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.stream import Stream
from vintagecheck.readers.table import Table

POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


@contextmanager
def translate_scan_errors(name: str) -> Iterator[None]:
    try:
        yield
    except POLARS_ERRORS as error:
        raise InputError(f"{name} is truncated, damaged or encrypted: {summarize_error(error)}.") from None


@dataclass
class Scanned:
    """Storage that reads columns from a lazy frame on request."""

    name: str
    scan: pl.LazyFrame

    def fetch(self, positions: Sequence[int]) -> list[pl.Series]:
        selection = (pl.nth(position).alias(f"c{index}") for index, position in enumerate(positions))
        with translate_scan_errors(self.name):
            return [column.alias("") for column in self.scan.select(selection).collect()]


def build_scanned_table(
    name: str, scan: pl.LazyFrame, options: ReadOptions, metadata: dict[str, Any], paths: list[Path]
) -> Table:
    header, row_count = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    return Table(name, header, row_count, Scanned(name, scan), options, metadata, declares_types=True, paths=paths)


def read_parquet(stream: Stream, options: ReadOptions) -> Table:
    with translate_scan_errors(stream.name):
        scan = scan_parquet(stream)
        return build_scanned_table(stream.name, scan, options, {"format": "parquet", **stream.identify()}, stream.paths)


def read_arrow(stream: Stream, options: ReadOptions) -> Table:
    with translate_scan_errors(stream.name):
        scan = scan_arrow(stream)
        return build_scanned_table(stream.name, scan, options, {"format": "arrow", **stream.identify()}, stream.paths)


def read_parquet_url(url: str, options: ReadOptions) -> Table:
    """Read a directory or glob of Parquet files that only polars can list."""
    name = redact_url(url)
    try:
        frame = pl.scan_parquet(url).collect()
    except POLARS_ERRORS as error:
        raise InputError(f"{name} could not be read: {redact_source_secrets(summarize_error(error), url)}.") from None
    return build_table(name, frame.columns, frame.get_columns(), options, "object store")
