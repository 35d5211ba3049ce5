"""The measurements that the checks of `reconcile` evaluate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from vintagecheck.metrics.loads.aggregates import Aggregated
from vintagecheck.metrics.loads.fields import FieldKinds
from vintagecheck.metrics.loads.outliers import RowScores
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.model.arrays import Ints
from vintagecheck.readers.table import Table

ROLES = ("source", "target")
_CHANGE_SCHEMA = pl.Schema({"variable": pl.String, "level": pl.String, "n": pl.Int64, "changed": pl.Int64})


@dataclass(frozen=True)
class Reconciliation:
    tables: Sequence[Table]
    metrics: pl.DataFrame
    """With --time, a row for each bucket and measure. Otherwise one for each column."""
    aggregates: list[Aggregated]
    """Empty without --time."""
    paired: PairedTables | None
    """None without --key."""
    changed: Mapping[str, Ints]
    """For each column, the positions of the pairs that differ."""
    row_scores: list[RowScores]
    bucket_scores: pl.DataFrame | None
    fields: Mapping[str, FieldKinds]
    """By role. Empty without --store."""
    earlier_fields: Mapping[str, FieldKinds]


def count_changes(pair_count: int, changed: Mapping[str, Ints]) -> pl.DataFrame:
    rows = [(name, None, pair_count, len(positions)) for name, positions in changed.items()]
    return pl.DataFrame(rows, _CHANGE_SCHEMA, orient="row")
