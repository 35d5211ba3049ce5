"""Matching two tables for a workflow, and accounting for their rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vintagecheck.config.hierarchy import Hierarchy
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.model.arrays import Ints
from vintagecheck.pairing.join import Pairing, pair_rows
from vintagecheck.pairing.keys import build_key_column
from vintagecheck.pairing.schema import Schema
from vintagecheck.pairing.summed_parents import ParentSums
from vintagecheck.readers.names import normalize_name
from vintagecheck.readers.table import Table
from vintagecheck.workflows.manifest import count_excluded_rows


def list_identifier_spellings(names: Sequence[str], rename: Mapping[str, str]) -> list[str]:
    """Identifier columns under their names in either vintage."""
    folded = set(map(normalize_name, names))
    return [
        *names,
        *(name for pair in rename.items() if not folded.isdisjoint(map(normalize_name, pair)) for name in pair),
    ]


def pair_tables(tables: Sequence[Table], schema: Schema, has_level: bool, hierarchy: Hierarchy) -> Pairing:
    key_count = len(schema.identifiers) - has_level
    columns = [
        build_key_column(column.name, tables, (column.old_name, column.name), is_level=position == key_count)
        for position, column in enumerate(schema.identifiers)
    ]
    return pair_rows(columns[:key_count], columns[key_count] if has_level else None, hierarchy)


def count_rows(tables: PairedTables) -> dict[str, Any]:
    """On each side, all rows = paired + unpaired + excluded. The rows that --parent adds are not counted."""
    old_table, new_table = (
        table.storage.base if isinstance(table.storage, ParentSums) else table for table in tables.tables
    )
    old, new = tables.index.sides
    return {
        "old": old_table.to_manifest()["rows"],
        "new": new_table.to_manifest()["rows"],
        "paired": _count_table_rows(old_table, old.paired),
        "only_old": _count_table_rows(old_table, old.unpaired),
        "only_new": _count_table_rows(new_table, new.unpaired),
        "left_out": {
            "old": count_excluded_rows(old_table, duplicate_key=len(old.repeated)),
            "new": count_excluded_rows(new_table, duplicate_key=len(new.repeated)),
        },
    }


def _count_table_rows(table: Table, rows: Ints) -> int:
    return int(np.count_nonzero(rows < table.height))


def count_stages(tables: PairedTables) -> dict[str, int]:
    old, new = tables.index.sides
    return {
        "well-formed old": tables.old.height,
        "well-formed new": tables.new.height,
        "unique keys old": tables.old.height - len(old.repeated),
        "unique keys new": tables.new.height - len(new.repeated),
        "paired": len(tables.index),
    }
