"""Why the gate passed or failed, and the next step."""

from collections import Counter
from collections.abc import Iterable

from vintagecheck.model.finding import Finding
from vintagecheck.model.formatting import format_count
from vintagecheck.model.outcome import Outcome

_ACCEPT_INSTRUCTION = "run: vintagecheck accept REPORT --reason TEXT"
_REMEDIES = {
    "reconcile": "reload the rows",
    "trend": "reload the partition",
    "validate": "correct the rows",
}


def format_verdict_reason(outcome: Outcome) -> str:
    """Return one sentence on why the gate passed or failed. Its counts are those of the headline."""
    option = f"--fail-on {outcome.fail_on}"
    if not outcome.passed:
        failures = _list_failures(outcome)
        return f"Failed because of {_format_severity_counts(failures)} that nobody has accepted ({option})."
    if open_counts := _format_severity_counts(finding for finding in outcome.stories if finding.accepted is None):
        return f"Passed because {option} does not fail on {open_counts}."
    if accepted_counts := _format_severity_counts(outcome.stories):
        return f"Passed because a reviewer accepted {accepted_counts}."
    return "Passed because no check reported an error or a warning."


def format_next_step(outcome: Outcome, accept_instruction: str = _ACCEPT_INSTRUCTION) -> str:
    """Return what the reader should do next. `accept_instruction` says how to accept a change from this format."""
    if outcome.passed:
        if outcome.count_root_findings("error"):
            return "Next: review the errors before you use the data."
        if outcome.count_root_findings("warning"):
            return "Next: review the warnings; they do not block the data."
        return "No action is needed."
    if all(finding.check == "nothing_compared" for finding in _list_failures(outcome)):
        return "Next: correct the inputs or the options, and run again."
    if outcome.command == "snapshot":
        accept_instruction = "run again with --accept"
    remedy = _REMEDIES.get(outcome.command, "correct the data")
    return f"Next: {remedy}. If a change is right, {accept_instruction}"


def list_verdict_lines(outcome: Outcome, accept_instruction: str = _ACCEPT_INSTRUCTION) -> list[str]:
    """Return the reason and the next step, or nothing for `diff-runs` and `backtest`, which have no gate."""
    if outcome.command in ("diff-runs", "backtest"):
        return []
    return [format_verdict_reason(outcome), format_next_step(outcome, accept_instruction)]


def _list_failures(outcome: Outcome) -> list[Finding]:
    failures = list(filter(outcome.is_gate_failure, outcome.findings))
    return [finding for finding in failures if finding.explained_by is None] or failures


def _format_severity_counts(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return " and ".join(format_count(counts[name], name) for name in ("error", "warning") if counts[name])
