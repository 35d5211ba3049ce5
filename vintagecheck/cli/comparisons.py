"""Runs `compare`: one comparison, or all that the settings file names, each with its own report files."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from vintagecheck.cli.console import show_progress
from vintagecheck.cli.destinations import Destinations
from vintagecheck.cli.runner import REPORTING_OPTION_NAMES, run_and_write, run_workflow
from vintagecheck.config.project import Project, read_project
from vintagecheck.workflows.release.batch import Job
from vintagecheck.workflows.release.dispatch import run_named_comparisons, run_request
from vintagecheck.workflows.release.request import Request, build_request, list_named_requests
from vintagecheck.workflows.result import Result


def run_comparisons(config_path: str | None, overrides: Mapping[str, Any]) -> int:
    """Return the exit code. `overrides` are the options on the command line, with OLD and NEW if given."""
    with Destinations.from_options(overrides, ()).mark_stale_on_failure():
        project = read_project(config_path)
        request = build_request(project, overrides)
    inputs = [*overrides.values(), *project.list_values()]
    reporting = {name: value for name, value in request.settings.items() if name in REPORTING_OPTION_NAMES}
    if not (requests := list_named_requests(project, overrides)):
        return run_workflow(partial(compare_with_progress, request), other_inputs=inputs, **reporting)
    destinations = {name: _get_own_destinations(project, named, inputs) for name, named in requests.items()}
    own_paths = {path.resolve() for destination in destinations.values() for path in destination.paths}
    # A comparison's own file is not replaced by the combined report.
    reporting["output"] = [output for output in reporting.get("output", ()) if Path(output).resolve() not in own_paths]
    if any(destination.prints_json for destination in destinations.values()):
        reporting["output"].append("-")
    jobs = {
        name: Job(named, run_request, partial(run_and_write, destinations=destinations[name]))
        for name, named in requests.items()
    }
    return run_workflow(partial(_run_named_jobs, jobs, request, project), other_inputs=inputs, **reporting)


def compare_with_progress(request: Request) -> Result:
    with show_progress() as progress:
        return run_request(request.override(progress=progress))


def _run_named_jobs(jobs: Mapping[str, Job], shared: Request, project: Project) -> Result:
    with show_progress() as progress:
        return run_named_comparisons(jobs, shared.override(progress=progress), project)


def _get_own_destinations(project: Project, request: Request, inputs: Sequence[object]) -> Destinations:
    """A shared `report.json` becomes `report.NAME.json`."""
    settings = request.settings
    name = settings["name"]
    if "output" in request.overrides or "output" not in project.comparisons[name]:
        paths = [Path(output) for output in settings.get("output", ()) if output != "-"]
        settings["output"] = [str(path.with_suffix(f".{name}{path.suffix}")) for path in paths]
    return Destinations.from_options(settings, inputs)
