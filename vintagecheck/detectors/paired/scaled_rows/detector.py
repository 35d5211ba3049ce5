"""Some rows of a column that were multiplied or negated, while the rest were not."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.paired.column_scale import SCALE
from vintagecheck.detectors.paired.scaled_rows.group_ratios import (
    GroupRatioParameters,
    find_negated_rows,
    find_scaled_rows,
)
from vintagecheck.detectors.screening import flag_heavy_tails, flag_large_changes
from vintagecheck.metrics.paired_column import PairedColumn, map_paired_columns
from vintagecheck.metrics.row_groups import RowGroup, find_row_group
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count, format_location
from vintagecheck.numerics.quantiles import compute_quantile
from vintagecheck.numerics.ratios import Ratio, format_factor

FLOAT_TOLERANCE = 1e-9


@dataclass(frozen=True)
class ScaledRowParameters:
    min_jump_share: float = 0.005  # Screens, together with a large change.
    min_group_jump_count: int = 6  # A period or a series is a small share of a panel:
    min_group_jump_share: float = 0.001
    min_moved_share_of_changed: float = 0.8  # Or nothing else changed.
    min_exact_count: int = 4
    min_exact_share: float = 0.8  # Of the changed rows.
    min_exact_distinct_count: int = 3  # Rows that shared a value share a ratio.
    min_group_share: float = 0.9  # Of the exact rows, for the group to describe them.
    blatant_fold: float = 50  # A power of ten beyond it has no innocent explanation.
    ratios: GroupRatioParameters = field(default_factory=GroupRatioParameters)


@detector(
    "scaled_rows",
    "A block, a group or a scattering of rows has a tight common ratio or a flipped sign.",
    Precedence.ROW_GROUP,
    ScaledRowParameters(),
    threshold=SCALE,
)
def detect_scaled_rows(comparison: Comparison, judge: Judge, parameters: ScaledRowParameters) -> Findings:
    statistics, sizes = comparison.statistics, comparison.statistics.n
    moved_counts = np.maximum(statistics.jump_count, statistics.tail_share * sizes)
    has_several = (statistics.far_share * sizes > 1) | (moved_counts >= parameters.min_jump_share * sizes)
    has_group = statistics.jump_count >= np.maximum(
        parameters.min_group_jump_count, parameters.min_group_jump_share * sizes
    )
    has_group |= moved_counts >= np.maximum(
        parameters.min_exact_count, parameters.min_moved_share_of_changed * statistics.changed
    )
    is_flagged = flag_large_changes(comparison) & has_several.any(axis=1)
    is_flagged |= (flag_heavy_tails(comparison) | has_group).any(axis=1)
    return map_paired_columns(comparison, is_flagged, partial(_examine_column, judge, parameters))


def _examine_column(judge: Judge, parameters: ScaledRowParameters, column: PairedColumn) -> Iterator[Candidate]:
    limit = judge.limit(column.name)
    if match := _find_exact_ratio(column, parameters, limit):
        group, factor, ratio = match
        yield _report_group(column, judge, group, "scaled", factor, is_exact=ratio.is_power_of_ten)
    elif scaled := find_scaled_rows(column, parameters.ratios, limit):
        group, ratio = scaled
        is_blatant = ratio.is_power_of_ten and ratio.fold > parameters.blatant_fold
        yield _report_group(column, judge, group, "scaled", ratio.factor, is_exact=is_blatant)
    elif negated := find_negated_rows(column, parameters.ratios):
        yield _report_group(column, judge, negated, "sign_flipped", -1.0, is_exact=True)


def _find_exact_ratio(
    column: PairedColumn, parameters: ScaledRowParameters, limit: float
) -> tuple[RowGroup, float, Ratio] | None:
    """In a column that was not otherwise revised, one exact ratio shows even among small numbers."""
    is_changed = column.old != column.new
    if not parameters.min_exact_count <= np.count_nonzero(is_changed) <= len(column) / 2:
        return None
    ratios = column.new[is_changed] / column.old[is_changed]
    factor = compute_quantile(ratios)
    if not 0 < abs(factor) < math.inf or max(factor, 1 / factor) < limit:
        return None
    is_exact = is_changed.copy()
    is_exact[is_changed] = np.abs(ratios / factor - 1) < FLOAT_TOLERANCE
    is_common = is_exact.sum() >= parameters.min_exact_share * len(ratios)
    if not is_common or len(np.unique(column.old[is_exact])) < parameters.min_exact_distinct_count:
        return None
    group = find_row_group(column, is_changed, column.old != 0)
    ratio = Ratio(math.log(abs(factor)), 0, float(factor < 0), len(ratios))
    # A series may be rebased by any factor, but no rebasing lands on a round one.
    if group and group.is_series and not (ratio.is_round or ratio.is_power_of_ten):
        return None
    is_described = group and group.is_member[is_exact].mean() > parameters.min_group_share
    return replace(group, is_member=is_exact) if group and is_described else RowGroup(is_exact), factor, ratio


def _report_group(
    column: PairedColumn, judge: Judge, group: RowGroup, cause: str, factor: float, is_exact: bool
) -> Candidate:
    rows = np.flatnonzero(group.is_member)
    level = column.find_level(rows)
    predicate = f"is {format_factor(factor)} its old value" if cause == "scaled" else "has the opposite sign"
    extent = f"{format_count(len(rows), 'row')} {group.description}".strip()
    return judge.finding(
        f"{format_location(column.name, level)} {predicate} in {extent}: a second source?",
        column.name,
        level,
        value=factor,
        cause=cause,
        factor=factor,
        is_exact=is_exact,
        detail=group.detail,
        **column.cite_rows(rows),
    )
