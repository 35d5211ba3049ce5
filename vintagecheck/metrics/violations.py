"""Measures one table against a contract: its violations, rejected rows and totals."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched, chain
from typing import Any

import numpy as np
import polars as pl

from vintagecheck.config.contract import Condition, Contract, OnFail
from vintagecheck.metrics.column_violations import find_cell_violations, find_true_indices
from vintagecheck.metrics.conditions import evaluate_condition
from vintagecheck.metrics.memory_budget import ColumnStore, count_batch_columns, count_column_workers
from vintagecheck.metrics.parallel import map_parallel
from vintagecheck.model.arrays import Ints
from vintagecheck.pairing.join import has_repeats
from vintagecheck.readers.column import Column
from vintagecheck.readers.names import match_names
from vintagecheck.readers.table import Table

REPLAY_COLUMNS = ("_line", "_reasons")


@dataclass(frozen=True)
class Violation:
    check: str
    column: str | None
    """In the contract's spelling."""
    reason: str
    rows: Ints
    on_fail: OnFail


@dataclass(frozen=True)
class ColumnSummary:
    missing_count: int
    bad_count: int
    """Of the cells that are not of the column's type."""
    parsed_count: int
    null_code_counts: Mapping[str, int]
    """By meaning."""
    mean: float | None
    """Over the rows that are not rejected, as is `sum`. None unless the column has numbers."""
    sum: float | None


@dataclass(frozen=True)
class Inspection:
    table: Table
    contract: Contract
    names: Mapping[str, str]
    """The table's spelling of each contract column that it has."""
    columns: Mapping[str, Column]
    """A lookup may read the column from a temporary file, so `summaries` is cheaper."""
    summaries: Mapping[str, ColumnSummary]
    violations: Sequence[Violation]
    rejected: Ints
    """The indices of the rows with a violation whose `on_fail` is not warn."""
    unevaluated_rules: Sequence[tuple[str, Ints | None]]
    """Each rule's name and the rows where it is NULL, or None if it needs a missing column."""
    quota_counts: Sequence[tuple[Condition, int | None]]
    """Each quota and its count of rows that are not rejected, or None if it needs a missing column."""

    @property
    def tables(self) -> tuple[Table]:
        return (self.table,)

    @property
    def frame(self) -> pl.DataFrame:
        """The contract's columns in their types, with null codes and bad cells null. It ignores `--memory`."""
        return pl.DataFrame({name: column.values for name, column in self.columns.items()})


def declare_column_types(table: Table, contract: Contract, rename: Mapping[str, str] | None = None) -> Table:
    """Return a table that reads its columns in the contract's types."""
    names = _match_contract_columns(table, contract, rename or {})
    return replace(table, declared={spelling: contract.columns[name] for name, spelling in names.items()})


def inspect_table(table: Table, contract: Contract) -> Inspection:
    table, names = declare_column_types(table, contract), _match_contract_columns(table, contract, {})
    columns, worker_count = ColumnStore(table, list(names)), count_column_workers(table)

    def inspect_column(name: str, stored: pl.Series) -> tuple[dict[str, int], list[Violation]]:
        column, code_counts = table.read_declared_column(names[name], stored)
        terms = contract.columns[name]
        cells = find_cell_violations(terms, column, stored, name in contract.key)
        violations = [Violation(check, name, f"{name} {text}", rows, terms.on_fail) for check, text, rows in cells]
        columns.add_column(name, column)
        return code_counts, violations

    def inspect_batch(batch: Sequence[str]) -> list[tuple[dict[str, int], list[Violation]]]:
        return list(map(inspect_column, batch, table.get_stored_columns([names[name] for name in batch]), strict=True))

    batches = batched(names, count_batch_columns(table, len(names), worker_count), strict=False)
    results = chain.from_iterable(map_parallel(inspect_batch, batches, worker_count))
    inspected = dict(zip(names, results, strict=True))
    rule_masks = [(rule, evaluate_condition(rule, contract, table, columns)) for rule in contract.rules]
    quota_masks = [(quota, evaluate_condition(quota, contract, table, columns)) for quota in contract.quotas]
    violations = [violation for _, column_violations in inspected.values() for violation in column_violations]
    violations += _find_duplicate_keys(contract, columns)
    violations += [
        Violation("rule", None, f'the rule "{rule.name}" does not hold', find_true_indices(~mask), rule.on_fail)
        for rule, mask in rule_masks
        if mask is not None
    ]
    rejected = _find_rejected_rows(violations, table.height)
    summaries = map_parallel(
        lambda name: _summarize_column(columns[name], inspected[name][0], rejected), names, worker_count
    )
    return Inspection(
        table=table,
        contract=contract,
        names=names,
        columns=columns,
        summaries=dict(zip(names, summaries, strict=True)),
        violations=[violation for violation in violations if len(violation.rows)],
        rejected=rejected,
        unevaluated_rules=[
            (rule.name, None if mask is None else find_true_indices(mask.is_null()))
            for rule, mask in rule_masks
            if mask is None or mask.has_nulls()
        ],
        quota_counts=[
            (quota, None if mask is None else int(mask.sum()) - int(mask.gather(rejected).sum()))
            for quota, mask in quota_masks
        ],
    )


def _match_contract_columns(table: Table, contract: Contract, rename: Mapping[str, str]) -> dict[str, str]:
    spellings = {rename.get(name, name): name for name in table.names}
    matches = match_names(contract.columns, spellings)
    return {name: spellings[matches[name]] for name in contract.columns if name in matches}


def _find_duplicate_keys(contract: Contract, columns: Mapping[str, Column]) -> Iterator[Violation]:
    if not contract.key or not all(name in columns for name in contract.key):
        return
    keys = pl.DataFrame({f"k{index}": columns[name].values for index, name in enumerate(contract.key)})
    if has_repeats(keys):
        is_complete = keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        rows = find_true_indices(keys.is_duplicated() & is_complete)
        yield Violation("duplicate_keys", None, "the key is repeated", rows, contract.columns[contract.key[0]].on_fail)


def _find_rejected_rows(violations: Iterable[Violation], row_count: int) -> Ints:
    is_rejected = np.zeros(row_count, bool)
    for violation in violations:
        is_rejected[violation.rows] |= violation.on_fail != "warn"
    return np.flatnonzero(is_rejected)


def _summarize_column(column: Column, code_counts: Mapping[str, int], rejected: Ints) -> ColumnSummary:
    values = column.values.fill_nan(None) if column.values.dtype.is_float() else column.values
    counts = values.null_count() - len(column.bad_rows), len(column.bad_rows), column.values.count()
    if not column.numeric:
        return ColumnSummary(*counts, code_counts, None, None)
    values = values.clone().scatter(rejected, None) if len(rejected) else values
    # Polars computes a mean in floats, but lets a sum of integers overflow.
    # The rounding error depends on the chunks, and so would on whether the column was spilled.
    mean: Any = values.rechunk().mean()
    total = None if mean is None else float(mean) * values.count()
    if total is not None and values.dtype.is_integer():
        total = float(np.rint(total))
    return ColumnSummary(*counts, code_counts, mean, total)
