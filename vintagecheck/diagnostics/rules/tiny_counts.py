"""A rate falls to zero when the tiny count behind it is revised to zero."""

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.screening import PARAMETERS
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.metrics.features import flag_integer_variables, get_samples
from vintagecheck.model.arrays import NEW
from vintagecheck.model.check import Candidate

MAX_COUNT_VARIABLES = 20
"""How many integer variables are read, of those whose sampled zeros agree best with the rate's."""
MIN_SHARED_ZEROS = 0.9
"""The share of rows in which the rate and the count are either both zero or both not."""


@suppression_rule(
    "tiny_counts", "A rate that fell to zero in rows where a count with the same zeros fell to zero from 20 or less."
)
def explain_tiny_counts(candidate: Candidate, comparison: Comparison) -> str | None:
    finding, name = candidate.finding, str(candidate.finding.variable)
    is_zeroed = finding.cause == "zero_filled" and finding.check in ("outlier", "piled_up")
    if not is_zeroed or candidate.get_new_rows is None or comparison.summaries[name].is_integer:
        return None
    is_cited = np.isin(comparison.index.new.paired, candidate.get_new_rows())
    is_zero = comparison.get_paired_values(name)[1] == 0
    samples = get_samples(comparison, NEW)
    mismatch_counts = ((samples == 0) != (samples[comparison.variable_indexes[name]] == 0)).sum(axis=1)
    integer_indexes = np.flatnonzero(
        flag_integer_variables(comparison)[:, 0] & (comparison.statistics.new.min <= 0).any(axis=1)
    )
    for index in integer_indexes[np.argsort(mismatch_counts[integer_indexes], kind="stable")][
        :MAX_COUNT_VARIABLES
    ].tolist():
        old_counts, new_counts = comparison.get_paired_values(comparison.numeric_variables[index])
        was_tiny = (old_counts != 0) & (np.abs(old_counts) <= PARAMETERS.max_tiny_count)
        is_count_zero = new_counts == 0
        has_same_zeros = (is_zero & is_count_zero).sum() >= MIN_SHARED_ZEROS * (is_zero | is_count_zero).sum()
        if has_same_zeros and (was_tiny & is_count_zero)[is_cited].all():
            return f"It follows {comparison.numeric_variables[index]}, a tiny count that was revised to zero."
    return None
