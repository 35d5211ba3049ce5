"""`init` for a release: a `[table.NAME]` section for each table, added to the settings file."""

import shlex
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from vintagecheck.config.options.init import InitOptions
from vintagecheck.config.options.two_inputs import TwoInputOptions
from vintagecheck.config.project import TABLE_SECTIONS, Project, read_project
from vintagecheck.config.project_text import HEADER, format_table_section
from vintagecheck.model.errors import InputError
from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.model.option import get_given_values, list_options, to_list
from vintagecheck.readers.opening import read_text
from vintagecheck.reports import files
from vintagecheck.workflows.release.request import Request
from vintagecheck.workflows.release.scheduler import Task, run_tasks
from vintagecheck.workflows.release.table_pairs import PairIndex, TablePair, select_pairs
from vintagecheck.workflows.setup_inference import NEXT_COMMAND, Setup, infer_setup


@dataclass(frozen=True)
class ReleaseSetup:
    """What `init` added to the settings file."""

    path: Path
    tables: Mapping[str, Setup]
    errors: Mapping[str, str]
    """For each table whose settings could not be inferred, the reason."""
    unchanged: Sequence[str]
    """The tables that had settings already."""
    patterns: Sequence[str]
    """The value of `--tables`."""

    def __str__(self) -> str:
        lines = []
        for name, setup in self.tables.items():
            lines += [name, *(f"  {line}" for line in setup.format_lines())]
        if self.unchanged:
            lines.append(f"Kept the settings of {format_list(self.unchanged)}.")
        action = f"Added {format_count(len(self.tables), 'table')} to" if self.tables else "Added nothing to"
        selection = "".join(f" --tables {shlex.quote(pattern)}" for pattern in self.patterns)
        return "\n".join([*lines, f"{action} {self.path}. Next: {NEXT_COMMAND}{selection}"])


def init_release(options: InitOptions, path: Path, pairs: Sequence[TablePair]) -> ReleaseSetup:
    files.check_destination(path, ())
    project = read_project(str(path)) if path.exists() else Project()
    shared, index = Request(project.shared), PairIndex(pairs)
    pairs_by_section = {name: index.find_pairs(name) for name in shared.sections}
    tasks, unchanged, inherited = {}, [], {}
    for pair in select_pairs(pairs, to_list(options.tables)):
        section_names = [name for name, matches in pairs_by_section.items() if pair in matches]
        if pair.name in section_names or any(
            {"key", "unpaired"} & set(shared.sections[name]) for name in section_names
        ):
            unchanged.append(pair.name)
        elif pair.new:
            inherited[pair.name] = shared.apply_sections(section_names).settings
            # An added table needs its settings in the next release.
            old, new = (pair.old or pair.new).source, pair.new.source
            table_options = _inherit_reading_options(replace(options, old=old, new=new), inherited[pair.name])
            tasks[pair.name] = Task(partial(infer_setup, table_options, path), [old, new])
    results = dict(sorted(run_tasks(tasks), key=lambda item: item[0]))
    setups = {name: result for name, result in results.items() if isinstance(result, Setup)}
    reading_settings = get_given_values(options, TwoInputOptions)
    sections = [
        format_table_section(name, _select_settings(setup, inherited[name]) | reading_settings, setup.parents)
        for name, setup in setups.items()
    ]
    if sections:
        _append_sections(path, sections)
    errors = {name: str(result) for name, result in results.items() if name not in setups}
    return ReleaseSetup(path, setups, errors, unchanged, to_list(options.tables))


def _inherit_reading_options(options: InitOptions, settings: Mapping[str, Any]) -> InitOptions:
    """Read a table as `compare` will: with the file's reading settings, unless an option overrides them."""
    names = {option.name for option in list_options(TwoInputOptions)} - get_given_values(
        options, TwoInputOptions
    ).keys()
    return replace(options, **{name: value for name, value in settings.items() if name in names})


def _select_settings(setup: Setup, inherited: Mapping[str, Any]) -> dict[str, Any]:
    """An empty setting is written only to unset an inherited one, which was meant for another table."""
    return {name: value for name, value in setup.to_settings().items() if value or name in inherited}


def _append_sections(path: Path, sections: Sequence[str]) -> None:
    existing_text = read_text(path).rstrip("\n") + "\n" if path.exists() else HEADER
    text = "\n".join([existing_text, *sections])
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} was not changed, as sections cannot be added to it: {error}. "
            f"Write each table's settings under a header [{TABLE_SECTIONS}.NAME]."
        ) from None
    files.write_atomically(path, text.encode())
