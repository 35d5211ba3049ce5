"""The commands that work on saved reports, and the list of checks."""

from datetime import date
from typing import Annotated, Any

from typer import Argument

import vintagecheck
from vintagecheck.cli.console import print_text
from vintagecheck.cli.parameters import with_options
from vintagecheck.cli.runner import run_workflow
from vintagecheck.config.options.reporting import LoggingOptions, MetadataOptions, ReportingOptions
from vintagecheck.config.options.review import AcceptOptions

ReportArgument = Annotated[str, Argument(metavar="REPORT.json", help="A report written with -o.")]


@with_options(AcceptOptions)
def accept(report: ReportArgument, **options: Any) -> None:
    """Record that the changes which failed the gate are correct."""
    findings = vintagecheck.accept(report, **options)
    print_text("\n".join(f"accepted  {finding.summary}" for finding in findings))
    print_text(f"Recorded in {options.get('accepted') or 'vintagecheck.accepted.toml'}. Commit it with the release.")
    if (until := options.get("until")) and date.fromisoformat(until) < date.today():
        print_text(f"Note that {until} has passed, so the acceptance has expired already.")


@with_options(ReportingOptions, LoggingOptions)
def report(report: ReportArgument, **options: Any) -> None:
    """Show a saved result again, or write it in another format. Exits 0 whatever its verdict."""
    run_workflow(vintagecheck.load, report, **options)


@with_options(MetadataOptions, ReportingOptions, LoggingOptions)
def diff_runs(
    first: Annotated[str, Argument(metavar="A.json")],
    second: Annotated[str, Argument(metavar="B.json")],
    **options: Any,
) -> None:
    """Show what differs between two runs: the data, the code, the settings, and the findings."""
    run_workflow(vintagecheck.diff_runs, first, second, **options)


def checks() -> None:
    """List the checks with their defaults."""
    from vintagecheck.checks.registry import COMMANDS, list_checks
    from vintagecheck.reports.reference import format_default
    from vintagecheck.reports.variable import format_table

    for command in COMMANDS:
        header = [command.upper(), "severity", "threshold", "reports when"]
        rows = [
            (check.name, check.severity, format_default(check.threshold) or None, check.description)
            for check in list_checks(command)
        ]
        print_text("\n".join([*format_table(header, rows), ""]))
