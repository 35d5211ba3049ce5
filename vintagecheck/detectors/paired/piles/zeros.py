"""Rows that became zero. Real zeros are the end of a slide, and about as many rows leave zero as reach it."""

import math
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.paired.piles.pile import Pile
from vintagecheck.numerics.distance import TINY, compute_finite_difference
from vintagecheck.numerics.quantiles import compute_quantile


@dataclass(frozen=True)
class ZeroParameters:
    min_count: int = 2
    min_arrivals_per_departure: float = 1.3
    min_clipped_count: int = 3
    min_clipped_share: float = 0.7  # Of the negative values, for a cap at zero.
    min_steady_share: float = 0.05  # Of rows zeroed, from which small values count too if the rest is steady:
    max_steady_difference: float = 0.1  # nine in ten of the rest moved less than this.
    min_resolution_steps: int = 10  # Smaller values reach zero by rounding or by chance.
    slide_ratio: float = 0.25  # A value that fell below this share of itself is on its way to zero.
    swing_share: float = 0.6  # Where more rows move by this share of their value than reach zero, zero is noise.
    min_typical_share: float = 0.25  # Of zeroed rows at or above the median; noise zeroes only the smallest.
    zeroed_per_revived: int = 3
    zeroed_per_sliding: int = 2
    min_upper_half_ratio: float = 0.75  # Tiny counts: the zeroed rows are about as large as all rows...
    min_surviving_share: float = 0.75  # ...the other rows kept their sum...
    min_z_score: float = 4.5  # ...and arrivals outnumber departures beyond chance.


def classify_zeros(pile: Pile, parameters: ZeroParameters) -> str | None:
    old, new, count = pile.old, pile.new, pile.count
    departure_count = int(np.count_nonzero((old == 0) & (new != 0)))
    if count < max(parameters.min_count, pile.min_count, parameters.min_arrivals_per_departure * departure_count):
        return None
    was_negative = old < 0
    if (
        new.min() == 0
        and was_negative.sum() >= max(parameters.min_clipped_count, count / 2)
        and pile.has_arrived[was_negative].mean() > parameters.min_clipped_share
    ):
        return "capped"
    is_defect = _has_large_sources(pile, parameters) or _is_random_sample(pile, parameters, departure_count)
    return "zero_filled" if is_defect else None


def _has_large_sources(pile: Pile, parameters: ZeroParameters) -> bool:
    old, new, resolution, magnitudes = pile.old, pile.new, pile.column.resolution, np.abs(pile.old)
    median = pile.scope.typical_magnitude
    is_steady = pile.count >= parameters.min_steady_share * len(old) and (
        compute_quantile(compute_finite_difference(old, new)[~pile.has_arrived], 0.9) < parameters.max_steady_difference
    )
    floor = max(0 if is_steady else median / 2, parameters.min_resolution_steps * resolution)
    zeroed_count = int(np.count_nonzero(np.abs(pile.sources) >= floor))
    is_typical = float(np.mean(np.abs(pile.sources) >= median)) >= parameters.min_typical_share
    is_plausible = is_typical or is_steady or resolution == 1 or zeroed_count == pile.count
    if not is_plausible or zeroed_count < max(parameters.min_count, pile.min_count / 2):
        return False
    is_sliding = (magnitudes >= floor) & (new != 0) & (np.abs(new) < parameters.slide_ratio * magnitudes)
    revived_count = int(np.count_nonzero((old == 0) & (np.abs(new) >= floor)))
    is_swinging = (magnitudes >= floor) & (new != 0) & (np.abs(new - old) >= parameters.swing_share * magnitudes)
    return (
        zeroed_count > int(is_swinging.sum())
        and zeroed_count > parameters.zeroed_per_revived * revived_count
        and zeroed_count > parameters.zeroed_per_sliding * int(is_sliding.sum())
    )


def _is_random_sample(pile: Pile, parameters: ZeroParameters, departure_count: int) -> bool:
    if (pile.count - departure_count) / math.sqrt(pile.count + departure_count) <= parameters.min_z_score:
        return False
    magnitudes, median, is_other = np.abs(pile.old), pile.scope.typical_magnitude, ~pile.has_arrived
    upper_share = np.count_nonzero(magnitudes > median) / np.count_nonzero(magnitudes > 0)
    if np.mean(np.abs(pile.sources) > median) < parameters.min_upper_half_ratio * upper_share:
        return False
    surviving_share = float(np.abs(pile.new[is_other]).sum()) / max(float(magnitudes[is_other].sum()), TINY)
    return surviving_share > parameters.min_surviving_share
