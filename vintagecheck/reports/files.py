"""Validates a destination, and writes a file atomically."""

import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from polars.exceptions import ComputeError

from vintagecheck.model.errors import InputError, summarize_error

_DEFAULT_FILE_MODE = 0o666  # As for open(): the umask reduces it.
_TEMPORARY_NAME_BYTES = 6


def check_destination(path: Path, input_paths: Iterable[Path]) -> None:
    """Raise InputError if `path` cannot be written, or is one of `input_paths`."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a directory. Give a file name.")
        if path.exists() and any(source.exists() and path.samefile(source) for source in input_paths):
            raise InputError(f"{path} is an input, and would be overwritten. Choose another name.")
        directory = path.resolve().parent
        if not directory.exists():
            raise InputError(f"{path} cannot be written: the directory {path.parent} does not exist. Create it first.")
        probe = _build_temporary_path(directory, "")
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise _build_write_error(path, error) from None


def require_new_file(path: Path, remedy: str = "Move it, or choose another name.") -> None:
    if path.exists():
        raise InputError(f"{path} already exists, and was not changed. {remedy}")
    check_destination(path, ())


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path in the directory of `path`, which replaces `path` only if the block succeeds."""
    target = path.resolve()
    temporary = _build_temporary_path(target.parent, path.suffix)
    try:
        # An existing file keeps its permissions, so that a private report stays private.
        mode = stat.S_IMODE(target.stat().st_mode) | stat.S_IWUSR if target.exists() else _DEFAULT_FILE_MODE
        temporary.touch(mode, exist_ok=False)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        raise _build_write_error(path, error) from None
    except ComputeError as error:
        # The Parquet writer raises a failed write as a ComputeError, not always with the reason.
        if not str(error).startswith("parquet:"):
            raise
        raise _build_write_error(path, OSError("the disk is full, or refused the write")) from None
    finally:
        if temporary.exists():
            temporary.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with replace_atomically(path) as temporary:
        temporary.write_bytes(content)


def _build_temporary_path(directory: Path, suffix: str) -> Path:
    return directory / f".vintagecheck-{secrets.token_hex(_TEMPORARY_NAME_BYTES)}{suffix}"


def _build_write_error(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path} cannot be written: {summarize_error(error)}. Give a writable path, or close the program that uses it."
    )
