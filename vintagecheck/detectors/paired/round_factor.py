"""A column or block multiplied by a modest round factor, such as 0.75 or 1.25, that the rest of the table lacks.

The `scale` threshold leaves such factors alone, since growth and rebasing reach them. But those land on a round
number only by chance, and move other variables too.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.metrics.covariates import measure_reference_changes
from vintagecheck.metrics.features import Features, get_samples
from vintagecheck.metrics.paired_column import PairedColumn, map_paired_columns
from vintagecheck.metrics.row_groups import RowGroup, find_row_group
from vintagecheck.model.arrays import NEW, OLD, Floats, Mask
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.formatting import format_count, format_location
from vintagecheck.numerics.quantiles import compute_quantile
from vintagecheck.profile.roles import get_roles

MAX_REFERENCE_ROWS = 64


@dataclass(frozen=True)
class RoundFactorParameters:
    """A *shift* is the logarithm of a row's ratio of new to old."""

    factors: tuple[float, ...] = (0.75, 0.8, 0.85, 0.9, 1.1, 1.15, 1.2, 1.25, 1.3, 4 / 3)
    min_count: int = 6
    min_distinct_count: int = 5  # Rows that shared a value share a ratio.
    min_revised_count: int = 12  # A noisy ratio needs more rows than an exact one.
    min_revised_fold: float = 1.2  # And a factor beyond this, which real growth seldom reaches.
    min_common_share: float = 0.6  # Of the rows that moved at least half as far, which lie within a quarter of it.
    exact_tolerance: float = 0.001  # On the shift, beyond rounding.
    max_spread_share: float = 0.125  # Of the shift, for the spread in a revised column. Real growth varies more.
    max_drift: float = 0.05  # The revision that the rest of the table may have added to the factor.
    max_moved_references: float = 0.25  # The share of other variables that may have moved in the same rows.


@detector(
    "round_factor",
    "A column or a block of rows shares a modest round factor, such as 0.75 or 1.25, while the other variables held.",
    Precedence.SERIES,
    RoundFactorParameters(),
    threshold=ThresholdSpec("round-factor", 1.1, "The smallest round factor, up or down, that is reported.", low=1),
)
def detect_round_factor(comparison: Comparison, judge: Judge, parameters: RoundFactorParameters) -> Findings:
    statistics, roles = comparison.statistics, get_roles(comparison.profile)
    has_jumps = statistics.jump_count.sum(axis=1, where=statistics.n > 0) >= parameters.min_count
    has_jumps &= (2 * statistics.jump_count > statistics.changed).any(axis=1)  # Not the tail of a revision.
    is_flagged = has_jumps | _flag_sample_matches(comparison, parameters)
    is_flagged &= np.array([roles[name] == "measure" for name in comparison.numeric_variables], bool)
    return map_paired_columns(comparison, is_flagged, partial(_examine_column, judge, parameters))


def _compute_sample_shifts(features: Features) -> Floats:
    return np.log(get_samples(features, NEW) / get_samples(features, OLD))


def _flag_sample_matches(comparison: Comparison, parameters: RoundFactorParameters) -> Mask:
    """The variables in which most sampled rows that moved far enough lie near one of the factors."""
    shifts = _compute_sample_shifts(comparison)
    is_flagged = np.zeros(len(shifts), bool)
    for target in map(math.log, parameters.factors):
        near_counts = (np.abs(shifts - target) < abs(target) / 4).sum(axis=1)
        moved_counts = (np.abs(shifts) > abs(target) / 2).sum(axis=1)
        is_flagged |= near_counts >= np.maximum(parameters.min_count, parameters.min_common_share * moved_counts)
    return is_flagged


