"""Storage for the parsed blocks of a table: in memory up to `max_bytes`, then in a temporary file."""

from collections.abc import Sequence

import polars as pl

from vintagecheck.readers.spill import STRING_VIEW_BYTES, Spill

MAX_VIEW_OVERHEAD = 2
"""The multiple of `max_bytes` that views may take. Spilling text costs more than parsing it, so it is deferred."""


class Blocks:
    def __init__(self, max_bytes: float, shared: bool = False) -> None:
        self._max_bytes, self._shared = max_bytes, shared
        self._frames: list[pl.DataFrame] = []
        self._buffered_bytes = 0.0
        self._spill: Spill | None = None
        self._positions: list[int] = []

    def append(self, frame: pl.DataFrame) -> None:
        if self._frames and self._frames[-1].dtypes == frame.dtypes:
            self._frames[-1].vstack(frame, in_place=True)
        else:
            self._frames.append(frame.clone())
        view_bytes = STRING_VIEW_BYTES * frame.height * frame.dtypes.count(pl.String())
        self._buffered_bytes += max(frame.estimated_size(), view_bytes / MAX_VIEW_OVERHEAD)
        # After the first spill the table cannot stay in memory, so a smaller buffer costs nothing.
        if self._buffered_bytes > self._max_bytes / (2 if self._spill else 1):
            self._flush_frames()

    def finish(self, positions: list[int]) -> None:
        """End the sequence of blocks. `positions` are the indices of the columns to expose."""
        self._positions = positions
        if self._spill or self._shared:
            self._flush_frames()

    def _flush_frames(self) -> None:
        self._spill = self._spill or Spill(self._shared)
        for frame in self._frames:
            self._spill.append(frame.get_columns())
        self._frames, self._buffered_bytes = [], 0

    def fetch(self, positions: Sequence[int]) -> list[pl.Series]:
        stored_positions = [self._positions[position] for position in positions]
        if self._spill:
            return [concatenate_chunks(self._spill.read_chunks(position)) for position in stored_positions]
        return [
            concatenate_chunks([frame.to_series(position) for frame in self._frames]) for position in stored_positions
        ]


def concatenate_chunks(chunks: list[pl.Series]) -> pl.Series:
    """Concatenate the chunks of one column, casting to a common type if their types differ."""
    if any(chunk.dtype != chunks[0].dtype for chunk in chunks):
        common_dtype = pl.Int64 if all(chunk.dtype in (pl.Int32, pl.Int64) for chunk in chunks) else pl.String
        chunks = [chunk.cast(common_dtype) for chunk in chunks]
    column = chunks[0].alias("")
    for chunk in chunks[1:]:
        column.append(chunk)
    return column
