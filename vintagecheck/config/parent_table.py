"""The parent table: which row key is the parent of which."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from vintagecheck.config.settings_table import read_settings_table
from vintagecheck.model.errors import InputError
from vintagecheck.readers.opening import Source

_COLUMNS = ("parent", "child")


@dataclass(frozen=True)
class ParentTable:
    name: str
    edges: pl.DataFrame
    """The text columns `parent` and `child`."""
    paths: list[Path]


def read_parent_table(source: Source) -> ParentTable:
    """A row with a child and no parent names a root, as in a table with one row for each area."""
    sheet = read_settings_table(source, "parent table", _COLUMNS, _COLUMNS)
    for line, cells in sheet.rows:
        if "child" not in cells:
            raise InputError(f"{sheet.name}, line {line}: each row needs a Child.")
    edges = [(cells["parent"], cells["child"]) for _, cells in sheet.rows if "parent" in cells]
    if not edges:
        raise InputError(f"{sheet.name} names no parent. Give one Parent,Child pair of row keys in each row.")
    return ParentTable(sheet.name, pl.DataFrame(edges, _COLUMNS, orient="row"), sheet.paths)
