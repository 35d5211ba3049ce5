"""Whether some rows share a ratio of new to old, and whether it is a familiar one."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from vintagecheck.model.arrays import Floats
from vintagecheck.model.formatting import format_number
from vintagecheck.numerics.quantiles import compute_quantile

# Repeated rows, periods of time, and conversions of distance, mass, area, volume, energy and carbon.
FAMILIAR_FACTORS = (
    *(2, 3, 4, 7, 12, 24, 52, 60, 365, 3600),
    *(1.609, 1.852, 2.205, 2.471, 2.54, 2.59, 3.281, 3.664, 3.785, 4.184),
)
LARGE_SAMPLE_SIZE = 40
"""A larger sample uses the upper half of its rows by magnitude, and a smaller one the upper 80%."""
SMALL_SAMPLE_SIZE = 20
"""Fewer integers than this get at least the spread of Poisson noise."""
SPREAD_QUANTILE, SPREAD_Z_SCORE = 0.8, 1.28
"""For normal noise, this quantile of the absolute deviations is this many standard deviations."""
MAX_LOG = 700
MIN_LOG_TO_SPREAD = ((30, 2.5), (5, 3.5), (0, 5))
"""From each fold up, how many spreads a tight ratio lies from 1. One that is far from 1 may be looser."""
POWER_OF_TEN_TOLERANCE = 0.14
"""On the natural logarithm, for each power: a factor of 10 may be 15% off."""
MAX_ROUND_SPREAD = 0.03
MIN_FLIPPED_SHARE = 0.9


def find_power_of_ten(log_ratio: float, tolerance: float) -> float | None:
    """The power of ten, other than 1, whose natural logarithm is within `tolerance` of `log_ratio`."""
    exponent = round(log_ratio / math.log(10))
    return 10.0**exponent if exponent and abs(log_ratio - exponent * math.log(10)) <= tolerance else None


@dataclass(frozen=True)
class Ratio:
    log: float
    """The median logarithm of abs(new / old)."""
    spread: float
    """A robust standard deviation of that logarithm."""
    flipped_share: float
    row_count: int

    @classmethod
    def from_values(cls, old: Floats, new: Floats) -> Self:
        """From the rows of larger magnitude, in which rounding and chance matter least."""
        is_usable, magnitudes = (old != 0) & (new != 0), np.abs(old)
        skipped_share = 0.5 if np.count_nonzero(is_usable) > LARGE_SAMPLE_SIZE else 0.2
        is_usable &= magnitudes >= compute_quantile(magnitudes.compress(is_usable), skipped_share)
        old, new = old.compress(is_usable), new.compress(is_usable)
        ratios = new / old
        logs = np.log(np.abs(ratios)).clip(-MAX_LOG, MAX_LOG)
        center, row_count = compute_quantile(logs), max(len(logs), 1)
        # A few rows agree by chance, the more so where they are small counts.
        spread = compute_quantile(np.abs(logs - center), SPREAD_QUANTILE) / SPREAD_Z_SCORE * (1 + 4 / row_count)
        smaller = np.minimum(np.abs(old), np.abs(new))
        if 0 < len(logs) < SMALL_SAMPLE_SIZE and (smaller == np.rint(smaller)).all():
            spread = max(spread, 1.5 / math.sqrt(compute_quantile(smaller) * row_count))
        return cls(center, spread, int(np.count_nonzero(ratios < 0)) / row_count, len(logs))

    @property
    def fold(self) -> float:
        """How many times larger or smaller, from 1 up."""
        return math.exp(abs(self.log))

    @property
    def is_tight(self) -> bool:
        return self.spread <= abs(self.log) / next(
            multiple for fold, multiple in MIN_LOG_TO_SPREAD if self.fold >= fold
        )

    @property
    def is_flipped(self) -> bool:
        return self.flipped_share > MIN_FLIPPED_SHARE

    @property
    def is_power_of_ten(self) -> bool:
        tolerance = POWER_OF_TEN_TOLERANCE * round(math.log10(self.fold)) + 0.75 * self.spread
        return find_power_of_ten(self.log, tolerance) is not None

    @property
    def is_round(self) -> bool:
        """Whether it is a familiar factor, more nearly than a rebasing would be by chance."""
        tolerance = 0.001 + self.spread / 3
        is_familiar = any(abs(self.fold / factor - 1) < tolerance for factor in (*FAMILIAR_FACTORS, 5))
        return self.spread < MAX_ROUND_SPREAD and is_familiar

    @property
    def factor(self) -> float:
        """The familiar factor that it is close to, or else itself to three digits."""
        fold = min(FAMILIAR_FACTORS, key=lambda factor: abs(math.log(factor / self.fold)))
        if self.is_power_of_ten:
            fold = 10.0 ** round(math.log10(self.fold))
        elif abs(math.log(fold / self.fold)) > min(0.01 + self.spread, 0.08 if fold == round(fold) else 0.03):
            fold = float(f"{self.fold:.3g}")
        return (fold if self.log > 0 else 1 / fold) * (-1 if self.is_flipped else 1)


def format_factor(factor: float) -> str:
    """Completes "X is ... its old value"."""
    if abs(factor) >= 1:
        return f"{format_number(factor)} times"
    return f"{'-' * (factor < 0)}1/{format_number(1 / abs(factor))} of"
