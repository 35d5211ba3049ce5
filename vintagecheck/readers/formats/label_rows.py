"""Detection of rows of labels or units between the header and the data. A row that could be data is data."""

import re
from collections.abc import Sequence

from vintagecheck.readers.column import MISSING_MARKERS
from vintagecheck.readers.names import normalize_name

MAX_LABEL_ROWS = 3  # Data loggers and survey tools write labels, units and types.
SAMPLE_ROWS = 20
MIN_NUMBER_CELLS = 2  # Fewer do not establish that a column is numeric.
MIN_DISTINCT_LABELS = 3
"""A data row has no different word in each of this many numeric columns. An irregular key counts as one."""

_VALUE = re.compile(r"(?:[^\w#]*|[A-Z]{1,3}\W+)\d[\d.,:/ '’eE+-]*(?:\W*\w{0,3}\W*)")
_NON_VALUE = re.compile(
    r"(?i)[xn*]|: ?\w+|-?inf(?:inity)?|#[A-Z/0_]+[!?]"
    r"|\W*(?:suppressed|withheld|missing|unknown|confidential|redacted|error|pending|tbd|no data|not \w+)\W*"
)
# Units, HXL tags and the Census Bureau's labels, none of which is ever a value.
_LABEL = re.compile(r"\[.{2,}\]|\[[ghlmst%]\]|\((?:.{2,}|[ghlmt%])\)|[%‰$€£¥]|°[CF]|#[a-z][\w+ ]*|.*!!\w.*")
_ROW_HEADINGS = ("", "unit", "units", "label", "labels")
_MARKERS = frozenset(MISSING_MARKERS)


def count_label_rows(header: Sequence[str], rows: Sequence[Sequence[str]], identifiers: Sequence[str]) -> int:
    """Return how many of the first `rows`, which follow `header`, describe the columns."""
    names = list(map(normalize_name, header))
    key_index = next((names.index(name) for name in map(normalize_name, identifiers) if name in names), 0)
    for index, cells in enumerate(rows[:MAX_LABEL_ROWS]):
        sample = [row for row in rows[index + 1 : index + 1 + SAMPLE_ROWS] if len(row) >= len(cells)]
        is_repeat = list(map(normalize_name, cells)) == names
        if is_repeat or len(cells) != len(header) or not _is_label_row(cells, sample, key_index, names[key_index]):
            return index
    return min(len(rows), MAX_LABEL_ROWS)


def _is_label_row(cells: Sequence[str], sample: Sequence[Sequence[str]], key_index: int, key_name: str) -> bool:
    labels = []
    for index, cell in enumerate(map(str.strip, cells)):
        if _is_missing(cell) or not _is_numeric_column([row[index].strip() for row in sample]):
            continue
        if _VALUE.fullmatch(cell):
            return False
        if index != key_index:
            labels.append(cell)
    if not labels:
        return False
    key, keys_below = (
        normalize_name(cells[key_index]),
        [row[key_index] for row in sample[MAX_LABEL_ROWS - 1 :] or sample],
    )
    if all(map(_LABEL.fullmatch, labels)) or _is_row_heading(key, key_name, keys_below):
        return True
    has_irregular_key = not re.search(r"\d", key) and all(re.search(r"\d", other) for other in keys_below)
    return len(set(labels)) == len(labels) >= MIN_DISTINCT_LABELS - has_irregular_key


def _is_missing(cell: str) -> bool:
    return not cell or cell.lower() in _MARKERS or _NON_VALUE.fullmatch(cell) is not None


def _is_numeric_column(cells: Sequence[str]) -> bool:
    values = [cell for cell in cells if not _is_missing(cell)]
    number_count = sum(_VALUE.fullmatch(cell) is not None for cell in values)
    return number_count >= MIN_NUMBER_CELLS and number_count * 2 > len(values)


def _is_row_heading(cell: str, key_name: str, keys_below: Sequence[str]) -> bool:
    """Return whether `cell`, in the key column, names the row or restates `key_name` as no key does."""
    restates_name = key_name in cell.split() and not any(key_name in normalize_name(key) for key in keys_below)
    return restates_name or cell.strip(":") in _ROW_HEADINGS
