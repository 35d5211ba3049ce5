"""The rows of a clean or quarantine file, and their cells in blocks that fit the memory budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from vintagecheck.metrics.memory_budget import iterate_stored_columns
from vintagecheck.metrics.violations import REPLAY_COLUMNS, Inspection
from vintagecheck.model.arrays import Ints
from vintagecheck.readers.column import to_text
from vintagecheck.readers.formats.json_records import convert_records_to_columns
from vintagecheck.readers.frames import MAX_EXACT_FLOAT_INTEGER
from vintagecheck.readers.spill import Spill, estimate_bytes
from vintagecheck.readers.table import MalformedRow, Table

FRAME_MEMORY_SHARE = 0.5
"""Of `--memory`. A larger output is transposed from columns to blocks of rows in a temporary file."""
BLOCK_CELLS = 1_000_000
"""A writer holds several blocks at once."""


@dataclass(frozen=True)
class Rows:
    table: Table
    indices: Ints
    """The indices of the selected rows of `table`, ascending."""
    lines: Ints
    """The input line of each output row, ascending. It includes those of `malformed_rows`."""
    malformed_rows: Sequence[MalformedRow] = ()
    reasons: pl.Series | None = None
    """The reasons for each output row of a quarantine file."""

    @property
    def data_names(self) -> list[str]:
        return [name for name in self.table.names if name not in REPLAY_COLUMNS]

    @property
    def replay_frame(self) -> pl.DataFrame:
        """The columns that follow `data_names`: none in a clean file."""
        if self.reasons is None:
            return pl.DataFrame()
        return pl.DataFrame([pl.Series(self.lines, dtype=pl.Int64), self.reasons], schema=list(REPLAY_COLUMNS))

    def fit_cells(self, row: MalformedRow) -> list[str | None]:
        """Return a cell for each of `data_names`. The surplus fields of a long row are joined to its last cell."""
        width, delimiter = len(self.data_names), self.table.metadata.get("delimiter", ",")
        cells = [*row.cells[: width - 1], delimiter.join(row.cells[width - 1 :])] + [""] * width
        return [cell or None for cell in cells[:width]]


def select_clean_rows(data: Inspection) -> Rows:
    indices = np.delete(np.arange(data.table.height), data.rejected)
    return Rows(data.table, indices, _get_lines(data.table, indices))


def select_quarantined_rows(data: Inspection) -> Rows:
    """Return the rejected and malformed rows in input order."""
    table, indices = data.table, data.rejected
    malformed_rows = [row for row in table.malformed_rows if row.reason != "footnote"]
    schema = pl.Schema({"line": pl.Int64, "reason": pl.String})
    parts = [pl.DataFrame([(row.line, row.reason) for row in malformed_rows], schema, orient="row")]
    parts += [
        pl.DataFrame({"line": _get_lines(table, violation.rows)}, {"line": pl.Int64}).with_columns(
            reason=pl.lit(violation.reason)
        )
        for violation in data.violations
        if violation.on_fail != "warn"
    ]
    # Sorted before joining, so that the layout of the text in an Arrow file does not depend on hashing.
    groups = pl.concat(parts).sort("line", maintain_order=True).group_by("line", maintain_order=True)
    reasons = groups.agg(pl.col("reason").str.join("; "))
    return Rows(table, indices, reasons["line"].to_numpy(), malformed_rows, reasons["reason"])


def _get_lines(table: Table, indices: Ints) -> Ints:
    return indices + 1 if table.lines is None else table.lines[indices]


def build_row_blocks(rows: Rows) -> tuple[pl.DataFrame, Iterator[pl.DataFrame] | None]:
    """Return the first block of `rows`, and the further blocks, or None if the first holds every row."""
    columns = chain(_iter_columns(rows), rows.replay_frame)
    resident_columns, free_bytes = [], rows.table.options.memory_bytes * FRAME_MEMORY_SHARE
    for column in columns:
        resident_columns.append(column)
        if (free_bytes := free_bytes - estimate_bytes(column)) < 0:
            break
    else:
        return pl.DataFrame(resident_columns), None
    block_row_count = max(BLOCK_CELLS // len(rows.table.names), 1)
    starts, spill, names = range(0, len(rows.lines), block_row_count), Spill(), []
    for column in chain(_drain_list(resident_columns), columns):
        names.append(column.name)
        spill.append([column.slice(start, block_row_count) for start in starts])
    blocks = (pl.DataFrame(dict(zip(names, spill.read_chunks(index), strict=True))) for index in range(len(starts)))
    return next(blocks), blocks


def _drain_list[T](items: list[T]) -> Iterator[T]:
    """Yield and remove each item, so that its memory is released."""
    while items:
        yield items.pop(0)


def _iter_columns(rows: Rows) -> Iterator[pl.Series]:
    """Yield the output's column for each of `data_names`. With malformed rows, all are text."""
    malformed_cells = [rows.fit_cells(row) for row in rows.malformed_rows]
    malformed_lines = np.array([row.line for row in rows.malformed_rows], np.intp)
    order = np.argsort(np.append(_get_lines(rows.table, rows.indices), malformed_lines)) if malformed_cells else None
    for index, (name, cells) in enumerate(zip(rows.data_names, _iter_selected_cells(rows), strict=True)):
        if order is not None:
            appended = pl.Series([row[index] for row in malformed_cells], dtype=pl.String)
            cells = pl.concat([cells if cells.dtype == pl.String else to_text(cells), appended]).gather(order)
        yield cells.alias(name)


def _iter_selected_cells(rows: Rows) -> Iterator[pl.Series]:
    table, indices = rows.table, rows.indices
    if table.records is not None and len(indices):
        # Types are inferred again, so that text in a rejected row does not convert the clean rows' numbers to text.
        records = [table.records[index] for index in indices]
        columns = dict(zip(*convert_records_to_columns(table.name, records, table.options), strict=True))
        yield from (columns.get(name, pl.Series([None] * len(indices), dtype=pl.String)) for name in rows.data_names)
        return
    mask = pl.repeat(False, table.height, eager=True).scatter(indices, True)
    for _, stored in iterate_stored_columns(table, rows.data_names):
        cells = stored.filter(mask)
        # A workbook stores every number as a float, and 3 must not be written as 3.0.
        yield cells.cast(pl.Int64) if table.metadata["format"] == "excel" and _is_integral(cells) else cells


def _is_integral(cells: pl.Series) -> bool:
    return cells.dtype.is_float() and ((cells % 1 == 0) & (cells.abs() < MAX_EXACT_FLOAT_INTEGER)).all()
