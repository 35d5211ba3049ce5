"""The reshape stage of `compare`: from the tables as they were read to the views that are paired."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from vintagecheck.config.crosswalk import Crosswalk, format_crosswalk, read_crosswalk
from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.config.options.types import FilePath
from vintagecheck.config.parent_table import ParentTable, read_parent_table
from vintagecheck.detectors.boundaries.links import build_crosswalk_links
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.parallel import map_parallel
from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import Example, Finding
from vintagecheck.model.option import to_list
from vintagecheck.model.timing import log_stage
from vintagecheck.pairing.reshaping.attributes import compare_attributes, infer_scope
from vintagecheck.pairing.reshaping.crosswalk import CarriedRows, carry_table
from vintagecheck.pairing.reshaping.key_codes import select_key_columns
from vintagecheck.pairing.reshaping.links import link_rows, report_link_faults, resolve_keys
from vintagecheck.pairing.reshaping.long_format import LongTable, pivot_table
from vintagecheck.pairing.reshaping.methods import choose_methods, describe_methods
from vintagecheck.pairing.reshaping.view import NO_LINE, View, find_input_line
from vintagecheck.pairing.schema import match_columns
from vintagecheck.readers.names import match_names
from vintagecheck.readers.table import Table, hash_columns
from vintagecheck.reports.files import require_new_file, write_atomically
from vintagecheck.workflows.matching import list_identifier_spellings

PIVOT_BYTES_PER_ROW = 60
"""The peak memory of indexing one long row."""


@dataclass(frozen=True)
class Reshaped:
    old: Table
    new: Table
    rename: dict[str, str]
    """`--rename`, without the columns that the views no longer have."""
    settings: dict[str, Any] = field(default_factory=dict)
    """For the manifest."""
    paths: list[Path] = field(default_factory=list)
    """The files that were read, which no report may overwrite."""
    parent_table: ParentTable | None = None


def validate_reshaping(options: CompareOptions) -> CompareOptions:
    """Return `options` without the --names-from columns in the key: they identify a long row, but no wide one."""
    names_from = to_list(options.names_from)
    name_columns = match_names(to_list(options.key), names_from)
    key = [name for name in to_list(options.key) if name not in name_columns]
    for is_conflict, message in (
        (bool(names_from) != (options.values_from is not None), "Give both --names-from and --values-from."),
        (name_columns and not key, "--key has only the --names-from column. Add the columns that identify a row."),
        (options.carry and options.crosswalk is None, "--carry needs --crosswalk."),
        (options.write_crosswalk and options.crosswalk is not None, "Give --crosswalk or --write-crosswalk, not both."),
        (
            options.unpaired and (names_from or options.crosswalk is not None or options.write_crosswalk),
            "--names-from, --crosswalk and --write-crosswalk need rows that pair. Remove --unpaired.",
        ),
        (options.unpaired and options.total, "--total needs rows that pair. Remove --unpaired."),
        (
            options.parent_table is not None and (options.parent or options.unpaired),
            "--parent-table checks the table's own total rows. It cannot be combined with --parent or --unpaired.",
        ),
    ):
        if is_conflict:
            raise InputError(message)
    if options.write_crosswalk:
        require_new_file(Path(options.write_crosswalk))
    return replace(options, key=key)


def reshape_pair(old: Table, new: Table, options: CompareOptions) -> Reshaped:
    reshaped = Reshaped(old, new, dict(options.rename or {}))
    if options.names_from:
        with log_stage("pivot"):
            reshaped = _pivot_pair(reshaped, options)
    if options.crosswalk is not None:
        with log_stage("crosswalk"):
            reshaped = _carry_old_vintage(reshaped, read_crosswalk(options.crosswalk), options)
    if options.parent_table is not None:
        table = read_parent_table(options.parent_table)
        settings = reshaped.settings | {"parent_table": _describe_file(table.name, table.edges)}
        reshaped = replace(reshaped, parent_table=table, settings=settings, paths=reshaped.paths + table.paths)
    return replace(reshaped, settings=reshaped.settings | {"total": dict(options.total)}) if options.total else reshaped


def _describe_file(name: str, content: pl.DataFrame) -> dict[str, str]:
    return {"name": name, "hash": hash_columns(content.columns, content.get_columns())}


def _find_column(table: Table, name: str, flag: str, options: CompareOptions) -> str:
    """`name` may be spelled as either side of --rename."""
    spellings = list_identifier_spellings([name], options.rename or {})
    return table.find_column(next((item for item in spellings if match_names([item], table.names)), name), flag)


def _find_identifiers(table: Table, options: CompareOptions) -> list[str]:
    keys = [_find_column(table, name, "--key", options) for name in to_list(options.key)]
    return keys + [_find_column(table, name, "--level", options) for name in to_list(options.level)]


def _match_columns(pair: Reshaped) -> dict[str, str]:
    """Return the new name of each old column that has one."""
    schema = match_columns(pair.old, pair.new, (), pair.rename)
    return {variable.old_name: variable.name for variable in schema.variables}


def _open_long_table(table: Table, options: CompareOptions) -> LongTable:
    name_columns = [_find_column(table, name, "--names-from", options) for name in to_list(options.names_from)]
    value_column = _find_column(table, str(options.values_from), "--values-from", options)
    long = LongTable(table, _find_identifiers(table, options), name_columns, value_column)
    columns = [*long.identifiers, *name_columns, value_column]
    if len(set(columns)) < len(columns):
        raise InputError(
            f"A column is given twice as --key, --level, --names-from or --values-from ({', '.join(columns)}). "
            "Give each once."
        )
    return long


def _pivot_pair(pair: Reshaped, options: CompareOptions) -> Reshaped:
    """The old vintage decides what each further column describes, so that both views have the same columns."""
    old, new = _open_long_table(pair.old, options), _open_long_table(pair.new, options)
    used = {*old.identifiers, *old.name_columns, old.value_column, *pair.old.find_row_label_columns()}
    required = [*to_list(options.parent), *to_list(options.period), *to_list(options.label)]
    required = list(match_names(list_identifier_spellings(required, pair.rename), pair.old.names).values())
    scopes = {
        name: "row" if name in required else infer_scope(old, name) for name in pair.old.names if name not in used
    }
    # A --rename may also name two indicators, which are no columns yet.
    column_renames = {name: pair.rename[name] for name in match_names(pair.rename, pair.old.names)}
    new_names = _match_columns(replace(pair, rename=column_renames))
    attributes = [name for name, scope in scopes.items() if scope == "row"]
    notes = list(compare_attributes(old, new, scopes, new_names))
    arguments = [(old, attributes, []), (new, [new_names[name] for name in attributes if name in new_names], notes)]
    fits_memory = (pair.old.height + pair.new.height) * PIVOT_BYTES_PER_ROW <= pair.new.options.memory_bytes
    old_view, new_view = map_parallel(
        lambda items: pivot_table(*items), arguments, len(arguments) if fits_memory else 1
    )
    removed = column_renames.keys() - match_names(column_renames, old_view.names)
    rename = {old_name: name for old_name, name in pair.rename.items() if old_name not in removed}
    settings = {"names_from": to_list(options.names_from), "values_from": options.values_from}
    return Reshaped(old_view, new_view, rename, settings)


def _carry_old_vintage(pair: Reshaped, crosswalk: Crosswalk, options: CompareOptions) -> Reshaped:
    identifiers = _find_identifiers(pair.old, options)
    new_identifiers = dict(zip(identifiers, _find_identifiers(pair.new, options), strict=True))
    cells = {name: pair.old.read_text(name) for name in identifiers}
    key_columns = select_key_columns(crosswalk.name, crosswalk.links["old"], cells)
    old_cells = [cells[name] for name in key_columns]
    new_cells = [pair.new.read_text(new_identifiers[name]) for name in key_columns]
    resolved = resolve_keys(crosswalk, old_cells, new_cells)
    methods = choose_methods(pair.old, identifiers, options.carry or {}, _match_columns(pair))
    view = CarriedRows(base=pair.old, links=link_rows(resolved, pair.old, identifiers, key_columns), methods=methods)
    notes = list(report_link_faults(crosswalk.name, resolved, old_cells, new_cells))
    notes += describe_methods(methods) if view.is_computed.any() else ()
    settings = {"crosswalk": _describe_file(crosswalk.name, crosswalk.links), "carry": dict(methods.by_column)}
    return replace(
        pair, old=carry_table(replace(view, notes=notes)), settings=pair.settings | settings, paths=crosswalk.paths
    )


def write_inferred_crosswalk(comparison: Comparison, path: FilePath) -> None:
    """Write no file if no change of keys was found, since a crosswalk without rows is refused."""
    if (links := build_crosswalk_links(comparison)).height:
        write_atomically(Path(path), format_crosswalk(links))


def locate_examples(findings: Sequence[Finding], tables: Mapping[str, Table]) -> list[Finding]:
    """Give each example the line of the input that holds its cell, or none. `tables` are the views, by side."""

    def locate_example(example: Example, table: Table, variable: str | None) -> Example:
        if example.line is None or not example.key:
            return example
        if table.lines is None:  # `line` counts the rows of the view.
            return replace(example, line=find_input_line(table, example.line - 1, variable))
        return replace(example, line=None) if example.line == NO_LINE else example

    views = {side: table for side, table in tables.items() if isinstance(table.storage, View)}
    return [
        replace(
            finding,
            examples=tuple(locate_example(row, views[finding.side], finding.variable) for row in finding.examples),
        )
        if finding.side in views
        else finding
        for finding in findings
    ]
