"""A group's total written into each of its rows, as a join at the wrong level does."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.metrics.groupings import get_groupings
from vintagecheck.metrics.paired_column import PairedColumn, map_paired_columns
from vintagecheck.model.arrays import Ints
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count


@dataclass(frozen=True)
class ParentTotalParameters:
    min_child_count: int = 3
    min_growth: float = 1.1  # Every child but a dominant one is far below its parent.
    min_screened_growth: float = 2  # The smallest of three children is at most a third of their sum.
    min_steps: int = 100  # Units of the last digit. Small counts agree by chance.
    max_misfit: float = 0.1  # Between the repeated value and the old sum, which allows for a revision.
    min_partial_child_count: int = 5  # For rows that are part of a group, as in one period of a panel.


@detector(
    "parent_total",
    "Every row of a group now holds the sum of that group.",
    Precedence.REPEATED_VALUE,
    ParentTotalParameters(),
)
def detect_parent_totals(comparison: Comparison, judge: Judge, parameters: ParentTotalParameters) -> Findings:
    # The children are among the largest changes of their level, and have the same new value.
    old, new = (side.worst_values for side in comparison.statistics.sides)
    grown = np.sort(np.where((old > 0) & (new > parameters.min_screened_growth * old), new, np.nan))
    is_flagged = (grown[..., 1:] == grown[..., :-1]).any(axis=(1, 2))
    return map_paired_columns(comparison, is_flagged, partial(_check_column, judge, parameters))


def _check_column(judge: Judge, parameters: ParentTotalParameters, column: PairedColumn) -> Iterator[Candidate]:
    is_large = column.new >= parameters.min_steps * column.resolution
    grown = np.flatnonzero(is_large & (column.old >= 0) & (column.new > parameters.min_growth * column.old))
    values, value_ids, counts = np.unique(column.new[grown], return_inverse=True, return_counts=True)
    misfits = np.abs(np.bincount(value_ids, column.old[grown], len(values)) / values - 1)
    matches = np.flatnonzero((counts >= parameters.min_child_count) & (misfits <= parameters.max_misfit))
    groups = [rows for match in matches if _is_group(parameters, column, rows := grown[value_ids == match])]
    if groups:
        rows = np.sort(np.concatenate(groups))
        yield judge.finding(
            f"{column.name} holds the total of its group in {format_count(len(rows), 'row')} of "
            f"{format_count(len(groups), 'group')}: joined at the wrong level?",
            column.name,
            column.find_level(rows),
            value=len(rows) / len(column),
            cause="parent_total",
            is_exact=True,
            **column.cite_rows(rows),
        )


def _is_group(parameters: ParentTotalParameters, column: PairedColumn, rows: Ints) -> bool:
    for grouping in get_groupings(column.features):
        group_ids = grouping.group_ids[column.positions[rows]]
        if (group_ids == group_ids[0]).all():
            # The group may also have the parent's own row, or a dominant child.
            is_whole = np.count_nonzero(grouping.group_ids == group_ids[0]) <= len(rows) + 1
            if is_whole or (len(rows) >= parameters.min_partial_child_count and not grouping.is_period):
                return True
    return False
