"""`History`: the part of the profile that is learned from earlier releases, and that `calibrate` saves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vintagecheck.metrics.step_changes import Change
from vintagecheck.model.arrays import Floats
from vintagecheck.model.finding import Severity

MIN_STEP_COUNT = 3
"""With fewer earlier steps, a usual step cannot be told from a defect and its repair."""

type Scope = tuple[str | None, str | None]
"""A variable and a level. The variable is None for the table's rows, and the level is None for all rows."""

SHARE_FIELDS = (
    *("changed_share", "mean_move", "worst_move", "nulled_share", "rank_loss"),  # Those of StepStatistics.
    *("zeroed_share", "risen_share", "fallen_share", "lost_share", "added_share"),
)
"""What a step records for a scope. A field that does not apply to the scope is NaN."""
COUNT_FIELDS = ("steps", "changed_steps", "risen_steps", "fallen_steps")
"""In how many steps the scope was compared, and in how many a cell changed, rose or fell."""
SCOPE_FIELDS = (*COUNT_FIELDS, "least_changed_share", *SHARE_FIELDS)


@dataclass(frozen=True, order=True)
class FindingKind:
    """What makes a finding the same as one of another step. A part that is None in the finding is empty here."""

    variable: str
    level: str
    check: str
    cause: str
    side: str
    severity: Severity


@dataclass(frozen=True)
class FindingFrequency:
    step_count: int
    """The earlier steps that had the finding, apart from defects that were undone and their repairs."""
    row_share: float
    """The usual upper bound of its rows, as a share of the table's."""


@dataclass(frozen=True)
class History:
    """Each limit is a usual upper bound: the second largest value among the steps that no later step undid."""

    identifiers: Sequence[str]
    """The key columns, then the level column."""
    releases: Sequence[str]
    """The name of the newer release of each step, oldest first."""
    identical_step_count: int
    advancing_step_count: int
    """The steps that added a period after the newest one."""
    scopes: Sequence[Scope]
    scope_values: Floats
    """By scope and SCOPE_FIELDS."""
    move_limits: Floats
    """By scope, AGE_BOUNDS and MOVE_STATISTICS."""
    release_excess: Sequence[float]
    """For each of MOVE_STATISTICS, the usual upper bound of a step's largest multiple of any scope's limit."""
    findings: Mapping[FindingKind, FindingFrequency]
    open_changes: Mapping[str, Change]
    """Each variable's largest change, if no later step undid it."""

    @property
    def step_count(self) -> int:
        return len(self.releases)

    @cached_property
    def scope_indexes(self) -> dict[Scope, int]:
        return {scope: index for index, scope in enumerate(self.scopes)}

    def get_values(self, field: str, scopes: Sequence[Scope]) -> Floats:
        """One of SCOPE_FIELDS for each of `scopes`, or NaN for a scope with fewer than MIN_STEP_COUNT steps."""
        return self._select_rows(self.scope_values[:, SCOPE_FIELDS.index(field)], scopes)

    def get_move_limits(self, scopes: Sequence[Scope]) -> Floats:
        return self._select_rows(self.move_limits, scopes)

    def _select_rows(self, array: Floats, scopes: Sequence[Scope]) -> Floats:
        indexes = np.array([self.scope_indexes.get(scope, -1) for scope in scopes], np.intp)
        is_known = indexes >= 0
        is_known[is_known] = self.scope_values[indexes[is_known], SCOPE_FIELDS.index("steps")] >= MIN_STEP_COUNT
        rows = np.full((len(indexes), *array.shape[1:]), np.nan)
        rows[is_known] = array[indexes[is_known]]
        return rows
