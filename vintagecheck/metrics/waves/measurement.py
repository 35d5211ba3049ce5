"""Measuring every variable of two waves."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from vintagecheck.metrics.parallel import map_parallel
from vintagecheck.metrics.waves.answers import encode_answers
from vintagecheck.metrics.waves.cells import METRICS_SCHEMA, WaveCell, measure_cell
from vintagecheck.metrics.waves.sample import Wave
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints
from vintagecheck.pairing.column_pairs import read_pair
from vintagecheck.pairing.keys import build_key_column
from vintagecheck.pairing.schema import Schema, Variable
from vintagecheck.readers.column import Kind
from vintagecheck.readers.table import Table


@dataclass(frozen=True)
class UnusableRows:
    """Rows of one wave whose weight or answer cannot be used."""

    side: int
    column: str
    reason: str
    rows: Ints


@dataclass(frozen=True)
class MeasuredVariable:
    name: str
    kinds: tuple[Kind, Kind]
    untested_reason: str
    bad_cells: list[UnusableRows]
    cells: list[WaveCell]


@dataclass(frozen=True)
class Waves:
    old: Table
    new: Table
    schema: Schema
    keys: list[Variable]
    waves: tuple[Wave, Wave]
    bad_weights: list[UnusableRows]
    variables: list[MeasuredVariable]

    @property
    def tables(self) -> tuple[Table, Table]:
        return self.old, self.new

    @cached_property
    def cells(self) -> list[WaveCell]:
        return [cell for variable in self.variables for cell in variable.cells]

    @cached_property
    def metrics(self) -> pl.DataFrame:
        return pl.DataFrame([cell.to_record() for cell in self.cells], METRICS_SCHEMA).fill_nan(None)


def measure_waves(old: Table, new: Table, schema: Schema, has_level: bool, has_weight: bool) -> Waves:
    """The schema's identifiers are any keys, then the level, then the weight."""
    keys, tables = list(schema.identifiers), (old, new)
    weight = keys.pop() if has_weight else None
    level = keys.pop() if has_level else None
    labels = build_key_column(level.name, tables, (level.old_name, level.name), is_level=True).joined if level else None
    waves, bad_weights = [], []
    for side, table in enumerate(tables):
        weights = _read_weights(table, weight.get_name(side)) if weight else np.ones(table.height)
        bad_weights += list(_find_bad_weights(side, weight.get_name(side), weights)) if weight else []
        waves.append(_build_wave(weights, labels[side] if labels else None))
    pair = waves[OLD], waves[NEW]
    variables = list(map_parallel(partial(_measure_variable, tables, pair), schema.variables))
    return Waves(old, new, schema, keys, pair, bad_weights, variables)


def _read_weights(table: Table, name: str) -> Floats:
    column = table.read_column(name, "number")
    return column.to_floats() if column.numeric else np.full(table.height, np.nan)


def _find_bad_weights(side: int, name: str, weights: Floats) -> Iterator[UnusableRows]:
    faults = {"missing or not a number": ~np.isfinite(weights), "zero": weights == 0, "negative": weights < 0}
    for reason, is_bad in faults.items():
        if is_bad.any():
            yield UnusableRows(side, name, reason, np.flatnonzero(is_bad))


def _build_wave(weights: Floats, labels: pl.Series | None) -> Wave:
    usable_rows = np.flatnonzero(np.isfinite(weights) & (weights > 0))
    rows: dict[str | None, Ints] = {None: usable_rows}
    if labels is not None:
        frame = pl.DataFrame({"level": labels.gather(usable_rows).fill_null(""), "row": usable_rows})
        groups = frame.group_by("level").agg("row").sort("level")
        rows |= {level: members.to_numpy() for level, members in zip(groups["level"], groups["row"], strict=True)}
    return Wave(rows, weights)


def _measure_variable(tables: tuple[Table, Table], waves: tuple[Wave, Wave], variable: Variable) -> MeasuredVariable:
    columns = read_pair(*tables, variable)
    answers, bad_cells = encode_answers(*columns), []
    for side, column in enumerate(columns):
        infinite_rows = np.flatnonzero(np.isinf(column.to_floats())) if column.numeric else column.bad_rows
        if len(rows := np.union1d(column.bad_rows, infinite_rows)):
            bad_cells.append(UnusableRows(side, variable.get_name(side), "unreadable or infinite", rows))
    cells = [measure_cell(variable.name, answers, waves, level) for level in waves[OLD].rows | waves[NEW].rows]
    kinds = columns[OLD].kind, columns[NEW].kind
    return MeasuredVariable(variable.name, kinds, answers.untested_reason, bad_cells, cells)
