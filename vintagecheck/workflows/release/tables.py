"""Compares two releases table by table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from vintagecheck.checks.registry import COMPARE, WAVES, list_checks
from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.config.thresholds import RuleUsage
from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import Skipped
from vintagecheck.model.option import to_list
from vintagecheck.model.redaction import redact_url
from vintagecheck.model.run_cache import enable_run_cache
from vintagecheck.workflows.compare import compare
from vintagecheck.workflows.gate import load_gate
from vintagecheck.workflows.release.batch import Job, run_jobs
from vintagecheck.workflows.release.combined import combine_results
from vintagecheck.workflows.release.earlier_releases import list_table_histories
from vintagecheck.workflows.release.placeholders import (
    report_added_table,
    report_missing_table,
    report_unused_section,
)
from vintagecheck.workflows.release.request import Request
from vintagecheck.workflows.release.table_pairs import PairIndex, TablePair, select_pairs
from vintagecheck.workflows.result import Result


def compare_table(request: Request) -> Result:
    return compare(**request.arguments)


def compare_release(request: Request, pairs: Sequence[TablePair]) -> Result:
    """Compare the `pairs` that `--tables` selects, each with the settings of its sections."""
    options = CompareOptions(**request.arguments)
    selected = select_pairs(pairs, to_list(options.tables))
    if not any(pair.old for pair in selected):
        raise InputError("--tables selects only added tables, so nothing can be compared.")
    index = PairIndex(pairs)
    pairs_by_section = {section_name: index.find_pairs(section_name) for section_name in request.sections}
    is_complete = len(selected) == len(pairs)
    with enable_run_cache():
        # A fault in a shared file is one error, not one for each table.
        gate = load_gate("compare", options, list_checks(COMPARE), inactive_checks=list_checks(WAVES))
        usage = RuleUsage()
        shared = request.replace_setting("thresholds", replace(gate.thresholds, usage=usage))
        jobs = _build_jobs(shared, selected, pairs_by_section, list_table_histories(options, pairs))
        for section_name, matches in pairs_by_section.items():
            if is_complete and not matches:
                jobs[section_name] = Job(_name_table(shared, section_name), report_unused_section)
        results = run_jobs(jobs, request)
        input_names = {"old": redact_url(str(options.old)), "new": redact_url(str(options.new))}
        result = combine_results(results, input_names, gate.name, options.meta)
    errors = usage.list_unmatched_errors()
    if errors and is_complete and all(pair.old and pair.new for pair in pairs) and not result.input_errors:
        raise InputError(errors[0])
    # Otherwise the row may be meant for a table that was not compared.
    return replace(result, skipped=[*(Skipped("thresholds", None, None, error) for error in errors), *result.skipped])


def _build_jobs(
    request: Request,
    pairs: Sequence[TablePair],
    pairs_by_section: Mapping[str, set[TablePair]],
    histories: Mapping[TablePair, list[str]],
) -> dict[str, Job]:
    sections_by_pair = defaultdict(list)
    for section_name, matches in pairs_by_section.items():
        for pair in matches:
            sections_by_pair[pair].append(section_name)
    jobs = {}
    for pair in pairs:
        table_request = request.replace_setting("history", histories[pair]) if histories else request
        table_request = _name_table(table_request.apply_sections(sections_by_pair[pair]), pair.name)
        sources = {"old": pair.old and pair.old.source, "new": pair.new and pair.new.source}
        run = report_added_table if pair.old is None else report_missing_table if pair.new is None else compare_table
        jobs[pair.name] = Job(table_request.override(**sources), run)
    return jobs


def _name_table(request: Request, table_name: str) -> Request:
    """The run name identifies the table in acceptances and in the store."""
    release_name = request.settings.get("name")
    return request.override(name=f"{release_name}/{table_name}" if release_name else table_name)