def _examine_column(judge: Judge, parameters: RoundFactorParameters, column: PairedColumn) -> Iterator[Candidate]:
    shifts = np.log(column.new / column.old)
    is_eligible = column.is_large & np.isfinite(shifts)
    has_moved = is_eligible & (
        np.abs(shifts) > math.log(min(max(factor, 1 / factor) for factor in parameters.factors)) / 2
    )
    shift = compute_quantile(shifts[has_moved])
    is_member = is_eligible & (np.abs(shifts - shift) < abs(shift) / 4)
    moved_count = int(np.count_nonzero(is_eligible & (np.abs(shifts) > abs(shift) / 2)))
    if is_member.sum() < max(parameters.min_count, parameters.min_common_share * moved_count):
        return
    is_whole = 2 * is_member.sum() > is_eligible.sum()
    group = RowGroup(is_member) if is_whole else find_row_group(column, is_member, is_eligible)
    drift = _estimate_table_drift(column) if is_whole else compute_quantile(shifts[is_eligible & ~has_moved])
    match = _match_factor(column, parameters, shifts, is_member, drift)
    if group is None or match is None or max(match[0], 1 / match[0]) < judge.limit(column.name) - 1e-9:
        return
    factor, is_exact = match
    is_grouped = group.is_member[is_member].mean() > parameters.min_common_share
    if (is_exact or (is_grouped and not group.is_series)) and not _has_moved_references(
        column, parameters, is_member, shift
    ):
        is_reported = np.abs(shifts - shift) < abs(shift) / 2
        yield _report_rows(
            column, judge, replace(group, is_member=is_reported) if is_grouped else RowGroup(is_reported), factor
        )


def _estimate_table_drift(column: PairedColumn) -> float:
    """The median shift of the other variables."""
    shifts = np.delete(_compute_sample_shifts(column.features), column.variable_index, axis=0)
    return compute_quantile(shifts[np.isfinite(shifts)])


def _match_factor(
    column: PairedColumn, parameters: RoundFactorParameters, shifts: Floats, is_member: Mask, drift: float
) -> tuple[float, bool] | None:
    """The factor that the members share, and whether it holds to the last digit."""
    old, new, shift = column.old[is_member], column.new[is_member], compute_quantile(shifts[is_member])
    if len(np.unique(old)) < parameters.min_distinct_count:
        return None
    factor = min(parameters.factors, key=lambda factor: abs(math.log(factor) - shift))
    tolerances = column.summary.new.resolution / 2 + parameters.exact_tolerance * np.abs(new)
    if np.mean(np.abs(new - factor * old) <= tolerances) > parameters.min_common_share:
        return factor, True
    # In a revised column the factor is known only roughly, so it must be large beside the noise and the drift.
    spread = compute_quantile(np.abs(shifts[column.is_large & (np.abs(shifts - shift) < abs(shift) / 2)] - shift), 0.8)
    factor = min(parameters.factors, key=lambda factor: abs(math.log(factor) + drift - shift))
    is_clear = abs(math.log(factor)) > math.log(parameters.min_revised_fold) and abs(drift) < parameters.max_drift
    misfit = abs(math.log(factor) + drift - shift)
    is_tight = spread < parameters.max_spread_share * abs(shift)
    is_tight = is_tight and misfit <= max(spread, abs(drift), parameters.exact_tolerance)
    return (factor, False) if is_clear and is_tight and len(old) >= parameters.min_revised_count else None


def _has_moved_references(
    column: PairedColumn, parameters: RoundFactorParameters, is_member: Mask, shift: float
) -> bool:
    """Whether other variables moved at least a third as far in the same rows."""
    features, positions = column.features, column.positions[is_member]
    positions = positions[np.argsort(features.index.weights[positions])[:MAX_REFERENCE_ROWS]]
    references = measure_reference_changes(features, positions).select(column.name, np.arange(len(positions)))
    has_moved = 2 * (references.all_differences > abs(shift) / 6).sum(axis=1) > references.has_value.sum(axis=1)
    return int(has_moved.sum()) > parameters.max_moved_references * len(has_moved)


def _report_rows(column: PairedColumn, judge: Judge, group: RowGroup, factor: float) -> Candidate:
    rows = np.flatnonzero(group.is_member)
    level, extent = column.find_level(rows), f"{format_count(len(rows), 'row')} {group.description}".strip()
    return judge.finding(
        f"{format_location(column.name, level)} is {factor:.3g} times its old value in {extent}, "
        "while the other variables held: a weight or an adjustment applied twice?",
        column.name,
        level,
        value=factor,
        cause="scaled",
        factor=factor,
        detail=group.detail,
        **column.cite_rows(rows),
    )
