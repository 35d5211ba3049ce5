"""Runs a list of named requests. An InputError in one becomes its result, and does not stop the others."""

import operator
from collections.abc import Callable, Mapping
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial

from vintagecheck.model.errors import InputError
from vintagecheck.model.redactor import register_run_secrets
from vintagecheck.readers.options import ReadOptions
from vintagecheck.workflows.release.placeholders import report_input_error
from vintagecheck.workflows.release.request import Request
from vintagecheck.workflows.release.retention import RetentionBudget
from vintagecheck.workflows.release.scheduler import Task, run_tasks
from vintagecheck.workflows.result import Result

type Runner = Callable[[Request], Result]


@dataclass(frozen=True, repr=False)
class Job:
    request: Request
    run: Runner
    wrap_run: Callable[[Callable[[], Result]], Result] = operator.call
    """Called once with the pending run, such as to write its reports."""


def run_jobs(jobs: Mapping[str, Job], shared: Request) -> dict[str, Result]:
    """`shared` gives the progress callback, which counts tables, and the memory budget."""
    progress = shared.settings.get("progress", _ignore_progress)
    memory_bytes = ReadOptions(memory=shared.settings.get("memory")).memory_bytes
    budget = RetentionBudget(memory_bytes, lambda name: copy_context().run(_rerun_job, jobs[name]))
    tasks = {
        name: Task(partial(_run_job, job), [job.request.settings.get(side) for side in ("old", "new")])
        for name, job in jobs.items()
    }
    results: dict[str, Result] = {}
    progress("Comparing tables", 0, len(jobs))
    for name, result in run_tasks(tasks):
        if isinstance(result, InputError):
            results[name] = copy_context().run(_report_error, jobs[name].request, result)
        else:
            results[name] = budget.limit_result(name, result)
        del result  # Otherwise its tables stay in memory during the next comparison.
        progress("Comparing tables", len(results), len(jobs))
    return results


def _run_job(job: Job) -> Result:
    register_run_secrets(job.request.settings)
    return job.wrap_run(partial(job.run, job.request.override(progress=_ignore_progress)))


def _rerun_job(job: Job) -> Result:
    return _run_job(Job(job.request.disable_writing(), job.run))


def _report_error(request: Request, error: InputError) -> Result:
    register_run_secrets(request.settings)
    return report_input_error(request, error)


def _ignore_progress(stage: str, completed_count: int, total_count: int) -> None:
    """The stages of tables that run in parallel would interleave."""
