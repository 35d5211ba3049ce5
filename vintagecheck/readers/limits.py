"""Sizes above which an input is refused. docs/formats.md states them."""

from vintagecheck.model.errors import InputError

COLUMNS = 50_000
CELL_CHARACTERS = 1_000_000
LINE_BYTES = 64 * 2**20
JSON_DEPTH = 50
HEADER_SEARCH_ROWS = 200
IN_MEMORY_BYTES = 4 * 2**30
"""For a download, and for a format that cannot be parsed block by block."""
MAX_COMPRESSION_RATIO = 200
"""Real tables compress about tenfold; a deflate bomb reaches 1,000."""
RATIO_EXEMPT_BYTES = 128 * 2**20
"""Content up to this size fits in memory whatever its compression ratio."""
MAX_CELLS_PER_VALUE = 100
"""Sheets and JSON store only values, but a table allocates every cell of its rectangle."""
DENSITY_EXEMPT_CELLS = 10_000_000
"""A rectangle up to this size fits in memory however few of its cells hold a value."""


def check_width(name: str, column_count: int) -> None:
    if column_count > COLUMNS:
        raise InputError(
            f"{name} has {column_count:,} columns; the limit is {COLUMNS:,}. Split it, or check --delimiter."
        )


def check_compression_ratio(name: str, compressed_bytes: int, decompressed_bytes: int) -> None:
    if decompressed_bytes > max(RATIO_EXEMPT_BYTES, MAX_COMPRESSION_RATIO * compressed_bytes):
        raise InputError(
            f"{name} decompresses to over {RATIO_EXEMPT_BYTES // 2**20} MiB at a ratio above the limit of "
            f"{MAX_COMPRESSION_RATIO} to 1. If it is a table, save it as uncompressed CSV or as Parquet."
        )


def check_in_memory_size(name: str, byte_count: int) -> None:
    if byte_count > IN_MEMORY_BYTES:
        raise InputError(
            f"{name} is over the limit of {IN_MEMORY_BYTES // 2**30} GiB for an input that is held in memory. "
            "Save it as a local Parquet or CSV file."
        )


def is_too_sparse(cell_count: int, value_count: int) -> bool:
    return cell_count > max(DENSITY_EXEMPT_CELLS, MAX_CELLS_PER_VALUE * value_count)


def check_density(name: str, cell_count: int, value_count: int, remedy: str) -> None:
    if is_too_sparse(cell_count, value_count):
        raise InputError(
            f"{name} spans {cell_count:,} cells but stores only {value_count:,} values; "
            f"the limit is {MAX_CELLS_PER_VALUE} cells per value. {remedy}"
        )


def build_cell_length_error(name: str) -> InputError:
    return InputError(f"{name} has a cell over the limit of {CELL_CHARACTERS:,} characters. Is a quote left open?")
