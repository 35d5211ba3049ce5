"""The command that writes release notes."""

from typing import Annotated, Any

from typer import Argument, Option

from vintagecheck.cli.console import print_text, show_progress
from vintagecheck.cli.destinations import Destinations
from vintagecheck.cli.parameters import with_options
from vintagecheck.cli.streams import print_bytes
from vintagecheck.cli.vintages import ConfigPath
from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.config.options.reporting import LoggingOptions, ReportingOptions
from vintagecheck.model.redactor import register_run_secrets

_GATE_OPTIONS = (
    *("fail_on", "thresholds", "accepted", "check", "skip_check", "store", "meta", "unpaired", "weight"),
    *("history", "history_commits", "profile", "parent", "write_crosswalk"),
)


@with_options(CompareOptions, ReportingOptions, LoggingOptions, omit=("output", *_GATE_OPTIONS))
def changes(
    old: Annotated[str | None, Argument(metavar="OLD", help="The last release: a table, or several.")] = None,
    new: Annotated[str | None, Argument(metavar="NEW", help="The release to describe.")] = None,
    output: Annotated[
        list[str] | None,
        Option("--output", "-o", metavar="FILE", help="Write the notes: .md .html .json; - prints JSON."),
    ] = None,
    config: ConfigPath = None,
    **options: Any,
) -> None:
    """Write release notes: what was added, removed and revised. Exits 0 whatever changed."""
    from vintagecheck.config.project import read_project
    from vintagecheck.reports.release_note_formats import check_notes_destination, format_text, render_json
    from vintagecheck.workflows.changes import build_release_notes
    from vintagecheck.workflows.release.request import build_request

    overrides = options | ({"old": old, "new": new} if old else {})
    register_run_secrets(overrides)
    project = read_project(config)
    # The settings file's `output` names the gate's reports, which the notes must not replace.
    destinations = Destinations.from_options(overrides | {"output": output or []}, project.list_values())
    for path in destinations.paths:
        check_notes_destination(path, destinations.input_paths, destinations.overwrite)
    with show_progress() as progress:
        notes = build_release_notes(build_request(project, overrides).override(progress=progress))
    for path in destinations.paths:
        notes.write(path, overwrite=destinations.overwrite)
    if destinations.prints_json:
        print_bytes(render_json(notes))
    else:
        print_text(f"Wrote {', '.join(output)}" if output else format_text(notes))
