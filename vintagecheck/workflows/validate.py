"""`validate`: one table against a contract."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import polars as pl

from vintagecheck.checks.registry import list_checks
from vintagecheck.config.contract import read_contract
from vintagecheck.config.options.validate import ValidateOptions
from vintagecheck.metrics.violations import Inspection, inspect_table
from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import Finding, Skipped
from vintagecheck.model.timing import log_stage
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.table import Table
from vintagecheck.reports import files, split
from vintagecheck.reports.split_rows import select_clean_rows, select_quarantined_rows
from vintagecheck.workflows.evaluation import Evaluation
from vintagecheck.workflows.gate import load_gate, run_gate_checks
from vintagecheck.workflows.inputs import open_inputs
from vintagecheck.workflows.recording import get_run_name, record_result
from vintagecheck.workflows.result import Result
from vintagecheck.workflows.result_builder import build_result
from vintagecheck.workflows.signature import workflow

type Outputs = Mapping[str, Path]
"""The files to write, by role: clean or quarantine."""


@workflow(ValidateOptions)
def validate(options: ValidateOptions) -> Result:
    """Check a table against a contract, and split its rows into a clean and a quarantine file."""
    contract = read_contract(options.contract)
    gate = load_gate("validate", options, list_checks("validate"), [contract.path])
    paths = {"quarantine": options.quarantine, "clean": options.clean}
    outputs = {role: Path(path) for role, path in paths.items() if path is not None}
    _check_outputs(outputs, options.overwrite, gate.settings_paths)
    # Rows that are written out again must keep their spelling.
    identifiers = contract.spelled_columns or list(contract.columns)[:1]
    requirements = ReadOptions(identifiers=identifiers, all_text=bool(outputs), verbatim=bool(outputs))
    inputs = open_inputs({"table": options.table}, options, requirements)
    with log_stage("inspect"):
        data = inspect_table(inputs.tables["table"], contract)
    findings, skipped = run_gate_checks(gate, data, [*contract.columns, *data.table.names])
    findings = [*findings, *_report_assumed_encoding(data.table, outputs)]
    result = build_result(gate, inputs, _build_evaluation(data, findings, skipped))
    result = _write_outputs(result, data, outputs, options.overwrite)
    # Last, so that the store never shows a pass whose clean file is missing.
    if gate.store:
        record_result(gate.store, get_run_name(gate, inputs), result)
    return result


def _check_outputs(outputs: Outputs, overwrite: bool, input_paths: Iterable[Path]) -> None:
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise InputError("--clean and --quarantine name the same file. Give two different paths.")
    for path in outputs.values():
        split.check_format(path)
        files.check_destination(path, input_paths)
        if not overwrite:
            files.require_new_file(path, "Add --overwrite to replace it.")


def _report_assumed_encoding(table: Table, outputs: Outputs) -> list[Finding]:
    messages = filter(None, (split.describe_assumed_encoding(table, path) for path in reversed(list(outputs.values()))))
    message = next(messages, None)
    return [Finding("assumed_encoding", "warning", None, None, None, None, message)] if message else []


def _build_evaluation(data: Inspection, findings: list[Finding], skipped: list[Skipped]) -> Evaluation:
    table = data.table
    footnote_count = sum(row.reason == "footnote" for row in table.malformed_rows)
    read_count, clean_count = table.to_manifest()["rows"] - footnote_count, table.height - len(data.rejected)
    counts = {"clean": clean_count, "quarantined": read_count - clean_count}
    rows = {"read": read_count, **counts, "left_out": {"table": {"footnote": footnote_count} if footnote_count else {}}}
    stages = {"well-formed": table.height, **counts}
    return Evaluation(findings, skipped, rows, _build_metrics(data), {"contract": data.contract.written}, stages)


def _build_metrics(data: Inspection) -> pl.DataFrame:
    records = [
        {
            "variable": name,
            "level": None,
            "type": data.contract.columns[name].type,
            "n": data.table.height - summary.missing_count - summary.bad_count,
            "nulls": summary.missing_count,
            "null_rate": summary.missing_count / max(data.table.height, 1),
            "null_codes": "; ".join(f"{code}: {count}" for code, count in summary.null_code_counts.items()) or None,
            "violations": sum(len(violation.rows) for violation in data.violations if violation.column == name),
            "mean": summary.mean,
            "sum": summary.sum,
        }
        for name, summary in data.summaries.items()
    ]
    return pl.DataFrame(records, infer_schema_length=None)


def _write_outputs(result: Result, data: Inspection, requested: Outputs, overwrite: bool) -> Result:
    """Write the clean and quarantine files, and return `result` with their paths in its manifest."""
    outputs = dict(requested)
    withheld_path = outputs.pop("clean", None) if not result.passed or result.count_root_findings("error") else None
    if (clean_path := requested.get("clean")) and "quarantine" not in requested:
        default_path = clean_path.with_suffix(f".quarantine{clean_path.suffix}")
        # Also written without rejected rows, so that an earlier run's are not mistaken for this one's.
        if result.rows["quarantined"] or (overwrite and default_path.exists()):
            outputs["quarantine"] = default_path
    _check_outputs(outputs, overwrite, result.input_paths)
    with log_stage("write rows"), ExitStack() as stack:
        # The stack unwinds in reverse, so the quarantine file is committed first and no row is ever in neither file.
        for role, path in sorted(outputs.items()):
            rows = select_clean_rows(data) if role == "clean" else select_quarantined_rows(data)
            expected_count = result.rows["clean" if role == "clean" else "quarantined"]
            assert len(rows.lines) == expected_count, "rows read = clean + quarantined"
            split.write_rows(rows, stack.enter_context(files.replace_atomically(path)), path)
    manifest = result.manifest | {"written": {role: str(path) for role, path in outputs.items()}}
    manifest |= {"withheld": str(withheld_path)} if withheld_path else {}
    return replace(result, manifest=manifest, input_paths=[*result.input_paths, *outputs.values()])
