"""The history's values, aligned with the variables and levels of a comparison."""

from collections.abc import Callable
from functools import wraps

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.paired_column import PairedColumn
from vintagecheck.metrics.step_changes import measure_number_change
from vintagecheck.metrics.step_statistics import get_step_statistics
from vintagecheck.model.arrays import Floats, Mask
from vintagecheck.model.check import Findings, Judge, ThresholdSpec
from vintagecheck.profile.history.model import MIN_STEP_COUNT, History, Scope
from vintagecheck.profile.history.repairs import has_opposite_checksum, is_reversal
from vintagecheck.profile.roles import get_roles

MIN_LONG_HISTORY = 5
"""With fewer steps, the first annual revision or withdrawal is probably still to come, so novelty is no error."""
SUSPECT_MULTIPLE = 1.5
"""A variable whose mean or worst move is this multiple of the usual one is always read cell by cell."""
MIN_CELL_BUDGET, CELL_BUDGET_SHARE = 1_000_000, 0.03
"""How many further pairs are read, most suspect variable first: all of a small table, and a share of a large one."""
MIN_CELLS_PER_READ = 10_000
"""The fixed cost of reading a column, in pairs."""


def get_usable_history(comparison: Comparison) -> History | None:
    history = comparison.profile.history
    return history if history and history.step_count >= MIN_STEP_COUNT else None


def with_history[P](
    detect: Callable[[Comparison, History, Judge, P], Findings],
) -> Callable[[Comparison, Judge, P], Findings]:
    @wraps(detect)
    def detect_if_usable(comparison: Comparison, judge: Judge, parameters: P) -> Findings:
        history = get_usable_history(comparison)
        return detect(comparison, history, judge, parameters) if history else ()

    return detect_if_usable


def list_scopes(comparison: Comparison, variable: str) -> list[Scope]:
    """The history knows a variable by its name in the old vintage."""
    return [(comparison.variables[variable].old_name, level) for level in comparison.levels]


@cache_feature
def get_usual_values(comparison: Comparison, field: str) -> Floats:
    """One of SCOPE_FIELDS, by numeric variable and level."""
    history = comparison.profile.history
    assert history is not None
    scopes = [scope for name in comparison.numeric_variables for scope in list_scopes(comparison, name)]
    return history.get_values(field, scopes).reshape(comparison.statistics.n.shape)


@cache_feature
def flag_variables_to_read(comparison: Comparison) -> Mask:
    """The changed measures that are worth a pass over their cells."""
    current, roles = get_step_statistics(comparison), get_roles(comparison.profile)
    multiples = np.fmax(
        current.mean_move / get_usual_values(comparison, "mean_move"),
        current.worst_move / get_usual_values(comparison, "worst_move"),
    )
    is_measure = np.array([roles[name] == "measure" for name in comparison.numeric_variables], bool)
    suspicions = np.fmax.reduce(multiples, axis=1, initial=0)
    suspicions[~is_measure] = 0
    pair_count = len(comparison.index)
    cell_budget = max(MIN_CELL_BUDGET, CELL_BUDGET_SHARE * pair_count * len(suspicions))
    is_flagged = suspicions > SUSPECT_MULTIPLE
    is_flagged[np.argsort(-suspicions, kind="stable")[: int(cell_budget / max(pair_count, MIN_CELLS_PER_READ))]] = True
    return is_flagged & (suspicions > 0)


def is_repair(history: History, column: PairedColumn) -> bool:
    """Whether this step undoes the largest change that the variable had in the history."""
    earlier = history.open_changes.get(column.features.variables[column.name].old_name)
    if earlier is None:
        return False
    current = measure_number_change(column.features, column.name, column)
    return is_reversal(earlier, current) or has_opposite_checksum(earlier, current)


def has_written_limit(judge: Judge, check: str, threshold: str, variable: str | None, level: str | None) -> bool:
    """Whether the thresholds file sets `threshold`. That limit then replaces the one learned for the same quantity."""
    return not np.isnan(judge.thresholds.get_limit(ThresholdSpec(threshold, None), check, variable, level))
