"""The original text of a delimited file, from which records are copied without a change of bytes."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vintagecheck.model.arrays import Ints
from vintagecheck.readers.spill import SpooledBytes

LINE_END = re.compile(rb"\r\r\n|\r\n?|\n")
WINDOW_BYTES = 2**22
"""How much of the text is read at once."""
# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_CODECS_BY_MARK = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


@dataclass(frozen=True)
class SourceText:
    content: bytes | SpooledBytes
    """The file as UTF-8, with its own line ends and no byte order mark."""
    byte_order_mark: bytes
    codec: str
    """Converts `content` back to the file's bytes."""
    delimiter: str
    skip_initial_space: bool
    header_lines: Sequence[int]
    """The first line of the header, then of each label row."""
    header_omits_first_field: bool
    record_lines: Ints
    """The first line of every non-blank record from the header on, ascending."""
    field_indices: Sequence[int]
    """The index in a record of each column of the table."""

    def iter_records(self, first_lines: Ints) -> Iterator[list[bytes]]:
        """Yield batches of the records that start on the ascending `first_lines`, each with its line end."""
        for window, starts, ends in self._iter_windows(first_lines):
            yield [window[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def iter_joined_records(self, first_lines: Ints) -> Iterator[bytes]:
        """Yield each batch of `iter_records` joined, with one slice for each run of adjacent records."""
        for window, starts, ends in self._iter_windows(first_lines):
            gaps = np.flatnonzero(starts[1:] != ends[:-1])
            runs = zip([0, *starts[gaps + 1].tolist()], [*ends[gaps].tolist(), len(window)], strict=True)
            yield b"".join(window[start:end] for start, end in runs)

    def _iter_windows(self, first_lines: Ints) -> Iterator[tuple[bytes, Ints, Ints]]:
        """Yield parts of `content`, each with the offsets in it at which the requested records start and end."""
        offsets = self._line_offsets
        window_lines = np.searchsorted(offsets, np.arange(WINDOW_BYTES, len(self.content), WINDOW_BYTES)) + 1
        for lines in np.split(first_lines, np.searchsorted(first_lines, window_lines)):
            if len(lines):
                starts, ends = offsets[lines - 1], offsets[self._find_end_lines(lines) - 1]
                yield self.content[starts[0] : ends[-1]], starts - starts[0], ends - starts[0]

    def _find_end_lines(self, first_lines: Ints) -> Ints:
        """Return the line after each record, which excludes the blank lines before the next record."""
        offsets = self._line_offsets
        following = np.searchsorted(self.record_lines, first_lines, side="right")
        is_last = following == len(self.record_lines)
        end_lines = np.where(is_last, len(offsets), self.record_lines.take(following, mode="clip")).astype(np.intp)
        empty_field = rb'[ \t]*(?:""[ \t]*)?'
        blank_line = re.compile(rb"(?:(?>%b)%b?)*+[\r\n\x1a]*" % (empty_field, re.escape(self.delimiter.encode())))
        for index in np.flatnonzero(end_lines - first_lines > 1).tolist():
            while end_lines[index] - first_lines[index] > 1 and blank_line.fullmatch(
                self.content[offsets[end_lines[index] - 2] : offsets[end_lines[index] - 1]]
            ):
                end_lines[index] -= 1
        return end_lines

    def split_fields(self, record: bytes, is_header: bool = False) -> list[bytes]:
        """Return the field of each column in `record`, with its quotes and padding."""
        delimiter = re.escape(self.delimiter.encode())
        padding = b" *" if self.skip_initial_space else b""
        pattern = rb'((?:%b"(?:[^"]|"")*+")?[^%b]*)%b' % (padding, delimiter, delimiter)
        fields = re.findall(pattern, record.rstrip(b"\r\n\x1a") + self.delimiter.encode())
        if is_header and self.header_omits_first_field:
            fields.insert(0, b'""')
        return [fields[index] if index < len(fields) else b"" for index in self.field_indices]

    def encode_blocks(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Convert UTF-8 `blocks` to the file's encoding. Characters from elsewhere that it lacks are escaped."""
        yield self.byte_order_mark
        if self.codec == "utf-8":
            yield from blocks
        else:
            yield from codecs.iterencode(map(bytes.decode, blocks), self.codec, "backslashreplace")

    @property
    def line_end(self) -> bytes:
        match = LINE_END.search(self.content[: self._line_offsets[1]])
        return match[0] if match else b"\n"

    @cached_property
    def _line_offsets(self) -> Ints:
        """The offset in `content` of each line, then the length of `content`."""
        parts, start, length = [np.zeros(1, np.intp)], 0, len(self.content)
        while start < length:
            window = self.content[start : start + WINDOW_BYTES]
            if start + len(window) < length:
                # The line feed of a final carriage return may start the next window.
                window = window.removesuffix(b"\r").removesuffix(b"\r")
            ends = start + _find_line_ends(window)
            parts.append(ends[ends < length])
            start += len(window)
        return np.concatenate([*parts, [length]])


def _find_line_ends(text: bytes) -> Ints:
    if b"\r" not in text or text.count(b"\r") == text.count(b"\r\n"):
        return np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1
    return np.fromiter((match.end() for match in LINE_END.finditer(text)), np.intp)


def find_output_codec(head: bytes, encoding: str) -> tuple[bytes, str]:
    """Return the byte order mark at the start of `head`, and the codec that writes `encoding` without one."""
    codec = codecs.lookup(encoding).name.removesuffix("-sig")
    marks = (item for item in _CODECS_BY_MARK.items() if codec.startswith("utf") and head.startswith(item[0]))
    return next(marks, (b"", codec))
