"""From the records of earlier steps to a `History`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple

import numpy as np

from vintagecheck.metrics.revision_sizes import AGE_BOUNDS, MOVE_STATISTICS
from vintagecheck.metrics.step_changes import Change
from vintagecheck.model.arrays import Floats, Mask
from vintagecheck.profile.history.model import (
    MIN_STEP_COUNT,
    SHARE_FIELDS,
    FindingFrequency,
    FindingKind,
    History,
    Scope,
)
from vintagecheck.profile.history.repairs import MIN_NOTABLE_MOVE, find_reversed_steps
from vintagecheck.profile.history.step import StepRecord

SIGNIFICANT_DIGITS = 3
"""Applied when learning, not when saving, so that a saved profile gives exactly the same verdict."""
MAX_OPEN_STEPS = 3
"""A change that has stood for more steps is taken to be right, and undoing it is no repair."""
MIN_RETAINED_STEPS = 2
"""If fewer steps remain without the reversed ones, the variable alternates, and all its steps count."""

type ReversedSteps = Mapping[str | None, set[int]]


def learn_history(steps: Sequence[StepRecord]) -> History:
    """`steps` are oldest first, and not empty. Only the variables and levels of the last three are kept."""
    scopes = list(dict.fromkeys(scope for step in reversed(steps[-MIN_STEP_COUNT:]) for scope in step.scopes))
    shares, moves = _align_steps(steps, scopes)
    reversed_steps = find_reversed_steps(steps)
    is_compared = np.isfinite(shares).any(axis=2)
    is_reversed = np.array(
        [[index in reversed_steps.get(name, ()) for name, _ in scopes] for index in range(len(steps))]
    )
    is_reversed &= (is_compared & ~is_reversed).sum(axis=0) >= MIN_RETAINED_STEPS
    move_limits = _learn_move_limits(np.where(is_reversed[..., None, None], np.nan, moves))
    return History(
        identifiers=list(steps[-1].identifiers),
        releases=[step.release for step in steps],
        identical_step_count=sum(step.is_identical for step in steps),
        advancing_step_count=sum(step.has_newer_period for step in steps),
        scopes=scopes,
        scope_values=_learn_scope_values(shares, is_compared, is_reversed),
        move_limits=move_limits,
        release_excess=_learn_release_excess(moves, is_reversed, move_limits),
        findings=_count_findings(steps, reversed_steps),
        open_changes=_find_open_changes(steps, reversed_steps),
    )


def compute_usual_maximum(values: Floats) -> Floats:
    """The second largest finite value along the first axis, so that one bad release sets no limit. NaN if none is."""
    descending = -np.sort(np.where(np.isfinite(values), -values, np.nan), axis=0)
    return round_significant(descending[min(1, len(values) - 1)])


def round_significant(values: Floats) -> Floats:
    rounded = [float(f"{value:.{SIGNIFICANT_DIGITS}g}") + 0.0 for value in np.ravel(values).tolist()]
    return np.array(rounded).reshape(np.shape(values))


def _align_steps(steps: Sequence[StepRecord], scopes: Sequence[Scope]) -> tuple[Floats, Floats]:
    """Stack the shares and the moves by step and scope. A scope that a step lacks is NaN there."""
    shares = np.full((len(steps), len(scopes), len(SHARE_FIELDS)), np.nan)
    moves = np.full((len(steps), len(scopes), len(AGE_BOUNDS), len(MOVE_STATISTICS)), np.nan)
    indexes = {scope: index for index, scope in enumerate(scopes)}
    for step_index, step in enumerate(steps):
        rows = [row for row, scope in enumerate(step.scopes) if scope in indexes]
        targets = [indexes[step.scopes[row]] for row in rows]
        shares[step_index, targets], moves[step_index, targets] = step.shares[rows], step.moves[rows]
    return shares, moves


def _learn_scope_values(shares: Floats, is_compared: Mask, is_reversed: Mask) -> Floats:
    """Rises count in every step: they are evidence for an invariant, which no defect can hide behind."""
    risen = shares[..., SHARE_FIELDS.index("risen_share")]
    shares = np.where(is_reversed[..., None], np.nan, shares)
    changed, fallen = (shares[..., SHARE_FIELDS.index(name)] for name in ("changed_share", "fallen_share"))
    counts = [flags.sum(axis=0) for flags in (is_compared, changed > 0, risen > 0, fallen > 0)]
    return np.column_stack([*counts, round_significant(np.fmin.reduce(changed)), compute_usual_maximum(shares)])


def _learn_move_limits(moves: Floats) -> Floats:
    """A cell may move as far as older cells have. An age that the history lacks takes the next younger one's limit."""
    limits = compute_usual_maximum(np.fmax.accumulate(moves[:, :, ::-1], axis=2)[:, :, ::-1])
    for age_index in range(1, len(AGE_BOUNDS)):
        limits[:, age_index] = np.where(np.isnan(limits[:, age_index]), limits[:, age_index - 1], limits[:, age_index])
    return limits


def _learn_release_excess(moves: Floats, is_reversed: Mask, limits: Floats) -> list[float]:
    """Among hundreds of variables, some exceed their limit in every sound step. This measures by how much."""
    multiples = np.fmax.reduce(moves / np.maximum(limits, MIN_NOTABLE_MOVE), axis=2, initial=1)
    retained = np.fmax.reduce(np.where(is_reversed[..., None], 1, multiples), axis=1)
    # Where most steps have some change that is later undone, that is noise and not a series of defects.
    typical = np.sort(np.fmax.reduce(multiples, axis=1), axis=0)[(len(moves) - 1) // 3]
    return np.fmax(compute_usual_maximum(retained), round_significant(np.nan_to_num(typical, posinf=1))).tolist()


def _count_findings(steps: Sequence[StepRecord], reversed_steps: ReversedSteps) -> dict[FindingKind, FindingFrequency]:
    row_shares: dict[FindingKind, list[float]] = defaultdict(list)
    for index, step in enumerate(steps):
        for kind, row_share in step.findings.items():
            if index not in reversed_steps.get(kind.variable or None, ()):
                row_shares[kind].append(row_share)
    return {
        kind: FindingFrequency(len(values), float(compute_usual_maximum(np.array(values))))
        for kind, values in sorted(row_shares.items())
        if len(values) >= MIN_STEP_COUNT
    }


def _find_open_changes(steps: Sequence[StepRecord], reversed_steps: ReversedSteps) -> dict[str, Change]:
    open_changes = {}
    for name in filter(None, steps[-1].changes):
        changes = {index: step.changes[name] for index, step in enumerate(steps) if name in step.changes}
        index = max(changes, key=lambda index: changes[index].largest_move)
        values = round_significant(np.array(astuple(changes[index])))
        is_notable = changes[index].largest_move > MIN_NOTABLE_MOVE and np.isfinite(values).all()
        # The first step may itself repair a defect of the first release, which must not pass when it returns.
        if is_notable and index >= max(1, len(steps) - MAX_OPEN_STEPS) and index not in reversed_steps[name]:
            open_changes[name] = Change(*values.tolist())
    return open_changes
