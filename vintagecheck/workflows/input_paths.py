"""Resolves arguments to the local files that they read, which no output may replace."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

STANDARD_INPUT_PATH = Path("/dev/stdin")  # Resolves to the file that the shell redirected.
_LOCAL_URL_PREFIX = re.compile(r"(?i)file://(?:localhost)?(?:/(?=[a-z]:))?|(?:sqlite|duckdb)[\w+]*:///")


def list_input_paths(arguments: Iterable[object]) -> list[Path]:
    """Return the existing files that `arguments` name. Values that name none, such as frames, are ignored."""
    names = [os.fspath(argument) for argument in arguments if isinstance(argument, str | os.PathLike)]
    paths = [path for name in names for path in _list_candidate_paths(name) if path.is_file()]
    return list(dict.fromkeys(paths))


def _list_candidate_paths(name: str) -> list[Path]:
    if name == "-":
        return [STANDARD_INPUT_PATH]
    spellings = [name]
    if prefix := _LOCAL_URL_PREFIX.match(name):
        spellings = [name[prefix.end() :], unquote(name[prefix.end() :])]
    # A sheet, a table or parameters may follow the file name.
    return [Path(spelling[: end.start()]) for spelling in spellings for end in re.finditer(r"[#?]|\Z", spelling)]
