"""The checks of `trend`. A finding's variable is its measure, and its level the group of --by."""

from typing import Any

import polars as pl

from vintagecheck.checks import reading
from vintagecheck.checks.aggregated_cells import check_aggregated_cells
from vintagecheck.metrics.loads.trend_series import Trend
from vintagecheck.model.check import NOTHING_COMPARED, Findings, Judge, check
from vintagecheck.model.finding import Severity
from vintagecheck.model.formatting import format_count, format_list, format_location, format_number, format_percent
from vintagecheck.model.outcome import IS_ROW_VALUE

MAX_UNLABELLED_SHARE = 0.5
"""Of a typical partition. So many rows without a partition may be the newest one."""


@check(NOTHING_COMPARED, "The table has no partition.")
def check_anything_compared(data: Trend, judge: Judge) -> Findings:
    if data.newest is None:
        yield judge.finding(f"Nothing was checked: {data.tables[0].name} has no rows with a partition.")


@check(
    "missing_partition",
    "The partition just before the newest, or the expected one, is absent or empty, "
    "or half a partition's worth of rows have none. Older gaps and fewer rows are warnings.",
)
def check_missing_partitions(data: Trend, judge: Judge) -> Findings:
    if overdue := data.timeline.overdue:
        summary = f"There are no rows for the partition {format_list(overdue)}: did a load fail?"
        yield judge.finding(summary, count=len(overdue))
    if gaps := data.timeline.earlier_gaps:
        yield judge.finding(f"The history has no partition {format_list(gaps)}.", severity="warning", count=len(gaps))
    if count := data.unlabelled_row_count:
        severity: Severity = "error" if count >= MAX_UNLABELLED_SHARE * data.median_partition_size else "warning"
        summary = f"{format_count(count, 'row')} could not be judged, for lack of a usable partition."
        yield judge.finding(summary, severity=severity, count=count)


def _list_newest_points(data: Trend, *statuses: str) -> list[dict[str, Any]]:
    """`since` is the first partition of the run of anomalies that the point ends."""
    is_in_run = pl.col("excluded").cum_min(reverse=True)
    points = data.metrics.with_columns(since=pl.col("partition").filter(is_in_run).first().over("variable", "level"))
    return points.filter(pl.col("partition") == pl.lit(data.newest), pl.col("status").is_in(statuses)).to_dicts()


@check(
    "trend",
    "The newest partition is outside the limits. Where the history never varied, a move within 10% is a warning.",
)
def check_limits(data: Trend, judge: Judge) -> Findings:
    for point in _list_newest_points(data, "fail", "warning"):
        name, group, value = point["variable"], point["level"], point["value"]
        location = f"{format_location(name, group)} in {data.newest}"
        remedy = ""
        if point["since"] not in (None, data.newest):
            remedy = f" If the change in {point['since']} is permanent, add --new-level {point['since']}."
        if value is None:
            yield judge.finding(f"{location} is missing; the partitions before it had a value.{remedy}", name, group)
            continue
        is_above = value > point["mean"]
        summary, detail = f"{location} {_describe_deviation(point)}{remedy}", ""
        if point[IS_ROW_VALUE]:
            summary = f"{location} is {'above' if is_above else 'below'} its limits.{remedy}"
            detail = f"It {_describe_deviation(point)}"
        severity: Severity = "error" if point["status"] == "fail" else "warning"
        limit = point["upper"] if is_above else point["lower"]
        yield judge.finding(summary, name, group, value=value, threshold=limit, severity=severity, detail=detail)


def _describe_deviation(point: dict[str, Any]) -> str:
    value, mean, sd, history = point["value"], point["mean"], point["sd"], point["history"]
    if not sd:
        change = f" ({format_percent(abs(value / mean - 1))} off)" if mean else ""
        return (
            f"is {format_number(value)}, after {history} partitions with no variance at {format_number(mean)}{change}."
        )
    return (
        f"is {format_number(value)}, {abs(value - mean) / sd:.1f} standard deviations "
        f"{'above' if value > mean else 'below'} the mean of {history} earlier partitions "
        f"(limits {format_number(point['lower'])} to {format_number(point['upper'])})."
    )


@check("short_history", "Fewer than three earlier partitions have the measure, so it is not judged.", "warning")
def check_history_length(data: Trend, judge: Judge) -> Findings:
    for point in _list_newest_points(data, "unjudged"):
        name, group = point["variable"], point["level"]
        reason = f"too little history: {format_count(point['history'], 'earlier partition')}"
        yield judge.finding(
            f"{format_location(name, group)} was not judged; {reason}.", name, group, value=point["history"]
        )
        yield judge.skip(reason, name, group)


@check("partition", "Which partition was judged.", "info")
def report_partition(data: Trend, judge: Judge) -> Findings:
    if data.newest is not None:
        remark = ", which --new-level accepts" if data.newest in data.timeline.new_levels else ""
        yield judge.finding(f"Judged the partition {data.newest}{remark}.")


TREND = [
    check_anything_compared,
    reading.check_malformed_rows,
    check_aggregated_cells,
    check_missing_partitions,
    check_limits,
    check_history_length,
    report_partition,
]
