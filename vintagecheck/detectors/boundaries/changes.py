"""The boundary changes of a comparison, as one cached feature for the detector, its rules and the crosswalk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from vintagecheck.detectors.boundaries import regrouping
from vintagecheck.detectors.boundaries.entities import Entities, find_entities
from vintagecheck.detectors.boundaries.parameters import PARAMETERS
from vintagecheck.detectors.boundaries.regrouping import Replacement, sum_replacements
from vintagecheck.detectors.boundaries.renumbering import match_renumbered
from vintagecheck.detectors.boundaries.stability import StableVariable, find_stable_variables
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.cache import cache_feature
from vintagecheck.model.arrays import NEW, OLD, Ints

type Sides = tuple[Entities, Entities]


@dataclass(frozen=True)
class BoundaryChange:
    replacement: Replacement
    broken_totals: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The old and new total of each variable in which they disagree."""


@dataclass(frozen=True)
class BoundaryChanges:
    sides: Sides
    changes: list[BoundaryChange]
    size_variable: str | None

    def select_rows(self, side: int, changes: Sequence[BoundaryChange]) -> Ints:
        entities = [change.replacement.new if side == NEW else change.replacement.old for change in changes]
        return self.sides[side].select_rows(np.concatenate([np.empty(0, np.intp), *entities]))


@cache_feature
@np.errstate(all="ignore")
def find_boundary_changes(comparison: Comparison) -> BoundaryChanges | None:
    if (sides := find_entities(comparison)) is None:
        return None
    variables = find_stable_variables(comparison, *sides)
    old, new = match_renumbered(*sides, variables)
    level_ids = sides[OLD].level_ids[old]
    renumbered = [
        Replacement(old[level_ids == level], new[level_ids == level], level) for level in np.unique(level_ids).tolist()
    ]
    changes = list(_verify_matches(renumbered, sides, variables))
    additive = [variable for variable in variables if variable.is_additive]
    if additive and len(old) < min(map(len, sides)):
        changes += _find_regrouped(sides, additive, renumbered)
    return BoundaryChanges(sides, changes, additive[0].name if additive else None) if changes else None


def _find_regrouped(
    sides: Sides, variables: Sequence[StableVariable], matched: list[Replacement]
) -> list[BoundaryChange]:
    """Each grouping gets the entities that no finer one explains."""
    comparison, changes = sides[OLD].comparison, list[BoundaryChange]()
    voters = variables[: PARAMETERS.max_matching_variables]
    is_free = [np.ones(len(entities), bool) for entities in sides]
    for grouping in regrouping.list_groupings(comparison):
        for item in (*matched, *(change.replacement for change in changes)):
            is_free[OLD][item.old] = is_free[NEW][item.new] = False
        groups = list(regrouping.iter_replacements(grouping, sides, list(map(np.flatnonzero, is_free))))
        if not groups:
            continue
        is_agreeing = regrouping.flag_agreeing(groups, sides, voters)
        if is_agreeing.mean() >= PARAMETERS.min_agreeing_share:
            changes += _verify_matches([groups[index] for index in np.flatnonzero(is_agreeing)], sides, variables)
        is_stable = len(comparison.index) >= PARAMETERS.min_paired_share * comparison.old.height
        if grouping.name and is_stable and (~is_agreeing).sum() <= PARAMETERS.max_examined_groups:
            examined = (_examine_disagreement(groups[index], sides, voters) for index in np.flatnonzero(~is_agreeing))
            changes += [change for change in examined if change.broken_totals]
    return changes


def _verify_matches(
    replacements: Sequence[Replacement], sides: Sides, variables: Sequence[StableVariable]
) -> Iterator[BoundaryChange]:
    """The rows are known to correspond, so every variable is tested."""
    if not replacements:
        return
    broken: list[dict[str, tuple[float, float]]] = [{} for _ in replacements]
    for variable in variables:
        old, new = sum_replacements(replacements, sides, variable.name)
        for index in np.flatnonzero(variable.flag_broken(old, new)).tolist():
            broken[index][variable.name] = float(old[index]), float(new[index])
    for replacement, totals in zip(replacements, broken, strict=True):
        is_certain = max(len(replacement.old), len(replacement.new)) >= PARAMETERS.min_error_rows
        yield BoundaryChange(replacement, totals if is_certain else {})


def _examine_disagreement(
    replacement: Replacement, sides: Sides, variables: Sequence[StableVariable]
) -> BoundaryChange:
    """The rows correspond only if they have a parent's total, or are all the rows of their group."""
    comparison, lost_rows = sides[OLD].comparison, sides[OLD].select_rows(replacement.old)
    is_whole_group, count_ratio = _is_whole_group(replacement, sides), len(replacement.new) / len(replacement.old)
    totals = {}
    for variable in variables:
        old, new = sum_replacements([replacement], sides, variable.name)
        # A total that changed along with the number of rows is a change of coverage.
        is_broken = (
            is_whole_group and (variable.flag_broken(old, new) & variable.flag_broken(old * count_ratio, new))[0]
        )
        has_parent = replacement.level_id > 0 and variable.compute_differences(old, new)[0] > variable.tolerance
        if is_broken or (
            has_parent and regrouping.misses_parent_total(comparison, replacement, variable.name, lost_rows)
        ):
            totals[variable.name] = float(old[0]), float(new[0])
    return BoundaryChange(replacement, totals if 2 * len(totals) >= len(variables) else {})


def _is_whole_group(replacement: Replacement, sides: Sides) -> bool:
    assert replacement.grouping is not None
    min_count = PARAMETERS.min_error_rows if replacement.grouping.is_in_key else PARAMETERS.min_replaced_rows
    if min(len(replacement.old), len(replacement.new)) < min_count:
        return False
    old = sides[OLD].comparison.index.old
    is_member = regrouping.flag_group_rows(replacement, OLD) & (old.level_ids == replacement.level_id)
    return not is_member[old.paired].any()
