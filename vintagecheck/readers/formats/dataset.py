"""A directory or glob of Parquet files, or a Delta table, as one table."""

import hashlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from vintagecheck.model.errors import InputError, MultipleTablesError, summarize_error
from vintagecheck.readers.file_names import DELTA_LOG, is_documentation, parse_hive_path
from vintagecheck.readers.formats.arrow_types import scan_parquet
from vintagecheck.readers.formats.columnar import POLARS_ERRORS, build_scanned_table, translate_scan_errors
from vintagecheck.readers.frames import build_table
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.registry import PARQUET, find_format_by_signature, find_format_by_suffix
from vintagecheck.readers.stream import Stream
from vintagecheck.readers.table import Table
from vintagecheck.readers.transports.location import Directory, DirectoryEntry

_CONCURRENT_DOWNLOADS = 8


def read_dataset(directory: Directory, options: ReadOptions) -> Table:
    """Read every data file, whatever its suffix. Directories named `column=value` give columns."""
    if directory.is_delta_table:
        return _read_delta_table(directory, options)
    entries = [entry for entry in directory.list_data_files() if not is_documentation(entry.name)]
    with ThreadPoolExecutor(_CONCURRENT_DOWNLOADS) as pool:
        streams = list(pool.map(DirectoryEntry.open_stream, entries))
    other_names = [stream.name for stream in streams if not _is_parquet(stream)]
    if len(other_names) == len(streams):
        raise MultipleTablesError(
            f"{directory.name} holds no Parquet files. A directory or glob must be of Parquet; name other files singly."
        )
    if other_names:
        raise MultipleTablesError(
            f"{other_names[0]} is not Parquet, so {directory.name} cannot be read as one table. "
            "Move the file, or name the parts with a glob."
        )
    prefix = directory.glob_prefix or PurePosixPath()
    scans = [_scan_part(stream, prefix / entry.relative_path) for stream, entry in zip(streams, entries, strict=True)]
    metadata = {"format": "parquet", **combine_identities([stream.identify() for stream in streams])}
    paths = [path for stream in streams for path in stream.paths]
    with translate_scan_errors(directory.name):
        return build_scanned_table(directory.name, pl.concat(scans, how="diagonal_relaxed"), options, metadata, paths)


def combine_identities(identities: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the manifest's file count, size and hash for several files."""
    digest = hashlib.sha256("".join(identity["hash"] for identity in identities).encode())
    size = sum(identity["size"] for identity in identities)
    return {"files": len(identities), "size": size, "hash": digest.hexdigest()}


def _is_parquet(stream: Stream) -> bool:
    return (find_format_by_signature(stream.head) or find_format_by_suffix(stream.name)) is PARQUET


def _scan_part(stream: Stream, hive_path: PurePosixPath) -> pl.LazyFrame:
    with translate_scan_errors(stream.name):
        scan = scan_parquet(stream)
        stored_names = scan.collect_schema().names()
    return scan.with_columns(
        pl.lit(value, pl.String).alias(column)
        for column, value in parse_hive_path(hive_path).items()
        if column not in stored_names
    )


def _read_delta_table(directory: Directory, options: ReadOptions) -> Table:
    """Read the latest version from the log, because deleted rows stay in the files until a vacuum."""
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise InputError(f'{directory.name} is a Delta table. To read it: pip install "vintagecheck[delta]"') from None
    is_local = Path(directory.name).is_dir()
    try:
        delta_table = DeltaTable(Path(directory.name).resolve() if is_local else directory.name)
        scan = pl.scan_delta(delta_table)
        if is_local:
            sizes = pl.Series(delta_table.get_add_actions()["size_bytes"])
            metadata = {"format": "delta", "files": len(sizes), "size": sizes.sum(), "hash": _hash_delta_log(directory)}
            paths = [Path(entry.name) for entry in directory.entries]
            table = build_scanned_table(directory.name, scan, options, metadata, paths)
        else:
            frame = scan.collect()
            table = build_table(directory.name, frame.columns, frame.get_columns(), options, "delta")
    except (DeltaError, ValueError, ImportError, *POLARS_ERRORS) as error:
        raise InputError(f"{directory.name} cannot be read as a Delta table: {summarize_error(error)}.") from None
    table.metadata["version"] = delta_table.version()
    return table


def _hash_delta_log(directory: Directory) -> str:
    """Hash the log, which names the immutable data files and so determines the content."""
    log_entries = (entry for entry in directory.entries if entry.relative_path.parent == PurePosixPath(DELTA_LOG))
    commits = sorted(
        (entry for entry in log_entries if entry.relative_path.name[0].isdigit()), key=lambda entry: entry.name
    )
    return combine_identities([entry.open_stream().identify() for entry in commits])["hash"]
