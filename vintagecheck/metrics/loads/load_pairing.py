"""Pairing the rows of a load's source and target, with the bucket as their level."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from vintagecheck.config.hierarchy import Hierarchy
from vintagecheck.config.options.reconcile import ReconcileOptions
from vintagecheck.metrics.loads.buckets import TimeBucketSpec
from vintagecheck.metrics.loads.identifiers import PADDED_FRACTION, is_identifier_column
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.model.option import to_list
from vintagecheck.pairing.join import pair_rows
from vintagecheck.pairing.keys import KeyColumn, build_key_column
from vintagecheck.pairing.schema import Variable, match_columns
from vintagecheck.readers.table import Table

_NULL_BUCKET = -(2**63)
"""Sorts before every timestamp, as null does."""


def pair_load(
    tables: Sequence[Table], options: ReconcileOptions, row_buckets: Sequence[pl.Series], spec: TimeBucketSpec
) -> PairedTables:
    """`row_buckets` is empty without --time."""
    renames = dict(options.rename or {})
    source, target = (_ensure_header(table, tables[1 - side], renames, side) for side, table in enumerate(tables))
    keys = [(name, "--key") for name in to_list(options.key)]
    schema = match_columns(source, target, keys, renames, to_list(options.include), to_list(options.exclude))
    key_columns = [_build_key((source, target), variable) for variable in schema.identifiers]
    level = _build_bucket_level(row_buckets, spec) if row_buckets else None
    return PairedTables(source, target, schema, pair_rows(key_columns, level, Hierarchy()))


def _ensure_header(table: Table, other: Table, renames: Mapping[str, str], side: int) -> Table:
    """JSON without records has no columns either, so it takes those of the other side."""
    if table.height or table.metadata["format"] not in ("http", "json"):
        return table
    names = {pair[1 - side]: pair[side] for pair in renames.items()}
    return replace(
        other.select_rows(np.empty(0, np.intp), ""),
        name=table.name,
        header=[names.get(name, name) for name in other.names],
        metadata=table.metadata,
        malformed_rows=[],
        omitted={},
    )


def _build_key(tables: Sequence[Table], variable: Variable) -> KeyColumn:
    key = build_key_column(variable.name, tables, (variable.old_name, variable.name))
    has_padded_fraction = key.respelled and any(text.str.contains(PADDED_FRACTION).any() for text in key.shown)
    if has_padded_fraction and is_identifier_column(variable.name, key.shown):
        return KeyColumn(key.name, key.shown, key.shown)  # The versions 1.10 and 1.1 are different keys.
    return key


def _build_bucket_level(row_buckets: Sequence[pl.Series], spec: TimeBucketSpec) -> KeyColumn:
    buckets = pl.concat([side.unique() for side in row_buckets]).unique().sort()
    labels = buckets.to_frame("bucket").select(spec.format_label(pl.col("bucket"))).to_series()
    starts, *row_starts = (side.to_physical().fill_null(_NULL_BUCKET).to_numpy() for side in (buckets, *row_buckets))
    old, new = (labels.cast(pl.Enum(labels)).gather(np.searchsorted(starts, side)) for side in row_starts)
    return KeyColumn("bucket", (old, new), (old, new))
