"""`reconcile`: a load against its source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from vintagecheck.checks.reconcile import RECONCILE
from vintagecheck.config.options.reconcile import ReconcileOptions
from vintagecheck.diagnostics.bucket_status import MISMATCHES, assign_statuses
from vintagecheck.diagnostics.row_sketch import describe_cells, sketch_findings
from vintagecheck.metrics.loads import outliers
from vintagecheck.metrics.loads.bucketing import (
    BucketedSide,
    BucketRequest,
    aggregate_by_bucket,
    merge_ambiguous_buckets,
)
from vintagecheck.metrics.loads.buckets import TimeBucketSpec
from vintagecheck.metrics.loads.cells import find_differing_cells
from vintagecheck.metrics.loads.deltas import compute_bucket_deltas
from vintagecheck.metrics.loads.fields import FieldKinds, infer_field_kinds
from vintagecheck.metrics.loads.load_pairing import pair_load
from vintagecheck.metrics.loads.reconciliation import ROLES, Reconciliation, count_changes
from vintagecheck.metrics.loads.tolerance import Tolerance
from vintagecheck.metrics.memory_budget import count_column_workers
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.metrics.parallel import map_parallel
from vintagecheck.model.arrays import OLD, SIDE_NAMES, Ints
from vintagecheck.model.errors import InputError
from vintagecheck.model.option import to_list
from vintagecheck.model.timing import log_stage
from vintagecheck.readers.names import match_names
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.table import Table
from vintagecheck.store.database import Store
from vintagecheck.store.records import list_checked_buckets, record_buckets
from vintagecheck.workflows.evaluation import Evaluation
from vintagecheck.workflows.gate import Gate, load_gate, run_gate_checks
from vintagecheck.workflows.inputs import Inputs, open_inputs
from vintagecheck.workflows.manifest import count_excluded_rows
from vintagecheck.workflows.matching import count_rows, list_identifier_spellings
from vintagecheck.workflows.recording import get_run_name, open_transaction, record_result
from vintagecheck.workflows.result import Result
from vintagecheck.workflows.result_builder import build_result
from vintagecheck.workflows.signature import workflow

MAX_EARLIER_RUNS = 50
"""How far back to look for the fields of an input that was empty in the latest runs."""


@dataclass(frozen=True)
class _Load:
    """What is read and compared before the store is locked."""

    inputs: Inputs
    spec: TimeBucketSpec
    tolerance: Tolerance
    fields: dict[str, FieldKinds]
    requests: list[BucketRequest]
    sides: list[BucketedSide]
    paired: PairedTables | None
    changed: dict[str, Ints]
    row_scores: list[outliers.RowScores]


@workflow(ReconcileOptions)
def reconcile(options: ReconcileOptions) -> Result:
    """Check that a target holds what its source does. `start` and `stop` are the command's --from and --to."""
    gate = load_gate("reconcile", options, RECONCILE)
    load = _read_load(options, needs_fields=gate.store is not None)
    run_name = get_run_name(gate, load.inputs)
    with open_transaction(gate.store):
        evaluation = _evaluate_load(gate, options, load, _measure_load(load, gate.store, run_name))
        result = build_result(gate, load.inputs, evaluation, {"fields": load.fields})
        if gate.store:
            run_number = record_result(gate.store, run_name, result)
            if options.time:
                buckets = evaluation.metrics.drop_nulls("bucket_utc")
                cleared_measure = MISMATCHES if load.paired else None
                record_buckets(gate.store, run_number, run_name, load.spec.every, buckets, cleared_measure)
    return result


def _read_load(options: ReconcileOptions, needs_fields: bool) -> _Load:
    spec = TimeBucketSpec.from_options(
        options.every, options.timezone, options.start, options.stop, options.data_timezone
    )
    tolerance = Tolerance.from_options(options.tolerance, options.abs_tolerance)
    inputs = _open_sides(options, spec)
    filled_tables = {role: table for role, table in inputs.tables.items() if table.height and needs_fields}
    fields = {role: infer_field_kinds(table) for role, table in filled_tables.items()}
    requests = [_build_request(inputs, options, side) for side in range(len(ROLES))] if options.time else []
    with log_stage("aggregate"):
        # One thread for each side, which may wait for a database.
        sides = merge_ambiguous_buckets(
            list(map_parallel(partial(aggregate_by_bucket, spec=spec), requests, len(ROLES)))
        )
    if sides:
        inputs = inputs.replace_tables({role: side.aggregated.table for role, side in zip(ROLES, sides, strict=True)})
    load = _Load(inputs, spec, tolerance, fields, requests, sides, None, {}, [])
    if not options.key:
        return load
    paired = pair_load(list(inputs.tables.values()), options, [side.row_buckets for side in sides], spec)
    with log_stage("compare cells"):
        variables = paired.variables if len(paired.index) else {}
        find_positions = partial(find_differing_cells, paired, tolerance=tolerance, spec=spec)
        positions = map_parallel(find_positions, variables.values(), count_column_workers(paired.new))
        changed = dict(zip(variables, positions, strict=True))
        return replace(load, paired=paired, changed=changed, row_scores=outliers.score_changed_rows(paired, changed))


