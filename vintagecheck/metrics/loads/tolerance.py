"""The difference between two numbers that still passes."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.model.arrays import Floats, Mask
from vintagecheck.model.errors import InputError
from vintagecheck.readers.numbers import parse_share

MAX_PERCENT_SHARE = 1e6
"""A share above 1 must be written with %, because a bare 5 more likely means 5% than 500%."""
ROUNDING_MARGIN = 1e-9
"""Relative. It passes a difference that equals the limit except for floating-point error."""


@dataclass(frozen=True)
class Tolerance:
    relative: float = 0
    absolute: float = 0

    @classmethod
    def from_options(cls, relative: float | str, absolute: float = 0) -> Tolerance:
        share, text = parse_share(relative), str(relative).strip()
        if not (0 <= share <= (MAX_PERCENT_SHARE if text.endswith("%") else 1) and absolute >= 0):
            raise InputError(
                f"--tolerance {text} must be a share such as 0.05 or 5%, and no tolerance can be negative."
            )
        return cls(share, absolute)

    @property
    def is_zero(self) -> bool:
        return not (self.relative or self.absolute)

    def is_exceeded(self, delta: Floats, base: Floats, rounding_error: Floats | float = 0) -> Mask:
        with np.errstate(invalid="ignore"):
            limit = self.absolute + (self.relative * np.abs(base) if self.relative else 0)
            return ~(np.abs(delta) <= limit * (1 + ROUNDING_MARGIN) + rounding_error) | np.isinf(delta)
