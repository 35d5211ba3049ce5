"""`Table`, the common representation of every input. Reading from a table never changes it."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import batched
from pathlib import Path
from typing import Any, Literal, Protocol

import polars as pl

from vintagecheck.model.arrays import Ints
from vintagecheck.model.errors import InputError, format_suggestion
from vintagecheck.model.formatting import format_count
from vintagecheck.readers import limits, separators
from vintagecheck.readers.column import Column, Kind, infer_column, to_text, unwrap_extension
from vintagecheck.readers.dates import AmbiguousDatesError
from vintagecheck.readers.declared import DeclaredColumn, parse_declared_column
from vintagecheck.readers.names import deduplicate_names, match_names
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.source_text import SourceText

FETCH_BATCH_COLUMNS = 16  # Bounds the memory of a pass over all columns, while sharing the cost of a scan.


class Storage(Protocol):
    def fetch(self, positions: Sequence[int]) -> list[pl.Series]:
        """Return the columns at `positions`, unnamed, because polars treats some names as patterns."""


@dataclass
class InMemory:
    columns: list[pl.Series]

    def fetch(self, positions: Sequence[int]) -> list[pl.Series]:
        return [self.columns[position].alias("") for position in positions]


@dataclass(frozen=True)
class _RowSubset:
    base: Table
    rows: Ints

    def fetch(self, positions: Sequence[int]) -> list[pl.Series]:
        return [column.gather(self.rows) for column in self.base.storage.fetch(positions)]


@dataclass(frozen=True)
class _CachedColumns:
    base: Table
    columns: dict[int, pl.Series]

    def fetch(self, positions: Sequence[int]) -> list[pl.Series]:
        uncached = [position for position in positions if position not in self.columns]
        columns = self.columns | dict(zip(uncached, self.base.storage.fetch(uncached) if uncached else (), strict=True))
        return [columns[position].clone() for position in positions]


@dataclass(frozen=True)
class MalformedRow:
    """A record below the header that is not a data row."""

    line: int
    reason: Literal["repeated header", "too few fields", "too many fields", "footnote"]
    cells: list[str]


@dataclass(frozen=True)
class Table:
    name: str
    """The input's name in messages. It never contains a password."""
    header: Sequence[str]
    height: int
    storage: Storage
    options: ReadOptions
    metadata: dict[str, Any]
    """Manifest entries: the format, size, hash and inferred reading options."""
    lines: Ints | None = None
    """The line number of each row in a text file or sheet."""
    malformed_rows: list[MalformedRow] = field(default_factory=list)
    declares_types: bool = False
    paths: list[Path] = field(default_factory=list)
    declared: Mapping[str, DeclaredColumn] = field(default_factory=dict)
    omitted: dict[str, int] = field(default_factory=dict)
    """The count of input rows that this table excludes, by reason."""
    records: Sequence[Mapping[str, Any]] | None = None
    """With `options.verbatim`, the original JSON or SQL rows, whose mixed types a column cannot hold."""
    source_text: SourceText | None = None
    """With `options.verbatim`, the original text of a delimited file."""

    def __post_init__(self) -> None:
        limits.check_width(self.name, len(self.header))

    @cached_property
    def names(self) -> list[str]:
        return deduplicate_names(self.header)[0]

    @cached_property
    def repeated_names(self) -> list[str]:
        return deduplicate_names(self.header)[1]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def find_column(self, name: str, option: str) -> str:
        """Return this table's spelling of the column `name`, which the user passed to `option`."""
        match = match_names([name], self.names).get(name)
        if match is None and "," in name and match_names(map(str.strip, name.split(",")), self.names):
            raise InputError(f"{self.name} has no column {name!r}. For several columns, repeat {option} for each.")
        if match is None:
            raise InputError(f"{self.name} has no column {name!r} for {option}. {format_suggestion(name, self.names)}")
        if match in self.repeated_names:
            raise InputError(f"{self.name} has several columns named {match!r}, so {option} is ambiguous. Rename one.")
        return match

    def find_row_label_columns(self) -> list[str]:
        """Return the unnamed column of row numbers that R and pandas write, if there is one."""
        for name, raw_name in zip(self.names, self.header, strict=True):
            if raw_name == "__index_level_0__" or (name == self.names[0] and raw_name.strip() in ("", "Unnamed: 0")):
                row_numbers = self.read_text(name).cast(pl.Int64, strict=False)
                return [name] if row_numbers.drop_nulls().n_unique() == self.height else []
        return []

    def get_stored_columns(self, names: Sequence[str]) -> list[pl.Series]:
        columns = self.storage.fetch([self._positions[name] for name in names]) if names else []
        return list(map(unwrap_extension, columns))

    def iter_stored_columns(self) -> Iterator[tuple[str, pl.Series]]:
        for names in batched(self.names, FETCH_BATCH_COLUMNS, strict=False):
            yield from zip(names, self.get_stored_columns(names), strict=True)

    def read_text(self, name: str) -> pl.Series:
        return to_text(self.get_stored_columns([name])[0])

    def read_column(self, name: str, expect: Kind | None = None, stored: pl.Series | None = None) -> Column:
        stored = self.get_stored_columns([name])[0] if stored is None else stored
        if name in self.declared:
            return self.read_declared_column(name, stored)[0]
        if expect is None and name in self._plain_text_names:
            return Column("text", stored)
        column = infer_column(stored, self.options, partial(self._resolve_separator, name), expect)
        if expect is None and column.kind == "text" and column.values is stored and len(stored) == self.height:
            self._plain_text_names.add(name)
        return column

    @cached_property
    def _plain_text_names(self) -> set[str]:
        """The columns that were found to be text as they are stored, which a second read need not examine."""
        return set()

    def read_declared_column(self, name: str, stored: pl.Series) -> tuple[Column, dict[str, int]]:
        """Return the column in its declared type, and the count of cells for each meaning of its null codes."""
        resolve_separator = partial(self._resolve_separator, name)
        try:
            return parse_declared_column(stored, self.declared[name], self.options, resolve_separator)
        except AmbiguousDatesError as error:
            raise error.to_input_error(self.name, name) from None

    def get_line_number(self, row: int) -> int:
        """Return the line of `row`, or its 1-based index if the source has no lines."""
        return row + 1 if self.lines is None else int(self.lines[row])

    def describe_missing_rows(self) -> str:
        """Return a clause that states why a table of height 0 has no rows."""
        widths = Counter(len(row.cells) for row in self.malformed_rows if row.reason.endswith("fields"))
        if not widths:
            return f"there are no rows in {self.name}"
        [(width, _)] = widths.most_common(1)
        header_width = format_count(len(self.header), "field")
        return f"the header of {self.name} has {header_width}, but its rows have {width}"

    def to_manifest(self) -> dict[str, Any]:
        row_count = self.height + len(self.malformed_rows) + sum(self.omitted.values())
        return {"name": self.name, "rows": row_count, "columns": len(self.names), **self.metadata}

    def select_rows(self, rows: Ints, reason: str) -> Table:
        """Return a view of `rows`. The other rows are counted in `omitted[reason]`."""
        lines = rows + 1 if self.lines is None else self.lines[rows]
        omitted = self.omitted | ({reason: self.height - len(rows)} if len(rows) < self.height else {})
        return replace(self, height=len(rows), storage=_RowSubset(self, rows), lines=lines, omitted=omitted)

    def cache_columns(self, names: Sequence[str]) -> Table:
        """Return a view that fetches the columns `names` once and holds them in memory."""
        columns = dict(zip((self._positions[name] for name in names), self.get_stored_columns(names), strict=True))
        return replace(self, storage=_CachedColumns(self, columns))

    @cached_property
    def separator_votes(self) -> separators.SeparatorVotes:
        """The votes of all input rows, so the same in every view, thread and worker. Clean files never need them."""
        if isinstance(self.storage, _RowSubset | _CachedColumns):
            return self.storage.base.separator_votes
        identifiers = set(match_names(self.options.identifiers, self.names).values())
        positions = [position for name, position in self._positions.items() if name not in identifiers]
        batches = batched(positions, FETCH_BATCH_COLUMNS, strict=False)
        columns = (column for batch in batches for column in self.storage.fetch(batch))
        return separators.count_table_votes(columns, "delimiter" in self.metadata)

    def _resolve_separator(self, name: str, cells: pl.Series) -> str:
        try:
            return self.options.decimal or separators.infer_decimal_separator(
                cells, lambda: self.separator_votes, self.metadata.get("delimiter")
            )
        except separators.AmbiguousSeparatorError as error:
            raise InputError(f"{self.name}, line {self.get_line_number(error.row)}, column {name!r}: {error}") from None


def hash_columns(header: Sequence[str], columns: Iterable[pl.Series]) -> str:
    """Return the SHA-256 of the names and values of a table that is not a file."""
    digest = hashlib.sha256(repr(list(header)).encode())
    for column in columns:
        if column.dtype.is_float() or (column.dtype.is_integer() and column.dtype != pl.Int128):
            digest.update(column.to_numpy().data)
        else:
            digest.update(to_text(column.alias("")).fill_null("").str.join("\0").item().encode())
    return digest.hexdigest()