def _open_sides(options: ReconcileOptions, spec: TimeBucketSpec) -> Inputs:
    keys, renames = to_list(options.key), dict(options.rename or {})
    if not (keys or options.time):
        raise InputError("Give --key to reconcile row by row, --time to reconcile by bucket, or both.")
    is_window_unused = spec.window and "{" not in f"{options.source}{options.target}"
    if options.time is None and (options.every or options.sum or is_window_unused):
        raise InputError("--every, --sum, --from and --to need --time: the column with each row's event time.")
    identifiers = list_identifier_spellings([*keys, *to_list(options.time)], renames)
    requirements = ReadOptions(identifiers=identifiers, all_text=bool(keys), window=spec.window)
    sources = dict(zip(ROLES, (options.source, options.target), strict=True))
    # With --time, a database is first only sampled: the query to run depends on its columns.
    return open_inputs(sources, options, requirements, sample_databases=bool(options.time), rename=renames)


def _build_request(inputs: Inputs, options: ReconcileOptions, side: int) -> BucketRequest:
    table, database = inputs.tables[ROLES[side]], inputs.databases.get(ROLES[side])
    get_name = partial(_get_side_name, table, options.rename or {}, side)
    sum_columns = {name: get_name(name) for name in to_list(options.sum)}
    return BucketRequest(table, database, get_name(str(options.time)), sum_columns, needs_rows=bool(options.key))


def _get_side_name(table: Table, renames: Mapping[str, str], side: int, name: str) -> str:
    """This side's name for a column that the user named as either side does."""
    for pair in renames.items():
        if match_names([name], pair) and (side == OLD or not match_names([name], table.names)):
            return pair[side]
    return name


def _measure_load(load: _Load, store: Store | None, run_name: str) -> Reconciliation:
    manifests = store.list_manifests("reconcile", run_name, MAX_EARLIER_RUNS) if store else []
    earlier_fields = {role: kinds for manifest in reversed(manifests) for role, kinds in manifest["fields"].items()}
    aggregates, row_scores, bucket_scores = [side.aggregated for side in load.sides], load.row_scores, None
    if aggregates:
        stored_buckets = list_checked_buckets(store, run_name, load.spec.every) if store else []
        sums = list(load.requests[OLD].sum_columns)
        metrics = compute_bucket_deltas(aggregates, sums, load.spec, load.tolerance, stored_buckets)
        bucket_scores = outliers.score_differing_buckets(metrics)
        row_scores = row_scores if load.paired else outliers.score_unconfirmed_rows(load.sides, load.requests, metrics)
    else:
        metrics = count_changes(len(load.paired.index) if load.paired else 0, load.changed)
    tables = list(load.inputs.tables.values())
    return Reconciliation(
        tables, metrics, aggregates, load.paired, load.changed, row_scores, bucket_scores, load.fields, earlier_fields
    )


def _evaluate_load(gate: Gate, options: ReconcileOptions, load: _Load, data: Reconciliation) -> Evaluation:
    variables = [*data.metrics["variable"], *(name for table in data.tables for name in table.names)]
    findings, skipped = run_gate_checks(gate, data, variables, data.metrics["level"])
    metrics = assign_statuses(data.metrics, findings, load.paired is not None) if options.time else data.metrics
    rows = count_rows(load.paired) if load.paired else _count_unpaired_rows(data.tables)
    stages = {
        f"judged {role}": rows[side] - sum(rows["left_out"][side].values())
        for role, side in zip(ROLES, SIDE_NAMES, strict=True)
    }
    settings = {
        "key": to_list(options.key),
        "time": options.time,
        "every": options.time and load.spec.every,
        "timezone": load.spec.zone,
        "data_timezone": load.spec.data_zone,
        "sum": to_list(options.sum),
        "rename": dict(options.rename or {}),
        "include": to_list(options.include),
        "exclude": to_list(options.exclude),
        "tolerance": load.tolerance.relative,
        "abs_tolerance": load.tolerance.absolute,
    }
    sketches = sketch_findings(findings, describe_cells)
    return Evaluation(findings, skipped, rows, metrics, settings, stages, sketches=sketches)


def _count_unpaired_rows(tables: Sequence[Table]) -> dict[str, Any]:
    """The source is `old` and the target `new`, as in every report."""
    sides = dict(zip(SIDE_NAMES, tables, strict=True))
    left_out = {side: count_excluded_rows(table) for side, table in sides.items()}
    return {side: table.to_manifest()["rows"] for side, table in sides.items()} | {"left_out": left_out}
