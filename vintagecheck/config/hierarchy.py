"""The hierarchy file, and the optional file that orders and labels its levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from vintagecheck.config.settings_table import read_settings_table
from vintagecheck.model.errors import InputError, find_nearest_name, format_suggestion
from vintagecheck.readers.codes import match_levels
from vintagecheck.readers.opening import Source

type Edge = tuple[str, str]
_EDGE_COLUMNS = ("parent", "child")


@dataclass(frozen=True)
class Hierarchy:
    name: str = "the hierarchy"
    edges: list[Edge] = field(default_factory=list)
    order: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    paths: list[Path] = field(default_factory=list)

    def match_spelling(self, levels: Sequence[str]) -> Hierarchy:
        """Return the hierarchy with the data's spelling of each level."""
        edge_levels = list(dict.fromkeys(level for edge in self.edges for level in edge))
        spellings = match_levels(edge_levels, list(levels))
        unmatched_levels = [level for level in levels if level not in spellings.values()]
        for level in edge_levels:
            if levels and level not in spellings and (not spellings or find_nearest_name(level, unmatched_levels)):
                raise InputError(
                    f"{self.name}: no row has the level {level!r}. {format_suggestion(level, unmatched_levels)}"
                )
        spellings = match_levels(self.order, list(levels)) | spellings
        return replace(
            self,
            edges=[(spellings.get(parent, parent), spellings.get(child, child)) for parent, child in self.edges],
            order=[spellings.get(level, level) for level in self.order],
            labels={spellings.get(level, level): label for level, label in self.labels.items()},
        )

    def sort_levels(self, sizes: Mapping[str, int]) -> list[str]:
        """Return the levels in the given order, else parents first, else smallest first."""
        depths = _compute_depths(self.name, self.edges)
        positions = {level: position for position, level in enumerate(self.order)}
        return sorted(
            sizes,
            key=lambda level: (
                positions.get(level, len(positions)),
                depths.get(level, len(depths)),
                sizes[level],
                level,
            ),
        )


def read_hierarchy(edges: Source | Sequence[Edge] | None, level_order: Source | None) -> Hierarchy:
    hierarchy = Hierarchy()
    if isinstance(edges, list | tuple):
        hierarchy = Hierarchy(edges=[(str(parent), str(child)) for parent, child in edges])
    elif edges is not None:
        table = read_settings_table(edges, "hierarchy", _EDGE_COLUMNS, _EDGE_COLUMNS)
        for line, cells in table.rows:
            if len(cells) < len(_EDGE_COLUMNS):
                raise InputError(f"{table.name}, line {line}: each row needs both a Parent and a Child.")
        if not table.rows:
            raise InputError(f"{table.name} has no rows. Give one Parent,Child edge a row.")
        pairs = dict.fromkeys((cells["parent"], cells["child"]) for _, cells in table.rows)
        hierarchy = Hierarchy(table.name, list(pairs), paths=table.paths)
    _compute_depths(hierarchy.name, hierarchy.edges)
    return hierarchy if level_order is None else _apply_level_order(hierarchy, level_order)


def _apply_level_order(hierarchy: Hierarchy, source: Source) -> Hierarchy:
    table = read_settings_table(source, "level order", ("order", "hierarchy", "description"), ("order", "hierarchy"))
    positions, labels = {}, {}
    for line, cells in table.rows:
        try:
            positions[cells["hierarchy"]] = float(cells["order"].replace(",", "."))
        except KeyError, ValueError:
            raise InputError(
                f"{table.name}, line {line}: give a number under Order and a level under Hierarchy."
            ) from None
        if "description" in cells:
            labels[cells["hierarchy"]] = cells["description"]
    order = sorted(positions, key=positions.__getitem__)
    return replace(hierarchy, order=order, labels=labels, paths=hierarchy.paths + table.paths)


def _compute_depths(name: str, edges: Sequence[Edge]) -> dict[str, int]:
    parents: dict[str, list[str]] = {}
    for parent, child in edges:
        parents.setdefault(child, []).append(parent)
    depths: dict[str, int] = {}
    try:
        for level in TopologicalSorter(parents).static_order():
            depths[level] = 1 + max((depths[parent] for parent in parents.get(level, [])), default=-1)
    except CycleError as cycle:
        raise InputError(f"{name} has a cycle: {' > '.join(cycle.args[1])}. Remove one of those edges.") from None
    return depths
