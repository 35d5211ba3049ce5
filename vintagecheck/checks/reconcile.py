"""The checks of `reconcile` that need no key, and the list of all its checks. A finding's level is its bucket."""

import numpy as np
import polars as pl

from vintagecheck.checks import reading, reconcile_rows
from vintagecheck.checks.aggregated_cells import check_aggregated_cells
from vintagecheck.metrics.line_evidence import cite_lines
from vintagecheck.metrics.loads.buckets import NO_TIME
from vintagecheck.metrics.loads.reconciliation import ROLES, Reconciliation
from vintagecheck.model.check import NOTHING_COMPARED, Check, Findings, Judge, check
from vintagecheck.model.formatting import format_count, format_list, format_number
from vintagecheck.model.outcome import IS_ROW_VALUE

MAX_ROBUST_Z_SCORE = 6
"""Far beyond the usual cutoff of 3.5, because amounts are skewed."""


@check(NOTHING_COMPARED, "Both sides are empty, or their columns besides the key all have different names.")
def check_anything_compared(data: Reconciliation, judge: Judge) -> Findings:
    row_counts = [side.frame["count"].sum() for side in data.aggregates] or [table.height for table in data.tables]
    if not any(row_counts):
        yield judge.finding("Nothing was compared: both sides have no rows. Did the load run, and is the window right?")
    elif data.paired and not data.paired.schema.variables:
        reason = "the two sides share no column besides the key, so no cell was compared"
        if data.paired.schema.missing and data.paired.schema.added:
            yield judge.finding(f"Nothing was compared: {reason}. Map the fields with --rename or --records.")
        yield judge.skip(reason)


@check("bucket_delta", "A bucket's count or sum differs beyond the tolerance, or the bucket is on one side only.")
def check_bucket_deltas(data: Reconciliation, judge: Judge) -> Findings:
    for row in data.metrics.filter("differs").iter_rows(named=True) if data.aggregates else ():
        name, bucket, delta = row["variable"], row["level"], row["delta"]
        location = f"{name}{reconcile_rows.format_bucket(bucket)}"
        values = f"is {row['source']:,.12g} in the source and {row['target']:,.12g} in the target ({delta:+,.6g})."
        summary, detail = (
            (f"{location} differs.", f"It {values}") if row[IS_ROW_VALUE] else (f"{location} {values}", "")
        )
        yield judge.finding(
            summary, name, bucket, value=delta, detail=detail, count=int(abs(delta)) if name == "count" else 0
        )


@check("no_time", "Rows have no usable time, so they fall in no bucket.")
def check_missing_times(data: Reconciliation, judge: Judge) -> Findings:
    for role, side in zip(ROLES, data.aggregates, strict=False):
        if count := int(side.frame.filter(pl.col("bucket").is_null())["count"].sum()):
            summary = (
                f"{format_count(count, 'row')} of the {role} have no usable time, "
                "so no bucket could be checked for them."
            )
            yield judge.finding(summary, None, NO_TIME, value=count, count=count)


@check("field_change", "With --store, a field came, went or changed kind since the last run.", "warning")
def check_field_changes(data: Reconciliation, judge: Judge) -> Findings:
    for role, old_kinds in data.earlier_fields.items():
        new_kinds = data.fields.get(role, old_kinds)
        for name in old_kinds | new_kinds:
            old, new = old_kinds.get(name), new_kinds.get(name)
            if old != new and (None in (old, new) or "empty" not in (old, new)):
                change = "is new" if old is None else "is gone" if new is None else f"was {old} and is now {new}"
                yield judge.finding(f"The {role}'s field {name} {change} since the last run.", name)


@check(
    "outlying_value",
    "A value, or a bucket's count or sum, on which the sides disagree has a large robust z-score.",
    "warning",
    MAX_ROBUST_Z_SCORE,
)
def check_outlying_values(data: Reconciliation, judge: Judge) -> Findings:
    keys = [variable.name for variable in data.paired.schema.identifiers] if data.paired else []
    for scored in data.row_scores:
        name, indexes = scored.column, np.flatnonzero(scored.scores > judge.limit(scored.column))
        if len(indexes):
            indexes = indexes[np.argsort(-scored.scores[indexes], kind="stable")]
            max_score = float(scored.scores[indexes[0]])
            summary = (
                f"{name} has {format_count(len(indexes), 'outlying value')} in the {ROLES[scored.side]} "
                f"(robust z up to {format_number(max_score)})."
            )
            evidence = cite_lines(scored.table, keys, scored.rows[indexes], name)
            yield judge.finding(summary, name, value=max_score, **evidence)
    for buckets in data.bucket_scores.partition_by("variable") if data.bucket_scores is not None else ():
        name = buckets["variable"][0]
        outlying = buckets.filter(buckets["score"].to_numpy() > judge.limit(name)).sort("score", descending=True)
        if outlying.height:
            summary = (
                f"The source's {name} is outlying at {format_list(outlying['level'].to_list())} "
                f"(robust z up to {format_number(outlying['score'][0])})."
            )
            yield judge.finding(summary, name, value=outlying["score"][0], count=outlying.height)


RECONCILE = [
    check_anything_compared,
    Check(
        "bad_rows",
        "A line of either side repeats the header, or has too few or too many fields.",
        reading.check_malformed_rows_everywhere,
    ),
    reading.check_duplicate_columns,
    reconcile_rows.check_missing_rows,
    reconcile_rows.check_extra_rows,
    reconcile_rows.check_duplicate_keys,
    reconcile_rows.check_changed_rows,
    reconcile_rows.check_missing_columns,
    check_bucket_deltas,
    check_missing_times,
    check_aggregated_cells,
    reconcile_rows.check_key_format,
    check_field_changes,
    check_outlying_values,
]
