"""Infers the level column and the hierarchy of a table, from totals that add up and codes that nest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.config.hierarchy import Edge
from vintagecheck.model.arrays import Ints
from vintagecheck.model.errors import InputError
from vintagecheck.pairing.parents import map_children_to_parents
from vintagecheck.readers.column import to_text
from vintagecheck.readers.table import Table

MAX_EXAMINED_COLUMNS = 60
MAX_LABEL_COLUMNS = 8  # Text columns that may hold a row's parent.
MAX_LEVEL_COUNT = 12
SAMPLE_SIZE = 500  # Rejects most columns before their distinct values are counted in full.
TOTAL_TOLERANCE = 1e-4  # Relative. Allows for rounded parts.
MIN_ADDITIVE_FRACTION = 0.25  # Of the measures. Rates and medians never add up.
UNINFORMATIVE_TOTALS = (0, 1, 100)  # Shares have these totals in any group, level or not.
MIN_CHILDREN_PER_PARENT = 2
MIN_PREFIXED_FRACTION = 0.9  # Of the children, whose code must start with a parent's.
_TOTALS_EVIDENCE, _PREFIX_EVIDENCE = "totals that add up", "code prefixes"


@dataclass(frozen=True)
class Levels:
    column: str
    sizes: dict[str, int]
    """The row count of each level, top down."""
    edges: list[Edge]
    evidence: str


@dataclass(frozen=True)
class _Columns:
    keys: pl.DataFrame
    measures: list[np.ndarray]
    labels: list[pl.Series]


@dataclass(frozen=True, eq=False)
class _Level:
    name: str
    rows: Ints
    totals: np.ndarray


def infer_levels(table: Table, key: Sequence[str]) -> Levels | None:
    """Return the column with the most levels, of which most have a parent that the data supports."""
    columns = _read_columns(table, key)
    candidates = (
        _build_levels(name, to_text(stored).fill_null(""), columns)
        for name, stored in table.iter_stored_columns()
        if _has_few_values(stored)
    )
    return max(filter(None, candidates), key=lambda levels: len(levels.sizes), default=None)


def _read_columns(table: Table, key: Sequence[str]) -> _Columns:
    measures, labels = [], []
    for name in [name for name in table.names if name not in key][:MAX_EXAMINED_COLUMNS]:
        try:
            column = table.read_column(name)
        except InputError:  # `compare` reports an ambiguous column; it is no evidence here.
            continue
        if column.kind == "text":
            labels.append(column.values)
        elif column.kind == "number" and column.values.n_unique() > min(MAX_LEVEL_COUNT, table.height / 2):
            measures.append(np.nan_to_num(column.to_floats(), posinf=0, neginf=0))
    keys = pl.DataFrame({f"k{index}": table.read_text(name).fill_null("") for index, name in enumerate(key)})
    return _Columns(keys, measures, labels[:MAX_LABEL_COLUMNS])


def _has_few_values(stored: pl.Series) -> bool:
    if stored.dtype.is_nested() or stored.head(SAMPLE_SIZE).n_unique() > MAX_LEVEL_COUNT:
        return False
    return 1 < stored.n_unique() <= MAX_LEVEL_COUNT


def _build_levels(column_name: str, cells: pl.Series, columns: _Columns) -> Levels | None:
    sizes = dict(sorted(cells.value_counts().iter_rows(), key=lambda item: item[::-1]))
    rows = {name: np.flatnonzero((cells == name).to_numpy()) for name in sizes}
    levels = [
        _Level(name, indices, np.array([measure[indices].sum() for measure in columns.measures]))
        for name, indices in rows.items()
    ]
    edges, evidence = [], []
    for index, child in enumerate(levels[1:], start=1):
        if supported := next(_find_parents(levels[:index], child, columns), None):
            edges.append((supported[0].name, child.name))
            evidence += supported[1]
    if 2 * len(edges) < len(levels):
        return None
    return Levels(column_name, sizes, edges, " and ".join(dict.fromkeys(evidence)))


def _find_parents(upper: Sequence[_Level], child: _Level, columns: _Columns) -> Iterator[tuple[_Level, list[str]]]:
    """Yield the supported parents with their evidence, the best first."""
    additive = [parent for parent in upper if _has_equal_totals(parent, child)]
    prefixed = [parent for parent in reversed(upper) if _has_code_prefixes(parent, child, columns.keys)]
    for parent in reversed(upper):
        if (parent in prefixed or parent in additive) and _is_nested(parent, child, columns):
            reasons = ((_TOTALS_EVIDENCE, parent in additive), (_PREFIX_EVIDENCE, parent in prefixed))
            yield parent, [reason for reason, applies in reasons if applies]
    # Levels that add up to the top level, but do not nest in each other, are branches of it.
    yield from ((parent, [_TOTALS_EVIDENCE]) for parent in additive)
    # A level that covers only some parents neither adds up nor nests, but its codes still name them.
    yield from ((parent, [_PREFIX_EVIDENCE]) for parent in prefixed)


def _has_equal_totals(parent: _Level, child: _Level) -> bool:
    is_equal = np.isclose(parent.totals, child.totals, rtol=TOTAL_TOLERANCE)
    for total in UNINFORMATIVE_TOTALS:
        is_equal &= ~np.isclose(parent.totals, total, rtol=TOTAL_TOLERANCE)
    min_count = max(1, MIN_ADDITIVE_FRACTION * len(is_equal))
    return int(is_equal.sum()) >= min_count and len(child.rows) > len(parent.rows)


def _is_nested(parent: _Level, child: _Level, columns: _Columns) -> bool:
    if MIN_CHILDREN_PER_PARENT * len(parent.rows) > len(child.rows):
        return False
    return map_children_to_parents(columns.keys, columns.labels, parent.rows, child.rows) is not None


def _has_code_prefixes(parent: _Level, child: _Level, keys: pl.DataFrame) -> bool:
    """Whether, in some key column, the children's codes extend the parents'. Equal codes are no evidence."""
    for column in keys:
        parent_codes, child_codes = column.gather(parent.rows).unique(), column.gather(child.rows).unique()
        width = int(parent_codes.str.len_chars().to_numpy().max())
        is_extension = child_codes.str.head(width).is_in(parent_codes.implode()) & (child_codes.str.len_chars() > width)
        if len(parent_codes) > 1 and is_extension.sum() >= MIN_PREFIXED_FRACTION * len(child_codes):
            return not _is_counter(pl.concat([parent_codes, child_codes]))
    return False


def _is_counter(codes: pl.Series) -> bool:
    """Whether the codes are consecutive numbers, among which 1 is a prefix of 10 by chance."""
    numbers = codes.str.extract(r"(\d+)$").cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and (numbers.sort().diff() == 1).all()
