"""Numbers that stand for a missing value, such as -999."""

import re

import numpy as np

from vintagecheck.model.arrays import Floats

_INTEGER_LIMITS = (2147483647, 2147483648, 32767, 32768, 65535)
_SENTINEL = re.compile(
    r"-[1789]|-?9{2,}[789]?(\.9+)?|-(8{2,}|7{2,})|-([1-6])\3{5,}|" + f"-?({'|'.join(map(str, _INTEGER_LIMITS))})"
)
_MIN_NINES_LOG_FRACTION = 0.995  # The fractional part of log10(99), rounded down.
_MAX_EXACT_LOG_VALUE = 1e9  # The logarithm of many more nines rounds to an integer.
MIN_DISTINCTIVE_MAGNITUDE = 99
"""Shorter codes, such as -1 and -9, are also ordinary values."""


def is_sentinel(value: float) -> bool:
    """Whether `value` is spelled like a missing-value code, or is the limit of an integer type."""
    return bool(_SENTINEL.fullmatch(f"{value:.15g}"))


def select_sentinels(values: Floats) -> list[float]:
    """`is_sentinel` for many values. Only the few that could match are formatted."""
    may_match = (values < 0) | (np.log10(np.maximum(values, 1)) % 1 > _MIN_NINES_LOG_FRACTION)
    may_match |= np.isin(values, _INTEGER_LIMITS) | (values > _MAX_EXACT_LOG_VALUE)
    return list(filter(is_sentinel, values[may_match].tolist()))


def is_distinctive(value: float) -> bool:
    return abs(value) >= MIN_DISTINCTIVE_MAGNITUDE


def is_out_of_range(value: float, low: float, high: float, margin: float = 0.5) -> bool:
    """Whether `value` is negative where none was, or is distinctive and `margin` widths beyond [low, high]."""
    extension = margin * (high - low)
    return bool(value < 0 <= low or (is_distinctive(value) and not low - extension <= value <= high + extension))
