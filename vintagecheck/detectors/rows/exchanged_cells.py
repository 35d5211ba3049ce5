"""Two columns whose values changed places in some rows, such as latitude and longitude."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.metrics.evidence import cite_pairs
from vintagecheck.model.arrays import NEW, OLD, Floats, Mask
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count
from vintagecheck.numerics.distance import compute_finite_difference


@dataclass(frozen=True)
class ExchangedCellParameters:
    min_difference: float = 0.05  # Relative, between the two cells. Nearer values cross by revision.
    min_steps: int = 100  # Units of the last digit between them. Small counts and scores cross by chance.
    max_misfit: float = 0.05  # Of the distance between them, which allows for a revision beside the exchange...
    min_inexact_count: int = 3  # ...in at least this many rows. One exact exchange is sufficient.
    min_exchanged_share: float = 0.5  # Of the rows in which both columns moved as far.
    max_column_pairs: int = 20
    min_repair_gain: float = 1.5  # How many times nearer to their columns' other rows repaired values come.


@detector(
    "exchanged_cells",
    "In some rows, two columns hold each other's old values.",
    Precedence.COLUMN_SCALE,
    ExchangedCellParameters(),
)
def detect_exchanged_cells(comparison: Comparison, judge: Judge, parameters: ExchangedCellParameters) -> Findings:
    reported: set[str] = set()
    for names in _find_column_pairs(comparison, parameters):
        if reported.isdisjoint(names) and (candidates := list(_check_columns(comparison, judge, parameters, names))):
            reported.update(names)
            yield from candidates


def _find_column_pairs(comparison: Comparison, parameters: ExchangedCellParameters) -> list[tuple[str, str]]:
    """An exchange is among the largest changes of both columns, with equal size and in the same row."""
    statistics, names = comparison.statistics, comparison.numeric_variables
    old, new = statistics.old.worst_values, statistics.new.worst_values
    cells = np.nonzero((compute_finite_difference(old, new) > parameters.min_difference) & (old != 0) & (new != 0))
    old, new, positions, variables = old[cells], new[cells], statistics.worst_positions[cells], cells[0]
    order = np.lexsort((np.abs(new - old), positions))
    first, second = order[:-1], order[1:]
    misfits = _compute_misfits((old[first], new[first]), (old[second], new[second]))
    is_exchange = (positions[first] == positions[second]) & (misfits <= parameters.max_misfit)
    pairs = np.sort([variables[first][is_exchange], variables[second][is_exchange]], axis=0).T.tolist()
    counts = Counter((names[left], names[right]) for left, right in pairs)
    return [pair for pair, _ in counts.most_common(parameters.max_column_pairs)]


def _compute_misfits(first: tuple[Floats, Floats], second: tuple[Floats, Floats]) -> Floats:
    """From each column's old and new values: 0 for an exact exchange, and 1 for no change."""
    return (np.abs(first[1] - second[0]) + np.abs(second[1] - first[0])) / (2 * np.abs(first[0] - second[0]))


def _check_columns(
    comparison: Comparison, judge: Judge, parameters: ExchangedCellParameters, names: tuple[str, str]
) -> Iterator[Candidate]:
    first, second = columns = [comparison.get_paired_values(name) for name in names]
    distances, misfits = np.abs(first[0] - second[0]), _compute_misfits(first, second)
    resolution = max(comparison.summaries[name].old.resolution for name in names)
    is_distinct = compute_finite_difference(first[0], second[0]) > parameters.min_difference
    is_distinct &= (distances >= parameters.min_steps * resolution) & (first[0] != 0) & (second[0] != 0)
    is_exchanged = is_distinct & (misfits <= parameters.max_misfit)
    has_moved = is_distinct & np.all([np.abs(new - old) > distances / 2 for old, new in columns], axis=0)
    count = int(is_exchanged.sum())
    is_certain = count >= parameters.min_inexact_count or (misfits[is_exchanged] == 0).any()
    if not is_certain or count < parameters.min_exchanged_share * has_moved.sum():
        return
    is_repair = _is_repair(parameters, columns, is_exchanged)
    for name, other in (names, names[::-1]):
        yield judge.finding(
            f"{name} changed places with {other} in {format_count(count, 'row')}"
            + (", which now fit the other rows: a repair?" if is_repair else "."),
            name,
            value=count / len(is_exchanged),
            severity="warning" if is_repair else "error",
            cause=None if is_repair else "columns_swapped",
            related=(other,),
            is_exact=True,
            **cite_pairs(comparison, name, np.flatnonzero(is_exchanged), distances[is_exchanged]),
        )


def _is_repair(parameters: ExchangedCellParameters, columns: list[tuple[Floats, Floats]], is_exchanged: Mask) -> bool:
    distances = np.zeros(2)
    for old, new in columns:
        others = new[~is_exchanged & np.isfinite(new)]
        if len(others) <= is_exchanged.sum():
            return False
        distances += [np.abs(side[is_exchanged] - others.mean()).sum() / (others.std() or 1) for side in (old, new)]
    return bool(distances[OLD] > parameters.min_repair_gain * distances[NEW])
