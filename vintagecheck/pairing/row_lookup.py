"""Finding rows by a key that a user typed, or copied from a report."""

import csv
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Ints
from vintagecheck.pairing.join import Pairing
from vintagecheck.pairing.keys import KeyColumn
from vintagecheck.readers.names import normalize_name

type Condition = tuple[KeyColumn, str]


def find_rows(pairing: Pairing, texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Return the old and the new rows that `texts` identify, by the first reading of them that matches any."""
    empty = np.empty(0, np.intp)
    for conditions in _list_readings(pairing, texts):
        for ignores_padding in (False, True):
            old_rows, new_rows = (_select_rows(conditions, side, ignores_padding) for side in (0, 1))
            if len(old_rows) or len(new_rows):
                return old_rows, new_rows
    return empty, empty


def _list_readings(pairing: Pairing, texts: Sequence[str]) -> list[list[Condition]]:
    """A key may contain any separator, so each of `texts` as one value comes first."""
    text = ", ".join(texts)
    value_lists = [texts, text.split("|"), next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])]
    readings = [
        list(zip(pairing.keys, values, strict=True)) for values in value_lists if len(values) == len(pairing.keys)
    ]
    columns = [*pairing.keys, *filter(None, [pairing.level_column])]
    return [*readings, *filter(None, [_parse_assignments(columns, text)])]


def _parse_assignments(columns: Sequence[KeyColumn], text: str) -> list[Condition]:
    """Parse `STATE=48, COUNTY=301`, also inside a label such as `Loving County (STATE=48, COUNTY=301)`."""
    names = "|".join(re.escape(column.name) for column in columns)
    if label := re.fullmatch(rf"(?is).*? \(((?:{names})=.*)\)", text):
        text = label[1]
    prefix, *parts = re.split(rf"(?i)(?:^|,)\s*({names})\s*=", text)
    by_name = {normalize_name(column.name): column for column in columns}
    assignments = zip(parts[::2], parts[1::2], strict=True)
    return [] if prefix else [(by_name[normalize_name(name)], value) for name, value in assignments]


def _select_rows(conditions: Sequence[Condition], side: int, ignores_padding: bool) -> Ints:
    masks = []
    for column, value in conditions:
        cells, expected = column.shown[side].cast(pl.String).fill_null(""), pl.Series([value.strip()])
        if ignores_padding:
            cells, expected = (text.str.replace(r"^0+(\d+)$", "$1") for text in (cells, expected))
        masks.append((cells == expected[0]).to_numpy())
    return np.flatnonzero(np.logical_and.reduce(masks))
