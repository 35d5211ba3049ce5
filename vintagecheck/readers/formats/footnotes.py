"""Classification of the last records of a table as footnotes. A record that could be data is data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Ints
from vintagecheck.readers.table import MalformedRow

MAX_FOOTNOTE_ROWS = 200  # Bounds the search; publishers' notes are far shorter.
MAX_FOOTNOTE_CELLS = 2  # A reference and its text. A full-width row with more values is data.
MIN_PHRASE_WORDS = 2  # One word is more likely a key than a note.
MIN_DATED_NOTE_WORDS = 3  # As in "Generated on 5 Jan, 2024", where a number follows the text.
MIN_SENTENCE_WORDS = 5  # For a full-width row with no other evidence; names are seldom longer.
MIN_SENTENCE_LENGTH_RATIO = 2  # Multiple of the word count of the longest label above.

_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*")
_KEYWORD = r"(?:(?:foot)?notes?|(?:data )?sources?|legend|symbol legend)"
_NOTE_PREFIX = re.compile(
    rf"(?i){_KEYWORD}\s*(?:\d+\s*)?(?::|$)|©|```|\(\d+ rows?\b|(?:last updated|data as of|copyright)\b"
    r"|(?:[*†‡]+|# |\(?\w\) |\[\d+\]|\d/ )\s*\S+\s+\S"
)
_FAILURE_PREFIX = re.compile(r"(?i)(?:\w*error|fatal|\w*exception|killed|traceback|psql)\b|ORA-\d|Msg \d")


@dataclass(frozen=True)
class _Record:
    line: int
    cells: list[str]
    is_ragged: bool

    @property
    def texts(self) -> list[str]:
        """The non-blank cells. A sentence that was split at its commas counts as one."""
        texts = [cell for cell in self.cells if cell.strip()]
        is_split_sentence = " " in texts[0].strip() and all(re.match(r" \S", text) for text in texts[1:])
        return [",".join(texts).strip()] if is_split_sentence and self.is_text else [text.strip() for text in texts]

    @property
    def is_text(self) -> bool:
        """False for a full-width row that ends in a number, as rows of a file with padded fields do."""
        last_text = next(cell for cell in reversed(self.cells) if cell.strip())
        return self.is_ragged or not _NUMBER.fullmatch(last_text.strip())

    @property
    def has_values(self) -> bool:
        return any(map(_NUMBER.fullmatch, self.texts[1:]))

    @property
    def word_count(self) -> int:
        return len(self.texts[0].split())


def find_footnotes(frame: pl.DataFrame, lines: Ints, ragged_rows: Sequence[MalformedRow]) -> list[MalformedRow]:
    """Return the longest run of footnotes that ends the table, from the rows of `frame` and `ragged_rows`."""
    records = _collect_trailing_records(frame, lines, ragged_rows)
    for index, (previous, record) in enumerate(pairwise([None, *records])):
        if record is None or not (record.is_ragged or _is_sparse(record)):
            continue
        height = int(np.searchsorted(lines, record.line))
        is_detached = previous is not None and _follows_blank_line(previous, record, lines[:height])
        if _starts_notes(record, is_detached, frame.head(height).tail(MAX_FOOTNOTE_ROWS)) and all(
            _continues_notes(following, is_detached) for following in records[index + 1 :]
        ):
            return [MalformedRow(note.line, "footnote", note.cells) for note in records[index:]]
    return []


def _collect_trailing_records(frame: pl.DataFrame, lines: Ints, ragged_rows: Sequence[MalformedRow]) -> list[_Record]:
    """Return the records from the last row that is certainly data to the end, in file order."""
    records = []
    for row in reversed(range(max(frame.height - MAX_FOOTNOTE_ROWS, 0), frame.height)):
        cells = ["" if value is None else str(value) for value in frame.row(row)]
        if any(map(str.strip, cells)):
            records.append(_Record(int(lines[row]), cells, is_ragged=False))
            if not _is_sparse(records[-1]):
                break
    first_line = records[-1].line if records else 0
    records += [_Record(row.line, row.cells, True) for row in ragged_rows[-MAX_FOOTNOTE_ROWS:] if row.line > first_line]
    return sorted(records, key=lambda record: record.line)


def _is_sparse(record: _Record) -> bool:
    return len(record.texts) <= MAX_FOOTNOTE_CELLS and not record.has_values


def _follows_blank_line(previous: _Record, record: _Record, data_lines: Ints) -> bool:
    """Return whether the gap above `record` exceeds both the height of `previous` and the usual row spacing."""
    spacings = np.diff(data_lines[-MAX_FOOTNOTE_ROWS:])
    usual_spacing = float(np.median(spacings)) if len(spacings) else 1
    return record.line - previous.line > max(usual_spacing, 1 + sum(cell.count("\n") for cell in previous.cells))


def _starts_notes(record: _Record, is_detached: bool, rows_above: pl.DataFrame) -> bool:
    text = record.texts[0]
    if _FAILURE_PREFIX.match(text):
        return False
    has_prefix = _NOTE_PREFIX.match(text) is not None
    if is_detached:
        return _is_detached_note(record, has_prefix)
    labels = _get_labels_above(record, rows_above)
    if labels is None or any(label[0] == text.split()[0] for label in labels):
        return False
    if len(record.texts) > 1:
        return has_prefix and (record.is_ragged or (text.endswith(":") and len(record.cells) > MAX_FOOTNOTE_CELLS))
    return has_prefix or _is_sentence(record, labels)


def _is_detached_note(record: _Record, has_prefix: bool) -> bool:
    if record.is_ragged:
        return has_prefix or not record.has_values or record.word_count >= MIN_DATED_NOTE_WORDS
    is_label = record.texts[0].endswith(":")
    if len(record.texts) > 1:
        return is_label or (has_prefix and len(record.cells) > MAX_FOOTNOTE_CELLS)
    return has_prefix or (len(record.cells) > 1 and (is_label or record.word_count >= MIN_PHRASE_WORDS))


def _get_labels_above(record: _Record, rows_above: pl.DataFrame) -> list[list[str]] | None:
    """Return the words of each cell above the text of `record`, or None if a note cannot be in that column."""
    index = next(index for index, cell in enumerate(record.cells) if cell.strip())
    is_indented = any(rows_above.to_series(left).count() for left in range(min(index, rows_above.width)))
    if is_indented or index >= rows_above.width or rows_above.width == 1:
        return None
    return [words for value in rows_above.to_series(index).drop_nulls() if (words := str(value).split())]


def _is_sentence(record: _Record, labels: Sequence[Sequence[str]]) -> bool:
    text = record.texts[0]
    # A name, even a long one, ends in a capitalized word.
    if text.split()[-1][0].isupper() and not text.endswith(".") and not (record.is_ragged and ": " in text):
        return False
    if record.is_ragged:
        return record.word_count >= MIN_PHRASE_WORDS
    longest_label = max(map(len, labels), default=0)
    is_much_longer = text.endswith(".") and record.word_count > longest_label * MIN_SENTENCE_LENGTH_RATIO
    return record.word_count >= MIN_SENTENCE_WORDS and (longest_label == 1 or is_much_longer)


def _continues_notes(record: _Record, is_detached: bool) -> bool:
    """Return whether `record` belongs to the notes above it. `is_detached` refers to the first of those."""
    if _FAILURE_PREFIX.match(record.texts[0]):
        return False
    if _NOTE_PREFIX.match(record.texts[0]):
        return True
    if record.is_ragged:
        return not record.has_values or record.word_count >= MIN_DATED_NOTE_WORDS
    if len(record.texts) > 1:
        return is_detached and len(record.cells) > MAX_FOOTNOTE_CELLS
    return is_detached or record.word_count >= MIN_PHRASE_WORDS
