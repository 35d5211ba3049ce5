"""Streaming the result of a statement into a Table."""

import threading
from collections.abc import Iterator, Sequence, Set
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import polars as pl
import sqlalchemy as sa

from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.sql.batches import BatchWriter
from vintagecheck.readers.sql.dialects import MYSQL_DIALECTS
from vintagecheck.readers.table import Storage, Table, hash_columns

BATCH_BYTES = 16 * 2**20
"""The approximate size of one batch of rows as Python objects."""
PYTHON_BYTES_PER_CELL = 80
"""The overhead of a cell as a Python object in a row and a column tuple."""
FIRST_BATCH_ROW_COUNT = 256
"""Small, because the size of a row is not yet known."""
STORAGE_SHARE_OF_MEMORY = 0.2
"""The rest of --memory is for the other input and for measuring."""
HASH_SLICE_ROW_COUNT = 50_000
"""Hashing makes several copies of text, so it gets a slice at a time."""
_MYSQL_TIMESTAMP_TYPE_CODE = "7"


@dataclass(frozen=True)
class ResultReader:
    connection: sa.Connection
    statement: str
    options: ReadOptions
    max_row_count: int | None
    cancelled: threading.Event

    def read_table(self, name: str) -> Table:
        """Execute the statement, and execute it again if a column turned out to be text after its first rows."""
        text_positions: set[int] = set()
        header, writer, float32_positions = self._store_result(text_positions)
        while writer.late_text_positions:
            text_positions |= writer.late_text_positions
            del writer
            header, writer, float32_positions = self._store_result(text_positions)
        storage = writer.finish()
        digest = hash_columns(header, _iter_hash_slices(storage, len(header)))
        # After hashing, because accepted findings are pinned to the hash of the driver's values.
        storage = _ShortestFloats(storage, float32_positions) if float32_positions else storage
        metadata = {"format": "sql", "size": writer.byte_count, "hash": digest}
        # Only SQLite lets a column hold values of several types.
        is_typed = self.connection.dialect.name != "sqlite"
        table = Table(name, header, writer.row_count, storage, self.options, metadata, declares_types=is_typed)
        if self.options.verbatim and not is_typed and writer.has_mixed_text:
            table = replace(table, records=[dict(zip(table.names, row, strict=True)) for row in self._execute()])
        return table

    def _execute(self) -> sa.CursorResult[Any]:
        connection = self.connection.execution_options(stream_results=True, no_parameters=True)
        return connection.exec_driver_sql(self.statement)

    def _store_result(self, text_positions: Set[int]) -> tuple[list[str], BatchWriter, list[int]]:
        """The header, the stored rows, and the positions of 4-byte floats that the driver has widened."""
        with self._execute() as result:
            header = list(result.keys())
            max_bytes = self.options.memory_bytes * STORAGE_SHARE_OF_MEMORY
            writer = BatchWriter(len(header), max_bytes, self.options.shared, text_positions)
            # A TIMESTAMP holds an instant, which the driver returns without the session's offset.
            utc_positions = self._find_positions(result, MYSQL_DIALECTS, _MYSQL_TIMESTAMP_TYPE_CODE)
            float32_positions = self._find_positions(result, ["duckdb"], "FLOAT")
            for rows in self._iter_batches(result, writer):
                columns: list[Sequence[Any]] = list(zip(*rows, strict=True))
                for position in utc_positions:
                    columns[position] = [_mark_as_utc(value) for value in columns[position]]
                writer.append(columns)
        return header, writer, float32_positions

    def _iter_batches(self, result: sa.CursorResult[Any], writer: BatchWriter) -> Iterator[Sequence[Any]]:
        batch_row_count = self.max_row_count or FIRST_BATCH_ROW_COUNT
        while rows := result.fetchmany(batch_row_count):
            if self.cancelled.is_set():
                raise CancelledError
            yield rows
            if self.max_row_count:
                return
            row_bytes = writer.byte_count / writer.row_count + PYTHON_BYTES_PER_CELL * len(rows[0])
            batch_row_count = max(int(BATCH_BYTES / row_bytes), 1)

    def _find_positions(self, result: sa.CursorResult[Any], dialects: Sequence[str], type_code: str) -> list[int]:
        """The positions of the columns that the driver of one of `dialects` describes with `type_code`."""
        if self.connection.dialect.name not in dialects or result.cursor is None:
            return []
        description = result.cursor.description or ()
        return [position for position, column in enumerate(description) if str(column[1]) == type_code]


@dataclass
class _ShortestFloats:
    """Reads widened 4-byte floats as an export writes them: 0.1, not 0.10000000149011612."""

    storage: Storage
    float32_positions: list[int]

    def fetch(self, positions: Sequence[int]) -> list[pl.Series]:
        return [
            column.cast(pl.Float32).cast(pl.String).cast(pl.Float64) if position in self.float32_positions else column
            for position, column in zip(positions, self.storage.fetch(positions), strict=True)
        ]


def _iter_hash_slices(storage: Storage, column_count: int) -> Iterator[pl.Series]:
    """Series for which `hash_columns` gives the digest of the whole columns."""
    for position in range(column_count):
        [column] = storage.fetch([position])
        if column.dtype.is_float() or column.dtype.is_integer():
            yield column
            continue
        yield column.head(HASH_SLICE_ROW_COUNT)
        for start in range(HASH_SLICE_ROW_COUNT, len(column), HASH_SLICE_ROW_COUNT):
            # Cells are joined by a separator, which a leading null puts between two slices.
            yield column.clear(1).append(column.slice(start, HASH_SLICE_ROW_COUNT))


def _mark_as_utc(value: Any) -> Any:
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) else value
