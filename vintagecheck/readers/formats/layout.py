"""Location of the table among the titles, blank lines and footnotes of a text file or sheet."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Ints, Mask
from vintagecheck.readers.formats.footnotes import find_footnotes
from vintagecheck.readers.names import normalize_name
from vintagecheck.readers.table import MalformedRow

MAX_TITLE_DISTANCE = 5  # Records between a title that names the key and the header.
MIN_HEADER_WIDTH = 2  # In a table of several columns, a record with one cell is a title.
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d[\d.,]*\s*")
_YEAR = re.compile(r"\s*(?:1[6-9]|2[01])\d\d(?:\.0)?\s*")


def filled(cells: Sequence[str]) -> list[str]:
    """Return the `cells` that are not blank."""
    return [cell for cell in cells if cell.strip()]


def holds(cells: Sequence[str], identifiers: Sequence[str]) -> bool:
    """Return whether one of `cells` is the name of an identifier column."""
    return not set(map(normalize_name, identifiers)).isdisjoint(map(normalize_name, cells))


def header_index(records: Sequence[Sequence[str]], identifiers: Sequence[str]) -> int | None:
    """Return the index of the first record that names an identifier, or else of the first of the modal width."""
    widths = [len(filled(cells)) for cells in records]
    if not any(widths):
        return None
    [(modal_width, _)] = Counter(width for width in widths if width > 1).most_common(1) or [(1, 0)]
    min_width = max(min(MIN_HEADER_WIDTH, modal_width), modal_width // 2 + 1)
    candidates = [index for index, width in enumerate(widths) if width >= min_width]
    keyed_candidates = (index for index in candidates if holds(records[index], identifiers))
    if (first := next(keyed_candidates, None)) is not None:
        nearby = (index for index in candidates if first <= index < first + MAX_TITLE_DISTANCE)
        return _skip_keyed_title(records, [index for index in nearby if holds(records[index], identifiers)])
    candidates = _exclude_preamble(records, candidates)
    # The first cell of a header is often empty.
    index = next(
        (index for index in candidates if widths[index] >= modal_width - (not records[index][0].strip())), candidates[0]
    )
    has_narrow_header = index > 0 and widths[index - 1] >= min(min_width, modal_width - 1) > 0
    return index - 1 if has_narrow_header and _is_data_record(records, index) else index


def _exclude_preamble(records: Sequence[Sequence[str]], candidates: list[int]) -> list[int]:
    """Exclude records that precede a blank line and have fewer fields than the rows, even with a trailing delimiter."""
    [(field_count, _)] = Counter(len(cells) for cells in records if any(cells)).most_common(1)
    return [
        index
        for index in candidates
        if len(records[index]) >= field_count - 1 or any(map(filled, records[index + 1 : index + 2]))
    ] or candidates


def _skip_keyed_title(records: Sequence[Sequence[str]], candidates: Sequence[int]) -> int:
    """A title may name the key too, but has fewer fields than the rows below it."""
    first = candidates[0]
    [(field_count, _)] = Counter(len(cells) for cells in records[first + 1 :] if any(cells)).most_common(1) or [(0, 0)]
    return next((index for index in candidates if len(records[index]) >= field_count), first)


def _is_data_record(records: Sequence[Sequence[str]], index: int) -> bool:
    """Return whether `records[index]` is indistinguishable from the record below it, and so is not the header."""
    cells, next_cells = records[index], records[index + 1] if index + 1 < len(records) else records[index]
    number_cells = [cell for cell, below in zip(cells, next_cells, strict=False) if _NUMBER.fullmatch(below)]
    if not number_cells:
        return MIN_HEADER_WIDTH <= len(records[index - 1]) == len(cells) - 1
    return all(map(_NUMBER.fullmatch, filled(number_cells))) and not all(map(_YEAR.fullmatch, filled(number_cells)))


def drop_non_rows(
    frame: pl.DataFrame, lines: Ints, header: Sequence[str]
) -> tuple[pl.DataFrame, Ints, list[MalformedRow]]:
    """Remove blank rows and repeats of `header`. Return the other rows, their lines, and the repeats."""
    # A numeric column without nulls excludes both cases, and most blocks have one.
    if any(cells.dtype.is_numeric() and not cells.has_nulls() for cells in map(frame.to_series, range(frame.width))):
        return frame, lines, []
    is_repeat = _find_repeated_headers(frame, header)
    repeats = [MalformedRow(int(line), "repeated header", list(header)) for line in lines[is_repeat]]
    is_data = ~(_find_blank_rows(frame) | is_repeat)
    return (frame, lines, repeats) if is_data.all() else (frame.filter(is_data), lines[is_data], repeats)


def _find_blank_rows(frame: pl.DataFrame) -> Mask:
    is_blank = np.ones(frame.height, bool)
    for column in frame:
        is_empty = column.str.strip_chars() == "" if column.dtype == pl.String else column.is_null()
        is_blank &= is_empty.fill_null(True).to_numpy()
        if not is_blank.any():
            break
    return is_blank


def _find_repeated_headers(frame: pl.DataFrame, header: Sequence[str]) -> Mask:
    named_columns = [(column, name) for column, name in zip(frame, header, strict=False) if name.strip()]
    is_repeat = np.full(frame.height, bool(named_columns) and named_columns[0][0].dtype == pl.String)
    for column, name in named_columns:
        if not is_repeat.any():
            break
        text = column.cast(pl.String).str.strip_chars().str.strip_prefix("\ufeff")
        is_repeat &= (text == name.strip()).fill_null(False).to_numpy()
    return is_repeat


def drop_footnotes(
    frame: pl.DataFrame, lines: Ints, ragged: Sequence[MalformedRow] = ()
) -> tuple[pl.DataFrame, Ints, list[MalformedRow]]:
    """Remove the footnotes at the end of a table. Return the other rows, their lines, and all malformed rows."""
    footnotes = find_footnotes(frame, lines, ragged)
    if not footnotes:
        return frame, lines, list(ragged)
    height = int(np.searchsorted(lines, footnotes[0].line))
    return frame.head(height), lines[:height], [row for row in ragged if row.line < footnotes[0].line] + footnotes
