"""`compare`: the old vintage against the new one."""

from dataclasses import replace
from typing import Any

from vintagecheck.checks.contract import CONTRACT
from vintagecheck.checks.registry import COMPARE, WAVES, list_checks
from vintagecheck.checks.selection import list_threshold_specs, select_checks
from vintagecheck.config.contract import Contract, read_contract
from vintagecheck.config.hierarchy import Hierarchy, read_hierarchy
from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.config.thresholds import Thresholds
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.diagnostics.resolve import run_checks
from vintagecheck.metrics.cluster import connect_cluster
from vintagecheck.metrics.violations import declare_column_types, inspect_table
from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import Finding, Skipped
from vintagecheck.model.option import to_list
from vintagecheck.model.timing import log_stage
from vintagecheck.pairing.schema import Schema, match_columns
from vintagecheck.profile.history.model import History
from vintagecheck.readers.options import ReadOptions
from vintagecheck.workflows.baseline import load_baseline
from vintagecheck.workflows.evaluation import Evaluation
from vintagecheck.workflows.gate import Gate, load_gate
from vintagecheck.workflows.inputs import Inputs, open_inputs
from vintagecheck.workflows.matching import list_identifier_spellings
from vintagecheck.workflows.paired import PairedRequest, compare_paired
from vintagecheck.workflows.recording import get_run_name, record_result
from vintagecheck.workflows.replay import Observer
from vintagecheck.workflows.reshaping import Reshaped, reshape_pair, validate_reshaping
from vintagecheck.workflows.result import Result
from vintagecheck.workflows.result_builder import build_result
from vintagecheck.workflows.setup_inference import suggest_key
from vintagecheck.workflows.signature import workflow
from vintagecheck.workflows.waves import compare_waves


@workflow(CompareOptions)
def compare(options: CompareOptions) -> Result:
    """Compare two vintages of a table. Each is a path, a URL, or a polars or pandas frame.

    The arguments are those of `vintagecheck compare`. Raises InputError where an input or setting cannot be used.
    """
    baseline = load_baseline(options, evaluate_options)

    def observe_comparison(comparison: Comparison) -> None:
        baseline.check_fit(comparison)
        options.observe(options.name, comparison)

    gate, inputs, evaluation = evaluate_options(baseline.options, baseline.history, observe_comparison)
    gate, evaluation = baseline.annotate(gate, evaluation)
    result = build_result(gate, inputs, evaluation)
    if gate.store:
        record_result(gate.store, get_run_name(gate, inputs), result)
    return result


def evaluate_options(
    options: CompareOptions, history: History | None, observe: Observer
) -> tuple[Gate, Inputs, Evaluation]:
    """Read and judge one step. Earlier releases take this path too, and `observe` records them."""
    contract = None if options.contract is None else read_contract(options.contract)
    options = replace(options, key=to_list(options.key) or (contract.key if contract else []))
    _validate_options(options)
    options = validate_reshaping(options)
    hierarchy = read_hierarchy(options.hierarchy, options.level_order)
    gate = _load_compare_gate(options, hierarchy, contract)
    inputs = _open_vintages(options, contract)
    inputs = _declare_contract_types(inputs, contract, options) if contract else inputs
    violations, skipped = _apply_contract(inputs, contract) if contract else ([], [])
    reshaped = reshape_pair(inputs.tables["old"], inputs.tables["new"], options)
    schema = _match_vintage_columns(options, reshaped)
    thresholds = gate.thresholds.resolve_scopes(schema.known)
    gate = replace(gate, thresholds=thresholds, settings_paths=[*gate.settings_paths, *reshaped.paths])
    with log_stage("compare"):
        evaluation = _evaluate_vintages(options, gate, reshaped, schema, hierarchy, history, observe)
    evaluation = replace(
        evaluation,
        findings=_merge_violations(evaluation.findings, violations),
        skipped=evaluation.skipped + skipped,
        settings=_describe_settings(options, gate, schema, contract) | reshaped.settings | evaluation.settings,
    )
    return gate, inputs, evaluation


def _validate_options(options: CompareOptions) -> None:
    if not (options.key or options.unpaired):
        suggestion = suggest_key(open_inputs({"old": options.old, "new": options.new}, options, ReadOptions()))
        raise InputError(f"Give --key: the column, or columns, that identify a row. {suggestion}")
    has_level, parent, unpaired = options.level is not None, options.parent, options.unpaired
    has_hierarchy = options.hierarchy is not None or options.level_order is not None
    for is_conflict, message in (
        (has_hierarchy and not has_level, "A hierarchy needs --level."),
        (parent and has_level, "--parent builds levels for a table that has none. Give it or --level."),
        (parent and unpaired, "--parent sums paired rows. With --unpaired, give that column as --level."),
        (options.scheduler and unpaired, "--scheduler cannot be combined with --unpaired."),
        (
            options.weight is not None and not unpaired,
            "--weight is for samples whose rows do not pair. Add --unpaired.",
        ),
        ((options.period or options.label) and unpaired, "--period and --label cannot be combined with --unpaired."),
    ):
        if is_conflict:
            raise InputError(message)


