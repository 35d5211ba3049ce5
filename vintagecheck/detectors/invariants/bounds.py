"""A column that was never above another one, and now is."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.invariants.references import read_reference_values
from vintagecheck.detectors.screening import flag_large_changes
from vintagecheck.metrics.evidence import format_example_labels
from vintagecheck.metrics.row_values import cite_new_rows, get_screening_values, read_values
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count
from vintagecheck.numerics.distance import compute_finite_difference
from vintagecheck.profile.bounds import get_upper_bounds


@dataclass(frozen=True)
class ExceededBoundParameters:
    min_excess: float = 0.25  # Of the bound. Columns that were ordered by coincidence cross narrowly.
    min_steps: int = 50  # Units of the last digit, for that excess.
    min_row_count: int = 3
    min_difference: float = 0.15  # Relative, from the row's own past. A trend that crosses another moves less.


@detector(
    "exceeded_bound",
    "A column was never above a related one, and now is. A narrow or gradual crossing is a warning.",
    Precedence.INVARIANT,
    ExceededBoundParameters(),
)
def detect_exceeded_bounds(comparison: Comparison, judge: Judge, parameters: ExceededBoundParameters) -> Findings:
    blamed: set[str | None] = set()
    for pair in get_upper_bounds(comparison.profile).items():
        part, whole = (get_screening_values(comparison, name) for name in pair)
        has_large_change = flag_large_changes(comparison)[[comparison.variable_indexes[name] for name in pair]].any()
        if blamed.isdisjoint(pair) and (has_large_change or (part > whole).any()):
            for candidate in _check_bound(comparison, judge, parameters, pair):
                blamed.add(candidate.finding.variable)
                yield candidate


def _measure_change(comparison: Comparison, name: str, rows: Ints) -> float:
    """The median relative difference of `rows` from their own past, or 0 if they have none."""
    reference = read_reference_values(comparison, name, rows)
    return float(np.median(compute_finite_difference(reference, read_values(comparison, name, NEW)[rows])))


def _check_bound(
    comparison: Comparison, judge: Judge, parameters: ExceededBoundParameters, pair: tuple[str, str]
) -> Iterator[Candidate]:
    part, whole = (read_values(comparison, name, NEW) for name in pair)
    rows = np.flatnonzero(part > whole)
    if len(rows) == 0 or np.greater(*(read_values(comparison, name, OLD) for name in pair)).any():
        return
    excess, resolution = part[rows] - whole[rows], comparison.summaries[pair[0]].old.resolution
    far_rows = rows[excess > np.maximum(parameters.min_excess * whole[rows], parameters.min_steps * resolution)]
    changes = {name: _measure_change(comparison, name, far_rows if len(far_rows) else rows) for name in pair}
    name = max(pair, key=changes.__getitem__)
    is_defect = len(far_rows) >= parameters.min_row_count and changes[name] >= parameters.min_difference
    evidence = cite_new_rows(comparison, name, rows, excess)
    yield judge.finding(
        f"{pair[0]} was never above {pair[1]}, and is in {format_count(len(rows), 'row')}; look at {name}.",
        name,
        value=len(rows) / comparison.new.height,
        severity="error" if is_defect else "warning",
        cause="exceeded_bound" if is_defect else None,
        related=tuple(member for member in pair if member != name),
        detail=format_example_labels(evidence),
        **evidence,
    )
