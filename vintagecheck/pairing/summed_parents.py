"""`--parent`: upper levels built by summing, for a table with no total rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import polars as pl

from vintagecheck.config.hierarchy import Edge, Hierarchy
from vintagecheck.model.arrays import NEW, OLD, Floats
from vintagecheck.model.errors import InputError, format_suggestion
from vintagecheck.pairing.periods import is_period_column
from vintagecheck.pairing.reshaping.cells import select_number_cells, write_numbers
from vintagecheck.pairing.reshaping.groups import Groups, group_rows
from vintagecheck.pairing.reshaping.view import NO_ROW, View, build_row_view
from vintagecheck.pairing.schema import Schema, Variable
from vintagecheck.readers.declared import DeclaredColumn
from vintagecheck.readers.names import match_names
from vintagecheck.readers.table import Table

LEVEL_COLUMN = "(level)"


@dataclass(frozen=True, kw_only=True)
class ParentSums(View):
    """The rows of `base`, then a row for each parent. The level column follows the columns of `base`."""

    identifiers: Mapping[int, pl.Series]
    """The key columns and the level column of the view, by position."""
    parent_columns: Sequence[str]
    groups: Sequence[Groups]
    """The parent of each row of `base`, for each of `parent_columns`."""

    def fetch(self, positions: Sequence[int]) -> list[pl.Series]:
        names = {position: self.base.names[position] for position in positions if position not in self.identifiers}
        stored = dict(zip(names, self.base.get_stored_columns(list(names.values())), strict=True))
        return [
            self._append_sums(names[position], stored[position])
            if position in names
            else self.identifiers[position].alias("")
            for position in positions
        ]

    def _append_sums(self, name: str, stored: pl.Series) -> pl.Series:
        parent_count = sum(map(len, self.groups))
        if name in self.parent_columns or (column := self.base.read_column(name, stored=stored)).kind != "number":
            return stored.extend_constant(None, parent_count)
        values = column.to_floats()
        sums = np.concatenate([_sum_groups(values, groups) for groups in self.groups])
        cells = select_number_cells(stored, column).extend_constant(None, parent_count)
        return write_numbers(cells, np.arange(parent_count) + self.base.height, sums)

    def find_base_row(self, row: int, column: str | None) -> int:
        return row if row < self.base.height else NO_ROW


def _sum_groups(values: Floats, groups: Groups) -> Floats:
    """A group without any value has the sum NaN."""
    is_known = np.isfinite(values)
    sums = np.bincount(groups.ids, np.where(is_known, values, 0))
    return np.where(np.bincount(groups.ids, is_known) > 0, sums, np.nan)


def add_parent_rows(
    old: Table, new: Table, schema: Schema, parents: Sequence[str]
) -> tuple[Table, Table, Schema, Hierarchy]:
    columns = _find_parent_columns(schema, parents)
    own_keys = [key for key in schema.identifiers if key not in columns]
    if not own_keys:
        raise InputError("--parent is the whole key, so there is nothing to sum. Give a column that groups the rows.")
    # The parent's code replaces the key column that identifies the row itself; a period in the key stays.
    leaf = max(
        own_keys, key=lambda key: (not is_period_column(new.read_text(key.name)), new.read_text(key.name).n_unique())
    )
    return (
        _build_summed_table(old, OLD, schema.identifiers, leaf, columns),
        _build_summed_table(new, NEW, schema.identifiers, leaf, columns),
        replace(schema, identifiers=[*schema.identifiers, Variable(LEVEL_COLUMN, LEVEL_COLUMN)]),
        Hierarchy(edges=_list_edges(old, columns, leaf)),
    )


def _find_parent_columns(schema: Schema, parents: Sequence[str]) -> list[Variable]:
    shared = {column.name: column for column in (*schema.identifiers, *schema.variables)}
    matches = match_names(parents, shared)
    for name in parents:
        if name not in matches:
            raise InputError(f"--parent {name!r} is not a column of both vintages. {format_suggestion(name, shared)}")
    return [shared[name] for name in dict.fromkeys(matches.values())]


def _build_summed_table(
    base: Table, side: int, keys: Sequence[Variable], leaf: Variable, parents: Sequence[Variable]
) -> Table:
    cells = pl.DataFrame({f"k{index}": base.read_text(key.get_name(side)) for index, key in enumerate(keys)})
    parts, all_groups = [cells.with_columns(level=pl.lit(leaf.name))], []
    for parent in parents:
        # A finer parent in the key, such as the state below a region, is no part of this parent's key.
        finer = [f"k{keys.index(key)}" for key in parents if key in keys and _is_nested(base, side, key, parent)]
        codes = cells.with_columns(
            base.read_text(parent.get_name(side)).alias(f"k{keys.index(leaf)}"),
            *(pl.lit(None, pl.String).alias(name) for name in finer),
        )
        all_groups.append(group_rows(codes))
        parts.append(codes[all_groups[-1].first_rows].with_columns(level=pl.lit(parent.name)))
    identifiers, parent_names = pl.concat(parts), [parent.get_name(side) for parent in parents]
    positions = [*(base.names.index(key.get_name(side)) for key in keys), len(base.names)]
    view = ParentSums(
        base=base,
        identifiers=dict(zip(positions, identifiers, strict=True)),
        parent_columns=parent_names,
        groups=all_groups,
    )
    base_rows = np.append(np.arange(base.height), np.full(identifiers.height - base.height, NO_ROW))
    table = build_row_view(view, [*base.header, LEVEL_COLUMN], base_rows)
    return replace(table, declared={**dict.fromkeys(parent_names, DeclaredColumn(type="text")), **base.declared})


def _is_nested(table: Table, side: int, child: Variable, parent: Variable) -> bool:
    """Whether `child` has more values than `parent`, and each of them has one value of `parent`."""
    children, parents = (table.read_text(column.get_name(side)) for column in (child, parent))
    return parents.n_unique() < children.n_unique() == len(group_rows([children, parents]))


def _list_edges(old: Table, parents: Sequence[Variable], leaf: Variable) -> list[Edge]:
    """Nested parents form a chain. Others, such as a region and a sector, are each directly above the rows."""
    ordered = sorted(parents, key=lambda parent: (old.read_text(parent.old_name).n_unique(), parent.name))
    children: dict[str, str] = {}
    for upper, lower in combinations(ordered, 2):
        if upper.name not in children and _is_nested(old, OLD, lower, upper):
            children[upper.name] = lower.name
    return [(parent.name, children.get(parent.name, leaf.name)) for parent in ordered]
