"""Rows that jumped to one value other than zero or a code: a cap, an imputed mean or a default."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.paired.piles.pile import Pile
from vintagecheck.model.arrays import Floats, Mask
from vintagecheck.numerics.quantiles import compute_quantile

GRID_TOLERANCE = 1e-3
FLOAT_RESOLUTION = 1e-6
"""The resolution assumed for unrounded floats, as a share of the value."""


@dataclass(frozen=True)
class DefaultValueParameters:
    """A *step* is the unit of the column's last digit."""

    fine_value_steps: int = 100  # Two rows seldom meet at a value of more steps...
    min_coarse_count: int = 4  # ...and this many are needed at a coarser one.
    min_source_count: int = 3  # Rows that shared a value will still share one, so they need distinct old values.
    sizeable_count: int = 8  # So many rows do not meet by an ordinary revision.
    crowded_value: int = 2  # Small counts crowd onto 1 and 2 by nature...
    max_small_median: int = 20  # ...in a column with a median up to this.
    neighbour_count: int = 3  # Distinct values on each side, whose frequency a spike must exceed...
    spike_multiple: int = 3  # ...by this multiple.
    max_repeat_share: float = 0.1  # In a column that repeats fewer values than this...
    max_coincidence_probability: float = 1e-3  # ...a pile is improbable at this probability.
    min_source_spread: float = 0.05  # Of the value. A few rows that were nearly equal meet by chance.
    min_unchanged_share: float = 0.9  # A cap is plain where this share of the other rows did not change.
    cut_multiple: float = 3  # Or where a row fell by this multiple of a usual revision.
    distance_multiples: tuple[int, int] = (5, 2)  # Of the way that real rows arrive from; in a small and a large pile.
    large_count: int = 20
    large_share: float = 0.04
    min_distance_share: float = 0.2  # Of the value itself, or of the interquartile range.
    min_share: float = 0.005
    center_tolerance: float = 0.15  # A value this near the mean or median was imputed.


def classify_default_value(pile: Pile, parameters: DefaultValueParameters) -> str | None:
    step = pile.column.resolution or abs(pile.value) * FLOAT_RESOLUTION
    is_off_grid = pile.column.resolution > 0 and bool(_flag_off_grid(np.array([pile.value]), step)[0])
    if _is_coincidence(pile, parameters, step, is_off_grid):
        return None
    is_spike = _is_frequency_spike(pile, parameters)
    is_improbable = is_spike and _is_improbable(pile, parameters)
    if _is_cap(pile, parameters, is_spike, is_off_grid or is_improbable):
        return "capped"
    is_only_off_grid = is_off_grid and _flag_off_grid(pile.new[~pile.has_arrived], step).sum() <= pile.count / 10
    is_spread = np.ptp(pile.sources) > parameters.min_source_spread * abs(pile.value)
    is_improbable = is_improbable and bool(is_spread or pile.count >= parameters.sizeable_count)
    if not (is_only_off_grid or is_improbable or (is_spike and _has_distant_sources(pile, parameters, step))):
        return None
    centers = np.array([pile.old.mean(), compute_quantile(pile.old), pile.new.mean(), compute_quantile(pile.new)])
    is_central = np.abs(centers - pile.value) <= parameters.center_tolerance * np.abs(centers) + step / 2
    return "imputed" if is_central.any() else "piled_up"


def _flag_off_grid(values: Floats, step: float) -> Mask:
    return np.abs(values / step - np.rint(values / step)) > GRID_TOLERANCE


def _is_coincidence(pile: Pile, parameters: DefaultValueParameters, step: float, is_off_grid: bool) -> bool:
    is_fine = is_off_grid or abs(pile.value) > parameters.fine_value_steps * step
    if pile.count < max(pile.min_count, 2 if is_fine else parameters.min_coarse_count):
        return True
    min_source_count = parameters.min_source_count - (is_off_grid or pile.count > parameters.min_coarse_count + 1)
    if len(np.unique(pile.sources)) < min(pile.count, min_source_count):
        return True
    is_small_count = step == 1 and abs(pile.value) <= parameters.crowded_value and not is_off_grid
    is_revised = pile.column.changed_count > 2 * pile.count
    return is_small_count and is_revised and compute_quantile(np.abs(pile.old)) <= parameters.max_small_median


