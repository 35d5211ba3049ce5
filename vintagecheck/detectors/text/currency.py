"""Amounts whose currency symbol changed. Parsing removes the symbol, so no statistic shows it."""

import numpy as np
import polars as pl

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.row_values import cite_new_rows
from vintagecheck.model.arrays import NEW, OLD
from vintagecheck.model.check import Findings, Judge, Precedence, check
from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.readers.numbers import CURRENCY

SAMPLE_SIZE = 200


@check(
    "currency",
    "Amounts have a currency symbol that the old vintage did not use.",
    "warning",
    precedence=Precedence.STRUCTURE,
)
def detect_currency_changes(comparison: Comparison, judge: Judge) -> Findings:
    for name, summary in comparison.summaries.items():
        if not all(side.kind == "number" and side.is_stored_as_text for side in summary.sides):
            continue
        old_cells = _read_stored_text(comparison, name, OLD).drop_nulls()
        if _extract_symbols(old_cells.gather_every(len(old_cells) // SAMPLE_SIZE + 1)).count() == 0:
            continue
        old_symbols = _extract_symbols(old_cells).drop_nulls().unique().sort()
        symbols = _extract_symbols(_read_stored_text(comparison, name, NEW))
        is_changed = (~symbols.is_in(old_symbols.implode())).fill_null(False)
        if len(rows := np.flatnonzero(is_changed.to_numpy())):
            new_symbols = symbols.filter(is_changed).unique().sort()
            yield judge.finding(
                f"{name} was in {format_list(old_symbols.to_list())}, and is in "
                f"{format_list(new_symbols.to_list())} in {format_count(len(rows), 'row')}.",
                name,
                value=len(rows) / len(symbols),
                **cite_new_rows(comparison, name, rows),
            )


def _read_stored_text(comparison: Comparison, name: str, side: int) -> pl.Series:
    return comparison.tables[side].get_stored_columns([comparison.variables[name].get_name(side)])[0]


def _extract_symbols(cells: pl.Series) -> pl.Series:
    return cells.str.extract(f"({CURRENCY})")
