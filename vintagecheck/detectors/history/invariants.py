"""What held in every earlier step: a count never fell, a column never or always changed, a period was added."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.history.usual import (
    MIN_LONG_HISTORY,
    flag_variables_to_read,
    get_usual_values,
    is_repair,
    with_history,
)
from vintagecheck.metrics.evidence import Evidence, cite_pairs, format_example_labels, gather_pair_cells
from vintagecheck.metrics.paired_column import PairedColumn, map_paired_columns
from vintagecheck.metrics.revision_sizes import compute_column_moves, has_newer_period
from vintagecheck.metrics.step_statistics import count_date_directions, has_same_cells
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.profile.history.model import MIN_STEP_COUNT, History
from vintagecheck.profile.structure import get_structure
from vintagecheck.readers.git import is_git_source


@dataclass(frozen=True)
class InvariantParameters:
    min_rise_count: float = 30
    """Earlier rises of single cells, with no fall, that make a variable cumulative and not a run of luck."""
    min_fall: float = 0.01
    """Cumulative counts are corrected by less as a matter of course."""
    min_broken_fall: float = 0.2
    """A fall of one cell that is an error."""
    min_broken_share: float = 0.5
    """The share of a column's cells whose breaking an invariant is an error."""
    min_cell_count: int = 5
    """Fewer cells may be corrections, whatever their share."""
    min_refreshed_share: float = 0.5
    """A variable is refreshed by every release if at least this share of it changed in each."""


@detector(
    "history_invariant",
    "With history: a count that never fell falls, a date that only advanced goes back, or a column that never "
    "changed changes. A warning where few cells do, by little.",
    Precedence.INVARIANT,
    InvariantParameters(),
)
@with_history
def detect_broken_invariants(
    comparison: Comparison, history: History, judge: Judge, parameters: InvariantParameters
) -> Findings:
    yield from _find_fallen_counts(comparison, history, judge, parameters)
    for name, summary in comparison.summaries.items():
        if summary.changed_count and not summary.is_free_text:
            yield from _find_changed_labels(comparison, history, judge, parameters, name)
    yield from _find_changed_constants(comparison, history, judge, parameters)


def _build_candidate(judge: Judge, name: str, summary: str, cause: str | None, evidence: Evidence) -> Candidate:
    """An error if it has a `cause`, and otherwise a warning."""
    detail = format_example_labels(evidence)
    return judge.finding(
        summary, name, severity="error" if cause else "warning", cause=cause, detail=detail, **evidence
    )


def _find_fallen_counts(
    comparison: Comparison, history: History, judge: Judge, parameters: InvariantParameters
) -> list[Candidate]:
    statistics, risen_steps = comparison.statistics, get_usual_values(comparison, "risen_steps")
    rise_counts = risen_steps * get_usual_values(comparison, "risen_share") * statistics.n
    is_cumulative = (
        (np.nansum(get_usual_values(comparison, "fallen_steps"), axis=1) == 0)
        & (risen_steps >= MIN_STEP_COUNT).any(axis=1)
        & (np.nansum(rise_counts, axis=1) >= parameters.min_rise_count)
        # Where only the newest periods are completed, the rises say nothing about the other cells.
        & (get_usual_values(comparison, "risen_share") >= parameters.min_refreshed_share).any(axis=1)
    )
    has_large_fall = (statistics.new.worst_values < statistics.old.worst_values).any(axis=(1, 2))

    def find_falls(column: PairedColumn) -> Iterator[Candidate]:
        falls = np.where(column.new < column.old, compute_column_moves(column), 0)
        rows = np.flatnonzero(falls > parameters.min_fall)
        if len(rows):
            is_widespread = len(rows) >= max(parameters.min_cell_count, parameters.min_broken_share * len(column))
            is_large = falls.max() > parameters.min_broken_fall and history.step_count >= MIN_LONG_HISTORY
            is_broken = is_widespread or is_large
            cause = "cumulative_fell" if is_broken and not is_repair(history, column) else None
            summary = (
                f"{column.name} only rose in {history.step_count} earlier releases, "
                f"and now {format_count(len(rows), 'cell')} fell."
            )
            yield _build_candidate(judge, column.name, summary, cause, column.cite_rows(rows))

    is_flagged = is_cumulative & (has_large_fall | flag_variables_to_read(comparison))
    return map_paired_columns(comparison, is_flagged, find_falls)


