"""Recognizing a table in long format, so that `init` can propose `--names-from` and `--values-from`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.pairing.periods import is_period_column
from vintagecheck.pairing.reshaping.groups import group_rows
from vintagecheck.readers import limits
from vintagecheck.readers.names import is_identifier_name
from vintagecheck.readers.table import Table

MAX_OTHER_COLUMNS = 30
"""A table with more columns beside its key is wide, and is not read any further."""
_VALUE_NAME = re.compile(r"(?i)(?:obs|data)?[ _.]?(?:values?|val|valeur|valore?|wert|waarde)|estimate|amount")
_INDICATOR_NAME = re.compile(
    r"(?i)indic|variable|measure|metric|series|statistic|characteristic|concept|element|merkmal|item$|^(?:var|key)$"
)


@dataclass(frozen=True)
class LongFormat:
    names_from: str
    values_from: str
    key: list[str]
    """The given key without `names_from`."""


def infer_long_format(table: Table, key: Sequence[str]) -> LongFormat | None:
    """`key` identifies the rows of `table` as it is, so it includes the column of indicators.

    That column is recognized by its name, or else by a unit column that follows it. Differences of scale are no
    evidence, since countries differ as much as indicators do.
    """
    key = [table.find_column(name, "--key") for name in key]
    others = [name for name in table.names if name not in key]
    if len(key) <= 1 or len(others) > MAX_OTHER_COLUMNS or (values_from := _find_value_column(table, others)) is None:
        return None
    candidates = [name for name in key if _can_name_variables(table.read_text(name))]
    units = [name for name in others if re.search(r"(?i)(?:^|[ _])units?(?:$|[ _])|uom", name)]
    named = [name for name in candidates if _INDICATOR_NAME.search(name)]
    named = named or [name for name in candidates if any(_determines(table, name, unit) for unit in units)]
    return LongFormat(named[0], values_from, [name for name in key if name != named[0]]) if named else None


def _find_value_column(table: Table, names: Sequence[str]) -> str | None:
    """Return the column that is named as the value, or else the only numeric one."""
    numeric = [name for name in names if not is_identifier_name(name) and table.read_column(name).kind == "number"]
    candidates = [name for name in numeric if _VALUE_NAME.fullmatch(name)] or numeric
    return candidates[0] if len(candidates) == 1 else None


def _can_name_variables(cells: pl.Series) -> bool:
    labels = cells.drop_nulls().unique()
    return 1 < len(labels) <= min(limits.COLUMNS, len(cells) / 2) and not is_period_column(labels)


def _determines(table: Table, column: str, dependent: str) -> bool:
    groups, values = (group_rows(table.get_stored_columns([name])) for name in (column, dependent))
    return len(values) > 1 and np.array_equal(values.ids[groups.first_rows][groups.ids], values.ids)
