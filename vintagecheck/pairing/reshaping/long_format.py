"""`--names-from` and `--values-from`: a long table as a wide one, with a column for each indicator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Ints
from vintagecheck.model.errors import InputError
from vintagecheck.pairing.reshaping.groups import Codes, Groups, count_occurrences, encode_text, group_rows
from vintagecheck.pairing.reshaping.view import NO_ROW, Note, View
from vintagecheck.readers import limits
from vintagecheck.readers.column import to_text
from vintagecheck.readers.names import normalize_name
from vintagecheck.readers.table import Table

NAME_SEPARATOR = "_"
EMPTY_NAME = "(empty)"


@dataclass(frozen=True)
class LongTable:
    """A table with one value in each row. The column names are in its own spelling."""

    table: Table
    identifiers: Sequence[str]
    name_columns: Sequence[str]
    value_column: str

    @cached_property
    def _encoded_columns(self) -> dict[str, pl.Series]:
        """The columns that are read twice: to group the rows, and then for the first cell of each group."""
        names = (*self.identifiers, *self.name_columns)
        return {name: encode_text(self.table.get_stored_columns([name])[0]) for name in names}

    @cached_property
    def keys(self) -> Groups:
        return group_rows(self._encoded_columns[name] for name in self.identifiers)

    @cached_property
    def indicators(self) -> Groups:
        return group_rows(self._encoded_columns[name] for name in self.name_columns)

    @cached_property
    def indicator_names(self) -> list[str]:
        if len(self.indicators) > limits.COLUMNS:
            raise InputError(
                f"{self.table.name}: --names-from gives {len(self.indicators):,} variables; the limit is "
                f"{limits.COLUMNS:,}. Check that it names the column of indicators."
            )
        parts = (self.read_first_cells(name, self.indicators).fill_null(EMPTY_NAME) for name in self.name_columns)
        names, columns = map(NAME_SEPARATOR.join, zip(*parts, strict=True)), set(map(normalize_name, self.table.names))
        reserved = columns - set(map(normalize_name, [*self.name_columns, self.value_column]))
        return [f"{self.name_columns[0]}={name}" if normalize_name(name) in reserved else name for name in names]

    def read_first_cells(self, column: str, groups: Groups) -> pl.Series:
        return to_text(self.gather_cells(column, groups.first_rows))

    def gather_cells(self, column: str, rows: Codes) -> pl.Series:
        if column not in self._encoded_columns:
            return self.table.get_stored_columns([column])[0].gather(rows)
        cells = self._encoded_columns[column].gather(rows)
        return cells.cast(pl.String) if isinstance(cells.dtype, pl.Categorical) else cells


@dataclass(frozen=True, kw_only=True)
class Pivot(View):
    """Holds one entry for each long row, sorted by indicator. A wide column exists only while it is read."""

    row_columns: Sequence[pl.Series]
    """The identifiers and the columns that describe a row, which precede the indicators."""
    indicator_indexes: Mapping[str, int]
    bounds: Ints
    """Where each indicator's entries start, and where the last ones end."""
    values: pl.Series
    wide_rows: Codes
    long_rows: Codes

    def fetch(self, positions: Sequence[int]) -> list[pl.Series]:
        offset = len(self.row_columns)
        return [
            self.row_columns[position].alias("") if position < offset else self._build_column(position - offset)
            for position in positions
        ]

    def _build_column(self, indicator: int) -> pl.Series:
        start, stop = self.bounds[indicator : indicator + 2].tolist()
        # Every row without an entry takes the null that is appended to the values.
        entries = np.full(len(self.row_columns[0]), stop - start, np.uint32)
        entries[self.wide_rows[start:stop]] = np.arange(stop - start, dtype=np.uint32)
        return self.values.slice(start, stop - start).extend_constant(None, 1).rechunk().gather(entries).alias("")

    def find_base_row(self, row: int, column: str | None) -> int:
        if column is None or column not in self.indicator_indexes:
            return NO_ROW
        start, stop = self.bounds[self.indicator_indexes[column] :][:2]
        long_rows = self.long_rows[start:stop][self.wide_rows[start:stop] == row]
        return int(long_rows[0]) if len(long_rows) else NO_ROW


def pivot_table(long: LongTable, attributes: Sequence[str], notes: Sequence[Note] = ()) -> Table:
    """Return the wide view. Each of the `attributes` columns is kept, with its first value for each key."""
    table, indicator_ids, names = long.table, long.indicators.ids, long.indicator_names
    values, rows = table.get_stored_columns([long.value_column])[0], long.keys
    if (indicator_ids[1:] >= indicator_ids[:-1]).all():
        order, wide_rows = np.arange(table.height, dtype=np.uint32), rows.ids
        bounds = np.append(long.indicators.first_rows.astype(np.intp), table.height)
    else:
        # numpy sorts 16-bit integers by radix, and `limits.COLUMNS` fits them.
        order = np.argsort(indicator_ids.astype(np.uint16), kind="stable").astype(np.uint32)
        values, wide_rows = values.rechunk().gather(order), rows.ids[order]
        bounds = np.append(0, np.cumsum(np.bincount(indicator_ids, minlength=len(names))))
    if _has_repeated_cells(wide_rows, bounds):
        # A repeated cell starts another row with the same key, which `duplicate_keys` then reports.
        cells = group_rows([pl.Series(rows.ids), pl.Series(indicator_ids)])
        rows = group_rows([pl.Series(rows.ids), pl.Series(count_occurrences(cells.ids))])
        wide_rows = rows.ids[order]
    kept = [name for name in table.names if name in (*long.identifiers, *attributes)]
    pivot = Pivot(
        base=table,
        notes=notes,
        row_columns=[long.gather_cells(name, rows.first_rows) for name in kept],
        indicator_indexes={name: index for index, name in enumerate(names)},
        bounds=bounds,
        values=values,
        wide_rows=wide_rows,
        long_rows=order,
    )
    declared = {name: table.declared[name] for name in kept if name in table.declared}
    if long.value_column in table.declared:
        declared |= dict.fromkeys(names, table.declared[long.value_column])
    # A wide row has no line. Messages count the rows of the view, and its name says so.
    name, header = f"{table.name} (pivoted)", [*kept, *names]
    return replace(table, name=name, header=header, height=len(rows), storage=pivot, lines=None, declared=declared)


def _has_repeated_cells(wide_rows: Codes, bounds: Ints) -> bool:
    for rows in np.split(wide_rows, bounds[1:-1]):
        if not (rows[1:] > rows[:-1]).all():
            ordered = np.sort(rows)
            if (ordered[1:] == ordered[:-1]).any():
                return True
    return False