def _find_changed_labels(
    comparison: Comparison, history: History, judge: Judge, parameters: InvariantParameters, name: str
) -> Iterator[Candidate]:
    scopes = [(comparison.variables[name].old_name, None)]
    changed_steps, risen_steps, fallen_steps = (
        history.get_values(f"{kind}_steps", scopes)[0] for kind in ("changed", "risen", "fallen")
    )
    is_advancing = risen_steps >= MIN_STEP_COUNT and fallen_steps == 0
    if not (changed_steps == 0 or (is_advancing and count_date_directions(comparison, name)[1])):
        return
    old, new = gather_pair_cells(comparison, comparison.get_columns(name), np.arange(len(comparison.index)))
    if old.dtype != new.dtype:
        return
    positions = (new < old if is_advancing else new != old).arg_true().to_numpy().astype(np.intp)
    if len(positions) < max(parameters.min_cell_count, parameters.min_broken_share * len(old)) and not is_advancing:
        return
    is_broken = is_advancing and len(positions) >= parameters.min_broken_share * len(old)
    past, present = ("only advanced", "went back") if is_advancing else ("never changed", "did")
    summary = (
        f"{name} {past} in {history.step_count} earlier releases, "
        f"and now {format_count(len(positions), 'cell')} {present}."
    )
    evidence = cite_pairs(comparison, name, positions)
    yield _build_candidate(judge, name, summary, "date_went_back" if is_broken else None, evidence)


def _find_changed_constants(
    comparison: Comparison, history: History, judge: Judge, parameters: InvariantParameters
) -> Iterator[Candidate]:
    """One finding for all numeric variables, because a benchmark revision changes them together."""
    changed_counts, pair_counts = comparison.statistics.changed.sum(axis=1), comparison.statistics.n.sum(axis=1)
    is_flagged = (get_usual_values(comparison, "changed_steps") == 0).all(axis=1) & (
        changed_counts >= np.maximum(parameters.min_cell_count, parameters.min_broken_share * pair_counts)
    )
    if names := tuple(comparison.numeric_variables[index] for index in np.flatnonzero(is_flagged)):
        summary = f"{format_list(names)} never changed in {history.step_count} earlier releases; now most cells did."
        yield judge.finding(summary, names[0], severity="warning", related=names[1:])


@detector(
    "stale_release",
    "With history: the release is a copy of the last one, where each earlier one differed. A warning if it only "
    "lacks the usual new period, or the usual refresh of some variables.",
    Precedence.INVARIANT,
    InvariantParameters(),
)
@with_history
def detect_stale_release(
    comparison: Comparison, history: History, judge: Judge, parameters: InvariantParameters
) -> Findings:
    earlier = f"each of {history.step_count} earlier releases"
    if has_same_cells(comparison):
        # Against a revision, an unchanged file is a commit about something else, and not a release.
        if not (history.identical_step_count or is_git_source(comparison.old.name)):
            old_hash, new_hash = (table.metadata.get("hash") for table in comparison.tables)
            is_copy = old_hash is not None and old_hash == new_hash
            summary = f"No cell differs from the last release, whereas {earlier} had changes. Was it published again?"
            yield judge.finding(summary, severity="error" if is_copy else "warning", cause="stale" if is_copy else None)
        return
    if history.advancing_step_count == history.step_count:
        axes = get_structure(comparison.profile).axes
        if axes and not (len(comparison.index.new.unpaired) and has_newer_period(comparison, axes)):
            yield judge.finding(f"No newer period was added, whereas {earlier} added one.", severity="warning")
    is_refreshed = (get_usual_values(comparison, "least_changed_share") >= parameters.min_refreshed_share).any(axis=1)
    is_frozen = is_refreshed & ~comparison.statistics.changed.any(axis=1) & comparison.statistics.n.any(axis=1)
    if names := tuple(comparison.numeric_variables[index] for index in np.flatnonzero(is_frozen)):
        summary = f"No cell of {format_list(names)} changed, whereas most did in {earlier}."
        yield judge.finding(summary, names[0], severity="warning", related=names[1:])
