"""The variables that are revised so little that their values identify a row, judged by the sampled pairs."""

from dataclasses import dataclass, replace

import numpy as np

from vintagecheck.detectors.boundaries.entities import Entities
from vintagecheck.detectors.boundaries.parameters import PARAMETERS
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.features import get_samples
from vintagecheck.model.arrays import NEW, OLD, Floats, Mask
from vintagecheck.pairing.reshaping.additivity import infer_additivity
from vintagecheck.profile.roles import get_roles

MAX_UNPAIRED_SAMPLE = 256


@dataclass(frozen=True)
class StableVariable:
    """Differences are natural logarithms of ratios."""

    name: str
    is_additive: bool
    sample: Floats
    """Its values in some old rows."""
    drift: float = 0
    tolerance: float = PARAMETERS.min_tolerance
    error_limit: float = np.inf
    min_material_value: float = 0

    @property
    def variation(self) -> float:
        """The coefficient of variation."""
        return float(np.nanstd(self.sample) / np.nanmean(self.sample))

    def compute_differences(self, old: Floats, new: Floats) -> Floats:
        """NaN where a value is missing or both are zero."""
        return np.abs(np.log(new / old) - self.drift)

    def flag_broken(self, old: Floats, new: Floats) -> Mask:
        is_material = np.maximum(old, new) >= self.min_material_value
        return (self.compute_differences(old, new) > self.error_limit) & is_material


def find_stable_variables(comparison: Comparison, lost: Entities, added: Entities) -> list[StableVariable]:
    """The additive variables come first, each kind in descending order of its total. None is signed or constant."""
    roles, (old, new) = get_roles(comparison.profile), (get_samples(comparison, side) for side in (OLD, NEW))
    indexes = {
        name: index
        for name, index in comparison.variable_indexes.items()
        if roles[name] == "measure" and comparison.summaries[name].old.kind == "number"
    }
    has_pairs = len(comparison.index) >= PARAMETERS.min_sample_size
    samples = {
        name: old[index] if has_pairs else lost.compute_values(name)[:MAX_UNPAIRED_SAMPLE]
        for name, index in indexes.items()
    }
    additive = infer_additivity(samples).additive
    variables = [
        StableVariable(name, name in additive, sample)
        for name, sample in samples.items()
        if (sample > 0).any() and not (sample < 0).any() and np.nanmin(sample) < np.nanmax(sample)
    ]
    if has_pairs:
        measured = (_measure_revisions(comparison, item, new[indexes[item.name]]) for item in variables)
        variables = [variable for variable in measured if variable]
    else:
        variables = [replace(item, drift=_estimate_drift(lost, added, item.name)) for item in variables]
    return sorted(variables, key=lambda variable: (not variable.is_additive, -float(np.nansum(variable.sample))))


def _estimate_drift(lost: Entities, added: Entities, name: str) -> float:
    """Where no rows pair, a small change of the total is taken as the revision of every row."""
    drift = float(np.log(np.nansum(added.compute_values(name)) / np.nansum(lost.compute_values(name))))
    return drift if abs(drift) <= PARAMETERS.max_revision else 0


def _measure_revisions(comparison: Comparison, variable: StableVariable, new: Floats) -> StableVariable | None:
    old = variable.sample
    median = float(np.median(old[old > 0]))
    # Small rows are revised most, and weigh least in a total.
    is_used = (old >= median) & (new > 0)
    if not is_used.any():
        return None
    changes = np.log(new[is_used] / old[is_used])
    drift = float(np.median(changes))
    revisions = np.abs(changes - drift)
    usual = float(np.quantile(revisions, PARAMETERS.revision_quantile))
    if usual > PARAMETERS.max_revision:
        return None
    error_limit = max(np.log(PARAMETERS.min_error_factor), PARAMETERS.error_revision_multiple * float(revisions.max()))
    return StableVariable(
        variable.name,
        variable.is_additive,
        old,
        drift,
        max(PARAMETERS.min_tolerance, PARAMETERS.tolerance_multiple * usual),
        error_limit if len(changes) >= PARAMETERS.min_sample_size else np.inf,
        max(median, PARAMETERS.min_error_count * comparison.summaries[variable.name].is_integer),
    )
