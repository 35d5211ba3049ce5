"""Columns and bytes in a temporary file, for a table that should not stay in memory."""

import io
import os
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from vintagecheck.model.errors import InputError, summarize_error

STRING_VIEW_BYTES = 16
"""Of each text cell. Polars omits them from `estimated_size`, although they exceed the size of a short string."""


def estimate_bytes(column: pl.Series) -> int:
    return int(column.estimated_size()) + STRING_VIEW_BYTES * len(column) * (column.dtype == pl.String)


class Spill:
    """Row blocks, stored column by column as Arrow IPC so that each column can be read separately."""

    def __init__(self, shared: bool = False) -> None:
        """Unless `shared` is set for other machines, the file is unlinked, so a killed process leaves no file."""
        self._extents: list[list[tuple[int, int]]] = []
        """The offset and size in bytes of each column of each block."""
        self._lock, self._path = threading.Lock(), None
        try:
            if shared:
                descriptor, self._path = tempfile.mkstemp(prefix="vintagecheck-")
                self._file: Any = os.fdopen(descriptor, "w+b", buffering=0)
            else:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - closed by the finalizer
        except OSError as error:
            raise _build_write_error(error) from None
        weakref.finalize(self, _remove_file, self._file, self._path)

    def append(self, columns: Sequence[pl.Series]) -> None:
        block_extents = []
        try:
            for column in columns:
                content = io.BytesIO()
                column.rechunk().to_frame("c").write_ipc_stream(content, compression="lz4")
                # A read may have moved the file position since the last block.
                with self._lock:
                    block_extents.append((self._file.seek(0, os.SEEK_END), content.tell()))
                    view = content.getbuffer()
                    while view:
                        view = view[self._file.write(view) :]
        except OSError as error:
            raise _build_write_error(error) from None
        self._extents.append(block_extents)

    def read_chunks(self, position: int) -> list[pl.Series]:
        """Return the column at `position` of each block."""
        return [self._read_extent(*block_extents[position]) for block_extents in self._extents]

    def read_chunk(self, index: int, position: int) -> pl.Series:
        return self._read_extent(*self._extents[index][position])

    def _read_extent(self, offset: int, size: int) -> pl.Series:
        with self._lock:
            self._file.seek(offset)
            content = self._file.read(size)
        return pl.read_ipc_stream(content).to_series()

    def __getstate__(self) -> dict[str, Any]:
        return {"_extents": self._extents, "_path": self._path}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ |= state | {"_lock": threading.Lock(), "_file": _WorkerFile(state["_path"])}


class SpooledBytes:
    """Bytes that are in memory up to `max_bytes`, and then in an unlinked file. Slices are read as from `bytes`."""

    def __init__(self, max_bytes: float) -> None:
        self._file = tempfile.SpooledTemporaryFile(max(int(max_bytes), 1))  # noqa: SIM115 - closed by the finalizer
        self._length = 0
        weakref.finalize(self, _remove_file, self._file, None)

    def record_blocks(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield each of `blocks` after appending it."""
        for block in blocks:
            try:
                self._length += self._file.write(block)
                self._file.flush()
            except OSError as error:
                raise _build_write_error(error) from None
            yield block

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self._length)
        self._file.seek(start)
        return self._file.read(max(stop - start, 0))


class _WorkerFile:
    """Read-only access to the file from a worker, which must not delete it."""

    def __init__(self, path: str) -> None:
        self._path, self._offset = Path(path), 0

    def seek(self, offset: int) -> None:
        self._offset = offset

    def read(self, size: int) -> bytes:
        try:
            with self._path.open("rb") as file:
                file.seek(self._offset)
                return file.read(size)
        except OSError as error:
            raise InputError(
                f"A worker cannot read {self._path}: {summarize_error(error)}. Set TMPDIR to shared storage."
            ) from None


def _remove_file(file: Any, path: str | None) -> None:
    with suppress(OSError):
        file.close()
        if path:
            Path(path).unlink()


def _build_write_error(error: OSError) -> InputError:
    return InputError(
        f"A large input needs a temporary file in {tempfile.gettempdir()}, which failed: {summarize_error(error)}. "
        "Free disk space, set TMPDIR to another disk, or increase --memory."
    )
