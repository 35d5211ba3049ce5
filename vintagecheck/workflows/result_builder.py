"""From an Evaluation to a Result: the manifest, root causes, acceptances and ranking."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from vintagecheck.diagnostics.acceptance import apply_acceptances
from vintagecheck.diagnostics.ranking import estimate_affected_shares, order_findings, rank_variables
from vintagecheck.diagnostics.root_causes import link_root_causes
from vintagecheck.diagnostics.similar_findings import link_similar_findings
from vintagecheck.model.finding import Finding
from vintagecheck.model.timing import log_stage
from vintagecheck.readers.api.keyed import PAST_LIMIT
from vintagecheck.readers.identity import list_equivalent_hashes
from vintagecheck.workflows.evaluation import Evaluation
from vintagecheck.workflows.gate import Gate
from vintagecheck.workflows.inputs import Inputs
from vintagecheck.workflows.manifest import build_manifest
from vintagecheck.workflows.result import Result


def build_result(
    gate: Gate, inputs: Inputs, evaluation: Evaluation, extra_manifest: Mapping[str, Any] | None = None
) -> Result:
    settings = {**evaluation.settings, **inputs.settings, "fail_on": gate.fail_on}
    if gate.thresholds.rules:
        settings["thresholds"] = gate.thresholds.to_manifest()
    with log_stage("manifest"):
        manifest = build_manifest(inputs.tables, settings, evaluation.stages, gate.meta)
    manifest = {**(extra_manifest or {}), **manifest, "name": gate.name}
    with log_stage("rank"):
        findings = link_root_causes([*evaluation.findings, *_report_row_limit(inputs)])
        list_hashes = partial(list_equivalent_hashes, next(iter(inputs.tables.values())))
        findings = apply_acceptances(
            findings, gate.acceptances, gate.command, manifest, evaluation.sketches, list_hashes
        )
        is_paired_comparison = gate.command == "compare" and not settings.get("unpaired")
        shares = estimate_affected_shares(findings, evaluation.metrics, evaluation.rows) if is_paired_comparison else {}
        ranking = rank_variables(findings, shares)
        findings = order_findings(findings, ranking)
        if gate.command == "compare":
            findings = link_similar_findings(findings, settings.get("level"))
    table_paths = [path for table in inputs.tables.values() for path in table.paths]
    return Result(
        command=gate.command,
        fail_on=gate.fail_on,
        rows=evaluation.rows,
        metrics=evaluation.metrics,
        findings=findings,
        ranking=ranking,
        skipped=evaluation.skipped,
        manifest=manifest,
        plots=evaluation.plots,
        sketches=evaluation.sketches,
        input_paths=[*table_paths, *gate.settings_paths, *([gate.store.path] if gate.store else [])],
    )


def _report_row_limit(inputs: Inputs) -> list[Finding]:
    row_count = sum(table.omitted.get(PAST_LIMIT, 0) for table in inputs.tables.values())
    summary = f"Only the first rows were checked: the API was not asked for the other {row_count:,}. Raise --limit."
    return [Finding("limit", "info", None, None, None, None, summary, count=row_count)] if row_count else []
