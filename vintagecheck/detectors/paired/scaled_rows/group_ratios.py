"""Telling a group of rows with a common ratio from the tail of a revision."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from vintagecheck.metrics.paired_column import PairedColumn
from vintagecheck.metrics.row_groups import RowGroup, find_row_group
from vintagecheck.model.arrays import Floats, Mask
from vintagecheck.numerics.quantiles import compute_quantile
from vintagecheck.numerics.ratios import Ratio


@dataclass(frozen=True)
class GroupRatioParameters:
    """A *shift* is the logarithm of a row's ratio. A *stray* moved half as far as the group, and is not in it."""

    min_count: int = 3
    convincing_count: int = 8  # Fewer rows share a ratio by chance, unless it is a power of ten.
    large_count: int = 20
    max_rows_per_other: int = 10  # A group must leave other rows to stand out from.
    max_drift: float = 0.25  # A median shift up to this is the revision itself, and is subtracted.
    limit_margin: float = 0.75  # Of the limit's logarithm, so that noise does not cut a group at the limit in two.
    far_shift: float = 1.6  # Five times. Such rows are tried alone first, so that a revision's tail does not blur them.
    distant_shift: float = 1.3  # Two rows this far out are no tail.
    min_unopposed_share: float = 0.024  # Of the rows; fewer must be twice as many as went the other way.
    min_tail_like_share: float = 0.015  # Of the rows; fewer must not thin out with distance, as a tail does.
    small_count: int = 10  # Fewer rows...
    max_small_spread_share: float = 1 / 8  # ...need a spread under this share of their shift...
    blatant_fold: float = 50  # ...unless they moved this far.
    min_scattered_share: float = 0.02
    min_scattered_steps: int = 5  # Of the last digit, in the median change. Counts that gain 1 or 2 share ratios.
    scattered_per_stray: int = 4
    grouped_per_stray: int = 2
    min_sizeable_share: float = 0.03  # A group this large needs no familiar factor...
    max_stray_share: float = 0.35  # ...and with `large_count` rows, may have strays in this share of the rest.
    max_signed_spread: float = 0.01  # A few signed values fall tenfold by chance, unless their ratio is this tight.
    max_negated_fold: float = 1.5
    max_negated_spreads: tuple[float, float] = (0.15, 0.5)  # The second for a group of `large_count` rows.
    max_signed_negated_spread: float = 0.02
    max_one_signed_fold: float = 2  # Where no value was negative, a rough mirror image is enough.
    max_one_signed_spread: float = 0.7


def find_scaled_rows(
    column: PairedColumn, parameters: GroupRatioParameters, limit: float
) -> tuple[RowGroup, Ratio] | None:
    is_eligible = column.is_large & (column.new != 0)
    eligible_rows = np.flatnonzero(is_eligible)
    eligible_shifts = np.log(np.abs((column.new / column.old).take(eligible_rows)))
    if abs(drift := compute_quantile(eligible_shifts)) < parameters.max_drift:
        eligible_shifts -= drift
    for directed_shifts, is_moved in _iter_moved_rows(parameters, eligible_shifts, limit):
        has_moved = np.zeros(len(column), bool)
        has_moved[eligible_rows.compress(is_moved)] = True
        group = find_row_group(column, has_moved, is_eligible)
        assert group is not None
        for suspect in (group, RowGroup(has_moved, is_series=group.is_series)):
            rows = np.flatnonzero(suspect.is_member & is_eligible)
            if len(eligible_rows) - len(rows) < max(parameters.min_count, len(rows) / parameters.max_rows_per_other):
                continue
            old, new = column.old.take(rows), column.new.take(rows)
            min_change = parameters.min_scattered_steps * column.resolution
            if not suspect.description and compute_quantile(np.abs(new - old)) < min_change:
                continue
            ratio = Ratio.from_values(old, new)
            if _is_common_ratio(column, parameters, ratio, len(rows), limit) and _stands_out(
                parameters, suspect, ratio, directed_shifts, suspect.is_member.take(eligible_rows)
            ):
                return replace(suspect, is_member=_select_members(column, suspect, ratio)), ratio
    return None


def _iter_moved_rows(parameters: GroupRatioParameters, shifts: Floats, limit: float) -> Iterator[tuple[Floats, Mask]]:
    """Yield the shifts signed so that the suspect rows' are positive, and those rows. Both cover the eligible rows."""
    min_shift, eligible_count = parameters.limit_margin * math.log(limit), len(shifts)
    for directed in sorted((shifts, -shifts), key=lambda values: -values.compress(values > min_shift).sum()):
        for has_moved in (directed > parameters.far_shift, directed > min_shift):
            count = int(np.count_nonzero(has_moved))
            if count < parameters.min_count:
                continue
            opposed_count = np.count_nonzero(directed < -compute_quantile(directed.compress(has_moved)) / 2)
            is_unopposed = count >= 2 * opposed_count or count >= parameters.min_unopposed_share * eligible_count
            further_count = np.count_nonzero(directed > 1.5 * min_shift)
            is_apart = further_count >= parameters.convincing_count and 2 * further_count > count
            is_apart = is_apart or np.count_nonzero(directed > parameters.distant_shift) > 1
            if is_unopposed and (is_apart or count >= parameters.min_tail_like_share * eligible_count):
                yield directed, has_moved


