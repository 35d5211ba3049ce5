"""One warning for the keys that changed, and an error for each group whose totals changed with them."""

from collections.abc import Sequence

from vintagecheck.detectors.boundaries.changes import BoundaryChange, BoundaryChanges, find_boundary_changes
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.evidence import build_example, cite_rows
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.model.check import Candidate, Findings, Judge, check
from vintagecheck.model.formatting import format_count, format_list, format_number

MAX_LISTED_ROWS = 3


@check(
    "boundary_change",
    "Lost rows came back under new keys: renumbered, merged or split. An error where their totals disagree.",
    "warning",
)
def detect_boundary_changes(comparison: Comparison, judge: Judge) -> Findings:
    if (boundaries := find_boundary_changes(comparison)) is None:
        return
    if agreeing := [change for change in boundaries.changes if not change.broken_totals]:
        yield judge.finding(
            f"{_describe_changes(boundaries, agreeing)}{', and the totals agree' if boundaries.size_variable else ''}. "
            "To compare them row by row, save their keys with --write-crosswalk FILE, and then give --crosswalk FILE.",
            detail=_describe_keys(comparison, boundaries, agreeing[0]),
            **cite_rows(comparison, NEW, boundaries.select_rows(NEW, agreeing)),
        )
    for change in boundaries.changes:
        if change.broken_totals:
            yield _report_disagreement(comparison, judge, boundaries, change)


def _report_disagreement(
    comparison: Comparison, judge: Judge, boundaries: BoundaryChanges, change: BoundaryChange
) -> Candidate:
    names = list(change.broken_totals)
    old, new = change.broken_totals[names[0]]
    return judge.finding(
        f"{_describe_changes(boundaries, [change])}, but the totals of {format_list(names)} do not agree.",
        names[0] if len(names) == 1 else None,
        comparison.levels[change.replacement.level_id],
        value=new / old if old else None,
        severity="error",
        cause="totals_disagree",
        related=tuple(names) if len(names) > 1 else (),
        detail=f"{names[0]} was {format_number(old)} and is {format_number(new)}. "
        + _describe_keys(comparison, boundaries, change),
        **cite_rows(comparison, NEW, boundaries.select_rows(NEW, [change])),
    )


def _describe_changes(boundaries: BoundaryChanges, changes: Sequence[BoundaryChange]) -> str:
    renumbered = [change for change in changes if change.replacement.grouping is None]
    regrouped = [change for change in changes if change.replacement.grouping is not None]
    clauses = []
    if row_count := len(boundaries.select_rows(OLD, renumbered)):
        clauses.append(f"{format_count(row_count, 'row was', 'rows were')} renumbered")
    if regrouped:
        old_count, new_count = (len(boundaries.select_rows(side, regrouped)) for side in (OLD, NEW))
        clauses.append(f"{format_count(old_count, 'row')} became {new_count:,}")
    return " and ".join(clauses)


def _describe_keys(comparison: Comparison, boundaries: BoundaryChanges, change: BoundaryChange) -> str:
    def list_labels(side: int, entities: Ints) -> str:
        rows = boundaries.sides[side].first_rows[entities[:MAX_LISTED_ROWS]].tolist()
        return format_list([build_example(comparison, side, row).label for row in rows], total_count=len(entities))

    return f"Old: {list_labels(OLD, change.replacement.old)}. New: {list_labels(NEW, change.replacement.new)}."
