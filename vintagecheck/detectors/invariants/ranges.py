"""Values outside the natural range that the old vintage keeps."""

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.evidence import format_example_labels
from vintagecheck.metrics.row_values import cite_new_rows, get_unpaired_values, read_values
from vintagecheck.model.arrays import NEW, OLD, Floats
from vintagecheck.model.check import Findings, Judge, Precedence, check
from vintagecheck.model.formatting import format_count
from vintagecheck.profile.ranges import ValueRange, get_value_ranges


@check(
    "out_of_range",
    "A coordinate or a percentage left its range, or a variable that was never negative is. "
    "A slight excess, and a sign change in a variable that came near zero, are warnings.",
    precedence=Precedence.INVARIANT,
)
def detect_out_of_range(comparison: Comparison, judge: Judge) -> Findings:
    statistics = comparison.statistics
    for name, value_range in get_value_ranges(comparison.profile).items():
        index = comparison.variable_indexes[name]
        # The statistics omit pairs whose old value is missing.
        has_filled_gaps = (statistics.n[index] + statistics.new.nulls[index] < np.diff(comparison.index.bounds)).any()
        extremes = statistics.new.min[index], statistics.new.max[index], get_unpaired_values(comparison, name, NEW)
        if has_filled_gaps or (_measure_excess(np.concatenate(extremes), value_range) > 0).any():
            yield from _check_range(comparison, judge, name, value_range)


def _measure_excess(values: Floats, value_range: ValueRange) -> Floats:
    return np.where(np.isfinite(values), np.maximum(value_range.low - values, values - value_range.high), 0)


def _check_range(comparison: Comparison, judge: Judge, name: str, value_range: ValueRange) -> Findings:
    excess = _measure_excess(read_values(comparison, name, NEW), value_range)
    rows = np.flatnonzero(excess > 0)
    if len(rows) == 0 or (_measure_excess(read_values(comparison, name, OLD), value_range) > 0).any():
        return
    is_defect, evidence = excess.max() > value_range.margin, cite_new_rows(comparison, name, rows, excess[rows])
    yield judge.finding(
        f"{name} was {value_range.description} in the old vintage, and is out of that range in "
        f"{format_count(len(rows), 'row')}.",
        name,
        value=len(rows) / comparison.new.height,
        severity="error" if is_defect else "warning",
        cause="out_of_range" if is_defect else None,
        detail=format_example_labels(evidence),
        **evidence,
    )