def _is_common_ratio(
    column: PairedColumn, parameters: GroupRatioParameters, ratio: Ratio, count: int, limit: float
) -> bool:
    if count < parameters.min_count or not ratio.is_tight or ratio.fold < limit:
        return False
    # No unit turns a sign. Forecasts that gave way to observations may.
    if 2 * ratio.flipped_share > 1 and not ratio.is_power_of_ten:
        return False
    is_far = ratio.fold > parameters.blatant_fold
    if (
        count < parameters.small_count
        and not is_far
        and ratio.spread > parameters.max_small_spread_share * abs(ratio.log)
    ):
        return False
    is_chance = (
        column.is_signed and count < parameters.convincing_count and ratio.spread >= parameters.max_signed_spread
    )
    return not is_chance or (is_far and ratio.is_power_of_ten)


def _stands_out(
    parameters: GroupRatioParameters, group: RowGroup, ratio: Ratio, shifts: Floats, is_inside: Mask
) -> bool:
    """`shifts` and `is_inside` cover the eligible rows."""
    shift, other_shifts = compute_quantile(shifts.compress(is_inside)), np.abs(shifts.compress(~is_inside))
    count, eligible_count = len(shifts) - len(other_shifts), len(shifts)
    if compute_quantile(other_shifts) > shift / 2:
        return False
    is_alike = np.abs(shifts - shift) < shift / 4
    stray_count = int(np.count_nonzero((np.abs(shifts) > shift / 2) & ~(is_inside if group.description else is_alike)))
    if not group.description:
        alike_count = int(is_alike.sum())
        is_numerous = alike_count >= max(parameters.convincing_count, parameters.min_scattered_share * eligible_count)
        is_enough = (
            alike_count >= parameters.min_count if ratio.is_power_of_ten else is_numerous and not group.is_series
        )
        return is_enough and alike_count >= parameters.scattered_per_stray * stray_count
    is_sizeable = count > parameters.min_count and count >= parameters.min_sizeable_share * eligible_count
    # One series revised among many others that were revised as much is a revision.
    is_isolated = count >= parameters.grouped_per_stray * stray_count or (
        is_sizeable and count >= parameters.large_count and stray_count < parameters.max_stray_share * len(other_shifts)
    )
    # A series may be rebased by any factor. A whole period is not, and no rebasing lands on a round one.
    is_telling = count >= parameters.convincing_count and (group.is_period or ratio.is_round)
    may_be_rebased = group.is_series and abs(ratio.factor) not in (2, 0.5)
    return is_isolated and (ratio.is_power_of_ten or is_telling or (is_sizeable and not may_be_rebased))


def _select_members(column: PairedColumn, group: RowGroup, ratio: Ratio) -> Mask:
    """The rows to report, with those that were too small to be eligible."""
    if group.description:
        return group.is_member & (column.old != column.new)
    return np.abs(np.log(np.abs(column.new / column.old)) - ratio.log) < abs(ratio.log) / 2


def find_negated_rows(column: PairedColumn, parameters: GroupRatioParameters) -> RowGroup | None:
    statistics = column.features.statistics
    if not any((side.min[column.variable_index] < 0).any() for side in statistics.sides):
        return None
    is_eligible, has_flipped = column.is_large & (column.new != 0), column.new / column.old < 0
    is_flagged = has_flipped & is_eligible
    group = find_row_group(column, is_flagged, is_eligible) if is_flagged.sum() >= parameters.min_count else None
    for suspect in (group, RowGroup(is_flagged)) if group else ():
        is_inside = suspect.is_member & is_eligible
        ratio = Ratio.from_values(column.old[is_inside], column.new[is_inside])
        is_large_group = bool(suspect.description) and ratio.row_count >= parameters.large_count
        is_mirrored = (
            ratio.fold < parameters.max_negated_fold and ratio.spread < parameters.max_negated_spreads[is_large_group]
        )
        if column.is_signed and ratio.row_count < parameters.convincing_count:
            is_mirrored = is_mirrored and ratio.spread < parameters.max_signed_negated_spread
        is_rough_mirror = (
            ratio.fold < parameters.max_one_signed_fold and ratio.spread < parameters.max_one_signed_spread
        )
        is_majority = ratio.row_count >= parameters.min_count and 2 * is_inside.sum() > is_flagged.sum()
        if is_majority and ratio.is_flipped and (is_mirrored or (is_rough_mirror and column.old.min() >= 0)):
            return replace(suspect, is_member=suspect.is_member & has_flipped)
    return None
