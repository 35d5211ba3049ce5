"""Checks on which columns there are, and on whether rows could be paired."""

import shlex

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.evidence import cite_pairs, cite_rows, format_example_labels
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.model.arrays import NEW, OLD, SIDE_NAMES, Ints
from vintagecheck.model.check import NOTHING_COMPARED, Findings, Judge, check
from vintagecheck.model.errors import find_nearest_name
from vintagecheck.model.formatting import format_count

_KIND_NAMES = {"number": "numbers", "boolean": "true/false", "text": "text", "date": "dates", "nested": "lists"}


@check("missing_column", "A column of the old vintage is not in the new one.")
def check_missing_columns(tables: PairedTables, judge: Judge) -> Findings:
    schema, row_count = tables.schema, tables.old.height
    yield from (judge.skip("it has no name and only numbers the rows", name) for name in schema.row_labels)
    for name in schema.missing:
        if successor := schema.renamed.get(name):
            summary = (
                f"{name} is missing, and the new column {successor} has its values, so they were compared. "
                f"If that is intended, add --rename {shlex.quote(f'{name}={successor}')}."
            )
            yield judge.finding(summary, name, cause="renamed", related=(successor,), count=row_count)
        else:
            nearest = find_nearest_name(name, schema.added)
            hint = f" If it became {nearest}, add --rename {name}={nearest}." if nearest else ""
            yield judge.finding(f"{name} is missing from the new vintage.{hint}", name, count=row_count)


@check("added_column", "A column of the new vintage is not in the old one.", "info")
def check_added_columns(tables: PairedTables, judge: Judge) -> Findings:
    for name in tables.schema.added:
        remark = "" if name in tables.schema.renamed.values() else ", so it has no old values"
        yield judge.finding(f"{name} is new{remark}.", name, count=tables.new.height)


@check("type_change", "A column changed kind: number, text or date.")
def check_column_types(comparison: Comparison, judge: Judge) -> Findings:
    are_types_declared = comparison.old.declares_types and comparison.new.declares_types
    for name, summary in comparison.summaries.items():
        old, new = summary.sides
        if old.kind == new.kind == "empty":
            yield judge.skip("empty in both vintages", name)
        elif not summary.is_comparable:
            positions = np.arange(len(comparison.index))
            evidence = cite_pairs(comparison, name, positions, columns=comparison.get_columns(name))
            hint = ": a spreadsheet's serial numbers?" if {old.kind, new.kind} == {"date", "number"} else "."
            text = f"{name} held {_KIND_NAMES[old.kind]} and now holds {_KIND_NAMES[new.kind]}{hint}"
            yield judge.finding(text, name, **evidence)
            yield judge.skip("its values are of different kinds, so they were not compared", name)
        elif (
            are_types_declared
            and old.kind in ("number", "date")
            and new.is_stored_as_text
            and not old.is_stored_as_text
        ):
            text = f"{name} was stored as {_KIND_NAMES[old.kind]} and is now stored as text."
            yield judge.finding(text, name, count=comparison.new.height)


@check(
    "duplicate_keys",
    "Key and level repeat. Those rows are left out of the pairing on both sides. "
    "A warning in the old vintage, unless that leaves most rows uncompared.",
)
def check_duplicate_keys(tables: PairedTables, judge: Judge) -> Findings:
    is_mostly_compared = len(tables.index) > len(tables.index.new.repeated)
    for side in (OLD, NEW):
        if len(rows := find_repeated_rows(tables, side)):
            evidence = cite_rows(tables, side, rows)
            summary = (
                f"{format_count(len(rows), 'row')} of the {SIDE_NAMES[side]} vintage share a key with another row, and "
                "were not compared. Remove the repeats, or add the --key column that tells them apart."
            )
            yield judge.finding(
                summary,
                value=len(rows),
                # A fault of the baseline cannot be fixed by the release under test.
                severity="warning" if side == OLD and is_mostly_compared else "error",
                detail=format_example_labels(evidence),
                **evidence,
            )


def find_repeated_rows(tables: PairedTables, side: int) -> Ints:
    """The rows whose key this side repeats. Other rows of `repeated` are there because the other side repeats it."""
    rows = tables.index.sides[side]
    if len(rows.repeated) == 0:
        return rows.repeated
    keys = tables.pairing.get_keys(side, rows.repeated, is_normalized=True).with_columns(
        level=rows.level_ids[rows.repeated]
    )
    return rows.repeated[keys.is_duplicated().to_numpy()]


@check("key_format", "Keys paired only after allowing for lost padding, a float or letter case.", "warning")
def check_key_format(tables: PairedTables, judge: Judge) -> Findings:
    for key in (*tables.pairing.keys, tables.pairing.level_column):
        if key is not None and key.respelled:
            summary = f"{key.name} is spelled differently (padding, a float or case), and was paired anyway."
            yield judge.finding(summary, detail="For example, {} is now {}.".format(*key.respelled))


@check(NOTHING_COMPARED, "No row paired, or no variable could be compared. It cannot be skipped.")
def check_anything_compared(comparison: Comparison, judge: Judge) -> Findings:
    if reasons := [table.describe_missing_rows() for table in comparison.tables if table.height == 0]:
        yield judge.finding(f"Nothing was compared: {'; '.join(reasons)}.")
    elif len(comparison.index) == 0:
        key_names = ", ".join(comparison.pairing.key_names)
        yield judge.finding(f"Nothing was compared: no row pairs on {key_names}. Check --key and --level.")
    elif not comparison.statistics.n.any() and not any(
        summary.is_comparable and not summary.is_numeric and "empty" not in (summary.old.kind, summary.new.kind)
        for summary in comparison.summaries.values()
    ):
        yield judge.finding(
            "No variable has values to compare in both vintages. Check --include, --exclude and --rename."
        )
