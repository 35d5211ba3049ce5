"""The commands that check recurring loads."""

from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

import vintagecheck
from vintagecheck.cli.console import print_text
from vintagecheck.cli.contracts import TableArgument
from vintagecheck.cli.parameters import with_options
from vintagecheck.cli.runner import run_gate
from vintagecheck.config.options.reconcile import ReconcileOptions
from vintagecheck.config.options.reporting import LoggingOptions, ReportingOptions
from vintagecheck.config.options.review import HistoryOptions
from vintagecheck.config.options.snapshot import SnapshotOptions
from vintagecheck.config.options.trend import TrendOptions


@with_options(ReconcileOptions, ReportingOptions, LoggingOptions)
def reconcile(
    source: Annotated[str, Argument(metavar="SOURCE", help="Where the rows come from: a file, a database or an API.")],
    target: Annotated[str, Argument(metavar="TARGET", help="Where they were loaded.")],
    **options: Any,
) -> None:
    """Check that a load agrees with its source, by key or by time bucket."""
    run_gate(vintagecheck.reconcile, source, target, **options)


@with_options(SnapshotOptions, ReportingOptions, LoggingOptions)
def snapshot(table: TableArgument, **options: Any) -> None:
    """Store a table's aggregates, and compare them with the last good ones. Needs --name, --by and --store."""
    run_gate(vintagecheck.snapshot, table, **options)


@with_options(TrendOptions, ReportingOptions, LoggingOptions)
def trend(table: TableArgument, **options: Any) -> None:
    """Compare the newest partition with those before it. TABLE may be a directory of partition files."""
    # Without examples, the store must not get row values either.
    run_gate(partial(vintagecheck.trend, examples=options.get("examples")), table, **options)


@with_options(HistoryOptions)
def history(
    output: Annotated[str | None, Option("--output", "-o", metavar="FILE.html", help="Write the dashboard.")] = None,
    **options: Any,
) -> None:
    """Show the recorded runs, in the terminal and as one offline page."""
    run_history = vintagecheck.history(**options)
    if output:
        run_history.write(output)
    print_text(repr(run_history) + (f"\nWrote {output}" if output else ""))
