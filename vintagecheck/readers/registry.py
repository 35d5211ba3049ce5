"""Every input format and compression, each declared once. A reader is imported only when a file needs it."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from pkgutil import resolve_name
from typing import Any

from vintagecheck.model.errors import InputError
from vintagecheck.readers.options import ReadOptions


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    signature: bytes | None
    """A regular expression that matches at the start of the content."""
    reader: str
    """`module:function` in readers/formats. The function takes a Stream and ReadOptions, and returns a Table."""
    suffix_is_binding: bool = False
    """Whether a file with the suffix but no known signature is a damaged file of this format, not delimited text."""
    is_api_reply: bool = False
    """Whether an http(s) URL with the suffix is an API, which may have further pages."""

    def load_reader(self) -> Callable[..., Any]:
        return resolve_name(f"vintagecheck.readers.formats.{self.reader}")


@dataclass(frozen=True)
class Compression:
    name: str
    suffixes: tuple[str, ...]
    signature: bytes
    opener: str
    """`module:function`. The function wraps a binary file object."""
    error_type: str
    """`module:class` of the exception that damaged content raises, besides OSError and EOFError."""


# A CSV header such as PARENT,CHILD starts with a signature too, but has no control bytes.
_BINARY = rb"(?s)(?=.*[\x00-\x08])"
ZIP_SUFFIX = ".zip"
ZIP_SIGNATURE = rb"PK(?:\x03\x04|\x05\x06)"
GENERIC_TEXT_SUFFIXES = (".txt", ".dat")
"""Suffixes of delimited text that a README or a codebook has just as often."""

DELIMITED = Format("csv", (".csv", ".tsv", ".tab", ".psv"), None, "delimited:read_delimited")
PARQUET = Format(
    "parquet", (".parquet", ".pq", ".parq"), _BINARY + rb"PAR[1E]", "columnar:read_parquet", suffix_is_binding=True
)
WORKBOOK = Format("excel", (".xlsx", ".xlsm", ".xls", ".ods"), rb"PK\x03\x04|\xd0\xcf\x11\xe0", "excel:read_excel")
JSON_LINES = Format(
    "json", (".jsonl", ".ndjson"), None, "json_records:read_json_lines", suffix_is_binding=True, is_api_reply=True
)
FORMATS = (
    DELIMITED,
    PARQUET,
    WORKBOOK,
    Format(
        "arrow",
        (".arrow", ".arrows", ".ipc", ".feather"),
        _BINARY + rb"(?:ARROW1|\xff\xff\xff\xff)",
        "columnar:read_arrow",
    ),
    Format("stata", (".dta",), rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01[\x00\x01]", "statistical:read_stata"),
    Format("spss", (".sav", ".zsav"), rb"\$FL[23]@", "statistical:read_spss"),
    Format("sas", (".sas7bdat",), rb"\x00{12}\xc2\xea\x81\x60", "statistical:read_sas"),
    Format("sas transport", (".xpt",), rb"HEADER RECORD\*{7}LIB", "statistical:read_sas_transport"),
    JSON_LINES,
    Format(
        "json",
        (".json",),
        rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*["}]|\[\s*[{\]])',
        "json_records:read_json",
        suffix_is_binding=True,
        is_api_reply=True,
    ),
)
COMPRESSIONS = (
    Compression("gzip", (".gz",), rb"\x1f\x8b", "gzip:open", "zlib:error"),
    Compression("bzip2", (".bz2",), rb"BZh\d(?:1AY&SY|\x17rE8P\x90)", "bz2:open", "builtins:OSError"),
    Compression("xz", (".xz",), rb"\xfd7zXZ\x00", "lzma:open", "lzma:LZMAError"),
    Compression(
        "zstd",
        (".zst", ".zstd"),
        rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
        "compression.zstd:open",
        "compression.zstd:ZstdError",
    ),
)

_CONVERT = "Convert it to CSV or Parquet."
_UNSUPPORTED_SIGNATURES = {
    rb"SQLite format 3\0": "a SQLite database. Name it as sqlite:///FILE#table.",
    _BINARY + rb".{8}DUCK": "a DuckDB database. Name it as duckdb:///FILE#table.",
    rb"(?s)7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ][0 ]": "an archive in an unsupported format. Extract the table first.",
    rb"%PDF-\d": f"a PDF document, which is an unsupported format. {_CONVERT}",
    rb"Obj\x01": f"an Avro file, which is an unsupported format. {_CONVERT}",
    _BINARY + rb"ORC": f"an ORC file, which is an unsupported format. {_CONVERT}",
}
_MIN_CONTROL_BYTE_VALUES = 4
"""Text has at most a few distinct control bytes, such as a separator or an end-of-file mark."""


def detect_compression(head: bytes) -> Compression | None:
    return next((compression for compression in COMPRESSIONS if re.match(compression.signature, head)), None)


def detect_format(name: str, head: bytes, options: ReadOptions) -> Format:
    """Choose by `head`, the first decompressed bytes, because the suffix of `name` may be missing or wrong."""
    for signature, explanation in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, head):
            raise InputError(f"{name} is {explanation}")
    by_signature, by_suffix = find_format_by_signature(head), find_format_by_suffix(name)
    # The signature of JSON does not tell one document from one record of JSON Lines.
    if by_suffix and by_suffix.suffix_is_binding and (by_signature is None or by_signature.name == by_suffix.name):
        return by_suffix
    if by_signature is None and options.encoding is None and _is_binary(head):
        raise InputError(f"{name} is in an unsupported binary format. {_CONVERT}")
    return by_signature or DELIMITED


def find_format_by_signature(head: bytes) -> Format | None:
    return next((entry for entry in FORMATS if entry.signature and re.match(entry.signature, head)), None)


def find_format_by_suffix(name: str) -> Format | None:
    suffix = _get_suffix(_strip_compression_suffix(name))
    return next((entry for entry in FORMATS if suffix in entry.suffixes), None)


def has_table_suffix(name: str) -> bool:
    """Whether `name` is that of a registered format, of a zip archive, or of a compressed file."""
    is_compressed = _strip_compression_suffix(name) != name
    return is_compressed or _get_suffix(name) == ZIP_SUFFIX or find_format_by_suffix(name) is not None


def has_generic_text_suffix(name: str) -> bool:
    return _get_suffix(name) in GENERIC_TEXT_SUFFIXES


def has_download_suffix(url_path: str) -> bool:
    """Whether an http(s) URL with this path names a file, not an API."""
    is_api_reply = any(entry.is_api_reply and _get_suffix(url_path) in entry.suffixes for entry in FORMATS)
    return has_table_suffix(url_path) and not is_api_reply


def strip_table_suffixes(name: str) -> str:
    name = _strip_compression_suffix(name)
    return name[: -len(_get_suffix(name))] if has_table_suffix(name) or has_generic_text_suffix(name) else name


def _get_suffix(name: str) -> str:
    return "" if name.endswith("/") else PurePosixPath(name).suffix.lower()


def _strip_compression_suffix(name: str) -> str:
    suffix = _get_suffix(name)
    return name[: -len(suffix)] if any(suffix in compression.suffixes for compression in COMPRESSIONS) else name


def _is_binary(head: bytes) -> bool:
    has_wide_line_ends = 1 < head.count(b"\n") <= max(head.count(b"\n\0"), head.count(b"\0\n")) + 1
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (has_wide_line_ends and b"\0" in head):
        return False
    return len(set(re.findall(rb"[\x00-\x08\x0e-\x1f]", head))) >= _MIN_CONTROL_BYTE_VALUES
