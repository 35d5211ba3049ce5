"""The results of tables that were not compared: missing, added, or stopped by an InputError."""

from dataclasses import replace
from typing import Any

import polars as pl

from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.model.check import NOTHING_COMPARED
from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import ADDED_TABLE, INPUT_ERROR, MISSING_TABLE, Finding, Severity
from vintagecheck.model.formatting import format_count
from vintagecheck.model.option import to_list
from vintagecheck.model.redaction import redact_url
from vintagecheck.readers.options import ReadOptions
from vintagecheck.workflows.evaluation import Evaluation
from vintagecheck.workflows.gate import load_gate
from vintagecheck.workflows.input_paths import list_input_paths
from vintagecheck.workflows.inputs import open_inputs
from vintagecheck.workflows.manifest import build_manifest
from vintagecheck.workflows.recording import get_run_name, record_result
from vintagecheck.workflows.release.request import Request
from vintagecheck.workflows.result import Result
from vintagecheck.workflows.result_builder import build_result

UNUSED_SETTINGS = "unused_settings"


def report_missing_table(request: Request) -> Result:
    """Read the old table, because an acceptance is tied to its hash."""
    options = CompareOptions(**request.override(thresholds=None).arguments)
    gate = load_gate("compare", options, [])
    inputs = open_inputs({"old": options.old}, options, ReadOptions(identifiers=to_list(options.key)))
    row_count = inputs.tables["old"].to_manifest()["rows"]
    summary = f"The table is missing from the new release. It had {format_count(row_count, 'row')}."
    finding = _build_finding(MISSING_TABLE, "error", summary, count=row_count)
    rows = {"old": row_count, "only_old": row_count}
    result = build_result(gate, inputs, Evaluation([finding], [], rows, pl.DataFrame(), {}, {}))
    if gate.store:
        record_result(gate.store, get_run_name(gate, inputs), result)
    return result


def report_added_table(request: Request) -> Result:
    summary = "The table is new, so it has no old vintage and was not checked."
    return _build_unread_result(request, _build_finding(ADDED_TABLE, "info", summary))


def report_unused_section(request: Request) -> Result:
    summary = "The settings have a section for this table, but neither release has it. Correct or remove the section."
    return _build_unread_result(request, _build_finding(UNUSED_SETTINGS, "warning", summary))


def report_input_error(request: Request, error: InputError) -> Result:
    """Fails under any --fail-on. The error's text may quote a cell, so it is the finding's detail."""
    summary = "The table could not be compared."
    finding = _build_finding(NOTHING_COMPARED, "error", summary, detail=str(error), cause=INPUT_ERROR)
    return replace(_build_unread_result(request.override(fail_on="error"), finding), error_messages=[str(error)])


def _build_finding(check: str, severity: Severity, summary: str, **fields: Any) -> Finding:
    return replace(Finding(check, severity, None, None, None, None, summary, id=check), **fields)


def _build_unread_result(request: Request, finding: Finding) -> Result:
    settings = request.settings
    sources = {side: settings[side] for side in ("old", "new") if settings.get(side) is not None}
    inputs = {side: {"name": redact_url(str(source)), "hash": "", "rows": 0} for side, source in sources.items()}
    manifest = build_manifest({}, {}, {}, settings.get("meta")) | {"name": settings.get("name"), "inputs": inputs}
    return Result(
        command="compare",
        fail_on=settings.get("fail_on", "error"),
        rows={},
        metrics=pl.DataFrame(),
        findings=[finding],
        ranking=[],
        skipped=[],
        manifest=manifest,
        input_paths=list_input_paths(settings.values()),
    )
