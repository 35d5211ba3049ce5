"""What a transport finds at a path or URL."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from vintagecheck.model.errors import InputError
from vintagecheck.readers.file_names import DELTA_LOG, is_hidden, is_transaction_log
from vintagecheck.readers.stream import Stream


@dataclass(frozen=True)
class SingleFile:
    stream: Stream
    fragment: str | None = None
    """The text after `#`, which names a sheet or an archive member."""


@dataclass(frozen=True)
class DirectoryEntry:
    name: str
    """The file as messages call it."""
    relative_path: PurePosixPath
    load: Callable[[], Path | bytes]
    """Returns a local file's path, or downloads a remote one."""

    def open_stream(self) -> Stream:
        return Stream(self.name, self.load())


@dataclass(frozen=True)
class Directory:
    """The files below a directory or key prefix, or those that match a glob. Hidden files are included."""

    name: str
    entries: list[DirectoryEntry]
    glob_prefix: PurePosixPath | None = None
    """For a glob, its components before the first wildcard. The entries' paths are relative to it."""

    @property
    def is_delta_table(self) -> bool:
        return self.glob_prefix is None and any(entry.relative_path.parts[0] == DELTA_LOG for entry in self.entries)

    def list_data_files(self) -> list[DirectoryEntry]:
        """Return the entries that are not hidden, in path order."""
        if any(is_transaction_log(entry.relative_path) for entry in self.entries):
            raise build_transaction_log_error(self.name)
        visible_entries = (entry for entry in self.entries if not is_hidden(entry.relative_path))
        return sorted(visible_entries, key=lambda entry: entry.relative_path)


def split_glob(pattern: PurePosixPath) -> tuple[PurePosixPath, bool]:
    """Return the components before the first wildcard, and whether there is a wildcard."""
    for index, component in enumerate(pattern.parts):
        if not set("*?[").isdisjoint(component):
            return PurePosixPath(*pattern.parts[:index]), True
    return pattern, False


def build_transaction_log_error(name: str) -> InputError:
    return InputError(
        f"{name} has files of a Delta, Iceberg or Hudi table, which may hold deleted rows. "
        "Name the root directory of a Delta table, and export the others to Parquet."
    )