def _load_compare_gate(options: CompareOptions, hierarchy: Hierarchy, contract: Contract | None) -> Gate:
    builtin_checks = list_checks(WAVES if options.unpaired else COMPARE)
    settings_paths = hierarchy.paths + ([contract.path] if contract else [])
    gate = load_gate("compare", options, builtin_checks, settings_paths, list_checks(COMPARE) + list_checks(WAVES))
    selected = select_checks(gate.checks, to_list(options.check), to_list(options.skip_check))
    # An empty comparison must never pass, so nothing_compared cannot be deselected.
    required = [check for check in builtin_checks if check.name == "nothing_compared" and check not in selected]
    return replace(gate, checks=[*required, *selected])


def _list_identifiers(options: CompareOptions) -> list[tuple[str, str]]:
    """The name and the flag of each column that identifies a row."""
    roles = [
        *((name, "--key") for name in to_list(options.key)),
        (options.level, "--level"),
        (options.weight, "--weight"),
    ]
    return [(name, flag) for name, flag in roles if name is not None]


def _open_vintages(options: CompareOptions, contract: Contract | None) -> Inputs:
    with connect_cluster(options.scheduler):  # Fail on an unreachable scheduler before reading.
        options.progress("Reading", 0, 1)
    rename = dict(options.rename or {})
    text_columns = [name for name, _ in _list_identifiers(options)] + to_list(options.parent) + to_list(options.period)
    text_columns += to_list(options.names_from)
    text_columns += contract.spelled_columns if contract else []
    repeated_columns = to_list(options.names_from) + to_list(options.key) if options.names_from else []
    requirements = ReadOptions(
        identifiers=list_identifier_spellings(text_columns, rename),
        categorical=list_identifier_spellings(repeated_columns, rename),
        shared=options.scheduler is not None,
    )
    return open_inputs({"old": options.old, "new": options.new}, options, requirements, rename=rename)


def _match_vintage_columns(options: CompareOptions, reshaped: Reshaped) -> Schema:
    include, exclude = to_list(options.include), to_list(options.exclude)
    return match_columns(reshaped.old, reshaped.new, _list_identifiers(options), reshaped.rename, include, exclude)


def _evaluate_vintages(
    options: CompareOptions,
    gate: Gate,
    reshaped: Reshaped,
    schema: Schema,
    hierarchy: Hierarchy,
    history: History | None,
    observe: Observer,
) -> Evaluation:
    old, new = reshaped.old, reshaped.new
    if options.unpaired:
        return compare_waves(gate, old, new, schema, options.level is not None, options.weight is not None)
    return compare_paired(
        PairedRequest(
            old,
            new,
            schema,
            gate.checks,
            gate.thresholds,
            has_level=options.level is not None,
            hierarchy=hierarchy,
            parents=to_list(options.parent),
            parent_table=reshaped.parent_table,
            totals=options.total or {},
            period=to_list(options.period),
            label=options.label,
            crosswalk_output=options.write_crosswalk,
            acceptances=gate.acceptances,
            fail_on=gate.fail_on,
            plot=to_list(options.plot),
            scheduler=options.scheduler,
            batch_size=options.batch_size,
            progress=options.progress,
            history=history,
            observe=observe,
        )
    )


def _describe_settings(
    options: CompareOptions, gate: Gate, schema: Schema, contract: Contract | None
) -> dict[str, Any]:
    return {
        "key": [column.name for column in schema.identifiers[: len(to_list(options.key))]],
        "level": options.level,
        "parent": to_list(options.parent),
        "period": to_list(options.period) or None,
        "label": options.label,
        "unpaired": options.unpaired,
        "weight": options.weight,
        "contract": contract and contract.written,
        "rename": dict(options.rename or {}),
        "variables": [variable.name for variable in schema.variables],
        "include": to_list(options.include),
        "exclude": to_list(options.exclude),
        "checks": [check.name for check in gate.checks],
        "default_thresholds": {spec.name: spec.default for spec in list_threshold_specs(gate.checks)},
        "thresholds": gate.thresholds.to_manifest(),
    }


def _declare_contract_types(inputs: Inputs, contract: Contract, options: CompareOptions) -> Inputs:
    old = declare_column_types(inputs.tables["old"], contract, options.rename)
    return inputs.replace_tables({"old": old, "new": declare_column_types(inputs.tables["new"], contract)})


def _apply_contract(inputs: Inputs, contract: Contract) -> tuple[list[Finding], list[Skipped]]:
    with log_stage("validate"):
        return run_checks(CONTRACT, inspect_table(inputs.tables["new"], contract), Thresholds())


def _merge_violations(findings: list[Finding], violations: list[Finding]) -> list[Finding]:
    """Where the contract and the comparison report the same fault, the contract's on_fail sets the severity."""
    covered = {(violation.check, violation.variable) for violation in violations}
    return violations + [
        finding for finding in findings if (finding.check, finding.variable) not in covered or finding.side == "old"
    ]
