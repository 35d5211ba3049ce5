"""The reader of small settings tables, such as thresholds and hierarchies."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vintagecheck.model.errors import InputError, format_suggestion
from vintagecheck.readers.names import normalize_name
from vintagecheck.readers.opening import Source, open_table
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.table import Table

NOTE_COLUMNS = ("note", "notes", "comment", "comments", "remark", "remarks", "reason", "rationale", "description")
"""Ignored free-text columns. The list is closed, so that a misspelled setting is refused rather than ignored."""
_NAME_COLUMNS = ("variable", "level")


@dataclass(frozen=True)
class SettingsTable:
    name: str
    rows: list[tuple[int, dict[str, str]]]
    """The line number of each row, and its non-empty cells by column name."""
    paths: list[Path]


def normalize_setting_name(name: str) -> str:
    return normalize_name(name).translate(str.maketrans("._ ", "---"))


def read_settings_table(source: Source, role: str, known: Sequence[str], required: Sequence[str] = ()) -> SettingsTable:
    """Read the `known` columns. Other columns, except notes, are refused unless some columns are `required`."""
    table = _open_settings(source, role, known)
    row_label_columns = table.find_row_label_columns()
    names = [name for name in table.names if name not in row_label_columns]
    columns = {normalize_setting_name(name): name for name in names}
    _check_columns(table.name, role, columns, known, required)
    if table.repeated_names or len(columns) < len(names):
        raise InputError(f"{table.name} has the same column twice. Remove one.")
    for row in table.malformed_rows:
        if row.reason != "footnote":
            raise InputError(f"{table.name}, line {row.line}: {row.reason}. Give each row one cell for each column.")
    rows: list[tuple[int, dict[str, str]]] = [(table.get_line_number(index), {}) for index in range(table.height)]
    for name in filter(known.__contains__, columns):
        # R, which also writes row labels, writes NA for an empty cell. Otherwise NA may name a variable or a level.
        is_na_literal = required or (name in _NAME_COLUMNS and not row_label_columns)
        for (_, cells), value in zip(rows, table.read_text(columns[name]), strict=True):
            if value is not None and (is_na_literal or value != "NA"):
                cells[name] = value
    return SettingsTable(os.fspath(table.name), [row for row in rows if row[1] or required], table.paths)


def _open_settings(source: Source, role: str, known: Sequence[str]) -> Table:
    identifiers = [name.replace("-", separator) for name in known for separator in "-._"]
    options = ReadOptions(identifiers=identifiers, all_text=True)
    table = open_table(source, options, role)
    if "label_rows" in table.metadata:
        # A settings table has no label rows, and an explicit header row disables their detection.
        return open_table(source, replace(options, header_row=table.metadata["header_row"]), role)
    return table


def _check_columns(
    table_name: str, role: str, columns: dict[str, str], known: Sequence[str], required: Sequence[str]
) -> None:
    for name in required:
        if name not in columns:
            header = ",".join(column.title() for column in required)
            raise InputError(f"{table_name} has no column {name.title()!r}. A {role} file is headed {header}.")
    for name, raw_name in columns.items():
        if not required and name not in known and name not in NOTE_COLUMNS:
            raise InputError(f"{table_name}: unknown column {raw_name!r}. {format_suggestion(name, [*known, 'notes'])}")
