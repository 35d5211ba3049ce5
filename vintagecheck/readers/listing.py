"""The tables of a release that has several: files of a directory or zip archive, or sheets of a workbook."""

import os
import posixpath
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

from vintagecheck.model.errors import InputError
from vintagecheck.readers.archive import list_members, select_fragment, select_table_members
from vintagecheck.readers.file_names import DELTA_LOG, is_hidden, select_table_files
from vintagecheck.readers.opening import is_api, is_database, locate_source
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.registry import PARQUET, WORKBOOK, detect_format, find_format_by_suffix, strip_table_suffixes
from vintagecheck.readers.transports.location import Directory, SingleFile

_SPARK_MARKER = "_SUCCESS"


@dataclass(frozen=True)
class TableEntry:
    name: str
    """The sheet's name, or the file's relative path without its suffixes, so that formats may differ by release."""
    source: str
    """What `open_table` takes to read this table."""


def list_tables(source: str | os.PathLike[str], options: ReadOptions | None = None) -> list[TableEntry]:
    """List the table files of a directory or zip archive, or the visible, non-empty sheets of a workbook.

    A Delta table or partitioned Parquet dataset is one table, and so is a file in any other format.
    """
    name, options = os.fspath(source), options or ReadOptions()
    if name == "-" or is_api(name) or is_database(name):
        raise InputError("Only a directory, a zip archive or a workbook can hold several tables.")
    location = locate_source(name, options)
    if isinstance(location, Directory):
        entries = _list_directory_tables(location)
    else:
        entries = _list_file_tables(name, location, options)
    if not entries:
        display_name = location.name if isinstance(location, Directory) else location.stream.name
        raise InputError(f"{display_name} holds no tables.")
    return entries


def _list_file_tables(source: str, file: SingleFile, options: ReadOptions) -> list[TableEntry]:
    members = list_members(file.stream)
    if members is not None and file.fragment is None:
        member_names = select_table_members(members)
        # A top directory is usually named after the release, so it is no part of a table's name.
        common_directory = posixpath.commonpath([posixpath.dirname(name).lstrip("/") for name in member_names] or [""])
        return _build_entries({name.removeprefix(f"{common_directory}/"): f"{source}#{name}" for name in member_names})
    stream = select_fragment(file.stream, file.fragment)
    if stream.sheet_name is None and detect_format(stream.name, stream.head, options) is WORKBOOK:
        from vintagecheck.readers.formats.excel import list_sheets

        return [TableEntry(sheet_name, f"{source}#{sheet_name}") for sheet_name in list_sheets(stream)]
    return [TableEntry(stream.sheet_name or strip_table_suffixes(PurePosixPath(stream.name).name), source)]


def _list_directory_tables(directory: Directory) -> list[TableEntry]:
    roots = {_find_dataset_root(entry.relative_path) for entry in directory.entries} - {None}
    if PurePosixPath() in roots:
        return [TableEntry(strip_table_suffixes(PurePosixPath(directory.name).name), directory.name)]
    datasets, files = {}, {}
    for entry in directory.entries:
        path = entry.relative_path
        root = next((parent for parent in reversed(path.parents) if parent in roots), None)
        if is_hidden(path):
            continue
        if root is None:
            files[str(path)] = entry.name
        else:
            datasets[str(root)] = entry.name[: -len(str(path))] + str(root)
    return _build_entries(datasets | {name: files[name] for name in select_table_files(list(files))})


def _find_dataset_root(path: PurePosixPath) -> PurePosixPath | None:
    """Return the directory that `path` shows to be one Delta table or Parquet dataset, if any."""
    is_parquet = find_format_by_suffix(path.name) is PARQUET
    for index, component in enumerate(path.parts[:-1]):
        if component == DELTA_LOG or ("=" in component and is_parquet):
            return PurePosixPath(*path.parts[:index])
    is_part = is_parquet and (path.name.startswith("part-") or find_format_by_suffix(path.parent.name) is PARQUET)
    return path.parent if is_part or (path.name == _SPARK_MARKER and path.parent.parts) else None


def _build_entries(sources: dict[str, str]) -> list[TableEntry]:
    """Name each table after its path. Paths that differ only in their suffixes keep them."""
    stem_counts = Counter(map(strip_table_suffixes, sources))
    return [
        TableEntry(stem if stem_counts[stem := strip_table_suffixes(path)] == 1 else path, source)
        for path, source in sorted(sources.items())
    ]
