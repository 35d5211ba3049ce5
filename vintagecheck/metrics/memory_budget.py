"""Column-by-column work within `--memory`, for `validate` and `reconcile`."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import batched

import polars as pl

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.metrics.parallel import THREAD_COUNT
from vintagecheck.readers.column import Column
from vintagecheck.readers.spill import Spill, estimate_bytes
from vintagecheck.readers.table import FETCH_BATCH_COLUMNS, Table

type SeriesLoader = Callable[[], Sequence[pl.Series]]

WORKING_BYTES_PER_CELL = 100
"""The peak memory of parsing and checking one cell of text."""
WORKING_MEMORY_SHARE = 0.5
RETAINED_MEMORY_SHARE = 0.3
"""For a `SeriesStore`. The remaining 0.2 is for the reader's storage."""


def count_affordable_cells(table: Table) -> int:
    return int(WORKING_MEMORY_SHARE * table.options.memory_bytes / WORKING_BYTES_PER_CELL)


def count_column_workers(table: Table) -> int:
    """Return how many columns of `table` can be processed at once."""
    return max(1, min(count_affordable_cells(table) // max(table.height, 1), THREAD_COUNT))


def count_batch_columns(table: Table, column_count: int, worker_count: int = 1) -> int:
    """Return how many columns to fetch at once: a shared scan is cheaper, but each worker needs a batch."""
    affordable_count = count_affordable_cells(table) // max(table.height, 1)
    return max(1, min(min(affordable_count, column_count) // worker_count, FETCH_BATCH_COLUMNS))


def iterate_stored_columns(table: Table, names: Sequence[str]) -> Iterator[tuple[str, pl.Series]]:
    for batch in batched(names, count_batch_columns(table, len(names)), strict=False):
        yield from zip(batch, table.get_stored_columns(batch), strict=True)


class SeriesStore:
    """Results that a later stage needs, in memory up to a share of the budget, and beyond that in a temporary file."""

    def __init__(self, table: Table) -> None:
        self._free_bytes = RETAINED_MEMORY_SHARE * table.options.memory_bytes
        self._spill: Spill | None = None
        self._block_count = 0
        self._lock = threading.Lock()

    def retain_series(self, *series: pl.Series) -> SeriesLoader:
        """Return a function that loads `series`."""
        with self._lock:
            if (byte_count := sum(map(estimate_bytes, series))) <= self._free_bytes:
                self._free_bytes -= byte_count
                return lambda: series
            spill = self._spill = self._spill or Spill()
            spill.append(series)
            index, names = self._block_count, [values.name for values in series]
            self._block_count += 1
        return lambda: [spill.read_chunk(index, position).alias(name) for position, name in enumerate(names)]


@cache_feature
def get_series_store(tables: PairedTables) -> SeriesStore:
    return SeriesStore(tables.new)


class ColumnStore(Mapping[str, Column]):
    """Parsed columns by name, whose values are in a `SeriesStore`."""

    def __init__(self, table: Table, names: list[str]) -> None:
        """`names` sets the order of iteration, because threads add columns in any order."""
        self._names, self._store = names, SeriesStore(table)
        self._columns: dict[str, tuple[Column, SeriesLoader]] = {}

    def add_column(self, name: str, column: Column) -> None:
        self._columns[name] = replace(column, values=pl.Series()), self._store.retain_series(column.values)

    def __getitem__(self, name: str) -> Column:
        column, load_values = self._columns[name]
        return replace(column, values=load_values()[0])

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
