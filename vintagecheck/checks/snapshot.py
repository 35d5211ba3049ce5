"""The checks of `snapshot`. A finding's level is its coarse group."""

from datetime import timedelta

import polars as pl

from vintagecheck.checks import reading
from vintagecheck.checks.aggregated_cells import check_aggregated_cells
from vintagecheck.metrics.loads.snapshots import Grain, Snapshots
from vintagecheck.metrics.loads.tolerance import ROUNDING_MARGIN
from vintagecheck.model.check import NOTHING_COMPARED, Findings, Judge, check
from vintagecheck.model.formatting import format_count, format_list, format_number, format_percent

MAX_LISTED_GROUPS = 5
MAX_STEP_RATIO = 5
"""A new step between dates, as a multiple of the baseline's longest. It allows for a weekend with two holidays."""
MIN_STEP = timedelta(days=1)
"""A baseline of hours within one day says nothing about nights."""
EMPTIED = "emptied"


@check(NOTHING_COMPARED, "The table is empty, or has no group in common with the last good snapshot.")
def check_anything_compared(data: Snapshots, judge: Judge) -> Findings:
    if data.aggregates[0].frame.is_empty():
        yield judge.finding(f"{data.tables[0].name} is empty.", cause=EMPTIED)
    elif data.baseline_time and data.coarse.values.drop_nulls(["old", "new"]).is_empty():
        yield judge.finding(
            f"Nothing was compared: no group of {' + '.join(data.coarse.names)} is in both the table and the last "
            "good snapshot. Give a --by whose groups persist, or --accept to start anew."
        )


@check("baseline", "This is the first snapshot, or which one it was compared with.", "info")
def report_baseline(data: Snapshots, judge: Judge) -> Findings:
    if data.baseline_time:
        yield judge.finding(f"Compared with the last good snapshot, of {data.baseline_time}.")
    elif not data.aggregates[0].frame.is_empty():
        yield judge.finding(
            "There is no good snapshot of this name yet. This first one is the baseline, unless it fails."
        )


@check("date_gap", "New dates do not continue the old ones: a step is over five times the longest in the baseline.")
def check_date_continuity(data: Snapshots, judge: Judge) -> Findings:
    grain = data.fine or data.coarse
    for label, window in grain.date_windows.items():
        name, step = grain.names[grain.labels.index(label)], window.max_new_step
        if (
            step
            and window.max_old_step is not None
            and step.length > MAX_STEP_RATIO * max(window.max_old_step, MIN_STEP)
        ):
            summary = (
                f"The new values of {name} do not continue the old ones: there is none in the "
                f"{step.length.days:,} days from {step.earlier} to {step.later}."
            )
            yield judge.finding(summary, name, value=step.length.days)


@check("lost_groups", "A group is gone. On a date grain, as many of the oldest may leave as arrived.")
def check_lost_groups(data: Snapshots, judge: Judge) -> Findings:
    present = data.coarse.values.filter(measure="count").drop_nulls("new").select(data.coarse.labels)
    for grain in filter(None, (data.coarse, data.fine)) if present.height else ():
        is_current = (~pl.col(label).is_in(window.expired) for label, window in grain.date_windows.items())
        lost = grain.values.filter(pl.col("new").is_null(), *is_current, measure="count")
        if grain is data.fine:
            lost = lost.join(present, on=present.columns, how="semi", maintain_order="left")
        if lost.height:
            summary = (
                f"{format_count(lost.height, 'group')} of {' + '.join(grain.names)} in the last good snapshot "
                f"{'is' if lost.height == 1 else 'are'} gone."
            )
            labels = [" | ".join(key) for key in lost.select(grain.labels).head(MAX_LISTED_GROUPS).iter_rows()]
            detail = f"Gone: {format_list(labels, MAX_LISTED_GROUPS, lost.height)}."
            yield judge.finding(summary, value=lost.height, detail=detail, **grain.cite_groups(lost))


@check("group_delta", "A coarse group's count or sum moved beyond the tolerance. The fine grain shows where.")
def check_group_deltas(data: Snapshots, judge: Judge) -> Findings:
    yield from (judge.skip("the last good snapshot does not have this measure", name) for name in data.new_measures)
    coarse, limit = data.coarse, data.tolerance.relative
    shared = coarse.values.drop_nulls(["old", "new"])
    old, new = shared["old"].to_numpy(), shared["new"].to_numpy()
    changed = shared.filter(data.tolerance.is_exceeded(new - old, old, ROUNDING_MARGIN * (abs(old) + 1)))
    join_columns = [*coarse.labels, "measure"]
    fine_changes = _group_fine_changes(data.fine, changed, join_columns) if data.fine else {}
    for index, row in enumerate(changed.iter_rows(named=True)):
        group, change = " | ".join(row[label] for label in coarse.labels), row["new"] - row["old"]
        share = abs(change / row["old"]) if row["old"] else None
        evidence, detail = coarse.cite_groups(changed[index]), ""
        if data.fine and (parts := fine_changes.get(tuple(row[column] for column in join_columns))) is not None:
            evidence, detail = data.fine.cite_groups(parts), _format_largest_part(data.fine, parts, len(coarse.names))
        summary = (
            f"{row['measure']} for {' + '.join(coarse.names)} {group} {'rose' if change > 0 else 'fell'} "
            f"{'from zero' if share is None else f'by {format_percent(share)}'} (limit {format_percent(limit)})."
        )
        yield judge.finding(summary, row["measure"], group, value=share, threshold=limit, detail=detail, **evidence)


def _group_fine_changes(fine: Grain, changed: pl.DataFrame, on: list[str]) -> dict[tuple[object, ...], pl.DataFrame]:
    """For each changed coarse group and measure, its fine groups that changed, by descending size of the change."""
    delta = pl.col("new").fill_null(0) - pl.col("old").fill_null(0)
    parts = fine.values.join(changed, on=on, how="semi").filter(delta != 0)
    return parts.sort(-delta.abs(), *fine.labels).partition_by(on, as_dict=True)


def _format_largest_part(fine: Grain, parts: pl.DataFrame, coarse_label_count: int) -> str:
    names, labels = fine.names[coarse_label_count:], parts.select(fine.labels[coarse_label_count:]).row(0)
    old, new = (format_number(parts[side][0] or 0) for side in ("old", "new"))
    return f"The largest part is {' + '.join(names)} {' | '.join(labels)}: {old} to {new}."


SNAPSHOT = [
    check_anything_compared,
    reading.check_malformed_rows,
    check_aggregated_cells,
    check_date_continuity,
    check_lost_groups,
    check_group_deltas,
    report_baseline,
]
