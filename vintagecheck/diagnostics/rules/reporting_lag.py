"""A table whose variables arrive at different times has gaps in its newest period."""

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.series.added.quantities import find_row_panel, list_row_quantities, read_sample_grid
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.panels import NO_ROW
from vintagecheck.model.check import Candidate

MAX_LAG = 3  # In periods. A variable that has been empty for longer was discontinued.
MAX_FILLED_RATIO = 0.5  # Of a variable's recent count of values, for a period to count as empty.


@suppression_rule(
    "reporting_lag",
    "A variable is missing in the newest period only, and another was missing in the old vintage's newest period.",
)
def explain_reporting_lag(candidate: Candidate, comparison: Comparison) -> str | None:
    if (candidate.finding.check, candidate.finding.cause) != ("added_rows", "values_missing"):
        return None
    panel = find_row_panel(comparison)
    if panel is None or candidate.get_new_rows is None or not _has_lagging_variable(comparison):
        return None
    newest_rows = panel.added_rows[np.arange(len(panel.added_rows)), (panel.added_rows != NO_ROW).sum(axis=1) - 1]
    is_newest = np.isin(candidate.get_new_rows(), newest_rows).all()
    return "Other variables were late in the old vintage." if is_newest else None


@cache_feature
def _has_lagging_variable(comparison: Comparison) -> bool:
    """Whether a variable was empty at the end of the old vintage. False if the newest period has no values at all."""
    was_late = has_values = False
    for quantity in list_row_quantities(comparison):
        grid = read_sample_grid(quantity)
        counts = np.isfinite(grid.old[:, -MAX_LAG - 1 :]).sum(axis=0)
        # Late values arrive with the next release. Those of a sparse variable stay missing.
        has_arrived = (np.isnan(grid.old) & np.isfinite(grid.new[:, : grid.history_length])).any()
        was_late |= bool(has_arrived and counts[-1] < MAX_FILLED_RATIO * counts.max())
        # In a single series, one empty cell is no evidence if the newest row always has some.
        was_late |= len(quantity.panel.old_rows) == 1 and not counts.any()
        has_values |= bool(np.isfinite(grid.added[:, -1]).any())
    return was_late and has_values
