"""Recognizing a step that undoes an earlier one. Neither of the two says anything about what is usual."""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise

from vintagecheck.metrics.step_changes import Change
from vintagecheck.profile.history.step import StepRecord

MIN_NOTABLE_MOVE = 0.05
"""A smaller move is no defect worth tracing, and no limit is taken to be smaller."""
CHECKSUM_TOLERANCE = 0.1
"""The share of a change that may remain after its repair, since a release has its ordinary revisions too."""
MOVE_TOLERANCE = 0.25
"""How much the largest move of a repair may differ from that of its defect."""
CELL_TOLERANCE = 0.002
"""Covers the rounding of `Change.largest_cell` in a profile."""
MAX_TRACED_STEPS = 4
"""A late repair is sought among a variable's largest changes: two defects and two repairs. More add chance matches."""


def has_opposite_checksum(earlier: Change, later: Change) -> bool:
    """The pattern is small where few cells moved, and may then cancel by chance, so the moves must agree too."""
    return _is_opposite(earlier.total, later.total) or (
        _is_opposite(earlier.pattern, later.pattern) and _has_same_size(earlier, later)
    )


def _is_opposite(first: float, second: float) -> bool:
    return abs(first + second) < CHECKSUM_TOLERANCE * abs(first)


def _has_same_size(earlier: Change, later: Change) -> bool:
    return abs(later.largest_move - earlier.largest_move) <= MOVE_TOLERANCE * earlier.largest_move


def is_reversal(earlier: Change, later: Change) -> bool:
    """Whether `later` is as large as `earlier`, and undoes its checksum or its largest move."""
    is_same_cell = abs(earlier.largest_cell + later.largest_cell) < CELL_TOLERANCE
    return _has_same_size(earlier, later) and (is_same_cell or has_opposite_checksum(earlier, later))


def find_reversed_steps(steps: Sequence[StepRecord]) -> dict[str | None, set[int]]:
    """For each variable, and for None as the table's rows, the indexes of its defects and of their repairs."""
    names = {name for step in steps for name in step.changes}
    return {
        name: _match_changes({index: step.changes[name] for index, step in enumerate(steps) if name in step.changes})
        for name in names
    }


def _match_changes(changes: Mapping[int, Change]) -> set[int]:
    notable = [index for index, change in changes.items() if change.largest_move > MIN_NOTABLE_MOVE]
    largest = sorted(sorted(notable, key=lambda index: -changes[index].largest_move)[:MAX_TRACED_STEPS])
    matched: set[int] = set()
    for pairs, is_match in ((combinations(largest, 2), is_reversal), (pairwise(changes), has_opposite_checksum)):
        for earlier, later in pairs:
            if matched.isdisjoint((earlier, later)) and is_match(changes[earlier], changes[later]):
                matched |= {earlier, later}
    return matched
