"""How many values of each variable were revised, by how much, and which the most."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.evidence import cite_pairs
from vintagecheck.model.arrays import Floats, Ints, Mask
from vintagecheck.model.changes import Revision, VariableChanges
from vintagecheck.profile.roles import get_roles
from vintagecheck.readers.column import to_text

MAX_REVISIONS_PER_VARIABLE = 3
MAX_REVISIONS_PER_TABLE = 10


def measure_revisions(comparison: Comparison) -> list[VariableChanges]:
    return comparison.map_variables(lambda name: [_measure_variable(comparison, name)], comparison.variables)


def select_largest_revisions(variables: Sequence[VariableChanges]) -> list[Revision]:
    revisions = [revision for variable in variables for revision in variable.largest]
    return sorted(revisions, key=lambda revision: -(revision.share_of_variable or 0))[:MAX_REVISIONS_PER_TABLE]


def _measure_variable(comparison: Comparison, name: str) -> VariableChanges:
    columns, sides = comparison.get_columns(name), comparison.index.sides
    old, new = (side.gather(column.values) for column, side in zip(columns, sides, strict=True))
    # Integers are compared exactly, since a float holds only 53 bits.
    if all(column.numeric for column in columns) and not (old.dtype.is_integer() and new.dtype.is_integer()):
        old, new = (values.cast(float).fill_nan(None) for values in (old, new))
    elif old.dtype != new.dtype or old.dtype.is_nested():
        old, new = to_text(old), to_text(new)
    was_present, is_present = old.is_not_null().to_numpy(), new.is_not_null().to_numpy()
    is_compared = was_present & is_present
    positions = np.flatnonzero((old != new).fill_null(False).to_numpy())
    counts = (int(mask.sum()) for mask in (is_compared, is_present & ~was_present, was_present & ~is_present))
    compared_count, filled_count, withdrawn_count = counts
    changes = VariableChanges(name, compared_count, len(positions), filled_count, withdrawn_count)
    if not len(positions):
        return changes
    if get_roles(comparison.profile)[name] == "measure" and all(column.kind == "number" for column in columns):
        with np.errstate(all="ignore"):
            return _measure_sizes(comparison, changes, positions, is_compared)
    return replace(changes, largest=_list_revisions(comparison, name, positions, None))


def _measure_sizes(
    comparison: Comparison, changes: VariableChanges, positions: Ints, is_compared: Mask
) -> VariableChanges:
    old, new = comparison.get_paired_values(changes.variable)
    is_finite = is_compared & np.isfinite(old) & np.isfinite(new)
    distances = np.abs(new[positions] - old[positions])
    relative_changes = distances / np.abs(old[positions])
    relative_changes = relative_changes[np.isfinite(relative_changes)]
    # Levels repeat one total, so only the largest is summed.
    level_index = int(np.diff(comparison.index.bounds).argmax())
    span = slice(*comparison.index.bounds[level_index : level_index + 2])
    level_old, level_new = old[span][is_finite[span]], new[span][is_finite[span]]
    total_change = math.nan if (level_old < 0).any() else float(level_new.sum() / level_old.sum() - 1)
    mass = float(np.abs(old[is_finite]).sum()) or float(np.abs(new[is_finite]).sum())
    return replace(
        changes,
        median_change=float(np.median(relative_changes)) if len(relative_changes) else None,
        total_change=total_change if math.isfinite(total_change) else None,
        largest=_list_revisions(comparison, changes.variable, positions, distances / mass),
    )


def _list_revisions(comparison: Comparison, name: str, positions: Ints, shares: Floats | None) -> list[Revision]:
    """The revisions with the largest `shares`, or a sample that does not depend on the order of rows."""
    scores = None if shares is None else np.nan_to_num(shares, posinf=1)
    examples = cite_pairs(comparison, name, positions, scores)["examples"][:MAX_REVISIONS_PER_VARIABLE]
    top_scores = [None] * len(examples) if scores is None else np.sort(scores)[::-1][: len(examples)].tolist()
    return [
        Revision(name, example.label, example.key, example.level, example.old, example.new, score)
        for example, score in zip(examples, top_scores, strict=True)
    ]
