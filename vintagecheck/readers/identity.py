"""Hashes that identify a text file whichever line ends its checkout has."""

import codecs
import hashlib
from functools import partial
from pathlib import Path

from vintagecheck.readers.table import Table

_READ_BYTES = 2**22
_WIDE_ENCODINGS = ("utf-16-le", "utf-16-be")


def list_equivalent_hashes(table: Table) -> set[str]:
    """Return the manifest hash of `table` and, for a local uncompressed text file, those of its LF and CRLF forms.

    Reads the file again, so call it only when the manifest hash itself does not match.
    """
    metadata = table.metadata
    manifest_hashes = {metadata["hash"]} if "hash" in metadata else set()
    if len(table.paths) != 1 or "encoding" not in metadata or "compression" in metadata:
        return manifest_hashes
    try:
        hashes = _hash_line_end_forms(table.paths[0], metadata["encoding"])
    except OSError:
        return manifest_hashes
    # A file that changed after it was read says nothing about this table.
    return hashes if manifest_hashes <= hashes else manifest_hashes


def _hash_line_end_forms(path: Path, encoding: str) -> set[str]:
    """Return the SHA-256 of the file as stored, with LF line ends, and with CRLF line ends."""
    stored_digest, lf_digest, crlf_digest = hashlib.sha256(), hashlib.sha256(), hashlib.sha256()
    with path.open("rb") as file:
        line_end_encoding = _get_line_end_encoding(file.read(len(codecs.BOM_UTF16)), encoding)
        carriage_return, line_feed = "\r".encode(line_end_encoding), "\n".encode(line_end_encoding)
        file.seek(0)
        for block in iter(partial(file.read, _READ_BYTES), b""):
            while block.endswith(carriage_return) and (next_character := file.read(len(line_feed))):
                block += next_character
            lf_block = block.replace(carriage_return + line_feed, line_feed)
            stored_digest.update(block)
            lf_digest.update(lf_block)
            crlf_digest.update(lf_block.replace(line_feed, carriage_return + line_feed))
    return {digest.hexdigest() for digest in (stored_digest, lf_digest, crlf_digest)}


def _get_line_end_encoding(first_bytes: bytes, encoding: str) -> str:
    """Return an encoding that writes CR and LF as the file does, without a byte order mark."""
    for candidate in _WIDE_ENCODINGS:
        if codecs.lookup(encoding).name == candidate or first_bytes == "\ufeff".encode(candidate):
            return candidate
    return "ascii"
