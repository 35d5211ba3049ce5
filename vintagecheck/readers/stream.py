"""The bytes of one file: extracted from its archive, decompressed, and decoded to UTF-8 block by block."""

import codecs
import hashlib
import io
import math
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any

from vintagecheck.model.errors import InputError, summarize_error
from vintagecheck.readers import limits
from vintagecheck.readers.registry import Compression, detect_compression

BLOCK_BYTES = 16 * 2**20
MIN_BLOCK_BYTES = 4 * 2**20  # With smaller blocks, parsing slows and the peak memory falls no further.
BLOCK_MEMORY_SHARE = 1 / 128  # Of `--memory`. A block takes about ten times its size while it is parsed.
_HEAD_BYTES = 4096
_MAX_LINE_EXTENSION_BYTES = 2**20
_PROBE_BLOCK_BYTES = 2**20
_PROBE_COMPRESSED_BYTES = 2**19
"""More than a decompressor reads ahead, so that the ratio measured up to here is meaningful."""
_WIDE_ENCODING_SAMPLE_BYTES = 64


class Stream:
    """One file's content. `facts` has its encoding once `iter_utf8_blocks` has been exhausted."""

    def __init__(
        self, name: str, source: Path | bytes, member: zipfile.ZipInfo | None = None, paths: Sequence[Path] = ()
    ) -> None:
        """`member` selects a file of the zip archive `source`. `paths` are the files that in-memory bytes came from."""
        self.name, self.source, self.member = name, source, member
        self.paths = [source] if isinstance(source, Path) else list(paths)
        self.sheet_name: str | None = None
        self.facts: dict[str, Any] = {}
        self.compression: Compression | None = None
        self._identity: dict[str, Any] | None = None
        self.head = self._read_head()
        self.compression = detect_compression(self.head)
        if self.compression:
            self.head = self._read_head()
            self._probe_compression_ratio()
        if not self.head:
            raise InputError(f"{name} is empty (0 bytes). Did the export that writes it fail?")

    @property
    def is_plain(self) -> bool:
        """Whether the stored bytes are the content: neither compressed nor in an archive."""
        return self.compression is None and self.member is None

    @contextmanager
    def open_stored(self) -> Iterator[IO[bytes]]:
        """Open the file, or the archive member, without decompressing it. Read errors become InputError."""
        damage_errors = (EOFError, zlib.error, zipfile.BadZipFile)
        codec_errors = (resolve_name(self.compression.error_type),) if self.compression else ()
        try:
            with ExitStack() as stack:
                file: IO[bytes] = stack.enter_context(
                    self.source.open("rb") if isinstance(self.source, Path) else io.BytesIO(self.source)
                )
                if self.member:
                    file = stack.enter_context(stack.enter_context(zipfile.ZipFile(file)).open(self.member))
                yield file
        except NotImplementedError as error:
            raise InputError(f"{self.name} cannot be extracted: {summarize_error(error)}. Extract it first.") from None
        except (OSError, *damage_errors, *codec_errors) as error:
            if isinstance(error, OSError) and error.errno:
                raise InputError(f"{self.name} cannot be read: {summarize_error(error)}.") from None
            raise InputError(f"{self.name} is truncated or damaged: {summarize_error(error)}. Copy it again.") from None

    def _decompress(self, stored_file: IO[bytes]) -> IO[bytes]:
        return resolve_name(self.compression.opener)(stored_file) if self.compression else stored_file

    def _read_head(self) -> bytes:
        with self.open_stored() as stored_file, self._decompress(stored_file) as file:
            return file.read(_HEAD_BYTES)

    def _probe_compression_ratio(self) -> None:
        """Refuse a decompression bomb before a parser spends time and memory on its first blocks."""
        with self.open_stored() as stored_file, self._decompress(stored_file) as file:
            while file.read(_PROBE_BLOCK_BYTES):
                limits.check_compression_ratio(self.name, stored_file.tell(), file.tell())
                if stored_file.tell() > max(_PROBE_COMPRESSED_BYTES, 2 * file.tell() / limits.MAX_COMPRESSION_RATIO):
                    return

    def _iterate_blocks(self, block_bytes: int) -> Iterator[bytes]:
        """Yield the decompressed content. A plain file's blocks end at a line end, which saves the parser a copy."""
        digest, byte_count = hashlib.sha256(), 0
        with self.open_stored() as stored_file, self._decompress(stored_file) as file:
            while block := file.read(
                block_bytes + (_measure_line_remainder(file, block_bytes) if self.is_plain else 0)
            ):
                byte_count += len(block)
                if self.compression:
                    limits.check_compression_ratio(self.name, stored_file.tell(), byte_count)
                else:
                    digest.update(block)
                yield block
        if not self.compression:
            self._identity = {"size": byte_count, "hash": digest.hexdigest()}

    def identify(self) -> dict[str, Any]:
        """Return the size and SHA-256 of the stored file or archive member, and its compression if it has one."""
        if self._identity is None:
            with self.open_stored() as file:
                digest = hashlib.file_digest(file, "sha256")  # type: ignore[call-overload]
                self._identity = {"size": file.seek(0, io.SEEK_END), "hash": digest.hexdigest()}
        if self.is_plain:
            return dict(self._identity)
        return self._identity | {"compression": self.compression.name if self.compression else "zip"}

    def read_bytes(self) -> bytes:
        """Return the whole decompressed content, for a format that cannot be parsed in blocks."""
        return (
            self.source
            if self.is_plain and isinstance(self.source, bytes)
            else self._join(self._iterate_blocks(BLOCK_BYTES))
        )

    def read_text(self, encoding: str | None = None) -> str:
        return self._join(self.iter_utf8_blocks(encoding)).decode()

    def get_random_access_source(self) -> Path | bytes:
        """Return the path if a library can read the content there, and otherwise the content."""
        return self.source.resolve() if self.is_plain and isinstance(self.source, Path) else self.read_bytes()

    def _join(self, blocks: Iterator[bytes]) -> bytes:
        content = io.BytesIO()
        for block in blocks:
            content.write(block)
            limits.check_in_memory_size(self.name, content.tell())
        return content.getvalue()

    def iter_utf8_blocks(self, encoding: str | None, memory_bytes: float = math.inf) -> Iterator[bytes]:
        """Yield the content as UTF-8. Without `encoding`, the first non-ASCII block decides it."""
        block_bytes = int(min(BLOCK_BYTES, max(MIN_BLOCK_BYTES, BLOCK_MEMORY_SHARE * memory_bytes)))
        decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
        self.facts["encoding"] = encoding or "utf-8"
        try:
            for block_index, block in enumerate(self._iterate_blocks(block_bytes)):
                if decoder is None and block.isascii():
                    yield block
                    continue
                if decoder is None:
                    self.facts["encoding"] = _detect_encoding(block, is_full=len(block) >= block_bytes)
                    decoder = codecs.getincrementaldecoder(self.facts["encoding"])()
                text = decoder.decode(block)
                yield (text if block_index else text.lstrip("\ufeff")).encode()
            if decoder:
                decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not {self.facts['encoding']} text throughout ({summarize_error(error)}). "
                "It is truncated, binary or in another encoding; --encoding names one."
            ) from None


def _measure_line_remainder(file: IO[bytes], block_bytes: int) -> int:
    """Return the number of bytes from the end of the next block to the end of its last line."""
    offset = file.tell()
    file.seek(offset + block_bytes)
    remainder = len(file.readline(_MAX_LINE_EXTENSION_BYTES))
    file.seek(offset)
    return remainder


def _detect_encoding(block: bytes, is_full: bool) -> str:
    from bs4 import UnicodeDammit

    # A full block may end inside a character.
    may_be_cut = is_full and b"\0" not in block[:_WIDE_ENCODING_SAMPLE_BYTES]
    sample = block[: block.rfind(b"\n")] if may_be_cut else block
    return UnicodeDammit(sample, user_encodings=["utf-8", "windows-1252", "latin-1"]).original_encoding or "latin-1"
