"""`--history` for a release: finds each table in the earlier releases."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.model.errors import InputError
from vintagecheck.readers.file_names import is_hidden
from vintagecheck.readers.listing import TableEntry
from vintagecheck.readers.options import ReadOptions
from vintagecheck.workflows.read_options import build_read_options
from vintagecheck.workflows.release.discovery import list_entries, may_hold_tables
from vintagecheck.workflows.release.table_pairs import TablePair, pair_entries
from vintagecheck.workflows.release_list import build_natural_key, remove_later_releases

type Sources = dict[TableEntry, str]
"""For each table of the old release, its source in one earlier release."""


def list_table_histories(options: CompareOptions, pairs: Sequence[TablePair]) -> dict[TablePair, list[str]]:
    """Return the earlier sources of each pair, oldest first, or an empty dict without `--history`."""
    history = options.history
    items = list(history) if isinstance(history, Sequence) and not isinstance(history, str) else [history]
    if not items:
        return {}
    old, new = str(options.old), str(options.new)
    finder = _ReleaseFinder(pairs, build_read_options({"old": old}, options, ReadOptions())["old"])
    releases: dict[str, Sources] = {}
    for item in items:
        if not (isinstance(item, str | os.PathLike) and may_hold_tables(item)):
            raise InputError("The --history of a release must be releases too. Give one table's in its [table.NAME].")
        releases |= finder.find_releases(os.fspath(item))
    earlier = [releases[str(name)] for name in remove_later_releases([*releases], old, new)]
    return {pair: [sources[pair.old] for sources in earlier if pair.old in sources] for pair in pairs}


class _ReleaseFinder:
    def __init__(self, pairs: Sequence[TablePair], read_options: ReadOptions) -> None:
        self._old_entries = [pair.old for pair in pairs if pair.old]
        self._read_options = read_options

    def find_releases(self, name: str) -> dict[str, Sources]:
        """`name` is a release, or a directory or glob of releases: whichever reading pairs more tables."""
        path = Path(name)
        is_glob = not path.exists() and bool(matches := glob.glob(name, recursive=True))  # noqa: PTH207 - may be absolute
        paths = map(Path, matches) if is_glob else path.iterdir() if path.is_dir() else ()
        children = [
            str(child) for child in paths if not is_hidden(PurePosixPath(child.name)) and may_hold_tables(child)
        ]
        candidates = {child: self._pair_child(child) for child in sorted(children, key=build_natural_key)}
        releases = {child: sources for child, sources in candidates.items() if sources}
        own_sources = {} if is_glob and releases else self._pair_release(name)
        if len(own_sources) < max(map(len, releases.values()), default=0):
            return releases
        if not own_sources:
            raise InputError(f"--history {name} has none of the tables of the old release.")
        return {name: own_sources}

    def _pair_child(self, name: str) -> Sources:
        """A directory without tables, such as one of documents, is no release. A damaged archive is an error."""
        try:
            return self._pair_release(name)
        except InputError:
            if Path(name).is_dir():
                return {}
            raise

    def _pair_release(self, name: str) -> Sources:
        pairs = pair_entries(list_entries(name, self._read_options), self._old_entries)
        return {pair.new: pair.old.source for pair in pairs if pair.old and pair.new}
