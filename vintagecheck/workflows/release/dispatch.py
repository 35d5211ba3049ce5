"""The public `compare`: one table, a release, or the named comparisons of a settings file."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import PurePath
from typing import Any

from vintagecheck.config.options.compare import CompareOptions, ProjectCompareOptions
from vintagecheck.config.project import Project, read_project
from vintagecheck.model.check import NOTHING_COMPARED
from vintagecheck.model.errors import InputError
from vintagecheck.model.redactor import register_run_secrets
from vintagecheck.model.run_cache import enable_run_cache
from vintagecheck.readers.git import GitSource
from vintagecheck.readers.listing import TableEntry
from vintagecheck.readers.opening import Source
from vintagecheck.readers.registry import strip_table_suffixes
from vintagecheck.workflows.baseline import get_tracked_path
from vintagecheck.workflows.release.batch import Job, run_jobs
from vintagecheck.workflows.release.combined import combine_results
from vintagecheck.workflows.release.discovery import dispatch_by_table_count, may_hold_tables, reject_tables_option
from vintagecheck.workflows.release.request import Request, build_request, list_named_requests
from vintagecheck.workflows.release.table_pairs import PairIndex, TablePair
from vintagecheck.workflows.release.tables import compare_release, compare_table
from vintagecheck.workflows.result import Result
from vintagecheck.workflows.signature import workflow_with_given_arguments

_HISTORY_OPTIONS = ("history", "history_commits")


@workflow_with_given_arguments(ProjectCompareOptions)
def compare(arguments: dict[str, Any]) -> Result:
    """Compare two vintages of a table, or two releases of several. Each is a path, a URL, or a polars or pandas frame.

    The arguments are those of `vintagecheck compare`. A settings file is read only if `config` names it; without `old`
    and `new`, its named comparisons run. Raises InputError where an input or setting cannot be used, except that an
    unusable table among several is a finding that fails the result.
    """
    register_run_secrets(arguments)
    config = arguments.pop("config", None)
    project = Project() if config is None else read_project(os.fspath(config))
    requests = list_named_requests(project, arguments)
    request = build_request(project, arguments)
    if not requests:
        return run_request(request)
    result = run_named_comparisons(
        {name: Job(named, run_request) for name, named in requests.items()}, request, project
    )
    return result.remove_examples() if request.settings.get("examples") is False else result


def run_request(request: Request) -> Result:
    """Compare the two inputs of `request`, as one table or as a release."""
    settings = request.settings
    register_run_secrets(settings)
    options = CompareOptions(**request.arguments)
    old, new = _resolve_sources(options)
    result = dispatch_by_table_count(
        (old, new),
        options,
        partial(_compare_single_table, request, old, new),
        partial(compare_release, request.override(old=old, new=new, against=None)),
        is_forced=bool(options.tables),
        section_names=request.sections,
    )
    return result.remove_examples() if settings.get("examples") is False else result


def run_named_comparisons(jobs: Mapping[str, Job], shared: Request, project: Project) -> Result:
    with enable_run_cache():
        results = run_jobs(jobs, shared)
        register_run_secrets(shared.settings)
        return combine_results(results, {"settings": str(project.path)}, None, shared.settings.get("meta"))


def _resolve_sources(options: CompareOptions) -> tuple[Source, Source]:
    if options.against is not None:
        path = get_tracked_path(options)
        return str(GitSource(options.against, path)), path
    if options.old is None or options.new is None:
        raise InputError("Give both vintages: vintagecheck compare OLD NEW, or old and new in vintagecheck.toml.")
    return options.old, options.new


def _compare_single_table(request: Request, old: Source, new: Source) -> Result:
    """A file of a release that is compared alone gets the settings of its sections."""
    reject_tables_option(request.overrides.get("tables"))
    if may_hold_tables(new) and not request.settings.keys().isdisjoint(_HISTORY_OPTIONS):
        # The history is read first, so let a release raise MultipleTablesError before that.
        compare_table(
            request.disable_writing().override(
                history=(), history_commits=None, check=[NOTHING_COMPARED], skip_check=()
            )
        )
    if not request.sections or not all(isinstance(source, str | os.PathLike) for source in (old, new)):
        return compare_table(request)
    old_entry, new_entry = (
        TableEntry(strip_table_suffixes(PurePath(str(source).rpartition("#")[2]).name), str(source))
        for source in (old, new)
    )
    index = PairIndex([TablePair(new_entry.name, old_entry, new_entry)])
    return compare_table(request.apply_sections(filter(index.find_pairs, request.sections)))
