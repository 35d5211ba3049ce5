"""Infers the settings of one table from its two vintages."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vintagecheck.config.options.init import InitOptions
from vintagecheck.model.errors import InputError
from vintagecheck.model.option import to_list
from vintagecheck.model.timing import log_stage
from vintagecheck.profile.key_inference import InferredKey, infer_key
from vintagecheck.profile.level_inference import Levels, infer_levels
from vintagecheck.profile.long_format_inference import LongFormat, infer_long_format
from vintagecheck.profile.parent_inference import infer_parent_columns
from vintagecheck.profile.total_rows import TOTAL_LABEL_PATTERN
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.table import Table
from vintagecheck.workflows.inputs import Inputs, open_inputs

NEXT_COMMAND = "vintagecheck compare OLD NEW -o report.html -o report.json"


@dataclass(frozen=True)
class Setup:
    """The settings that `init` inferred."""

    path: Path
    key: list[str]
    rename: dict[str, str]
    levels: Levels | None
    long_format: LongFormat | None = None
    parents: list[str] = field(default_factory=list)
    """Only proposed, since a sum over them is meaningless unless the variables are additive."""

    def to_settings(self) -> dict[str, Any]:
        """Return every setting that `init` can infer. One that does not apply is empty."""
        return {
            "key": self.key,
            "rename": self.rename,
            "level": self.levels.column if self.levels else "",
            "hierarchy": self.levels.edges if self.levels else [],
            "parent": [],
            "names_from": self.long_format.names_from if self.long_format else "",
            "values_from": self.long_format.values_from if self.long_format else "",
        }

    def format_lines(self) -> list[str]:
        lines = [f"Key: {' + '.join(self.key)}", *(f"Renamed: {old} is now {new}" for old, new in self.rename.items())]
        if long_format := self.long_format:
            lines.append(f"Long format: {long_format.names_from} names the variable of each {long_format.values_from}")
        if self.levels:
            sizes = ", ".join(f"{level} ({size:,})" for level, size in self.levels.sizes.items())
            edges = ", ".join(" > ".join(edge) for edge in self.levels.edges)
            lines += [f"Level column: {self.levels.column}", f"Levels and rows, top down: {sizes}"]
            lines.append(f"Hierarchy: {edges} (by {self.levels.evidence})")
        elif self.parents:
            flags = shlex.join(argument for name in self.parents for argument in ("--parent", name))
            lines.append(f"No level column. To also compare sums of rows, add {flags}, or uncomment that setting.")
        else:
            lines.append("No level column: the rows are compared as one flat table.")
        return lines

    def __str__(self) -> str:
        return "\n".join([*self.format_lines(), f"Wrote {self.path}. Next: {NEXT_COMMAND}"])


def infer_setup(options: InitOptions, path: Path) -> Setup:
    given_key = to_list(options.key)
    inputs = open_inputs({"old": options.old, "new": options.new}, options, ReadOptions(identifiers=given_key))
    old, new = inputs.tables.values()
    key = _find_key(old, new, given_key)
    levels = infer_levels(new, key.columns)
    # Read again, now that the columns which must keep their spelling are known.
    if levels and str(options.new) != "-" and new.metadata["format"] == "csv":
        inputs = open_inputs({"new": options.new}, options, ReadOptions(identifiers=[*key.columns, levels.column]))
        levels = infer_levels(inputs.tables["new"], key.columns) or levels
    long_format = infer_long_format(new, key.columns)
    if long_format and levels and levels.column == long_format.names_from:
        levels = None
    columns = long_format.key if long_format else key.columns
    columns = [name for name in columns if not levels or name != levels.column] or columns
    # Summed parents would count total rows twice.
    has_total_rows = levels or any(new.read_text(name).str.contains(TOTAL_LABEL_PATTERN).any() for name in columns)
    parents = [] if has_total_rows else [name for name in infer_parent_columns(new, columns) if name in old.names]
    return Setup(path, columns, key.rename, levels, long_format, parents)


def suggest_key(inputs: Inputs) -> str:
    key = infer_key(*inputs.tables.values())
    if not key.columns:
        return "No key could be inferred."
    arguments = [argument for name in key.columns for argument in ("--key", name)]
    arguments += [argument for pair in key.rename.items() for argument in ("--rename", "=".join(pair))]
    return f"It looks like {shlex.join(arguments)}. `vintagecheck init OLD NEW` would save that."


def _find_key(old: Table, new: Table, given_key: list[str]) -> InferredKey:
    for table in (old, new):
        if table.height == 0:
            raise InputError(f"Cannot infer the settings: {table.describe_missing_rows()}.")
    if given_key:
        return InferredKey([new.find_column(name, "--key") for name in given_key], {})
    with log_stage("infer key"):
        key = infer_key(old, new)
    if not key.columns:
        raise InputError(
            f"No columns both distinguish the rows of {new.name} and pair them with the old rows. Give --key."
        )
    return key
