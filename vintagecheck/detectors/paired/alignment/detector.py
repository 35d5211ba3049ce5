"""Selecting the columns that may be misaligned, and naming the way in which they are."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from vintagecheck.detectors import screening
from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.paired.alignment.shifts import ShiftParameters, find_shift, flag_suspect_lags
from vintagecheck.detectors.paired.alignment.shuffled_levels import ShuffledLevelParameters, is_shuffled_level
from vintagecheck.detectors.paired.alignment.shuffled_rows import (
    ShuffledRowParameters,
    find_permuted_rows,
    find_shuffled_rows,
)
from vintagecheck.metrics.evidence import cite_pairs
from vintagecheck.metrics.paired_column import PairedColumn, map_paired_columns
from vintagecheck.model.arrays import Ints, Mask
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.formatting import format_count, format_location
from vintagecheck.numerics.distance import compute_relative_difference
from vintagecheck.numerics.permutations import has_identical_values


@dataclass(frozen=True)
class AlignmentParameters:
    chance_z_score: float = 1.8  # A small level that was shuffled still correlates by this many standard errors...
    max_collapsed_spearman: float = 0.75  # ...up to this.
    min_level_sizes: tuple[int, int] = (6, 15)  # The second among many levels.
    min_changed_count: int = 6  # Screens for rows that traded values: this many changed...
    changed_per_ks_row: int = 3  # ...and this many times as many as the KS distance accounts for.
    min_jump_count: int = 3
    min_jump_share: float = 1 / 300
    min_moved_nulls: int = 2  # Missing cells that moved: this many left and arrived...
    max_null_imbalance: float = 0.2  # ...in numbers that differ by this share at most.
    shifts: ShiftParameters = field(default_factory=ShiftParameters)
    levels: ShuffledLevelParameters = field(default_factory=ShuffledLevelParameters)
    rows: ShuffledRowParameters = field(default_factory=ShuffledRowParameters)


@detector(
    "misaligned",
    "The distribution holds while the pairing collapses: values were shuffled, or shifted by a row or a period.",
    Precedence.ALIGNMENT,
    AlignmentParameters(),
    threshold=ThresholdSpec(
        "misalignment", 0.3, "The Spearman coefficient under which a large level counts as shuffled.", -1, 1
    ),
)
def detect_misalignment(comparison: Comparison, judge: Judge, parameters: AlignmentParameters) -> Findings:
    statistics, sizes, changed = comparison.statistics, comparison.statistics.n, comparison.statistics.changed
    limits = judge.get_limits(comparison.numeric_variables, comparison.levels) + parameters.chance_z_score / np.sqrt(
        sizes
    )
    is_collapsed = statistics.spearman < np.minimum(limits, parameters.max_collapsed_spearman)
    is_collapsed &= sizes >= parameters.min_level_sizes[screening.has_many_levels(comparison)]
    min_changed = np.maximum(
        parameters.min_changed_count, parameters.changed_per_ks_row * statistics.ks_statistic * sizes
    )
    has_same_values = (changed >= min_changed) & (2 * changed < sizes) & ~screening.flag_tiny_counts(comparison)
    has_same_values |= (statistics.ks_statistic == 0) & (changed > 1)
    has_jumps = statistics.jump_count >= np.maximum(parameters.min_jump_count, parameters.min_jump_share * sizes)
    is_flagged = (is_collapsed | has_same_values | screening.flag_heavy_tails(comparison)).any(axis=1)
    is_flagged |= screening.flag_large_changes(comparison) & has_jumps.any(axis=1)
    is_flagged |= flag_suspect_lags(comparison, parameters.shifts).any(axis=1)
    yield from _detect_moved_nulls(comparison, judge, parameters)
    yield from map_paired_columns(
        comparison, np.asarray(is_flagged), partial(_examine_column, judge, parameters, is_collapsed)
    )


def _examine_column(
    judge: Judge, parameters: AlignmentParameters, is_collapsed: Mask, column: PairedColumn
) -> Iterator[Candidate]:
    if shift := find_shift(column, parameters.shifts):
        lag, rows = shift
        question = f"shifted {'down' if lag > 0 else 'up'} by {format_count(abs(lag), 'row')}?"
        yield _report_rows(column, judge, rows, question, lag)
        return
    statistics, index = column.features.statistics, column.variable_index
    collapsed_levels = np.flatnonzero(is_collapsed[index]).tolist()
    if levels := [level for level in collapsed_levels if is_shuffled_level(column, parameters.levels, level)]:
        # The few rows of upper levels show a shuffle only by how far they moved.
        is_shuffled = np.isin(np.arange(len(column.features.levels)), levels) | (statistics.smape[index] > 1)
        rows = np.flatnonzero(np.repeat(is_shuffled, np.diff(column.level_bounds)) & (column.differences > 0))
        yield _report_rows(
            column, judge, rows, "sorted or joined apart from the key?", statistics.spearman[index, levels[-1]]
        )
    elif (permuted := find_permuted_rows(column, parameters.rows)) is not None:
        yield _report_rows(column, judge, permuted, "shuffled among themselves?", 0)
    elif (shuffled := find_shuffled_rows(column, parameters.rows)) is not None:
        yield _report_rows(column, judge, shuffled, "shuffled among themselves?", 0, is_exact=False)


def _report_rows(
    column: PairedColumn, judge: Judge, rows: Ints, question: str, value: float, is_exact: bool = True
) -> Candidate:
    level = column.find_level(rows)
    extent = format_count(len(rows), "row")
    summary = f"{format_location(column.name, level)} has its values on the wrong rows, in {extent}: {question}"
    return judge.finding(
        summary, column.name, level, value=value, cause="misaligned", is_exact=is_exact, **column.cite_rows(rows)
    )


def _detect_moved_nulls(comparison: Comparison, judge: Judge, parameters: AlignmentParameters) -> Iterator[Candidate]:
    """In a column with missing cells, values that left their rows and appeared in others."""
    statistics = comparison.statistics
    lost, gained = (len(comparison.index) - (side.nulls + statistics.n).sum(axis=1) for side in statistics.sides)
    is_balanced = np.abs(lost - gained) <= parameters.max_null_imbalance * (lost + gained)
    for index in np.flatnonzero((np.minimum(lost, gained) >= parameters.min_moved_nulls) & is_balanced).tolist():
        name = comparison.numeric_variables[index]
        old, new = comparison.get_paired_values(name)
        changed = np.flatnonzero(compute_relative_difference(old, new))
        if has_identical_values(*(values[np.isfinite(values)] for values in (old[changed], new[changed]))):
            summary = (
                f"{name} has its values on the wrong rows, in {format_count(len(changed), 'row')}: its gaps moved too."
            )
            yield judge.finding(
                summary, name, cause="misaligned", is_exact=True, **cite_pairs(comparison, name, changed)
            )
