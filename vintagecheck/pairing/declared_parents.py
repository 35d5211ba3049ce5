"""`--parent-table` and `--total`: parent rows that the user names, where they cannot be inferred."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
import polars as pl

from vintagecheck.config.parent_table import ParentTable
from vintagecheck.model.arrays import NEW, OLD
from vintagecheck.model.errors import InputError, format_suggestion
from vintagecheck.pairing.join import Pairing
from vintagecheck.pairing.parents import ParentLinks, link_total_rows
from vintagecheck.pairing.reshaping.key_codes import join_keys, respell_codes, select_key_columns, split_keys
from vintagecheck.pairing.rollup import DeclaredRollup
from vintagecheck.readers.names import match_names


def declare_parents(pairing: Pairing, table: ParentTable | None, totals: Mapping[str, str]) -> Pairing:
    rollups = [_declare_total(pairing, column, label) for column, label in totals.items()]
    rollups += _declare_edges(pairing, table) if table else ()
    return replace(pairing, declared_rollups=rollups)


def _read_identifiers(pairing: Pairing) -> dict[str, tuple[pl.Series, pl.Series]]:
    columns = [*pairing.keys, *([pairing.level_column] if pairing.level_column else [])]
    return {key.name: (key.joined[OLD].cast(pl.String), key.joined[NEW].cast(pl.String)) for key in columns}


def _declare_total(pairing: Pairing, column: str, label: str) -> DeclaredRollup:
    if (name := match_names([column], pairing.key_names).get(column)) is None:
        raise InputError(f"--total {column!r} is not a --key column. {format_suggestion(column, pairing.key_names)}")
    identifiers = _read_identifiers(pairing)
    cells = identifiers[name]
    spelled = respell_codes(pl.Series([label.strip() or None], dtype=pl.String), *cells)
    is_total = [side.eq_missing(spelled).to_numpy() for side in cells]
    if len(cells[OLD]) and not any(flags.any() for flags in is_total):
        labels = cells[OLD].drop_nulls().unique().sort().to_list()
        raise InputError(f"--total {column}={label}: no row has that label. {format_suggestion(label, labels)}")
    # A total may be at a level of its own, so the level separates groups only where the key alone repeats.
    has_unique_key = not join_keys([identifiers[key][OLD] for key in pairing.key_names]).is_duplicated().any()
    group_names = [other for other in (pairing.key_names if has_unique_key else identifiers) if other != name]
    old, new = (link_total_rows([identifiers[key][side] for key in group_names], is_total[side]) for side in (OLD, NEW))
    return DeclaredRollup(name, (old, new))


def _declare_edges(pairing: Pairing, table: ParentTable) -> Iterator[DeclaredRollup]:
    """Yield one roll-up for each tier, so that a tier which never added up does not hide the others."""
    identifiers = _read_identifiers(pairing)
    cells = {name: pl.concat(sides) for name, sides in identifiers.items()}
    key_names = select_key_columns(table.name, table.edges["child"], cells)

    def respell_keys(keys: pl.Series) -> pl.Series:
        parts = zip(split_keys(keys, len(key_names)), key_names, strict=True)
        return join_keys([respell_codes(part, cells[name]) for part, name in parts]).alias(keys.name)

    edges = pl.DataFrame(map(respell_keys, table.edges)).unique(maintain_order=True)
    has_levels = len(pairing.levels) > 1
    # With levels, a parent and its child may have the same code.
    edges = edges if has_levels else _add_depths(table.name, edges.filter(pl.col("parent") != pl.col("child")))
    old, new = (_link_rows(pairing, identifiers, key_names, edges, side) for side in (OLD, NEW))
    if has_levels:
        old, new = (links.filter(pl.col("parent_level") != pl.col("child_level")) for links in (old, new))
    if old.is_empty() and new.is_empty() and len(pairing.index):
        raise InputError(
            f"{table.name} names no parent that has a row of its own, so there is no total to check. "
            "To build totals by summing, give --parent."
        )
    for condition in _list_tiers(old, has_levels):
        yield DeclaredRollup(table.name, (_build_links(old.filter(condition)), _build_links(new.filter(condition))))


def _add_depths(file_name: str, edges: pl.DataFrame) -> pl.DataFrame:
    parents = dict(edges.group_by("child", maintain_order=True).agg("parent").iter_rows())
    depths: dict[str, int] = {}
    try:
        for key in TopologicalSorter(parents).static_order():
            depths[key] = 1 + max((depths[parent] for parent in parents.get(key, ())), default=-1)
    except CycleError as cycle:
        raise InputError(f"{file_name} has a cycle: {' > '.join(cycle.args[1])}. Remove one of those rows.") from None
    return edges.with_columns(depth=pl.col("parent").replace_strict(depths, return_dtype=pl.Int64))


def _link_rows(
    pairing: Pairing,
    identifiers: Mapping[str, tuple[pl.Series, pl.Series]],
    key_names: list[str],
    edges: pl.DataFrame,
    side: int,
) -> pl.DataFrame:
    """Return a row for each child row and parent row that agree in the other key columns, such as the year."""
    shared = {
        f"k{index}": identifiers[name][side] for index, name in enumerate(pairing.key_names) if name not in key_names
    }
    keys = join_keys([identifiers[name][side] for name in key_names])
    rows = pl.DataFrame(shared | {"key": keys, "level": pairing.index.sides[side].level_ids}).with_row_index("row")
    parents, children = (
        rows.rename({"key": role, "level": f"{role}_level", "row": f"{role}_row"}) for role in ("parent", "child")
    )
    links = children.join(edges, on="child").join(parents, on=["parent", *shared], nulls_equal=True)
    return links.sort("child_row", "parent_row")


def _list_tiers(links: pl.DataFrame, has_levels: bool) -> Iterator[pl.Expr]:
    if not has_levels:
        yield from (pl.col("depth") == depth for depth in links["depth"].unique().sort())
        return
    for parent_level in links["parent_level"].unique().sort():
        has_parent = pl.col("parent_level") == parent_level
        child_levels = links.filter(has_parent)["child_level"].unique().sort()
        yield has_parent
        # Each of several child levels may also cover the parent on its own.
        if len(child_levels) > 1:
            yield from (has_parent & (pl.col("child_level") == level) for level in child_levels)


def _build_links(links: pl.DataFrame) -> ParentLinks:
    parents, indexes = np.unique(links["parent_row"].to_numpy().astype(np.intp), return_inverse=True)
    return ParentLinks(parents, links["child_row"].to_numpy().astype(np.intp), indexes)
