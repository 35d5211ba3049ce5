"""Decides whether two inputs are one table or a release of several, and lists the tables of a release."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from vintagecheck.config.options.two_inputs import TwoInputOptions
from vintagecheck.model.errors import InputError, MultipleTablesError
from vintagecheck.model.option import Names
from vintagecheck.readers.listing import TableEntry, list_tables
from vintagecheck.readers.opening import Source, is_api, is_database
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.registry import (
    WORKBOOK,
    ZIP_SUFFIX,
    find_format_by_suffix,
    has_generic_text_suffix,
    has_table_suffix,
)
from vintagecheck.workflows.read_options import build_read_options
from vintagecheck.workflows.release.table_pairs import PairIndex, TablePair, pair_entries


def dispatch_by_table_count[T, R](
    sources: tuple[Source, Source],
    options: TwoInputOptions,
    run_table: Callable[[], T],
    run_release: Callable[[list[TablePair]], R],
    *,
    is_forced: bool = False,
    section_names: Collection[str] = (),
) -> T | R:
    """Call `run_table` if the sources can be read as one table each, and otherwise `run_release`.

    Sources that can be read either way are a release if `is_forced`, or if one of `section_names` names a table in it.
    The readers detect the other releases, so a single table costs no listing.
    """
    is_listable = all(map(may_hold_tables, sources))
    is_ambiguous = is_listable and section_names and not any(map(is_database, sources))
    if (is_ambiguous or (is_listable and is_forced)) and (pairs := _list_pairs(sources, options)):
        index = PairIndex(pairs)
        if is_forced or any(map(index.find_pairs, section_names)):
            return run_release(pairs)
    try:
        return run_table()
    except MultipleTablesError:
        if not (is_listable and (pairs := _list_pairs(sources, options))):
            raise
    return run_release(pairs)


def reject_tables_option(patterns: Names | None) -> None:
    """For inputs that turned out to be single tables."""
    if patterns:
        raise InputError("--tables needs two directories, zip archives, workbooks or database schemas.")


def may_hold_tables(source: Source) -> bool:
    """Whether `source` may be a directory, a glob, an archive, a workbook or a database schema. Reads no content."""
    if not isinstance(source, str | os.PathLike) or source == "-" or is_api(source):
        return False
    name = os.fspath(source)
    if is_database(name) or Path(name).is_dir() or ("*" in name and not Path(name).is_file()):
        return True
    return ("#" not in name or Path(name).is_file()) and _has_container_suffix(name)


def list_entries(source: str, options: ReadOptions) -> list[TableEntry]:
    """Return the tables in `source`, or an empty list if `source` itself is one table."""
    if not is_database(source):
        entries = list_tables(source, options)
        return [] if [Path(entry.source) for entry in entries] == [Path(source)] else entries
    from vintagecheck.readers.sql.connection import parse_address
    from vintagecheck.readers.sql.database import list_database_tables

    if options.query:
        return []
    address = parse_address(source)
    schema = address.fragment
    url = source.removesuffix(f"#{schema}")
    names = list_database_tables(source)
    if not names:
        raise InputError(f"{address.name} holds no tables.")
    return [TableEntry(name.removeprefix(f"{schema}."), f"{url}#{name}") for name in names]


def _has_container_suffix(name: str) -> bool:
    """A name without a suffix may be a remote directory, or one in git."""
    path = name.partition("?")[0]
    return (
        find_format_by_suffix(path) is WORKBOOK
        or path.lower().endswith(ZIP_SUFFIX)
        or not (Path(name).is_file() or has_table_suffix(path) or has_generic_text_suffix(path))
    )


def _list_pairs(sources: Sequence[Source], options: TwoInputOptions) -> list[TablePair]:
    """Return an empty list unless both sources are containers."""
    names = {side: str(source) for side, source in zip(("old", "new"), sources, strict=True)}
    read_options = build_read_options(names, options, ReadOptions())
    old_entries, new_entries = (list_entries(name, read_options[side]) for side, name in names.items())
    return pair_entries(old_entries, new_entries) if old_entries and new_entries else []
