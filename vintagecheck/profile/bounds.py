"""Columns that never exceed another one, as a part never exceeds its whole."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.profile.profile import Profile, cache_in_profile
from vintagecheck.profile.roles import get_roles


@dataclass(frozen=True)
class BoundParameters:
    max_variable_count: int = 200  # The search is quadratic in the number of variables.
    min_support: int = 100  # Sampled rows in which both are positive.
    min_reach: float = 0.7  # The largest ratio. A column that stays far below another is merely smaller.
    min_correlation: float = 0.7  # Of the logarithms: a part grows with its whole.


PARAMETERS = BoundParameters()


@cache_in_profile
def get_upper_bounds(profile: Profile) -> dict[str, str]:
    """Each variable's tightest bound in the sampled old rows. A caller confirms one on all rows before it reports."""
    old, roles = profile.old, get_roles(profile)
    if len(old.numeric_variables) > PARAMETERS.max_variable_count:
        return {}
    samples = {
        name: sample
        for name, sample in zip(old.numeric_variables, old.samples, strict=True)
        if roles[name] == "measure" and (sample > 0).sum() >= PARAMETERS.min_support and not (sample < 0).any()
    }
    names, matrix, bounds = list(samples), np.array(list(samples.values())), {}
    for name, sample in samples.items():
        is_bound = ~(sample > matrix).any(axis=1) & (sample < matrix).any(axis=1)
        indexes = np.flatnonzero(is_bound)
        ratios = sample / matrix[indexes]
        is_reached = (np.fmax.reduce(ratios, axis=1) >= PARAMETERS.min_reach) & (
            (ratios > 0).sum(axis=1) >= PARAMETERS.min_support
        )
        if is_reached.any():
            index = indexes[is_reached][np.nanmean(ratios[is_reached], axis=1).argmax()]
            is_positive = (sample > 0) & (matrix[index] > 0)
            if (
                np.corrcoef(np.log([sample[is_positive], matrix[index, is_positive]]))[0, 1]
                >= PARAMETERS.min_correlation
            ):
                bounds[name] = names[index]
    return bounds
