"""The crosswalk file: which old row keys became which new ones, and with what share."""

import math
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from vintagecheck.config.settings_table import read_settings_table
from vintagecheck.model.errors import InputError
from vintagecheck.readers.numbers import parse_share
from vintagecheck.readers.opening import Source

LINK_SCHEMA = pl.Schema({"old": pl.String, "new": pl.String, "weight": pl.Float64})
_FORMULA_START = r"[=@]|[-+]\d*[^\d.]"
"""A key that a spreadsheet would evaluate is written after an apostrophe, and read without it."""


@dataclass(frozen=True)
class Crosswalk:
    name: str
    links: pl.DataFrame
    """In LINK_SCHEMA. `weight` is null where the file gives none."""
    paths: list[Path]


def read_crosswalk(source: Source) -> Crosswalk:
    sheet = read_settings_table(source, "crosswalk", list(LINK_SCHEMA), ("old", "new"))
    if not sheet.rows:
        raise InputError(f"{sheet.name} has no rows. Give one old,new pair of keys in each row.")
    links = []
    for line, cells in sheet.rows:
        if "old" not in cells or "new" not in cells:
            raise InputError(f"{sheet.name}, line {line}: each row needs both an old and a new key.")
        weight = parse_share(cells["weight"]) if "weight" in cells else None
        if weight is not None and not 0 <= weight < math.inf:
            raise InputError(f"{sheet.name}, line {line}: the weight is {cells['weight']!r}. Give a share from 0 to 1.")
        links.append((cells["old"], cells["new"], weight))
    frame = pl.DataFrame(links, LINK_SCHEMA, orient="row")
    keys = pl.col("old", "new").str.replace(f"^'({_FORMULA_START})", "${1}")
    return Crosswalk(sheet.name, frame.with_columns(keys), sheet.paths)


def format_crosswalk(links: pl.DataFrame) -> bytes:
    keys = pl.col("old", "new").str.replace(f"^({_FORMULA_START})", "'${1}")
    return links.with_columns(keys).write_csv().encode()
