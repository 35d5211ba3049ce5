"""Finding the columns that group a table's rows into larger units, so that `init` can propose `--parent`."""

import re
from collections.abc import Sequence

import polars as pl

from vintagecheck.pairing.periods import is_period_column
from vintagecheck.pairing.reshaping.groups import Groups, group_rows
from vintagecheck.readers.names import is_identifier_name
from vintagecheck.readers.table import Table

MIN_CHILDREN_PER_PARENT = 3
MAX_CANDIDATES = 20
_AREA_NAME = re.compile(
    r"(?i)r[eé]gi[oó]|state(?![a-z])|provin|county|district|division|country|nation(?![a-z])|continent|d[eé]part"
    r"|canton|kreis|bundesland|nuts|municip|parent"
)


def infer_parent_columns(table: Table, key: Sequence[str]) -> list[str]:
    """Return the longest chain of nested grouping columns, coarsest first, for a table that has no total rows.

    A chain needs a column that is named as an area or a parent, or else two columns: a lone category is no hierarchy.
    """
    key = [table.find_column(name, "--key") for name in key]
    entity_columns = [name for name in key if not is_period_column(table.read_text(name).drop_nulls().unique())]
    if not entity_columns:
        return []
    entities = group_rows(table.get_stored_columns(entity_columns))
    leaf = max(entity_columns, key=lambda name: table.read_text(name).n_unique())
    candidates: dict[str, Groups] = {}
    for name, stored in table.iter_stored_columns():
        if len(candidates) < MAX_CANDIDATES and name != leaf and _holds_labels(table, name, stored):
            groups = group_rows([stored])
            if 1 < len(groups) <= len(entities) / MIN_CHILDREN_PER_PARENT and _is_nested(entities, groups):
                candidates[name] = groups
    chains: list[list[str]] = []
    for name in sorted(candidates, key=lambda name: len(candidates[name])):
        extendable = [chain for chain in chains if _is_nested(candidates[name], candidates[chain[-1]])]
        chains.append([*max(extendable, key=len, default=[]), name])
    chains = [chain for chain in chains if len(chain) > 1 or _AREA_NAME.search(chain[0])]
    return max(chains, key=len, default=[])


def _holds_labels(table: Table, name: str, stored: pl.Series) -> bool:
    if stored.dtype.is_float() or stored.dtype.is_nested() or stored.has_nulls():
        return False
    is_named = bool(_AREA_NAME.search(name)) or is_identifier_name(name)
    return is_named or (not stored.dtype.is_numeric() and table.read_column(name, stored=stored).kind == "text")


def _is_nested(children: Groups, parents: Groups) -> bool:
    """Whether `children` are finer than `parents`, and each lies within one of them."""
    return len(children) > len(parents) and bool((parents.ids[children.first_rows][children.ids] == parents.ids).all())
