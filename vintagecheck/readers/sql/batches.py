"""Storing batches of rows within a memory budget, with the column types that the whole result would get at once."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from vintagecheck.readers.blocks import Blocks
from vintagecheck.readers.frames import build_series
from vintagecheck.readers.table import Storage


@dataclass
class _ColumnType:
    """The narrowest type that holds the batches of one column so far."""

    dtype: pl.DataType = field(default_factory=pl.Null)
    extremes: list[Any] = field(default_factory=list)
    """The smallest and largest value of each batch. They decide the type as all values would."""
    has_converted_values: bool = False
    """Whether the column is text and holds values that were not."""

    def convert_batch(self, values: Sequence[Any]) -> pl.Series:
        """`values` as a series of `dtype`, which is first widened if necessary."""
        if self.dtype != pl.String:
            series = build_series(values)
            self._widen(series)
            if self.dtype != pl.String:
                return series.cast(self.dtype)
        if set(map(type, values)) <= {str, type(None)}:
            return pl.Series(values, dtype=pl.String)
        self.has_converted_values = True
        # With one string among them, every value is converted to text.
        return build_series([*values, ""]).head(len(values))

    def _widen(self, series: pl.Series) -> None:
        if not series.count():
            return
        self.extremes += [series.min(), series.max()] if series.dtype.is_numeric() else [series.drop_nulls()[0]]
        if self.dtype == pl.Null:
            self.dtype = series.dtype
        elif series.dtype != self.dtype:
            combined = build_series(self.extremes)
            self.dtype = pl.String() if combined.has_nulls() else combined.dtype


@dataclass
class _Segments:
    """Consecutive runs of rows, in which a column may have narrower types than its final one."""

    segments: list[Blocks]
    dtypes: list[pl.DataType]

    def fetch(self, positions: Sequence[int]) -> list[pl.Series]:
        parts = zip(*(segment.fetch(positions) for segment in self.segments), strict=True)
        return [
            pl.concat([part.cast(self.dtypes[position]) for part in column_parts])
            for position, column_parts in zip(positions, parts, strict=True)
        ]


class BatchWriter:
    """Appends batches to `Blocks`. A batch that widens a column's type starts a new segment."""

    def __init__(self, column_count: int, max_bytes: float, shared: bool, text_positions: Set[int]) -> None:
        """The columns at `text_positions` are stored as text from the first batch."""
        self._types = [
            _ColumnType(pl.String() if position in text_positions else pl.Null()) for position in range(column_count)
        ]
        self._max_bytes, self._shared = max_bytes, shared
        self._segments: list[Blocks] = []
        self.row_count = self.byte_count = 0
        self.late_text_positions: set[int] = set()
        """Columns that became text after rows were stored in another type, which has lost their spelling."""

    @property
    def dtypes(self) -> list[pl.DataType]:
        return [column_type.dtype for column_type in self._types]

    @property
    def has_mixed_text(self) -> bool:
        return any(column_type.has_converted_values for column_type in self._types)

    def append(self, columns: Sequence[Sequence[Any]]) -> None:
        previous_dtypes = self.dtypes
        frame = pl.DataFrame(
            {f"c{position}": self._types[position].convert_batch(values) for position, values in enumerate(columns)}
        )
        if not self._segments or self.dtypes != previous_dtypes:
            self._segments.append(Blocks(max(self._max_bytes - self.byte_count, 0), self._shared))
            self.late_text_positions |= {
                position
                for position, dtype in enumerate(self.dtypes)
                if dtype == pl.String and previous_dtypes[position] not in (pl.Null, pl.String)
            }
        self._segments[-1].append(frame)
        self.row_count += frame.height
        self.byte_count += int(frame.estimated_size())

    def finish(self) -> Storage:
        if not self._segments:
            self.append([() for _ in self._types])
        for segment in self._segments:
            segment.finish(list(range(len(self._types))))
        return self._segments[0] if len(self._segments) == 1 else _Segments(self._segments, self.dtypes)
