"""The rule for single added cells that leave a steady series."""

import math
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.series.added.anomaly import Anomaly
from vintagecheck.detectors.series.added.empty_periods import compute_share
from vintagecheck.metrics.series_grid import RECENT_STEP_COUNT, SeriesGrid
from vintagecheck.model.arrays import Floats, Mask
from vintagecheck.numerics.quantiles import compute_quantile
from vintagecheck.numerics.ratios import find_power_of_ten, format_factor


@dataclass(frozen=True)
class CellParameters:
    min_step: float = 1.1  # A factor of 3.
    min_step_multiple: float = 3  # Of the series' largest recent or seasonal step.
    signature_margin: float = 0.03  # Added to that step, it is the tolerance of a power of ten or a flipped sign...
    max_signature_tolerance: float = 0.55  # ...up to this, which is a quarter of the distance between two powers.
    min_previous_units: int = 20  # Of the last digit. Smaller counts grow tenfold by chance.
    min_zeroed_units: int = 50  # Of the last digit. Smaller counts reach zero by chance...
    min_zeroed_share: float = 0.5  # ...and so do their rates, which lie below this share of the median series.
    precedent_step_share: float = 0.5  # An old jump of this share of a step is a precedent for it.
    signature_step_share: float = 0.75  # For a step with a signature it takes this share, in the same direction.
    min_steady_history: int = 8
    max_signature_rate: float = 0.05  # Precedents expected in so many added periods, for an error with a signature...
    max_table_rate: float = 0.2  # ...and the same times the number of variables, since each is another chance.
    max_warning_rate: float = 0.5  # For any finding.
    min_long_history: int = 40  # Old periods for each added one, to call a jump without a signature unprecedented.
    long_step_count: int = 60  # Such a jump is held to this many steps...
    min_long_step_multiple: float = 5  # ...and this multiple of their largest.
    min_peer_count: int = 5  # With fewer series, nothing shows whether the whole period had a shock.
    min_solitary_step_multiple: float = 40  # Then it takes this multiple. Shocks seldom come close to it.
    extreme_step: float = 3.7  # A factor of 40, which needs neither peers nor a long history...
    min_extreme_step_multiple: float = 10  # ...in a series this steady. Hyperinflation has smaller steps before it.
    min_shock_share: float = 0.2  # Of the series. If more made unusual steps without a signature, it is a shock.
    min_shock_step: float = 0.2
    min_uneven_count: int = 3  # So many jumps in one direction, with no prevailing signature, have one by chance.


def find_abnormal_cells(
    grid: SeriesGrid, parameters: CellParameters, min_fold: float, variable_count: int
) -> Anomaly | None:
    """A step with the signature of a defect is an error on less evidence than one without. `min_fold` mutes smaller."""
    steps, limits = grid.added_steps, grid.compute_step_limits()
    is_jump = (steps > max(parameters.min_step, math.log(min_fold))) & (steps > parameters.min_step_multiple * limits)
    if not is_jump.any():
        return None
    # A series that has just jumped is no longer steady, so only a larger jump counts after that.
    is_jump &= steps >= np.fmax.accumulate(steps, axis=1)
    rates, signature_rates = _estimate_precedent_rates(grid, parameters)
    # A value near zero has any ratio to the next one.
    min_magnitude = np.maximum(grid.noise_floor / 2, parameters.min_previous_units * grid.resolution)
    ratios = np.where(np.abs(grid.previous) >= min_magnitude, grid.added / grid.previous, np.nan)
    tolerances = np.minimum(limits + parameters.signature_margin, parameters.max_signature_tolerance)
    exponents = np.rint(np.log10(ratios))
    is_power = (exponents != 0) & (np.abs(np.log(ratios) - exponents * math.log(10)) <= tolerances)
    last = np.abs(grid.old[:, -1])
    min_zeroed = max(
        parameters.min_zeroed_units * grid.resolution, parameters.min_zeroed_share * compute_quantile(last[last > 0])
    )
    is_zero = (grid.added == 0) & (np.abs(grid.previous) >= min_zeroed)
    is_negated = np.abs(np.log(-ratios)) <= tolerances
    is_shock = _flag_shocks(grid, limits, is_power | is_zero | is_negated, parameters)
    signatures = [
        is_zero,
        is_negated,
        *(is_power & (exponents == power) for power in np.unique(exponents[is_jump & is_power])),
    ]
    is_uneven = _flag_uneven_jumps(grid, is_jump, signatures, parameters)
    max_rate = min(parameters.max_signature_rate, parameters.max_table_rate / variable_count)
    is_rare = is_jump & (signature_rates <= max_rate) & ~is_shock & ~is_uneven
    if (cells := is_rare & is_power).any():
        return _build_scaled_anomaly(grid, cells, exponents)
    if (cells := is_rare & is_zero).any():
        return Anomaly(grid, cells, "fell from a steady value to zero", "zero_filled")
    if (cells := is_rare & is_negated & (not grid.is_signed)).any():
        return Anomaly(grid, cells, "has the opposite sign to its series", "sign_flipped", -1.0)
    predicate = "is far from the previous values of its series"
    is_extreme = steps > np.maximum(parameters.extreme_step, parameters.min_extreme_step_multiple * limits)
    if (cells := is_jump & is_extreme & ~is_uneven & (rates == 0) & (ratios > 0)).any():
        return Anomaly(grid, cells, predicate, "outlier")
    if (cells := is_rare & (rates == 0) & (ratios > 0) & _flag_isolated_jumps(grid, parameters)).any():
        return Anomaly(grid, cells, predicate, "outlier", may_be_event=True)
    cells = is_jump & (rates <= parameters.max_warning_rate)
    return Anomaly(grid, cells, predicate, None) if cells.any() else None


