"""What all reshaped tables share: a `Storage` that computes its columns from a base table on request."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Ints
from vintagecheck.model.finding import Severity
from vintagecheck.readers.table import Table

NO_ROW = -1
NO_LINE = 0


@dataclass(frozen=True)
class Note:
    """Something that reshaping has to report. Without a `severity`, it is listed as skipped."""

    severity: Severity | None
    summary: str
    detail: str = ""
    variable: str | None = None
    count: int = 0


@dataclass(frozen=True, kw_only=True)
class View(ABC):
    base: Table
    notes: Sequence[Note] = ()

    @abstractmethod
    def fetch(self, positions: Sequence[int]) -> list[pl.Series]: ...

    @abstractmethod
    def find_base_row(self, row: int, column: str | None) -> int:
        """Return the row of `base` that holds this cell of the view, or NO_ROW if no single row does."""


def build_row_view(view: View, header: Sequence[str], base_rows: Ints) -> Table:
    """Wrap a `view` whose rows are `base_rows` of its base table, with NO_ROW for a computed row."""
    base = view.base
    lines = None if base.lines is None else np.append(base.lines, NO_LINE)[base_rows]
    return replace(base, header=header, height=len(base_rows), storage=view, lines=lines)


def find_view[V: View](table: Table, view_type: type[V]) -> V | None:
    return next((view for view in _iter_views(table) if isinstance(view, view_type)), None)


def find_input_line(table: Table, row: int, column: str | None) -> int | None:
    """Return the line of the input that holds a cell of `table`, or None if no single line does."""
    for view in _iter_views(table):
        table, row = view.base, view.find_base_row(row, column)
        if row == NO_ROW:
            return None
    return table.get_line_number(row)


def _iter_views(table: Table) -> Iterator[View]:
    while isinstance(table.storage, View):
        yield table.storage
        table = table.storage.base
