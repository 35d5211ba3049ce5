"""Columns that are the product of two others and a power of ten. A rate is a product with its terms rearranged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vintagecheck.model.arrays import Floats
from vintagecheck.profile.profile import Profile, cache_in_profile


@dataclass(frozen=True)
class ProductParameters:
    max_variable_count: int = 80  # The search is cubic in the number of variables.
    probe_row_count: int = 24  # Sampled rows on which every triple is tried.
    min_probe_match_count: int = 6
    min_probe_match_share: float = 0.7  # Rounding hides the relation in rows of small values.
    probe_tolerance: float = 0.005  # On the decimal logarithm: about 1%.
    min_distinct_count: int = 10  # A nearly constant factor makes any copy a product.
    min_support: int = 20  # Sampled rows in which rounding leaves the product within `max_uncertainty`.
    max_uncertainty: float = 0.02
    min_factor_spread: float = 5  # Each factor must vary by this multiple of that uncertainty.
    relative_tolerance: float = 1e-4  # For values rounded to significant digits, or stored as float32.


PARAMETERS = ProductParameters()


@dataclass(frozen=True)
class ColumnProduct:
    """`members[0]` equals `scale * members[1] * members[2]`."""

    members: tuple[str, str, str]
    scale: float

    def compute_residuals(self, values: Sequence[Floats]) -> Floats:
        return values[0] - self.scale * values[1] * values[2]

    def compute_tolerances(self, values: Sequence[Floats], resolutions: Sequence[float]) -> Floats:
        """The largest residual that rounding the three members can cause."""
        product, first, second = (np.abs(member) for member in values)
        factor_error = first * resolutions[2] + second * resolutions[1] + resolutions[1] * resolutions[2]
        return (resolutions[0] + self.scale * factor_error) / 2 + PARAMETERS.relative_tolerance * product


@cache_in_profile
def get_column_products(profile: Profile) -> list[ColumnProduct]:
    """The products that hold in the sampled old rows. A caller confirms one on all rows before it reports a break."""
    old = profile.old
    if len(old.numeric_variables) > PARAMETERS.max_variable_count:
        return []
    samples = {
        name: sample
        for name, sample in zip(old.numeric_variables, old.samples, strict=True)
        if len(np.unique(sample)) >= PARAMETERS.min_distinct_count
    }
    return [
        product
        for product in _iter_probe_matches(samples)
        if _is_supported(
            product,
            [samples[name] for name in product.members],
            [old.summaries[name].resolution for name in product.members],
        )
    ]


def _iter_probe_matches(samples: dict[str, Floats]) -> Iterator[ColumnProduct]:
    if not samples:
        return
    names, logs = list(samples), np.log10(np.abs(np.array(list(samples.values()))))
    logs[np.isinf(logs)] = np.nan
    fullest_rows = np.argsort(np.isnan(logs).sum(axis=0), kind="stable")[: PARAMETERS.probe_row_count]
    logs = logs[:, fullest_rows].astype(np.float32)
    first, second = np.triu_indices(len(names), 1)
    pair_logs = logs[first] + logs[second]
    for index, name in enumerate(names):
        exponents = logs[index] - pair_logs
        is_match = np.abs(exponents - np.rint(exponents)) < PARAMETERS.probe_tolerance
        match_counts = is_match.sum(axis=1)
        is_candidate = (match_counts >= PARAMETERS.min_probe_match_count) & (first != index) & (second != index)
        for pair in np.flatnonzero(is_candidate).tolist():
            if match_counts[pair] >= PARAMETERS.min_probe_match_share * np.isfinite(exponents[pair]).sum():
                exponent = round(float(exponents[pair, is_match[pair].argmax()]))
                yield ColumnProduct((name, names[first[pair]], names[second[pair]]), 10.0**exponent)


def _is_supported(product: ColumnProduct, samples: list[Floats], resolutions: list[float]) -> bool:
    residuals, tolerances = product.compute_residuals(samples), product.compute_tolerances(samples, resolutions)
    uncertainties = tolerances / np.abs(samples[0])
    is_informative = uncertainties < PARAMETERS.max_uncertainty
    if (np.abs(residuals) > tolerances).any() or is_informative.sum() < PARAMETERS.min_support:
        return False
    min_spread = PARAMETERS.min_factor_spread * np.median(uncertainties[is_informative])
    return all(np.log(np.abs(sample[is_informative])).std() > min_spread for sample in samples)
