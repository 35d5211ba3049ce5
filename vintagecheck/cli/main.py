"""The entry point: the list of commands, and what each kind of failure exits with."""

import os
import signal
import sys
import traceback
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Annotated

import typer

from vintagecheck.cli.console import print_error
from vintagecheck.cli.help import GroupedHelpCommand
from vintagecheck.cli.process import configure_process
from vintagecheck.cli.runner import EXIT_BUG, EXIT_INPUT_ERROR
from vintagecheck.cli.streams import guard_streams
from vintagecheck.model.errors import InputError
from vintagecheck.model.redaction import redact_urls
from vintagecheck.model.version import __version__

SIGNAL_EXIT_BASE = 128  # Shells report termination by signal N as this plus N.

MODULE_BY_COMMAND = {
    "compare": "vintages",
    "backtest": "releases",
    "calibrate": "releases",
    "pre-commit": "releases",
    "init": "vintages",
    "explain": "vintages",
    "changes": "changes",
    "accept": "review",
    "report": "review",
    "diff-runs": "review",
    "checks": "review",
    "validate": "contracts",
    "reconcile": "loads",
    "snapshot": "loads",
    "trend": "loads",
    "history": "loads",
}


def create_app(command_names: Iterable[str] = MODULE_BY_COMMAND) -> typer.Typer:
    app = typer.Typer(
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
        epilog="Exit codes: 0 passed, 1 failed, 2 unusable command or input, 3 a bug in vintagecheck.",
        callback=_parse_global_options,
    )
    for name in command_names:
        command = resolve_name(f"vintagecheck.cli.{MODULE_BY_COMMAND[name]}:{name.replace('-', '_')}")
        app.command(name, cls=GroupedHelpCommand)(command)
    return app


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"vintagecheck {__version__}")
        raise typer.Exit


def _parse_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Compare two releases of a table, find the broken variables, and gate CI."""


def run(arguments: list[str] | None = None) -> int:
    """Run a command line, and return its exit code."""
    # Passed explicitly, because on Windows typer would expand them as file patterns, and --include has its own.
    arguments = sys.argv[1:] if arguments is None else arguments
    with guard_streams(arguments) as (stdout, stderr):
        exit_code = _invoke_app(arguments)
        if stdout.failure:
            print_error(f"Standard output could not be written completely: {stdout.failure}.")
    return EXIT_INPUT_ERROR if stdout.failure or stderr.failure else exit_code


def _invoke_app(arguments: list[str]) -> int:
    try:
        # Building the options of all commands takes longer than comparing two small files.
        app = create_app(MODULE_BY_COMMAND.keys() & arguments[:1] or MODULE_BY_COMMAND)
        app(arguments, prog_name="vintagecheck")
    except SystemExit as exit_request:
        return int(exit_request.code or 0)
    except InputError as error:
        print_error(error)
        return EXIT_INPUT_ERROR
    except BaseException:  # A panic in polars is no Exception, and must not exit 1 like a failed gate.
        # A library may have rewritten a URL, so that the run's redactor would not match it.
        sys.stderr.write(redact_urls(traceback.format_exc()))
        print_error("this is a bug in vintagecheck, not a verdict on your data. Please report it.")
    return EXIT_BUG


def main() -> None:
    # Stopped by a CI runner, the process still removes its temporary files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(SIGNAL_EXIT_BASE + number))
    configure_process()
    exit_code = run()
    if "distributed" in sys.modules:
        sys.exit(exit_code)  # Its connections and shared files need the interpreter shutdown.
    # Skip interpreter shutdown: deallocating gigabytes of tables would take a tenth of the run.
    os._exit(exit_code)
