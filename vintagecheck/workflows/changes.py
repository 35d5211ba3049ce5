"""`changes`: release notes, from a comparison that judges nothing."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vintagecheck.config.options.compare import ProjectCompareOptions
from vintagecheck.config.project import Project, read_project
from vintagecheck.diagnostics.table_changes import describe_table_changes
from vintagecheck.model.changes import Difference, Listing, ReleaseChanges, TableChanges
from vintagecheck.model.check import NOTHING_COMPARED
from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import ADDED_TABLE, MISSING_TABLE
from vintagecheck.model.redactor import register_run_secrets
from vintagecheck.reports import files
from vintagecheck.reports.release_note_formats import RENDERERS, check_notes_destination, format_text
from vintagecheck.workflows.inspection import InspectedTable, inspect_tables
from vintagecheck.workflows.release.request import Request, build_request
from vintagecheck.workflows.result import Result
from vintagecheck.workflows.signature import workflow_with_given_arguments

_GATE_OVERRIDES: dict[str, Any] = {
    "check": [NOTHING_COMPARED],
    **dict.fromkeys(("skip_check", "checks", "history"), ()),
    **dict.fromkeys(("thresholds", "history_commits", "profile")),
    "parent": (),  # The rows that it adds were never published.
}
"""They turn off the settings that serve only the gate."""


@dataclass(frozen=True, repr=False)
class ReleaseNotes(ReleaseChanges):
    input_paths: list[Path]

    def write(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the notes as .md, .html or .json. An input is never replaced."""
        path = Path(path)
        check_notes_destination(path, self.input_paths, overwrite)
        files.write_atomically(path, RENDERERS[path.suffix.lower()](self))

    def __repr__(self) -> str:
        return format_text(self)


@workflow_with_given_arguments(ProjectCompareOptions)
def changes(arguments: dict[str, Any]) -> ReleaseNotes:
    """Describe what changed from `old` to `new`, which are tables or releases. The arguments are those of `compare`."""
    register_run_secrets(arguments)
    config = arguments.pop("config", None)
    project = Project() if config is None else read_project(os.fspath(config))
    return build_release_notes(build_request(project, arguments))


def build_release_notes(request: Request) -> ReleaseNotes:
    if not request.settings.keys() & {"old", "new"}:
        raise InputError("Give both vintages: vintagecheck changes OLD NEW, or --name of a comparison in the settings.")
    result, tables = inspect_tables(request.override(**_GATE_OVERRIDES), describe_table_changes)
    if result.error_messages:
        # Notes that omit a table would imply that it did not change.
        raise InputError(f"{result.error_messages[0]} To leave that table out, use --tables '!NAME'.")
    old_name, new_name = (result.manifest["inputs"][side]["name"] for side in ("old", "new"))
    added, removed = _list_tables(result, ADDED_TABLE), _list_tables(result, MISSING_TABLE)
    return ReleaseNotes(old_name, new_name, added, removed, list(map(_complete_table, tables)), result.input_paths)


def _list_tables(result: Result, check: str) -> list[str]:
    return sorted(finding.table for finding in result.findings if finding.check == check and finding.table)


def _complete_table(table: InspectedTable[TableChanges]) -> TableChanges:
    counts = table.result.rows
    rows = {"old": counts["old"], "new": counts["new"], "added": counts["only_new"], "removed": counts["only_old"]}
    rows |= {f"left_out_{side}": sum(reasons.values()) for side, reasons in counts["left_out"].items()}
    completed = replace(table.value, name=table.name, rows=rows)
    return _remove_examples(completed) if table.result.manifest.get("examples") is False else completed


def _remove_examples(table: TableChanges) -> TableChanges:
    return replace(
        table,
        areas=Difference(Listing(table.areas.added.count), Listing(table.areas.removed.count)),
        variables=[replace(variable, largest=[]) for variable in table.variables],
        largest_revisions=[],
    )
