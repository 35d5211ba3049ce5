"""`snapshot`: aggregates that persist when a table is overwritten."""

from dataclasses import replace

import polars as pl

from vintagecheck.checks.snapshot import EMPTIED, SNAPSHOT
from vintagecheck.config.options.snapshot import SnapshotOptions
from vintagecheck.diagnostics.row_sketch import sketch_findings
from vintagecheck.metrics.loads.aggregates import COUNT, Aggregated, Measure
from vintagecheck.metrics.loads.snapshots import Grain, Snapshots, join_grain
from vintagecheck.metrics.loads.tolerance import Tolerance
from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import Finding
from vintagecheck.model.option import to_list
from vintagecheck.model.outcome import IS_ROW_VALUE
from vintagecheck.readers.names import match_names, normalize_name
from vintagecheck.store.records import Snapshot, load_baseline_snapshot, record_snapshot
from vintagecheck.workflows.evaluation import Evaluation
from vintagecheck.workflows.gate import Gate, load_gate, run_gate_checks
from vintagecheck.workflows.grouping import aggregate_source
from vintagecheck.workflows.manifest import count_excluded_rows
from vintagecheck.workflows.recording import open_transaction, record_result
from vintagecheck.workflows.result import Result
from vintagecheck.workflows.result_builder import build_result
from vintagecheck.workflows.signature import workflow


@workflow(SnapshotOptions)
def snapshot(options: SnapshotOptions) -> Result:
    """Store a table's aggregates under `name` in `store`, and compare them with the last good ones."""
    gate, tolerance = load_gate("snapshot", options, SNAPSHOT), Tolerance.from_options(options.tolerance)
    by, detail = to_list(options.by), to_list(options.detail)
    if gate.store is None or not gate.name or not by:
        raise InputError("A snapshot needs --name, --by and --store.")
    measures = [COUNT, *(Measure("sum", name) for name in dict.fromkeys(to_list(options.sum)))]
    grains = {"coarse": by} | ({"fine": by + detail} if detail else {})
    inputs, aggregates = aggregate_source(options.table, options, list(grains.values()), measures)
    current = Snapshot(by, detail, {grain: item.frame for grain, item in zip(grains, aggregates, strict=True)})
    with open_transaction(gate.store):
        baseline = load_baseline_snapshot(gate.store, gate.name)
        if baseline and not _is_same_columns(baseline.by, by):
            if not options.accept:
                raise InputError(
                    f"The baseline of {gate.name} is by {', '.join(baseline.by)}. Give the same --by, "
                    "or --accept to start anew."
                )
            baseline = None
        data = _join_snapshots(baseline, current, aggregates[0], tolerance)
        result = build_result(gate, inputs, _evaluate_snapshots(gate, options, data, measures))
        is_good = result.passed and not result.count_root_findings("error")
        record_snapshot(gate.store, record_result(gate.store, gate.name, result), gate.name, current, is_good)
    return result


def _is_same_columns(first: list[str], second: list[str]) -> bool:
    return list(map(normalize_name, first)) == list(map(normalize_name, second))


def _join_snapshots(
    baseline: Snapshot | None, current: Snapshot, coarse: Aggregated, tolerance: Tolerance
) -> Snapshots:
    old_grains = baseline.grains if baseline else {"coarse": coarse.frame.clear()}

    def join(grain: str) -> Grain:
        return join_grain(current.get_columns(grain), old_grains[grain], current.grains[grain], coarse.table.options)

    has_fine = baseline and current.detail and _is_same_columns(baseline.detail, current.detail)
    shared_columns = match_names(coarse.frame.columns, old_grains["coarse"].columns)
    new_measures = [name for name in coarse.frame.columns if name not in shared_columns]
    time = baseline.time if baseline else None
    return Snapshots([coarse], join("coarse"), join("fine") if has_fine else None, time, new_measures, tolerance)


def _evaluate_snapshots(gate: Gate, options: SnapshotOptions, data: Snapshots, measures: list[Measure]) -> Evaluation:
    is_count, labels = pl.col("measure") == "count", data.coarse.labels
    has_one_row = (is_count & ((pl.col("old") == 1) | (pl.col("new") == 1))).any().over(labels)
    metrics = data.coarse.values.select(
        pl.col("measure").alias("variable"),
        pl.concat_str(labels, separator=" | ").alias("level"),
        "old",
        "new",
        (pl.col("new") - pl.col("old")).alias("delta"),
        (has_one_row & ~is_count).alias(IS_ROW_VALUE),
    )
    variables = [name for measure in measures for name in (measure.name, measure.column)]
    findings, skipped = run_gate_checks(gate, data, [*variables, *(data.fine or data.coarse).names], metrics["level"])
    if options.accept:
        findings = [
            finding if finding.severity == "info" or finding.cause == EMPTIED else replace(finding, accepted="--accept")
            for finding in findings
        ]
    [coarse] = data.aggregates
    rows = {"read": coarse.table.to_manifest()["rows"], "left_out": {"table": count_excluded_rows(coarse.table)}}
    settings = {
        "by": to_list(options.by),
        "detail": to_list(options.detail),
        "sum": to_list(options.sum),
        "tolerance": data.tolerance.relative,
        "accept": options.accept,
    }
    sketches = sketch_findings(findings, _describe_groups)
    return Evaluation(findings, skipped, rows, metrics, settings, {"groups": coarse.frame.height}, sketches=sketches)


def _describe_groups(finding: Finding) -> pl.DataFrame | None:
    """The groups of a finding, and whether each rose. Sums of floats are not reproducible to the last digit."""
    rows = finding.rows() if finding.rows else None
    if rows is None or rows.old is None or rows.new is None:
        return None
    return rows.keys.with_columns(has_risen=rows.new > rows.old)
