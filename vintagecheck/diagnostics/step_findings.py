"""The record of a step, with what the default gate reports on its two releases alone."""

from dataclasses import replace

from vintagecheck.checks.registry import COMPARE, list_checks
from vintagecheck.config.thresholds import Thresholds
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.diagnostics.comparison_findings import suppress_candidates
from vintagecheck.diagnostics.resolve import collect_candidates
from vintagecheck.profile.history.step import StepRecord, record_step
from vintagecheck.profile.structure import get_structure


def record_comparison(comparison: Comparison) -> StepRecord:
    """The record depends on neither thresholds nor earlier steps, so that every command learns the same history.

    It includes the candidates that precedence would hide, which appear once their root is lowered.
    """
    two_file = replace(comparison, profile=replace(comparison.profile, history=None))
    candidates, _ = collect_candidates(list_checks(COMPARE), two_file, Thresholds())
    findings = [candidate.finding for candidate in suppress_candidates(candidates, two_file)]
    axes = get_structure(comparison.profile).axes
    return record_step(two_file, axes, [finding for finding in findings if finding.severity != "info"])
