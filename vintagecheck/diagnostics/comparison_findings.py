"""The detect and resolve stages of `compare`."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from vintagecheck.config.thresholds import Thresholds
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.diagnostics import masked_defects
from vintagecheck.diagnostics.message_context import add_message_context
from vintagecheck.diagnostics.resolve import collect_candidates, resolve_candidates
from vintagecheck.diagnostics.suppression import apply_suppression_rules
from vintagecheck.model.check import Candidate, Check
from vintagecheck.model.finding import Skipped
from vintagecheck.model.timing import log_stage
from vintagecheck.pairing.schema import Variable

MAX_MASKING_PASSES = 3
"""Each pass can uncover a defect at another level. The variable has failed by then, so more would add little."""


def evaluate_comparison(
    comparison: Comparison, checks: Sequence[Check], thresholds: Thresholds, rescaled_variables: Collection[str | None]
) -> tuple[list[Candidate], list[Skipped]]:
    """`rescaled_variables` are those that have an accepted change of unit."""
    pair_count = len(comparison.index)
    with log_stage("detect"):
        candidates, skipped = collect_candidates(checks, comparison, thresholds)
    with log_stage("resolve"):
        resolved = resolve_candidates(suppress_candidates(candidates, comparison), thresholds, pair_count)
        for _ in range(MAX_MASKING_PASSES):
            variables = masked_defects.mask_broken_levels(comparison, resolved)
            previous_count = len(resolved)
            if variables:
                uncovered = _detect_again(comparison, variables, checks, thresholds)
                resolved = resolve_candidates(resolved + uncovered, thresholds, pair_count)
            if len(resolved) == previous_count:
                break
        resolved = add_message_context(resolved, comparison)
        if variables := masked_defects.undo_accepted_factors(comparison, resolved, rescaled_variables):
            uncovered = resolve_candidates(
                _detect_again(comparison, variables, checks, thresholds), thresholds, pair_count
            )
            resolved += map(_mention_accepted_factor, uncovered)
    return resolved, skipped


def suppress_candidates(candidates: Sequence[Candidate], comparison: Comparison) -> list[Candidate]:
    with np.errstate(all="ignore"):
        return [apply_suppression_rules(candidate, comparison) for candidate in candidates]


def _detect_again(
    comparison: Comparison, variables: Sequence[Variable], checks: Sequence[Check], thresholds: Thresholds
) -> list[Candidate]:
    """The diagnosed defects of `variables`, as they are now set to be read."""
    names = frozenset(variable.name for variable in variables)
    adjusted = replace(comparison.remeasure_variables(variables), focus=names)
    candidates, _ = collect_candidates(list(filter(masked_defects.is_value_check, checks)), adjusted, thresholds)
    candidates = [candidate for candidate in candidates if candidate.finding.variable in names]
    return [candidate for candidate in suppress_candidates(candidates, adjusted) if candidate.finding.cause]


def _mention_accepted_factor(candidate: Candidate) -> Candidate:
    summary = f"With its accepted factor undone, {candidate.finding.summary}"
    return replace(candidate, finding=replace(candidate.finding, summary=summary))
