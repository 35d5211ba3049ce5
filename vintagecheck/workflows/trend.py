"""`trend`: the newest partition against those before it."""

import os
from pathlib import Path

import polars as pl

from vintagecheck.checks.trend import TREND
from vintagecheck.config.options.trend import TrendOptions
from vintagecheck.diagnostics.row_sketch import sketch_findings
from vintagecheck.metrics.loads.aggregates import COUNT, Aggregated, Measure, aggregate_table
from vintagecheck.metrics.loads.partitions import build_timeline
from vintagecheck.metrics.loads.trend_limits import LimitSpec, compute_trend_limits
from vintagecheck.metrics.loads.trend_series import Trend, build_series, list_required_measures
from vintagecheck.model.errors import InputError
from vintagecheck.model.option import to_list
from vintagecheck.model.timing import log_stage
from vintagecheck.readers.dates import AmbiguousDatesError
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.partitions import read_partitions
from vintagecheck.store.records import record_trend
from vintagecheck.workflows.evaluation import Evaluation
from vintagecheck.workflows.gate import Gate, load_gate, run_gate_checks
from vintagecheck.workflows.grouping import aggregate_source
from vintagecheck.workflows.inputs import Inputs, describe_reading
from vintagecheck.workflows.manifest import count_excluded_rows
from vintagecheck.workflows.read_options import build_read_options
from vintagecheck.workflows.recording import get_run_name, open_transaction, record_result
from vintagecheck.workflows.result import Result
from vintagecheck.workflows.result_builder import build_result
from vintagecheck.workflows.signature import workflow

MAX_EVALUATED_PARTITIONS = 60
"""Bounds the size of a report, and how long an anomaly stays out of the baseline."""
MIN_LAST = 2  # A standard deviation needs two values.


@workflow(TrendOptions)
def trend(options: TrendOptions) -> Result:
    """Compare the newest partition with the mean and standard deviation of the `last` normal ones before it."""
    gate, spec = load_gate("trend", options, TREND), _build_limit_spec(options)
    measures = list(dict.fromkeys(map(Measure.parse, to_list(options.measure)))) or [COUNT]
    inputs, aggregated, empty_partitions = _aggregate_partitions(options, list_required_measures(measures))
    data = _measure_trend(aggregated, empty_partitions, measures, spec, options)
    result = build_result(gate, inputs, _evaluate_trend(gate, data, measures, spec, options))
    result = result.remove_examples() if options.examples is False else result
    if gate.store:
        run_name = get_run_name(gate, inputs)
        with open_transaction(gate.store):
            record_trend(gate.store, record_result(gate.store, run_name, result), run_name, result.metrics)
    return result


def _build_limit_spec(options: TrendOptions) -> LimitSpec:
    lower, upper = (
        options.sigmas if value is None else value for value in (options.lower_sigmas, options.upper_sigmas)
    )
    if options.last < MIN_LAST or not (lower > 0 and upper > 0):
        raise InputError(f"--last must be {MIN_LAST} or more, and each of the sigmas above 0.")
    return LimitSpec(options.last, lower, upper)


def _aggregate_partitions(options: TrendOptions, measures: list[Measure]) -> tuple[Inputs, Aggregated, list[str]]:
    """The inputs, their aggregates by partition and group, and the partitions whose file is empty."""
    source, groups = options.table, to_list(options.by)
    grain = [options.partition, *groups]
    if not (isinstance(source, str | os.PathLike) and Path(source).is_dir()):
        inputs, [aggregated] = aggregate_source(source, options, [grain], measures)
        return inputs, aggregated, []
    read_options = build_read_options({"table": source}, options, ReadOptions(identifiers=grain))["table"]
    columns = groups + [measure.column for measure in measures if measure.column]
    with log_stage("read"):
        table, empty_partitions = read_partitions(Path(source), options.partition, columns, read_options)
    inputs = Inputs({"table": table}, describe_reading(options, [read_options]))
    with log_stage("aggregate"):
        return inputs, aggregate_table(table, grain, measures), empty_partitions


def _measure_trend(
    aggregated: Aggregated, empty_partitions: list[str], measures: list[Measure], spec: LimitSpec, options: TrendOptions
) -> Trend:
    sizes = aggregated.frame.group_by("g0").agg(pl.col("count").sum())
    try:
        timeline = build_timeline(sizes["g0"], empty_partitions, options)
    except AmbiguousDatesError as error:
        raise error.to_input_error(aggregated.table.name, options.partition) from None
    partitions = timeline.labels.tail(MAX_EVALUATED_PARTITIONS + options.last)
    series = build_series(aggregated.frame, partitions, len(to_list(options.by)), measures)
    metrics = compute_trend_limits(series, partitions, spec, timeline.new_levels)
    unlabelled_row_count = int(sizes.filter(~pl.col("g0").is_in(timeline.valid_labels.implode()))["count"].sum())
    return Trend([aggregated], metrics, timeline, unlabelled_row_count, sizes.select(pl.median("count")).item() or 0)


def _evaluate_trend(
    gate: Gate, data: Trend, measures: list[Measure], spec: LimitSpec, options: TrendOptions
) -> Evaluation:
    variables = [name for measure in measures for name in (measure.name, measure.column)]
    findings, skipped = run_gate_checks(gate, data, variables, data.metrics["level"])
    [table] = data.tables
    left_out = count_excluded_rows(table, no_partition=data.unlabelled_row_count)
    rows = {"read": table.to_manifest()["rows"], "left_out": {"table": left_out}}
    settings = {
        "partition": options.partition,
        "measure": [measure.name for measure in measures],
        "by": to_list(options.by),
        "last": options.last,
        "expect": options.expect,
        "lower_sigmas": spec.lower_sigmas,
        "upper_sigmas": spec.upper_sigmas,
        "same_weekday": options.same_weekday,
        "new_level": to_list(options.new_level),
    }
    # An acceptance pins the table by its hash, but --expect may select another partition of it.
    subject = pl.DataFrame({"partition": [repr((data.newest, data.timeline.overdue))]})
    sketches = sketch_findings(findings, lambda _: subject)
    stages = {"partitions": len(data.timeline.labels)}
    return Evaluation(findings, skipped, rows, data.metrics, settings, stages, sketches=sketches)
