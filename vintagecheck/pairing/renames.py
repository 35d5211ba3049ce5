"""Missing and added columns that hold the same values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Floats, Ints
from vintagecheck.numerics.distance import compute_column_distance
from vintagecheck.pairing.row_index import RowIndex
from vintagecheck.pairing.schema import Schema, Variable
from vintagecheck.readers.column import to_text
from vintagecheck.readers.table import Table

MAX_DISTANCE = 0.3
"""The mean relative difference of numbers, or the share of unequal text."""
CHANCE_MULTIPLE = 2.5
"""Values in a narrow band are close to any others in it, so a match must be this much closer than a rotated one."""
NEAREST_COUNT = 5
"""How many added columns, nearest by a matrix product, are tested for each missing one."""

type Samples = dict[str, Floats]
type Match = tuple[float, str, str]
"""A distance, a missing name and an added name."""


def match_renamed_columns(old: Table, new: Table, schema: Schema, index: RowIndex) -> Schema:
    """`schema` with each plainly renamed column among its variables."""
    if not (schema.missing and schema.added and len(index) > 1):
        return schema
    old_numbers, old_texts = _sample_columns(old, schema.missing, index.old.paired[index.sample])
    new_numbers, new_texts = _sample_columns(new, schema.added, index.new.paired[index.sample])
    renamed: dict[str, str] = {}
    taken = set()
    for _, name, successor in sorted([*_match_numbers(old_numbers, new_numbers), *_match_texts(old_texts, new_texts)]):
        if name not in renamed and successor not in taken:
            renamed[name] = successor
            taken.add(successor)
    variables = [Variable(successor, name) for name, successor in renamed.items()]
    return replace(schema, variables=schema.variables + variables, renamed=renamed)


def _sample_columns(table: Table, names: list[str], rows: Ints) -> tuple[Samples, Samples]:
    """The numeric columns at `rows`, and the hashes of the others. NaN is a missing value."""
    numbers: Samples = {}
    texts: Samples = {}
    for name in names:
        column = table.read_column(name)
        if column.kind == "nested":
            continue
        values = column.gather_floats(rows) if column.numeric else _hash_cells(column.values.gather(rows))
        if np.fmin.reduce(values) < np.fmax.reduce(values):  # A constant would match any other.
            (numbers if column.numeric else texts)[name] = values
    return numbers, texts


def _hash_cells(cells: pl.Series) -> Floats:
    text = to_text(cells)
    return np.where(text.is_null().to_numpy(), np.nan, text.hash().to_numpy())


def _match_numbers(old: Samples, new: Samples) -> Iterator[Match]:
    if not (old and new):
        return
    old_roots, new_roots = (
        np.cbrt(np.nan_to_num(np.array(list(side.values())), posinf=0, neginf=0)) for side in (old, new)
    )
    squared_distances, successors = (new_roots**2).sum(axis=1) - 2 * old_roots @ new_roots.T, list(new)
    nearest = np.argsort(squared_distances, axis=1, kind="stable")[:, :NEAREST_COUNT].tolist()
    for (name, values), indexes in zip(old.items(), nearest, strict=True):
        for successor in map(successors.__getitem__, indexes):
            distance = compute_column_distance(values, new[successor])
            if distance >= MAX_DISTANCE:
                continue
            if CHANCE_MULTIPLE * distance < compute_column_distance(values, np.roll(new[successor], 1)):
                yield distance, name, successor


def _match_texts(old: Samples, new: Samples) -> Iterator[Match]:
    new_hashes = np.array(list(new.values()))
    for name, hashes in old.items() if new else ():
        is_unequal = (new_hashes != hashes) & ~(np.isnan(new_hashes) & np.isnan(hashes))
        distances = (is_unequal.sum(axis=1) / np.count_nonzero(~np.isnan(hashes))).tolist()
        yield from (match for match in zip(distances, [name] * len(new), new, strict=True) if match[0] < MAX_DISTANCE)
