"""Counts, sums and other aggregates by group."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Ints
from vintagecheck.model.errors import InputError, format_suggestion
from vintagecheck.readers.column import to_text
from vintagecheck.readers.table import Table

AGGREGATES = {
    "count": (pl.Expr.count, "COUNT({})"),
    "nulls": (pl.Expr.null_count, "COUNT(*) - COUNT({})"),
    "distinct": (lambda values: values.drop_nulls().n_unique(), "COUNT(DISTINCT {})"),
    "sum": (pl.Expr.sum, "COALESCE(SUM({}), 0)"),
    "size": (lambda values: values.abs().sum(), "COALESCE(SUM(ABS({})), 0)"),
    "mean": (pl.Expr.mean, "AVG({})"),
    "min": (pl.Expr.min, "MIN({})"),
    "max": (pl.Expr.max, "MAX({})"),
    "median": (pl.Expr.median, None),
    "std": (pl.Expr.std, None),
}
"""Each aggregate in polars and, where every database has it, in SQL."""
COUNTING = ("count", "nulls", "distinct")
"""The aggregates that apply to a column of any kind."""
_PUBLIC_KINDS = set(AGGREGATES) - {"size"}
_KIND_SYNONYMS = {"avg": "mean", "stddev": "std"}
_INT64_LIMIT = 2**63


@dataclass(frozen=True)
class Measure:
    kind: str
    column: str | None = None

    @classmethod
    def parse(cls, text: str) -> Measure:
        kind, _, column = text.partition(":")
        kind = _KIND_SYNONYMS.get(kind.lower(), kind.lower())
        if kind not in _PUBLIC_KINDS:
            raise InputError(f"--measure {text!r} is unknown. {format_suggestion(kind, _PUBLIC_KINDS)}")
        if not column and kind != "count":
            raise InputError(f"--measure {kind} needs a column, as in {kind}:amount.")
        return cls(kind, column or None)

    @property
    def name(self) -> str:
        return self.kind if self.column is None else f"{self.kind}:{self.column}"


COUNT = Measure("count")


@dataclass(frozen=True)
class Aggregated:
    table: Table
    """The input, or a sample of it if `in_database`."""
    frame: pl.DataFrame
    """A row for each group: its labels g0, g1... or its `bucket`, then each measure by name."""
    bad_cells: dict[str, Ints] = field(default_factory=dict)
    in_database: bool = False


def list_label_columns(label_count: int) -> list[str]:
    return [f"g{index}" for index in range(label_count)]


def aggregate_table(
    table: Table, by: Sequence[str], measures: Sequence[Measure], buckets: pl.Series | None = None
) -> Aggregated:
    groups = {label: _read_labels(table, name) for label, name in zip(list_label_columns(len(by)), by, strict=True)}
    groups |= {} if buckets is None else {"bucket": buckets}
    operands: dict[str, pl.Series] = {}
    bad_cells: dict[str, Ints] = {}
    aggregates = []
    for measure in measures:
        if measure.column is None:
            aggregates.append(pl.len().cast(pl.Int64).alias(measure.name))
            continue
        # The name is encoded because polars reads some names as patterns.
        operand = f"{measure.kind in COUNTING}-{measure.column.encode().hex()}"
        if operand not in operands:
            operands[operand], bad_rows = _read_operand(table, measure.column, measure.kind)
            bad_cells |= {table.find_column(measure.column, measure.kind): bad_rows} if len(bad_rows) else {}
        aggregates.append(AGGREGATES[measure.kind][0](pl.col(operand)).alias(measure.name))
    frame = pl.DataFrame(groups | operands).group_by(list(groups)).agg(aggregates)
    return Aggregated(table, format_group_labels(frame, len(by)), bad_cells)


def _read_labels(table: Table, name: str) -> pl.Series:
    if not table.height:  # A table without rows may have no header either.
        return pl.Series(dtype=pl.String)
    cells = table.get_stored_columns([table.find_column(name, "grouping")])[0]
    return cells if cells.dtype.is_integer() or cells.dtype.is_temporal() else to_text(cells)


def _read_operand(table: Table, name: str, kind: str) -> tuple[pl.Series, Ints]:
    """The values to aggregate, and the rows whose cells are not finite numbers although `kind` needs them."""
    no_rows = np.empty(0, np.intp)
    if not table.height:
        return pl.Series(dtype=pl.Int64), no_rows
    column = table.read_column(table.find_column(name, kind), None if kind in COUNTING else "number")
    if kind in COUNTING:
        return column.values, no_rows
    if not column.numeric and column.kind != "empty":
        raise InputError(f"{table.name}: {name!r} holds no numbers, so it has no {kind}.")
    if column.values.dtype.is_integer():
        return _widen_integers(column.values), column.bad_rows
    values = column.values.cast(pl.Float64)
    if values.is_finite().all():
        return values, column.bad_rows
    infinite_rows = values.is_infinite().arg_true().to_numpy()
    return values.set(~values.is_finite().fill_null(True), None), np.union1d(column.bad_rows, infinite_rows)


def _widen_integers(values: pl.Series) -> pl.Series:
    """Cast to a type in which the sum cannot overflow."""
    max_magnitude = max(abs(int(extreme or 0)) for extreme in (values.min(), values.max()))  # type: ignore[arg-type]
    return values.cast(pl.Int64 if max_magnitude * len(values) < _INT64_LIMIT else pl.Int128)


def format_group_labels(frame: pl.DataFrame, label_count: int) -> pl.DataFrame:
    """Convert the labels to text, and sort by them, or by the bucket if there are none."""
    labels = (to_text(frame[label].alias("")).fill_null("").alias(label) for label in list_label_columns(label_count))
    return frame.with_columns(labels).sort(frame.columns[: max(label_count, 1)])
