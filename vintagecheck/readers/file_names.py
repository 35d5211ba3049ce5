"""What the path of a file in a directory or archive says about it."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from vintagecheck.readers.registry import has_generic_text_suffix, has_table_suffix

DELTA_LOG = "_delta_log"
_HIDDEN_COMPONENT = re.compile(r"(?is)\..*|_[^=]*|~\$.*|.*_\$folder\$|thumbs\.db|desktop\.ini")
"""Dot files, Spark's _SUCCESS and _temporary (but not `_column=value`), Office lock files and directory markers."""
_DOCUMENTATION = re.compile(r"(?is)(?:read.?me|licen[cs]e|manifest|metadata|schema)(?:\.(?:txt|json))?|.*\.(?:md|pdf)")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def is_hidden(relative_path: PurePosixPath) -> bool:
    return any(map(_HIDDEN_COMPONENT.fullmatch, relative_path.parts))


def is_documentation(name: str) -> bool:
    return _DOCUMENTATION.fullmatch(PurePosixPath(name).name) is not None


def is_transaction_log(relative_path: PurePosixPath) -> bool:
    """Whether the file belongs to the log of a Delta, Hudi or Iceberg table."""
    in_log_directory = not {DELTA_LOG, ".hoodie"}.isdisjoint(relative_path.parts)
    return in_log_directory or relative_path.match("metadata/*.metadata.json")


def select_table_files(names: Sequence[str]) -> list[str]:
    """Return the names that have the suffix of a table. Generic text files count only if there is no other."""
    candidates = [name for name in sorted(names) if not is_documentation(name)]
    return list(filter(has_table_suffix, candidates)) or list(filter(has_generic_text_suffix, candidates))


def parse_hive_path(path: PurePosixPath) -> dict[str, str | None]:
    """Return the columns that the `column=value` directories of a file give. Values stay text, so 01 is not 1."""
    pairs = (directory.split("=", 1) for directory in path.parts[:-1] if "=" in directory)
    return {unquote(column): None if value == _HIVE_NULL else unquote(value) for column, value in pairs}