def _is_frequency_spike(pile: Pile, parameters: DefaultValueParameters) -> bool:
    """Whether the value is now far more frequent than it was, and than the values beside it."""
    values, counts = pile.scope.new_frequencies
    index, width = int(np.searchsorted(values, pile.value)), parameters.neighbour_count
    neighbour_counts = np.delete(counts[max(index - width, 0) : index + width + 1], min(index, width))
    multiple = parameters.spike_multiple - (int(counts[index]) <= parameters.spike_multiple)
    return int(counts[index]) >= multiple * max(compute_quantile(neighbour_counts, 0.7), pile.old_count, 1)


def _is_improbable(pile: Pile, parameters: DefaultValueParameters) -> bool:
    """Whether values repeat so seldom, in the old column and the rest of the new, that this many cannot by chance."""
    if pile.count < parameters.min_coarse_count - (
        abs(pile.value) >= parameters.fine_value_steps**2 * pile.column.resolution
    ):
        return False
    (old_values, _), (new_values, _) = pile.scope.old_frequencies, pile.scope.new_frequencies
    is_value_elsewhere = np.count_nonzero(pile.new == pile.value) > pile.count
    other_distinct_count = len(new_values) - (not is_value_elsewhere)
    repeat_share = 1 - min(len(old_values) / len(pile.old), other_distinct_count / max(len(pile.new) - pile.count, 1))
    if repeat_share >= parameters.max_repeat_share:
        return False
    return len(pile.old) * (2 * repeat_share) ** (pile.count - 1) < parameters.max_coincidence_probability


def _is_cap(pile: Pile, parameters: DefaultValueParameters, is_spike: bool, is_certain: bool) -> bool:
    """Whether the value is the new maximum or minimum, and most of the pile came from beyond it."""
    old, new, value, is_other = pile.old, pile.new, pile.value, ~pile.has_arrived
    direction = 1 if value == new.max() else -1 if value == new.min() else 0
    if 2 * np.count_nonzero((pile.sources - value) * direction > 0) < pile.count:
        return False
    if is_certain or (is_other.any() and np.mean((old == new)[is_other]) > parameters.min_unchanged_share):
        return True
    revisions = np.abs(new - old)[is_other] / np.maximum(np.abs(old[is_other]), abs(value) / 2)
    usual_change = compute_quantile(revisions, 0.8) * max(abs(value), pile.column.resolution)
    is_cut = (
        pile.count >= parameters.sizeable_count
        or np.abs(pile.sources - value).max() > parameters.cut_multiple * usual_change
    )
    old_edge_count = int(np.count_nonzero(old == (old.max() if direction > 0 else old.min())))
    return bool(is_spike and is_cut and pile.count >= max(parameters.min_source_count, 2 * old_edge_count))


def _has_distant_sources(pile: Pile, parameters: DefaultValueParameters, step: float) -> bool:
    """Real rows arrive at a value from nearby, as they do at the values around it."""
    old, value, count, is_other = pile.old, pile.value, pile.count, ~pile.has_arrived
    distance, other_changes = compute_quantile(np.abs(pile.sources - value)), np.abs(pile.new - old)[is_other]
    is_large = count > parameters.large_share * len(old)
    if count < max(parameters.min_source_count, parameters.min_share * len(old)):
        return False
    if is_large and count > parameters.large_count and distance > parameters.min_distance_share * abs(value):
        return True
    nearby_changes = other_changes[np.abs(pile.new[is_other] - value) <= abs(value) / 2]
    usual_change = compute_quantile(
        nearby_changes if len(nearby_changes) > parameters.min_coarse_count else other_changes
    )
    interquartile_range = compute_quantile(old, 0.75) - compute_quantile(old, 0.25)
    return bool(
        distance > parameters.distance_multiples[count > parameters.large_count] * usual_change
        and distance > parameters.min_distance_share * min(abs(value), interquartile_range)
        and (abs(value) > parameters.max_small_median * step or count >= parameters.sizeable_count)
        and (is_large or parameters.spike_multiple * count > np.count_nonzero(other_changes >= distance))
    )
