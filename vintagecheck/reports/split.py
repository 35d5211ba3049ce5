"""The clean and quarantine files of `validate`. They are data, so values are written unchanged and unescaped."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl
from polars.datatypes import DataTypeClass
from polars.io.plugins import register_io_source

from vintagecheck.metrics.violations import REPLAY_COLUMNS
from vintagecheck.model.errors import InputError, format_suggestion, summarize_error
from vintagecheck.readers.table import Table
from vintagecheck.reports.split_rows import Rows, build_row_blocks
from vintagecheck.reports.verbatim import format_source_rows

_FORMATS = {
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": "csv",
    ".parquet": "parquet",
    ".arrow": "ipc",
    ".json": "json",
    ".jsonl": "ndjson",
}


def check_format(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: rows cannot be written in this format. {format_suggestion(path.suffix, _FORMATS)}")


def describe_assumed_encoding(table: Table, path: Path) -> str | None:
    """Return a warning if the text written to `path` depends on an encoding that was neither given nor evident."""
    encoding = table.metadata.get("encoding", "utf-8")
    keeps_bytes = table.source_text is not None and _FORMATS[path.suffix.lower()] == "csv"
    if keeps_bytes or table.options.encoding or encoding.lower().startswith(("utf", "ascii")):
        return None
    return (
        f"{table.name} is not UTF-8, so its text was decoded as {encoding} for {path}. "
        "Set --encoding to confirm or correct that."
    )


def write_rows(rows: Rows, path: Path, name: Path) -> None:
    """Write `rows` to `path`, the temporary file for the output `name`."""
    table, output_format = rows.table, _FORMATS[path.suffix.lower()]
    delimiter = _choose_delimiter(path, table.metadata.get("delimiter", ","))
    if output_format == "csv" and table.source_text is not None:
        with path.open("wb") as file:
            file.writelines(format_source_rows(rows, table.source_text, delimiter))
    elif output_format in ("json", "ndjson") and table.records is not None and table.metadata["format"] != "sql":
        lines = _format_source_records(rows, table.records)
        text = (
            "[\n" + ",\n".join(lines) + "\n]\n" if output_format == "json" else "".join(f"{line}\n" for line in lines)
        )
        path.write_bytes(text.encode(errors="backslashreplace"))
    else:
        try:
            first_block, further_blocks = build_row_blocks(rows)
            if output_format in ("parquet", "ipc"):
                _write_columnar(first_block, further_blocks, path, output_format)
            else:
                blocks = (_encode_binary_columns(block, name) for block in chain([first_block], further_blocks or ()))
                with path.open("wb") as file:
                    _write_text(blocks, file, output_format, delimiter)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{name} cannot hold these rows: {summarize_error(error)}. Use .parquet.") from None


def _write_columnar(
    first_block: pl.DataFrame, further_blocks: Iterator[pl.DataFrame] | None, path: Path, output_format: str
) -> None:
    if further_blocks is None:
        getattr(first_block, f"write_{output_format}")(path)
        return
    scan = register_io_source(lambda *_: chain([first_block], further_blocks), schema=first_block.schema)
    if output_format == "parquet":
        scan.sink_parquet(path, row_group_size=first_block.height)
    else:
        scan.sink_ipc(path, record_batch_size=first_block.height)


def _write_text(blocks: Iterator[pl.DataFrame], file: IO[bytes], output_format: str, delimiter: str) -> None:
    for index, block in enumerate(blocks):
        if output_format == "csv":
            block.write_csv(file, separator=delimiter, include_header=index == 0)
        elif output_format == "ndjson":
            block.write_ndjson(file)
        else:
            file.write((b"," if index else b"[") + block.write_json()[1:-1].encode())
    if output_format == "json":
        file.write(b"]")


def _choose_delimiter(path: Path, input_delimiter: str) -> str:
    suffix = path.suffix.lower()
    if suffix == ".tsv":
        return "\t"
    return "," if suffix == ".csv" and input_delimiter == "\t" else input_delimiter


def _encode_binary_columns(frame: pl.DataFrame, name: Path) -> pl.DataFrame:
    """Convert binary columns to hexadecimal for the text output `name`."""
    for column_name, dtype in frame.schema.items():
        if dtype.is_nested() and _contains_binary(dtype):
            raise InputError(f"{name} cannot hold the nested binary values of column {column_name!r}. Use .parquet.")
    return frame.with_columns(pl.col(pl.Binary).bin.encode("hex"))


def _contains_binary(dtype: pl.DataType | DataTypeClass) -> bool:
    if isinstance(dtype, pl.Struct):
        return any(_contains_binary(field.dtype) for field in dtype.fields)
    return _contains_binary(dtype.inner) if isinstance(dtype, pl.List | pl.Array) else dtype == pl.Binary


def _format_source_records(rows: Rows, records: Sequence[Mapping[str, Any]]) -> list[str]:
    """Serialize the original JSON records, with this run's `_line` and `_reasons` in place of earlier ones."""
    replay_fields = [{}] * len(rows.indices) if rows.reasons is None else rows.replay_frame.to_dicts()
    lines = []
    for index, fields in zip(rows.indices, replay_fields, strict=True):
        record = {name: value for name, value in records[index].items() if name not in REPLAY_COLUMNS}
        lines.append(json.dumps(record | fields, ensure_ascii=False))
    return lines
