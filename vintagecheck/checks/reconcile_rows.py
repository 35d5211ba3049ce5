"""The checks of `reconcile --key`. A finding's level is its bucket."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from vintagecheck.checks import structure
from vintagecheck.metrics.evidence import (
    ColumnPair,
    cite_pairs,
    cite_rows,
    collect_rows,
    format_example_labels,
    gather_pair_cells,
)
from vintagecheck.metrics.loads.reconciliation import ROLES, Reconciliation
from vintagecheck.metrics.memory_budget import SeriesLoader, get_series_store
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.model.check import Findings, Judge, check
from vintagecheck.model.finding import OffendingRows
from vintagecheck.model.formatting import format_count
from vintagecheck.readers.column import Column, to_text

MAX_LISTED_CHANGES = 2
MAX_CHANGE_LENGTH = 200


def format_bucket(bucket: str | None) -> str:
    return "" if bucket is None else f" at {bucket}"


def _group_by_bucket(tables: PairedTables, side: int, rows: Ints) -> Iterator[tuple[str | None, Ints]]:
    """Each bucket, with the indexes into `rows` of its rows."""
    level_ids = tables.index.sides[side].level_ids[rows]
    order = np.argsort(level_ids, kind="stable")
    for indexes in np.split(order, np.flatnonzero(np.diff(level_ids[order])) + 1) if len(rows) else ():
        yield tables.levels[level_ids[indexes[0]]], indexes


def _report_rows(tables: PairedTables, judge: Judge, side: int, rows: Ints, predicate: str, end: str = ".") -> Findings:
    for bucket, indexes in _group_by_bucket(tables, side, rows):
        evidence = cite_rows(tables, side, rows[indexes])
        summary = f"{format_count(len(indexes), 'row')} {predicate}{format_bucket(bucket)}{end}"
        yield judge.finding(
            summary, None, bucket, value=len(indexes), detail=format_example_labels(evidence), **evidence
        )


@check("missing_rows", "A row of the source is not in the target.")
def check_missing_rows(data: Reconciliation, judge: Judge) -> Findings:
    if tables := data.paired:
        yield from _report_rows(tables, judge, OLD, tables.index.old.unpaired, "missing from the target")


@check("extra_rows", "A row of the target is not in the source.")
def check_extra_rows(data: Reconciliation, judge: Judge) -> Findings:
    if tables := data.paired:
        yield from _report_rows(tables, judge, NEW, tables.index.new.unpaired, "in the target but not the source")


@check("duplicate_keys", "A key is repeated on either side.")
def check_duplicate_keys(data: Reconciliation, judge: Judge) -> Findings:
    if tables := data.paired:
        for side, role in enumerate(ROLES):
            rows = structure.find_repeated_rows(tables, side)
            yield from _report_rows(tables, judge, side, rows, f"of the {role} share a key", ": loaded twice?")


@check("changed_rows", "A cell differs between the source and the target, beyond the tolerance.")
def check_changed_rows(data: Reconciliation, judge: Judge) -> Findings:
    for name, positions in data.changed.items():
        if data.paired and len(positions):
            yield from _report_changes(data.paired, judge, name, positions)


def _report_changes(tables: PairedTables, judge: Judge, name: str, positions: Ints) -> Findings:
    columns = _select_display_columns(tables, name, positions)
    for bucket, indexes in _group_by_bucket(tables, NEW, tables.index.new.paired[positions]):
        evidence = cite_pairs(tables, name, positions[indexes], columns=columns)
        # The defaults retain whole columns and a mask of all pairs, or read the columns again for every bucket.
        load_series = get_series_store(tables).retain_series(
            pl.Series(tables.index.new.paired[positions[indexes]]),
            *gather_pair_cells(tables, columns, positions[indexes]),
        )
        evidence["rows"] = partial(_collect_changes, tables, load_series)
        evidence["get_new_rows"] = partial(_load_changed_rows, load_series)
        changes = [
            f"{example.label} is {example.old!r} in the source and {example.new!r} in the target"[:MAX_CHANGE_LENGTH]
            for example in evidence["examples"][:MAX_LISTED_CHANGES]
        ]
        summary = f"{name} differs in {format_count(len(indexes), 'row')}{format_bucket(bucket)}."
        yield judge.finding(summary, name, bucket, value=len(indexes), detail=f"{'; '.join(changes)}.", **evidence)


def _collect_changes(tables: PairedTables, load_series: SeriesLoader) -> OffendingRows:
    rows, old_cells, new_cells = load_series()
    return collect_rows(tables, NEW, rows.to_numpy(), old_cells, new_cells)


def _load_changed_rows(load_series: SeriesLoader) -> Ints:
    return load_series()[0].to_numpy(writable=True)


def _select_display_columns(tables: PairedTables, name: str, positions: Ints) -> ColumnPair:
    """The parsed columns, or their text if parsing hides a difference."""
    columns = tables.get_columns(name)
    old, new = (to_text(cells) for cells in gather_pair_cells(tables, columns, positions))
    if old.ne_missing(new).all() and not any(len(column.bad_rows) for column in columns):
        return columns
    old_name = tables.variables[name].old_name
    return Column("text", tables.old.read_text(old_name)), Column("text", tables.new.read_text(name))


@check("missing_column", "With --key, a column of the source is not in the target. A warning for an API.")
def check_missing_columns(data: Reconciliation, judge: Judge) -> Findings:
    has_api = any(table.metadata["format"] == "http" for table in data.tables)
    for name in data.paired.schema.missing if data.paired and all(table.height for table in data.tables) else ():
        summary = (
            f"{name} is not in the target, so it was not compared. Map it with --rename, or "
            "leave it out with --exclude."
        )
        yield judge.finding(summary, name, severity="warning" if has_api else "error")


@check("key_format", structure.check_key_format.description, "warning")
def check_key_format(data: Reconciliation, judge: Judge) -> Findings:
    return structure.check_key_format.find(data.paired, judge) if data.paired else ()
