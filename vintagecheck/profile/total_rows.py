"""The total rows of a table that has no level column."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.metrics.parent_sums import DeclaredTotal, TotalLabel
from vintagecheck.profile.profile import Profile, cache_in_profile

TOTAL_LABEL_PATTERN = (
    r"(?i)^(?:(?:grand |sub[- ]?)?tota(?:l|le|al|ls|les)\b.*|.* total|all|overall|sum|summe|(?:ins)?gesamt|ensemble)$"
)


@dataclass(frozen=True)
class TotalRowParameters:
    probe_variable_count: int = 3  # Each costs a pass over one column; the first may be a rate.
    max_imbalance: float = 0.02  # Total rows hold half of a column's sum, to within this share of the sum.
    max_row_share: float = 0.35  # A total has two parts or more.
    min_dominant_share: float = 0.25  # Screens for a single total row, which holds about half of the sum.


PARAMETERS = TotalRowParameters()


@cache_in_profile
def get_total_labels(profile: Profile) -> list[TotalLabel]:
    """Labels that are spelled like a total or hold half of a variable's sum. Their sums are not yet verified."""
    old = profile.old
    declared: list[TotalLabel] = [DeclaredTotal(rollup.source, "total", rollup) for rollup in profile.declared_rollups]
    if len(old.levels) > 1 or old.samples.size == 0:
        return declared
    # Counts of large magnitude are the most likely to be additive.
    magnitudes = np.nan_to_num(old.samples).std(axis=1)
    ranks = {
        name: (old.summaries[name].decimals != 0, -magnitude)
        for name, magnitude in zip(old.numeric_variables, magnitudes.tolist(), strict=True)
        if magnitude > 0
    }
    probes = sorted(ranks, key=ranks.__getitem__)[: PARAMETERS.probe_variable_count]
    if len(old.keys) == 1:
        probes = [name for name in probes if _has_dominant_row(profile, name)]
    inferred = dict.fromkeys(label for name in probes for label in _iter_total_labels(profile, name))
    return declared + [label for label in inferred if all(label.column != total.column for total in declared)]


def _has_dominant_row(profile: Profile, variable: str) -> bool:
    """With one key column there is at most one total row, which the statistics show unless it was lost."""
    old = profile.old
    index, unpaired = old.numeric_variables.index(variable), old.summaries[variable].unpaired_values
    if unpaired is None:
        return True
    largest = np.nanmax(unpaired, initial=np.nan_to_num(old.statistics.max[index, 0]))
    return bool(largest >= PARAMETERS.min_dominant_share * (old.statistics.sum[index, 0] + np.nansum(unpaired)))


def _iter_total_labels(profile: Profile, variable: str) -> Iterator[TotalLabel]:
    """The row with the largest value is a total in every key column that has totals."""
    values = profile.old.get_column(variable).to_floats()
    column_sum = float(values.sum())
    if not np.isfinite(column_sum):
        values = np.where(np.isfinite(values), values, 0)
        column_sum = float(values.sum())
    largest_row = int(values.argmax())
    for column, cells in profile.old.keys.items():
        cell = cells[largest_row]
        total = TotalLabel(column, None if cell is None else str(cell))
        is_total = total.flag_rows(cells)
        is_half = abs(float(values.sum(where=is_total)) - column_sum / 2) < PARAMETERS.max_imbalance * column_sum
        if is_total.mean() <= PARAMETERS.max_row_share and (is_half or is_total_label(total.label)):
            yield total


def is_total_label(label: str | None) -> bool:
    return label is not None and re.match(TOTAL_LABEL_PATTERN, label) is not None
