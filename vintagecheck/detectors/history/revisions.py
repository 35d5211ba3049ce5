"""Paired cells that moved far more than cells of their age have in earlier releases."""

from collections.abc import Iterator

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.history.revision_evidence import BLOCK, CELL, COLUMN, RevisedColumn, RevisionParameters
from vintagecheck.detectors.history.usual import (
    flag_variables_to_read,
    has_written_limit,
    is_repair,
    list_scopes,
    with_history,
)
from vintagecheck.metrics.evidence import cite_pairs, format_example_labels
from vintagecheck.metrics.paired_column import PairedColumn, map_paired_columns
from vintagecheck.metrics.revision_sizes import (
    AGE_BOUNDS,
    BLOCK_RANK,
    MOVE_STATISTICS,
    compute_column_moves,
    get_age_groups,
    get_move_floors,
)
from vintagecheck.model.arrays import Floats, Ints
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.formatting import format_count, format_location, format_percent
from vintagecheck.profile.history.model import History
from vintagecheck.profile.history.repairs import MIN_NOTABLE_MOVE
from vintagecheck.profile.structure import get_structure

_USUAL_CLAUSES = {
    CELL: "have moved by at most",
    BLOCK: f"have, apart from {BLOCK_RANK - 1} in a release, moved by at most",
    COLUMN: "have moved by a median of at most",
}


@detector(
    "unusual_revision",
    "With history: cells moved far more than cells of their age did in earlier releases. An error where they share "
    "a factor, leave their series, or stand apart from all other revisions.",
    Precedence.INVARIANT,
    RevisionParameters(),
    severity="warning",
    threshold=ThresholdSpec("revision-margin", 3, "The multiple of the usual move that is unusual.", low=1),
)
@with_history
def detect_unusual_revisions(
    comparison: Comparison, history: History, judge: Judge, parameters: RevisionParameters
) -> Findings:
    is_flagged = flag_variables_to_read(comparison)
    if not is_flagged.any():
        return []
    axes = get_structure(comparison.profile).axes
    groups = get_age_groups(comparison, axes)

    def find_candidates(column: PairedColumn) -> Iterator[Candidate]:
        usual = history.get_move_limits(list_scopes(comparison, column.name))
        limits = _compute_limits(usual, _get_margins(comparison, judge, column.name), history)
        with np.errstate(all="ignore"):
            usual, limits = (array.reshape(-1, len(MOVE_STATISTICS)) for array in (usual, limits))
            moves, row_groups = compute_column_moves(column), groups[column.positions]
            revised = RevisedColumn(column, axes, history.step_count, parameters, moves, row_groups, usual, limits)
            broken = revised.find_broken_rows()
        selections = ((extent, revised.select_rows(extent)) for extent in (COLUMN, BLOCK, CELL))
        if selection := broken or next((item for item in selections if len(item[1])), None):
            is_undoing = is_repair(history, column)
            yield _build_candidate(judge, revised, *selection, is_broken=broken is not None, is_undoing=is_undoing)

    return map_paired_columns(comparison, is_flagged, find_candidates)


def _get_margins(comparison: Comparison, judge: Judge, name: str) -> Floats:
    """For each level. NaN where the user wrote a tolerance, which says how far a cell may move."""
    margins = judge.get_limits([name], comparison.levels)[0]
    for index, level in enumerate(comparison.levels):
        if any(has_written_limit(judge, "tolerance", f"{kind}-tolerance", name, level) for kind in ("abs", "rel")):
            margins[index] = np.nan
    return margins


def _compute_limits(usual: Floats, margins: Floats, history: History) -> Floats:
    """By level, age and extent. The release's excess widens them as far as all variables together need."""
    return np.maximum(usual, MIN_NOTABLE_MOVE) * margins[:, None, None] * np.array(history.release_excess)


def _build_candidate(
    judge: Judge, revised: RevisedColumn, extent: int, rows: Ints, *, is_broken: bool, is_undoing: bool
) -> Candidate:
    column, moves = revised.column, revised.moves[rows]
    if extent == CELL and moves.max() <= revised.usual[revised.groups[rows], CELL].max():
        extent = BLOCK  # A spike within the range of single cells was held to the limit of a block.
    level, usual = column.find_level(rows), float(revised.usual[revised.groups[rows], extent].max())
    age = AGE_BOUNDS[int((revised.groups[rows] % len(AGE_BOUNDS)).min())]
    cells = f"cells at least {format_count(age, 'period')} old" if age else "cells"
    floor = get_move_floors(column.features)[column.variable_index]
    changes = np.abs(column.new[rows] - column.old[rows]) / np.maximum(np.abs(column.old[rows]), floor)
    span = " to ".join(dict.fromkeys(format_percent(float(value)) for value in (changes.min(), changes.max())))
    summary = (
        f"{format_location(column.name, level)}: in {revised.step_count} earlier releases, {cells} "
        f"{_USUAL_CLAUSES[extent]} {format_percent(usual)}; {len(rows):,} moved by {span}."
    )
    evidence = cite_pairs(column.features, column.name, column.positions[rows], moves, column.columns)
    is_error = is_broken and not is_undoing
    return judge.finding(
        f"{summary} This undoes the change of an earlier release." if is_undoing else summary,
        column.name,
        level,
        value=float(moves.max()) / usual if usual else None,
        severity="error" if is_error else "warning",
        cause="unusual_revision" if is_error else None,
        detail=format_example_labels(evidence),
        **evidence,
    )
