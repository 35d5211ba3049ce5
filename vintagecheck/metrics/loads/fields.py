"""The kinds of an input's fields, which `reconcile` compares from run to run."""

import polars as pl

from vintagecheck.metrics.memory_budget import iterate_stored_columns
from vintagecheck.readers.column import infer_column
from vintagecheck.readers.table import Table

type FieldKinds = dict[str, str]

KIND_SAMPLE_ROWS = 200
"""Sufficient to notice that a whole field changed its kind."""


def infer_field_kinds(table: Table) -> FieldKinds:
    return {name: _infer_kind(table, cells) for name, cells in iterate_stored_columns(table, table.names)}


def _infer_kind(table: Table, cells: pl.Series) -> str:
    sample = cells.drop_nulls().head(KIND_SAMPLE_ROWS)
    kind = infer_column(sample, table.options, lambda _: table.metadata.get("decimal", ".")).kind
    # In a typed format, numbers that start to arrive as strings are a change of kind.
    is_quoted = cells.dtype == pl.String and table.metadata["format"] not in ("csv", "excel")
    return "text" if is_quoted and kind == "number" else kind
