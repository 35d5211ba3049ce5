"""`explain --row`: one row across all variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.diagnostics.root_causes import SYMPTOM_CHECKS
from vintagecheck.metrics.evidence import build_example, to_report_cells
from vintagecheck.model.arrays import NEW, OLD
from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import Cell, Example, Finding
from vintagecheck.model.formatting import format_count
from vintagecheck.pairing.row_lookup import find_rows
from vintagecheck.readers.column import Column
from vintagecheck.reports.row_explanation import RowCells, format_row_explanation
from vintagecheck.workflows.inspection import inspect_tables
from vintagecheck.workflows.release.request import Request
from vintagecheck.workflows.result import Result

type RowPair = tuple[int | None, int | None]
"""The old and the new row. None where a vintage lacks it."""

MAX_EXPLAINED_ROWS = 10
"""A key matches several rows if it repeats, occurs at several levels, or is given in part."""


@dataclass(frozen=True)
class _Matches:
    key_names: list[str]
    count: int
    rows: list[RowCells]


def explain_row(request: Request, key_texts: Sequence[str]) -> tuple[Result, list[str]]:
    """Return the comparison's result, and the lines that show each row that `key_texts` identify."""
    if request.settings.get("examples") is False:
        raise InputError("--row shows a row's key and values, which --no-examples rules out. Add --examples.")
    result, tables = inspect_tables(request, partial(_read_matches, key_texts))
    lines = []
    for table in tables:
        matches = table.value
        findings = list(filter(_may_cite_rows, table.result.findings))
        for row in matches.rows:
            citing = [finding for finding in findings if _cites_row(finding, row.identity)]
            lines += ["", *format_row_explanation(row, citing, table.name)]
        if omitted_count := matches.count - len(matches.rows):
            lines += ["", f"Not shown: {format_count(omitted_count, 'further row')} with that key."]
    if not lines and not result.error_messages:
        forms = dict.fromkeys(", ".join(f"{name}=VALUE" for name in table.value.key_names) for table in tables)
        raise InputError(f"Neither vintage has the row {', '.join(key_texts)!r}. Give --row '{"' or '".join(forms)}'.")
    return result, lines[1:]


def _read_matches(key_texts: Sequence[str], comparison: Comparison) -> _Matches:
    index, schema = comparison.index, comparison.schema
    old_rows, new_rows = find_rows(comparison.pairing, key_texts)
    is_match = np.isin(index.old.paired, old_rows) | np.isin(index.new.paired, new_rows)
    pairs: list[RowPair] = list(zip(*(side.paired[is_match].tolist() for side in index.sides), strict=True))
    pairs += [(row, None) for row in np.intersect1d(old_rows, index.old.excluded).tolist()]
    pairs += [(None, row) for row in np.intersect1d(new_rows, index.new.excluded).tolist()]
    shown = pairs[:MAX_EXPLAINED_ROWS]

    def read_cells(name: str) -> list[list[tuple[str, Cell, Cell]]]:
        old, new = _read_columns(comparison, name)
        return [[(name, _get_cell(old, old_row), _get_cell(new, new_row)) for old_row, new_row in shown]]

    columns = comparison.map_variables(
        read_cells, [*comparison.variables, *schema.added, *schema.missing] * bool(shown)
    )
    rows = [
        RowCells(*_identify_row(comparison, pair), [column[number] for column in columns])
        for number, pair in enumerate(shown)
    ]
    return _Matches(comparison.pairing.key_names, len(pairs), rows)


def _identify_row(comparison: Comparison, pair: RowPair) -> tuple[Example, str]:
    side = OLD if pair[NEW] is None else NEW
    row = pair[side]
    assert row is not None
    vintage = "old" if side == OLD else "new"
    if row in comparison.index.sides[side].repeated:
        status = f"not paired, because its key repeats in the {vintage} vintage"
    else:
        status = f"only in the {vintage} vintage" if None in pair else "in both vintages"
    return build_example(comparison, side, row), status


def _read_columns(comparison: Comparison, name: str) -> tuple[Column | None, Column | None]:
    if name in comparison.variables:
        return comparison.get_columns(name)
    if name in comparison.schema.added:
        return None, comparison.new.read_column(name)
    return comparison.old.read_column(name), None


def _get_cell(column: Column | None, row: int | None) -> Cell:
    if column is None or row is None:
        return None
    return "(does not parse)" if row in column.bad_rows else to_report_cells(column.values.slice(row, 1))[0]


def _may_cite_rows(finding: Finding) -> bool:
    """A statistic cites every changed row, which says nothing about one of them."""
    is_statistic = finding.check in SYMPTOM_CHECKS and finding.cause is None
    return finding.severity != "info" and finding.rows is not None and not is_statistic


def _cites_row(finding: Finding, identity: Example) -> bool:
    assert finding.rows is not None
    rows = finding.rows()
    if rows.key_names != list(identity.key):
        return False
    masks = [(cells == value).to_numpy() for cells, value in zip(rows.keys, identity.key.values(), strict=True)]
    if rows.levels is not None and identity.level is not None:
        masks.append((rows.levels.cast(pl.String) == identity.level).fill_null(False).to_numpy())
    return bool(np.logical_and.reduce(masks).any())
