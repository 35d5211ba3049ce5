"""The commands that read many releases, or the staged files of a commit."""

from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import vintagecheck
from vintagecheck.cli.console import print_error, print_text, show_progress
from vintagecheck.cli.parameters import with_options
from vintagecheck.cli.runner import EXIT_INPUT_ERROR, run_workflow
from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.config.options.replay import BacktestOptions, CalibrateOptions
from vintagecheck.config.options.reporting import LoggingOptions, ReportingOptions
from vintagecheck.model.errors import InputError, format_suggestion

if TYPE_CHECKING:
    from vintagecheck.workflows.result import Result

_Releases = Annotated[
    list[str], Argument(metavar="RELEASE...", help="Releases, oldest first; or a directory or glob of them.")
]
_ConfigPath = Annotated[
    str | None, Option(metavar="FILE", help="The project's settings. Default: vintagecheck.toml, if it exists.")
]


@with_options(CalibrateOptions, LoggingOptions)
def calibrate(
    releases: _Releases,
    config: _ConfigPath = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="Use the settings of this named comparison.")] = None,
    **options: Any,
) -> None:
    """Learn from earlier releases what is normal, and save it for compare --profile."""
    settings = _read_settings(config, name, CalibrateOptions, releases) | options
    with show_progress() as progress:
        calibration = vintagecheck.calibrate(releases, progress=progress, **settings)
    print_text(repr(calibration))
    print_text(f"Wrote {settings['output']}" if "output" in settings else "Add -o FILE to save this profile.")


@with_options(BacktestOptions, ReportingOptions, LoggingOptions)
def backtest(releases: _Releases, config: _ConfigPath = None, **options: Any) -> None:
    """Judge each release against those before it, to see what the gate would have said. Exits 0 on any verdict."""
    settings = _read_settings(config, options.get("name"), BacktestOptions, releases) | options
    run_workflow(_backtest_with_progress, *releases, **settings)


def _backtest_with_progress(*releases: str, **arguments: Any) -> Result:
    with show_progress() as progress:
        return vintagecheck.backtest(releases, progress=progress, **arguments)


def _read_settings(config: str | None, name: str | None, options_class: type, releases: list[str]) -> dict[str, Any]:
    """The project's settings that apply to `options_class`. `output` does not: it names the reports of `compare`."""
    from vintagecheck.config.project import read_project

    project = read_project(config)
    if name is not None and project.comparisons and name not in project.comparisons:
        raise InputError(f"The settings name no comparison {name!r}. {format_suggestion(name, project.comparisons)}")
    names = {field.name for field in fields(options_class)} - {"output"}
    names -= set() if len(releases) == 1 and Path(releases[0]).is_file() else {"history_commits"}
    names |= {"examples"} if options_class is BacktestOptions else set()
    settings = project.shared | project.comparisons.get(name or "", {})
    return {setting: value for setting, value in settings.items() if setting in names}


@with_options(CompareOptions, LoggingOptions, omit=("name", "store", "tables"))
def pre_commit(
    files: Annotated[list[str], Argument(metavar="FILE...", help="The files to check.")],
    config: _ConfigPath = None,
    **options: Any,
) -> None:
    """Run compare FILE --against HEAD for each file, with the settings of the comparison whose `new` it is."""
    from vintagecheck.config.project import read_project
    from vintagecheck.workflows.release.dispatch import run_request
    from vintagecheck.workflows.release.request import build_request

    project, exit_codes = read_project(config), []
    named_files = {
        Path(settings["new"]).resolve(): {"name": name}
        for name, settings in project.comparisons.items()
        if "new" in settings
    }
    for file in files:
        overrides = named_files.get(Path(file).resolve(), {}) | {"new": file, "against": "HEAD"} | options
        # A hook must leave the working tree as it is, so it writes no report and no store.
        request = build_request(project, overrides).disable_writing()
        try:
            exit_codes.append(run_workflow(partial(run_request, request), examples=request.settings.get("examples")))
        except InputError as error:
            print_error(error)
            exit_codes.append(EXIT_INPUT_ERROR)
    raise Exit(max(exit_codes))
