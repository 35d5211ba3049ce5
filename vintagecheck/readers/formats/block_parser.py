"""Parsing of a delimited file's blocks. A regular block goes directly to polars; any other is normalized first."""

import csv
import io
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Ints
from vintagecheck.model.errors import InputError
from vintagecheck.readers.formats import layout
from vintagecheck.readers.formats.dialect import Dialect, count_named_fields
from vintagecheck.readers.table import MalformedRow

_END_SENTINEL = "\0"


@dataclass(frozen=True)
class ParsedBlock:
    frame: pl.DataFrame
    lines: Ints
    """The first line of each row of `frame`."""
    ragged_rows: list[MalformedRow]


class BlockParser:
    """Parses the consecutive blocks of one file."""

    def __init__(self, name: str, dialect: Dialect) -> None:
        self._name, self._dialect = name, dialect
        self._dtypes = list(dialect.storage_types.dtypes)
        """A block that does not fit these types widens them for the following blocks."""
        self.next_line = dialect.first_data_line

    def parse_block(self, block: bytes) -> ParsedBlock:
        if not self._dialect.skip_initial_space:
            with suppress(pl.exceptions.PolarsError):
                frame = self._read_frame(block)
                if _is_regular(block, frame, self._dialect.delimiter):
                    self.next_line += frame.height
                    return ParsedBlock(frame, np.arange(self.next_line - frame.height, self.next_line), [])
        normalized, lines, ragged_rows = self._normalize_block(block)
        return ParsedBlock(self._read_frame(normalized), np.array(lines, np.intp), ragged_rows)

    def _read_frame(self, block: bytes) -> pl.DataFrame:
        schema = {f"c{position}": dtype for position, dtype in enumerate(self._dtypes)}
        if not block:
            return pl.DataFrame(schema=schema)
        read_csv = partial(
            pl.read_csv, block, has_header=False, separator=self._dialect.delimiter, raise_if_empty=False
        )
        marker = self._dialect.storage_types.missing_marker
        null_values = {name: marker for name, dtype in schema.items() if marker and dtype != pl.String}
        with suppress(pl.exceptions.PolarsError):
            frame = read_csv(schema=schema, null_values=null_values or None)
            # A row that holds only markers would be indistinguishable from a blank line.
            if not null_values or 0 in frame.null_count().row(0):
                return frame
        text_frame = read_csv(schema=dict.fromkeys(schema, pl.String))
        columns = [_cast_if_lossless(text, dtype) for text, dtype in zip(text_frame, self._dtypes, strict=True)]
        self._dtypes = [column.dtype.base_type() for column in columns]
        return pl.DataFrame(columns)

    def _normalize_block(self, block: bytes) -> tuple[bytes, list[int], list[MalformedRow]]:
        """Return the full-width rows in standard quoting, their lines, and the rows of any other width."""
        dialect = self._dialect
        width, min_width = len(dialect.header), count_named_fields(dialect.header)
        output, lines, ragged_rows = io.StringIO(), [], []
        writer = csv.writer(output, delimiter=dialect.delimiter, lineterminator="\n")
        source = io.StringIO(block.decode(), newline=None)
        for text in source:
            line = self.next_line
            if '"' not in text and text.count(dialect.delimiter) == width - 1 and text.strip():
                output.write(text)
                lines.append(line)
                self.next_line += 1
                continue
            cells = self._read_record(text, source)
            if not layout.filled(cells):
                continue
            # If the last field may be empty, an extra empty field may also be a shifted row.
            has_trailing_delimiters = dialect.is_last_field_always_filled and not layout.filled(cells[width:])
            if len(cells) >= min_width and (len(cells) <= width or has_trailing_delimiters):
                writer.writerow((cells + [""] * width)[:width])
                lines.append(line)
            else:
                ragged_rows.append(
                    MalformedRow(line, "too few fields" if len(cells) < width else "too many fields", cells)
                )
        return output.getvalue().encode(), lines, ragged_rows

    def _read_record(self, first_line: str, source: io.StringIO) -> list[str]:
        # The reader reaches the sentinel only from inside a quote that is never closed.
        reader = csv.reader(
            chain([first_line], source, [_END_SENTINEL]),
            delimiter=self._dialect.delimiter,
            skipinitialspace=self._dialect.skip_initial_space,
        )
        cells = next(reader)
        has_sentinel = reader.line_num > 1 and cells[-1].endswith(_END_SENTINEL)
        if has_sentinel and source.tell() == source.seek(0, io.SEEK_END):
            raise InputError(
                f"{self._name} is truncated or malformed: the quote opened on line {self.next_line} is never closed."
            )
        self.next_line += reader.line_num
        return cells


def _cast_if_lossless(text: pl.Series, dtype: type[pl.DataType]) -> pl.Series:
    """Cast to `dtype` if every cell parses, so that one invalid cell leaves only its own column as text."""
    for candidate in (dtype, pl.Int64) if dtype == pl.Int32 else (dtype,):
        if (values := text.cast(candidate, strict=False)).null_count() == text.null_count():
            return values
    return text


def _is_regular(block: bytes, frame: pl.DataFrame, delimiter: str) -> bool:
    """Return whether each line of `block` is one full-width row. Polars refuses long rows but pads short ones."""
    has_quotes = b'"' in block
    if has_quotes and (block.count(b'"') % 2 or block.count(b"\n") + (not block.endswith(b"\n")) != frame.height):
        return False
    if not frame.to_series(frame.width - 1).has_nulls():
        return True
    delimiter_count = block.count(delimiter.encode())
    if has_quotes:
        text_columns = (column for column in frame if column.dtype == pl.String)
        delimiter_count -= sum(int(text.str.count_matches(delimiter, literal=True).sum()) for text in text_columns)
    return delimiter_count == frame.height * (frame.width - 1)
