"""Local files, directories, globs and standard input."""

import glob
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from vintagecheck.model.errors import InputError, find_nearest_name, summarize_error
from vintagecheck.model.redaction import redact_url
from vintagecheck.readers.file_names import DELTA_LOG, is_hidden
from vintagecheck.readers.stream import Stream
from vintagecheck.readers.transports.location import (
    Directory,
    DirectoryEntry,
    SingleFile,
    build_transaction_log_error,
    split_glob,
)


def convert_file_url(url: str) -> str:
    """Return the path of a file:// URL, with its `#` fragment if it has one."""
    from urllib.request import url2pathname  # Imports ssl and http.client, which other runs do not need.

    address, separator, fragment = url.partition("#")
    try:
        return url2pathname(address, require_scheme=True) + separator + unquote(fragment)
    except OSError:
        raise InputError(f"{redact_url(url)} names a host. Write a local file as file:///absolute/path.") from None


def read_standard_input() -> SingleFile:
    """Read all of standard input. If it is redirected from a regular file, that file is among the stream's paths."""
    paths = []
    with suppress(OSError, ValueError):
        descriptor = sys.stdin.fileno()
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            paths.append(Path(f"/dev/fd/{descriptor}").resolve(strict=True))
    return SingleFile(Stream("standard input", sys.stdin.buffer.read(), paths=paths))


def locate_path(name: str) -> SingleFile | Directory:
    """Find what `name` stands for. An existing file is never taken for a glob."""
    path = Path(name)
    if path.is_dir():
        return list_directory(path)
    if path.exists():
        # A pipe can be read only once.
        return SingleFile(Stream(name, path if path.is_file() else path.read_bytes()))
    for separator in re.finditer("#", name):
        file_name = name[: separator.start()]
        if Path(file_name).is_file():
            return SingleFile(Stream(file_name, Path(file_name)), name[separator.end() :])
    matches = [Path(match) for match in glob.glob(name, recursive=True)]  # noqa: PTH207 - may be absolute
    if not matches:
        raise _build_not_found_error(name)
    prefix, _ = split_glob(PurePosixPath(path.as_posix()))
    files = [match for match in matches if match.is_file()]
    _reject_delta_ancestors(name, {file.parent for file in files})
    return Directory(name, _build_entries(Path(prefix), files), prefix)


def list_directory(directory: Path) -> Directory:
    if not (directory / DELTA_LOG).is_dir():
        _reject_delta_ancestors(str(directory), [directory])
    try:
        return Directory(str(directory), _build_entries(directory, _walk_files(directory, set())))
    except OSError as error:
        raise InputError(f"{error.filename} cannot be listed: {summarize_error(error)}.") from None


def _walk_files(directory: Path, visited: set[Path]) -> Iterator[Path]:
    """Yield every file below `directory`. Symbolic links are followed last, and only to directories not yet visited."""
    links = []
    pending = [directory]
    while pending:
        current = pending.pop()
        if current.resolve() in visited:
            continue
        visited.add(current.resolve())
        for child in current.iterdir():
            if not child.is_dir():
                yield child
            elif child.is_symlink():
                links.append(child)
            elif os.access(child, os.R_OK) or not is_hidden(PurePosixPath(child.name)):
                pending.append(child)
    for link in sorted(links):
        yield from _walk_files(link, visited)


def _build_entries(root: Path, files: Iterable[Path]) -> list[DirectoryEntry]:
    return [
        DirectoryEntry(str(file), PurePosixPath(file.relative_to(root).as_posix()), partial(Path, file))
        for file in files
    ]


def _reject_delta_ancestors(name: str, directories: Iterable[Path]) -> None:
    """Refuse files of a Delta table that are named without its log: its root, or a partition directory below it."""
    for directory in map(Path.resolve, directories):
        while "=" in directory.name and not (directory / DELTA_LOG).is_dir():
            directory = directory.parent
        if (directory / DELTA_LOG).is_dir():
            raise build_transaction_log_error(name)


def _build_not_found_error(name: str) -> InputError:
    # It may be a database's address, mistyped or in another program's syntax, so it is not echoed.
    if re.search(r"(?i)password=|pwd=|:[^/]*@", name):
        return InputError(
            "An input is neither a file nor a URL. Write a database as scheme://user@host/database#table."
        )
    path = Path(name)
    sibling_names = [sibling.name for sibling in path.parent.glob("*")] if path.parent.is_dir() else []
    nearest_name = find_nearest_name(path.name, sibling_names)
    remedy = f"Did you mean {path.with_name(nearest_name)}?" if nearest_name else "Check the path."
    return InputError(f"{redact_url(name)} does not exist. {remedy}")
