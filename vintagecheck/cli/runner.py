"""Runs a workflow for a command: writes the reports, prints the summary and returns the exit code."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Any

import typer

from vintagecheck.cli.console import print_error, print_styled_lines
from vintagecheck.cli.destinations import Destinations
from vintagecheck.cli.process import freeze_imported_objects
from vintagecheck.cli.streams import print_bytes
from vintagecheck.config.options.reporting import ReportingOptions
from vintagecheck.model.option import list_options
from vintagecheck.model.redactor import register_run_secrets
from vintagecheck.model.timing import log_stage

if TYPE_CHECKING:
    from vintagecheck.workflows.result import Result

EXIT_PASSED, EXIT_FAILED, EXIT_INPUT_ERROR, EXIT_BUG = 0, 1, 2, 3
FALLBACK_TERMINAL_SIZE = (100, 24)
MIN_SUMMARY_WIDTH = 40
REPORTING_OPTION_NAMES = frozenset(field.name for field in list_options(ReportingOptions))


def run_workflow(
    function: Callable[..., Result], *inputs: str, other_inputs: Iterable[object] = (), **options: Any
) -> int:
    """Call `function`, write the reports that the reporting `options` request, and return the exit code.

    `other_inputs` are the settings of other comparisons, whose files no report may replace either.
    """
    register_run_secrets({"inputs": inputs, **options})
    destinations = Destinations.from_options(options, [*inputs, *other_inputs])
    arguments = {name: value for name, value in options.items() if name not in REPORTING_OPTION_NAMES}
    freeze_imported_objects()
    result = run_and_write(partial(function, *inputs, **arguments), destinations)
    for message in result.error_messages:
        print_error(message)
    if destinations.prints_json:
        from vintagecheck.reports.json_report import render_json

        print_bytes(render_json(result))
    else:
        _print_summary(result, destinations)
    return EXIT_INPUT_ERROR if result.input_errors else EXIT_PASSED if result.passed else EXIT_FAILED


def run_and_write(function: Callable[[], Result], destinations: Destinations) -> Result:
    with destinations.mark_stale_on_failure() as written_paths:
        destinations.validate()
        with destinations.preload_writers():
            result = function()
        result = result.remove_examples() if destinations.examples is False else result
        for path in destinations.paths:
            with log_stage(f"write {path}"):
                result.write(path, destinations.examples, overwrite=destinations.overwrite)
            written_paths.append(path)
    return result


def run_gate(function: Callable[..., Result], *inputs: str, **options: Any) -> None:
    raise typer.Exit(run_workflow(function, *inputs, **options))


def _print_summary(result: Result, destinations: Destinations) -> None:
    from vintagecheck.reports.annotations import format_github_annotations
    from vintagecheck.reports.overview import sanitize_text
    from vintagecheck.reports.terminal import format_summary_lines
    from vintagecheck.reports.timeline import format_timeline_lines

    width = max(get_terminal_size(FALLBACK_TERMINAL_SIZE).columns, MIN_SUMMARY_WIDTH)
    lines = (format_timeline_lines if result.command == "backtest" else format_summary_lines)(result, width)
    if destinations.paths:
        lines.append((sanitize_text(f"Wrote {', '.join(map(str, destinations.paths))}"), ""))
    if os.environ.get("GITHUB_ACTIONS") == "true" and result.command != "backtest":
        lines += [(line, "") for line in format_github_annotations(result, destinations.examples is True)]
    print_styled_lines(lines)
