"""The rows that a finding cites: their count, the worst as examples, and all of them on request."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.model.arrays import NEW, SIDE_NAMES, Floats, Ints
from vintagecheck.model.finding import Cell, Example, OffendingRows
from vintagecheck.readers.column import Column, to_text

MAX_EXAMPLES = 10
MAX_LISTED_LABELS = 5
MAX_JSON_MAGNITUDE = 2**63

type Evidence = dict[str, Any]
"""Keyword arguments for `Judge.finding`."""
type ColumnPair = tuple[Column, Column]


def cite_rows(
    tables: PairedTables, side: int, rows: Ints, cells: pl.Series | None = None, expected: pl.Series | None = None
) -> Evidence:
    """Evidence from `rows` of one vintage, worst first. `cells` and `expected` have one value for each of them."""
    shown_cells, shown_expected = (
        [None] * MAX_EXAMPLES if values is None else to_report_cells(values.head(MAX_EXAMPLES))
        for values in (cells, expected)
    )
    examples = tuple(
        replace(
            build_example(tables, side, row, *((None, cell) if side == NEW else (cell, None))),
            line=tables.tables[side].get_line_number(row),
            expected=expected_cell,
        )
        for row, cell, expected_cell in zip(rows[:MAX_EXAMPLES].tolist(), shown_cells, shown_expected, strict=False)
    )
    values = (None, cells) if side == NEW else (cells, None)
    return {
        "count": len(rows),
        "examples": examples,
        "side": SIDE_NAMES[side],
        "rows": lambda: replace(collect_rows(tables, side, rows, *values), expected=expected),
        "get_new_rows": (lambda: rows) if side == NEW else None,
    }


def cite_pairs(
    tables: PairedTables,
    variable: str,
    positions: Ints,
    scores: Floats | None = None,
    columns: ColumnPair | None = None,
) -> Evidence:
    """Evidence from the pairs at `positions`. Those with the highest `scores` become the examples."""
    index = tables.index
    ranks = -index.weights[positions] if scores is None else -np.nan_to_num(scores) * index.tiebreak[positions]
    top = np.argpartition(ranks, MAX_EXAMPLES)[:MAX_EXAMPLES] if len(ranks) > MAX_EXAMPLES else np.arange(len(ranks))
    worst = positions[top[np.argsort(ranks[top], kind="stable")]]
    old, new = map(to_report_cells, gather_pair_cells(tables, columns or tables.get_columns(variable), worst))
    rows = index.new.paired[worst].tolist()
    is_cited = np.zeros(len(index), bool)
    is_cited[positions] = True
    # One bit for each pair, so that many findings on a large table stay small.
    bits = np.packbits(is_cited)

    def unpack_positions(_: object = None) -> Ints:
        return np.flatnonzero(np.unpackbits(bits))

    text_columns = columns if columns and columns[NEW].kind == "text" else None
    return {
        "count": len(positions),
        "examples": tuple(build_example(tables, NEW, *cells) for cells in zip(rows, old, new, strict=True)),
        "sampled": tuple(np.flatnonzero(is_cited[index.sample]).tolist()),
        "rows": defer_pair_rows(tables, variable, unpack_positions, text_columns),
        "get_new_rows": lambda: index.new.paired[unpack_positions()],
    }


def defer_pair_rows(
    tables: PairedTables,
    variable: str,
    select_positions: Callable[[ColumnPair], Ints],
    columns: ColumnPair | None = None,
) -> Callable[[], OffendingRows]:
    """A value for `Finding.rows`. The rows are collected only for a report that lists them."""

    def collect_pair_rows() -> OffendingRows:
        pair = columns or tables.get_columns(variable)
        positions = select_positions(pair)
        return collect_rows(
            tables, NEW, tables.index.new.paired[positions], *gather_pair_cells(tables, pair, positions)
        )

    return collect_pair_rows


def gather_pair_cells(tables: PairedTables, columns: ColumnPair, positions: Ints) -> tuple[pl.Series, pl.Series]:
    old, new = (
        column.values.gather(side.paired[positions]) for column, side in zip(columns, tables.index.sides, strict=True)
    )
    return old, new


def build_example(tables: PairedTables, side: int, row: int, old: Cell = None, new: Cell = None) -> Example:
    level, names = tables.levels[tables.index.sides[side].level_ids[row]], _get_row_names(tables, side)
    return Example(tables.pairing.get_key(side, row), old, new, level, name=None if names is None else names[row])


def collect_rows(
    tables: PairedTables, side: int, rows: Ints, old: pl.Series | None = None, new: pl.Series | None = None
) -> OffendingRows:
    levels = pl.Series(tables.levels, dtype=pl.String).gather(tables.index.sides[side].level_ids[rows])
    keys, names = tables.pairing.get_keys(side, rows), _get_row_names(tables, side)
    return OffendingRows(
        keys, tables.pairing.key_names, old, new, levels, names=None if names is None else names.gather(rows)
    )


@cache_feature
def _get_row_names(tables: PairedTables, side: int) -> pl.Series | None:
    return tables.tables[side].read_text(tables.label.get_name(side)) if tables.label else None


def to_report_cells(values: pl.Series) -> list[Cell]:
    """Values as a report shows them. Infinity and huge integers become text, which strict JSON can hold."""
    if not values.dtype.is_numeric():
        return to_text(values).to_list()
    cells = values.to_list() if values.dtype.is_integer() else values.cast(pl.Float64).fill_nan(None).to_list()
    return [str(cell) if cell is not None and abs(cell) >= MAX_JSON_MAGNITUDE else cell for cell in cells]


def format_example_labels(evidence: Evidence) -> str:
    """A finding's `detail` that names its first rows, and counts the others."""
    examples = evidence["examples"][:MAX_LISTED_LABELS]
    labels = "; ".join(dict.fromkeys(example.label or "(empty)" for example in examples))
    other_count = evidence["count"] - len(examples)
    return f"Rows: {labels}{f' and {other_count:,} more' * (other_count > 0)}."
