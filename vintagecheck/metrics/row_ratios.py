"""How single rows changed across many variables, beside the usual change of each variable."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features, gather_values
from vintagecheck.model.arrays import Floats, Ints
from vintagecheck.numerics.quantiles import compute_quantile

NOISE_QUANTILE = 0.75


@dataclass(frozen=True)
class UsualChange:
    """Estimated from the sampled pairs."""

    drift: float
    """The median logarithm of new / old."""
    noise: float
    """The NOISE_QUANTILE of the distance from `drift`. Infinite if that many values change sign or become zero."""
    typical_magnitude: float
    """The median magnitude of the old values other than zero."""
    nonzero_share: float


@cache_feature
def estimate_usual_change(features: Features, name: str) -> UsualChange:
    old, new = (np.asarray(side.sample) for side in features.summaries[name].sides)
    is_usable = (np.abs(old) > 0) & np.isfinite(new)
    logs = np.log(new[is_usable] / old[is_usable])
    if not np.isfinite(logs).any():
        return UsualChange(0.0, np.inf, 0.0, 0.0)
    drift = compute_quantile(logs[np.isfinite(logs)])
    distances = np.where(np.isfinite(logs), np.abs(logs - drift), np.inf)
    noise = float(np.sort(distances)[int(NOISE_QUANTILE * (len(distances) - 1))])
    return UsualChange(drift, noise, compute_quantile(np.abs(old[is_usable])), float(is_usable.mean()))


@dataclass(frozen=True)
class RowRatios:
    """Arrays with a row for each variable and a column for each position. Column vectors broadcast against them."""

    names: Sequence[str]
    positions: Ints
    old: Floats
    new: Floats
    logs: Floats
    """The logarithm of new / old, less the variable's drift."""
    rounding_errors: Floats
    """The largest error of `logs` that rounding can cause."""
    noise: Floats
    typical_magnitudes: Floats
    resolutions: Floats

    @classmethod
    def from_features(cls, features: Features, names: Sequence[str], positions: Ints) -> Self:
        old, new = gather_values(features, names, positions)
        changes = [estimate_usual_change(features, name) for name in names]
        drift, noise, typical = np.array([(item.drift, item.noise, item.typical_magnitude) for item in changes]).T[
            ..., None
        ]
        resolutions = np.array([[features.summaries[name].old.resolution] for name in names])
        rounding_errors = resolutions / 2 * (1 / np.abs(old) + 1 / np.maximum(np.abs(new), resolutions + 1e-300))
        return cls(names, positions, old, new, np.log(new / old) - drift, rounding_errors, noise, typical, resolutions)
