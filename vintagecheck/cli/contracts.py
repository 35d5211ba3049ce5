"""The command that checks one table."""

from functools import partial
from typing import Annotated, Any

from typer import Argument

import vintagecheck
from vintagecheck.cli.parameters import with_options
from vintagecheck.cli.runner import run_gate
from vintagecheck.config.options.reporting import LoggingOptions, ReportingOptions
from vintagecheck.config.options.validate import ValidateOptions

TableArgument = Annotated[str, Argument(metavar="TABLE", help="A file, a database URL, or - for standard input.")]


@with_options(ValidateOptions, ReportingOptions, LoggingOptions)
def validate(table: TableArgument, **options: Any) -> None:
    """Check one table against a contract."""
    run_gate(partial(vintagecheck.validate, overwrite=options.get("overwrite", False)), table, **options)
