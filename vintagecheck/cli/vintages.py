"""The commands that read two vintages."""

from typing import Annotated, Any

from typer import Argument, Exit, Option

import vintagecheck
from vintagecheck.cli.console import print_error, print_text, show_progress
from vintagecheck.cli.parameters import with_options
from vintagecheck.cli.runner import (
    EXIT_INPUT_ERROR,
    EXIT_PASSED,
)
from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.config.options.init import DEFAULT_CONTRACT_PATH, InitOptions
from vintagecheck.config.options.reporting import LoggingOptions, ReportingOptions
from vintagecheck.model.errors import InputError

_OLD = Argument(metavar="OLD", help="The last release: a file, a directory, a database URL, or - for standard input.")
_NEW = Argument(metavar="NEW", help="The release to check.")
ConfigPath = Annotated[
    str | None, Option(metavar="FILE", help="The project's settings. Default: vintagecheck.toml, if it exists.")
]


@with_options(CompareOptions, ReportingOptions, LoggingOptions)
def compare(
    old: Annotated[str | None, _OLD] = None,
    new: Annotated[str | None, _NEW] = None,
    config: ConfigPath = None,
    **options: Any,
) -> None:
    """Compare two vintages of a table or two releases of several, and report which variables broke.

    Without OLD and NEW, run every comparison that vintagecheck.toml names, or the one that --name selects.
    """
    from vintagecheck.cli.comparisons import run_comparisons

    raise Exit(run_comparisons(config, options | ({"old": old, "new": new} if old else {})))


def _init_settings(old: str | None, new: str | None, options: dict[str, Any]) -> None:
    from vintagecheck.workflows.release.setup import ReleaseSetup

    if not (old and new):
        raise InputError("Give both vintages: vintagecheck init OLD NEW.")
    setup = vintagecheck.init(old, new, **options)
    print_text(str(setup))
    if isinstance(setup, ReleaseSetup) and setup.errors:
        for name, message in setup.errors.items():
            print_error(f"{name}: {message}")
        raise InputError(
            "Write a section [table.NAME] for each of those tables, or leave it out with --tables '!NAME'."
        )


@with_options(InitOptions, LoggingOptions)
def init(
    old: Annotated[str | None, _OLD] = None,
    new: Annotated[str | None, _NEW] = None,
    contract: Annotated[
        str | None, Option(metavar="TABLE", help="Draft contract.toml from this good table instead.")
    ] = None,
    **options: Any,
) -> None:
    """Find the key, level column and hierarchy, and write vintagecheck.toml; or draft a contract."""
    if contract is None:
        _init_settings(old, new, options)
        return
    if old is not None or "tables" in options:
        raise InputError("--contract takes one table. Name the file to write with -o.")
    path = options.pop("config", DEFAULT_CONTRACT_PATH)
    draft = vintagecheck.draft_contract(contract, path, **options)
    key = " + ".join(draft["key"]) or "none found"
    print_text(f"Key: {key}\nWrote {path}, with {len(draft['columns'])} columns. Review it.")


@with_options(
    CompareOptions,
    ReportingOptions,
    LoggingOptions,
    omit=("output", "overwrite", "store", "name", "meta", "accepted", "fail_on", "unpaired", "weight"),
)
def explain(
    old: Annotated[str, _OLD],
    new: Annotated[str, _NEW],
    variable: Annotated[str | None, Argument(metavar="VARIABLE")] = None,
    row: Annotated[
        list[str] | None,
        Option(metavar="KEY", help="Show this row instead: its key, as VALUE,VALUE or COL=VALUE,COL=VALUE."),
    ] = None,
    config: ConfigPath = None,
    **options: Any,
) -> None:
    """Show one variable level by level, with its worst rows; or one row across all variables."""
    from vintagecheck.cli.comparisons import compare_with_progress
    from vintagecheck.config.project import read_project
    from vintagecheck.reports.variable import format_explanation
    from vintagecheck.workflows.explain_row import explain_row
    from vintagecheck.workflows.release.request import build_request

    if (variable is None) == (row is None):
        raise InputError("Give either a VARIABLE or --row KEY: vintagecheck explain OLD NEW VARIABLE.")
    request = build_request(read_project(config), options | {"old": old, "new": new}).disable_writing()
    if variable is None:
        with show_progress() as progress:
            result, lines = explain_row(request.override(progress=progress), row or ())
    else:
        result = compare_with_progress(request.override(plot=[variable, variable.partition(":")[2]]))
    for message in result.error_messages:
        print_error(message)
    print_text("\n".join(lines if variable is None else format_explanation(result, variable)))
    raise Exit(EXIT_INPUT_ERROR if result.input_errors else EXIT_PASSED)
