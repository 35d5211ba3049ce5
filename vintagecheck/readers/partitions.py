"""A directory of partition files, in any format, as one table."""

import re
from pathlib import Path, PurePosixPath

import numpy as np
import polars as pl

from vintagecheck.model.errors import InputError
from vintagecheck.readers.blocks import concatenate_chunks
from vintagecheck.readers.file_names import is_documentation, parse_hive_path
from vintagecheck.readers.formats.dataset import combine_identities, read_dataset
from vintagecheck.readers.names import match_names
from vintagecheck.readers.opening import read_file
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.registry import find_format_by_signature, has_generic_text_suffix, has_table_suffix
from vintagecheck.readers.table import InMemory, Table
from vintagecheck.readers.transports.local import list_directory
from vintagecheck.readers.transports.location import DirectoryEntry, SingleFile

_CALENDAR_UNITS = ("year", "month", "day")
"""Directories such as year=2024/month=1 name a month only together."""


def read_partitions(
    directory: Path, partition: str, column_names: list[str], options: ReadOptions
) -> tuple[Table, list[str]]:
    """Return the table of `partition` and `column_names`, and the partitions whose files have no rows.

    A file without the column `partition` is labelled by its path.
    """
    listing = list_directory(directory)
    if listing.is_delta_table:
        return read_dataset(listing, options), []
    entries = listing.list_data_files()
    if not entries:
        raise InputError(f"{directory} holds no data files.")
    is_all_text = all(has_generic_text_suffix(entry.name) for entry in entries)
    tables = [_read_entry(entry, is_all_text, options) for entry in entries]
    names = list(dict.fromkeys([partition, *column_names]))
    parts, empty_partitions = [], []
    for entry, table in zip(entries, tables, strict=True):
        labels = _parse_labels(entry.relative_path, partition)
        if table.height:
            parts.append(_select_columns(table, names, labels))
        elif label := labels[partition]:
            empty_partitions.append(label)
    columns = [
        concatenate_chunks([part[index] for part in parts] or [pl.Series(dtype=pl.String)])
        for index in range(len(names))
    ]
    lines = np.concatenate([np.arange(table.height) + 1 if table.lines is None else table.lines for table in tables])
    combined_table = Table(
        str(directory),
        names,
        len(lines),
        InMemory(columns),
        options,
        {"format": "folder", **combine_identities([table.metadata for table in tables])},
        lines,
        [row for table in tables for row in table.malformed_rows],
        paths=[path for table in tables for path in table.paths],
    )
    return combined_table, empty_partitions


def _read_entry(entry: DirectoryEntry, is_all_text: bool, options: ReadOptions) -> Table:
    """Read one file. Any text parses as a delimited table, so a suffix or a signature must show that it is one."""
    stream = entry.open_stream()
    is_table = is_all_text or has_table_suffix(entry.name) or find_format_by_signature(stream.head)
    if not is_table or is_documentation(entry.name):
        raise InputError(
            f"{entry.name} is not a table in a supported format, so a partition could be missed. "
            "Give it the suffix of its format, or move it out of the directory, or start its name with _."
        )
    return read_file(SingleFile(stream), options)


def _parse_labels(relative_path: PurePosixPath, partition: str) -> dict[str, str | None]:
    """Return the column values that the path of a file gives, always with one for `partition`."""
    labels = parse_hive_path(relative_path)
    if partition in _CALENDAR_UNITS[1:]:
        values = [labels.get(unit) or "" for unit in _CALENDAR_UNITS[: _CALENDAR_UNITS.index(partition) + 1]]
        if all(values):
            labels[partition] = "-".join(value.zfill(2) for value in values)
    date_match = re.search(r"\d{4}-\d\d-\d\d|\d{8}", str(relative_path))
    labels.setdefault(partition, date_match[0] if date_match else relative_path.name.partition(".")[0])
    return labels


def _select_columns(table: Table, names: list[str], labels: dict[str, str | None]) -> list[pl.Series]:
    stored_names = match_names(names, table.names)
    return [
        pl.repeat(labels[name], table.height, dtype=pl.String, eager=True)
        if name not in stored_names and name in labels
        else table.get_stored_columns([table.find_column(name, "this trend")])[0]
        for name in names
    ]