def _build_scaled_anomaly(grid: SeriesGrid, cells: Mask, exponents: Floats) -> Anomaly:
    distinct = np.unique(exponents[cells])
    factor = find_power_of_ten(float(distinct[0]) * math.log(10), 1) if len(distinct) == 1 else None
    multiple = f"about {format_factor(factor)}" if factor else "a power of ten times"
    return Anomaly(grid, cells, f"is {multiple} the previous value of its series", "scaled", factor)


def _estimate_precedent_rates(grid: SeriesGrid, parameters: CellParameters) -> tuple[Floats, Floats]:
    """For each added cell, how often steady series made a like jump in as many old periods: loosely and closely so."""
    past = grid.past_steps
    series, periods = np.nonzero(past > parameters.precedent_step_share * parameters.min_step)
    earlier = periods[:, None] - np.arange(1, RECENT_STEP_COUNT + 1)
    earlier_steps = np.where(earlier >= 0, past[series[:, None], earlier.clip(min=0)], np.nan)
    sizes, has_history = past[series, periods], np.isfinite(earlier_steps).sum(axis=1) > 1
    limits = np.fmax.reduce(earlier_steps, axis=1, initial=0)
    # A short history cannot show which series are steady, so every large step counts.
    is_short = grid.history_length < parameters.min_steady_history
    is_jump = is_short | (has_history & (sizes > parameters.min_step_multiple * limits))
    was_rise = grid.old[series, periods + 1] > grid.old[series, periods]

    def estimate_rates(is_precedent: Mask, step_share: float) -> Floats:
        jumps = np.sort(sizes[is_precedent])
        return (len(jumps) - np.searchsorted(jumps, step_share * grid.added_steps)) / _count_history_multiples(grid)

    rises, falls = (
        estimate_rates(is_jump & is_same, parameters.signature_step_share) for is_same in (was_rise, ~was_rise)
    )
    return estimate_rates(is_jump, parameters.precedent_step_share), np.where(grid.added > grid.previous, rises, falls)


def _count_history_multiples(grid: SeriesGrid) -> float:
    """Return the number of old steps for each added one."""
    return max(int(np.isfinite(grid.past_steps).sum()), 1) / max(int(np.isfinite(grid.added_steps).sum()), 1)


def _flag_shocks(grid: SeriesGrid, limits: Floats, has_signature: Mask, parameters: CellParameters) -> Mask:
    """Flag the added periods in which many series made unusual steps, each of its own size."""
    is_unusual = grid.added_steps > np.maximum(2 * limits, parameters.min_shock_step)
    shares = compute_share(is_unusual & ~has_signature, np.isfinite(grid.added_steps + limits))
    return (shares > parameters.min_shock_share) & ((is_unusual & ~has_signature).sum(axis=0) > 1)


def _flag_uneven_jumps(grid: SeriesGrid, is_jump: Mask, signatures: list[Mask], parameters: CellParameters) -> Mask:
    """Flag the added periods in which several series all fell or all rose, and no signature fits most of them."""
    counts, rise_counts = is_jump.sum(axis=0), (is_jump & (grid.added > grid.previous)).sum(axis=0)
    prevailing_counts = np.max([(is_jump & signature).sum(axis=0) for signature in signatures], axis=0)
    is_one_way = (rise_counts == 0) | (rise_counts == counts)
    return is_one_way & (counts >= parameters.min_uneven_count) & (prevailing_counts <= counts / 2)


def _flag_isolated_jumps(grid: SeriesGrid, parameters: CellParameters) -> Mask:
    limits = grid.compute_step_limits(parameters.long_step_count, RECENT_STEP_COUNT)
    has_evidence = not grid.is_signed and _count_history_multiples(grid) >= parameters.min_long_history
    has_peers = np.isfinite(grid.added_steps).sum(axis=0) >= parameters.min_peer_count
    multiples = np.where(has_peers, parameters.min_long_step_multiple, parameters.min_solitary_step_multiple)
    return (grid.added_steps > multiples * limits) & has_evidence
