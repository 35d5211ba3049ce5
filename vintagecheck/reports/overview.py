"""Text fragments that several formats share."""

import re
from collections.abc import Iterator
from typing import Any

from vintagecheck.model.finding import Example, Finding
from vintagecheck.model.formatting import format_count, format_value
from vintagecheck.model.outcome import Outcome

NOTICE_CHECKS = ("acceptance", "baseline", "history", "limit", "partition")
"""Checks whose info findings belong in even the shortest summary."""
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_ROW_LABELS = {"only_old": "lost", "only_new": "added"}
_RECONCILE_ROW_LABELS = {"old": "source", "new": "target", "only_old": "missing", "only_new": "extra"}


def sanitize_text(text: str) -> str:
    """Replace terminal control characters and characters that are illegal in XML."""
    return text if text.isprintable() else _UNPRINTABLE.sub("\ufffd", text)


def format_headline(outcome: Outcome) -> str:
    if outcome.command == "backtest":
        verdicts = [step["verdict"] for step in outcome.manifest["releases"]]
        counts = [f"{verdicts.count(verdict):,} {verdict}" for verdict in sorted({"pass", "fail", *verdicts})]
        return f"{format_count(len(verdicts), 'release')} judged: {', '.join(counts)}"
    error_count, warning_count = outcome.count_root_findings("error"), outcome.count_root_findings("warning")
    parts = [format_count(error_count, "error"), format_count(warning_count, "warning")]
    if accepted_count := sum(finding.accepted is not None for finding in outcome.stories):
        parts.append(f"{accepted_count:,} accepted")
    qualifier = " (--fail-on never)" if error_count and outcome.fail_on == "never" else ""
    return f"{outcome.verdict.upper()}{qualifier}: {', '.join(parts)}"


def format_input_names(outcome: Outcome) -> str:
    return " -> ".join(source["name"] for source in outcome.manifest["inputs"].values())


def format_row_counts(outcome: Outcome) -> str:
    labels = _RECONCILE_ROW_LABELS if outcome.command == "reconcile" else _ROW_LABELS
    counts = [f"{count:,} {labels.get(name, name)}" for name, count in outcome.rows.items() if isinstance(count, int)]
    for side, reasons in outcome.rows.get("left_out", {}).items():
        counts += [f"{count:,} {labels.get(side, side)} left out ({reason})" for reason, count in reasons.items()]
    return f"Rows: {', '.join(counts)}" if counts else ""


def get_status(finding: Finding) -> str:
    return finding.severity if finding.accepted is None else "accepted"


def format_remarks(finding: Finding) -> str:
    """Return the sentences, each with a leading space, that say why `finding` has a milder status than its check's."""
    suppression = f" Severity lowered by the rule {finding.suppressed_by}." if finding.suppressed_by else ""
    return suppression + ("" if finding.accepted is None else f" Accepted: {finding.accepted}")


def format_example(example: Example) -> str:
    expected = "" if example.expected is None else f", expected {format_value(example.expected)}"
    if example.old is None and example.new is None:
        return example.label + expected
    return f"{example.label}: {format_value(example.old)} -> {format_value(example.new)}{expected}"


def list_output_notes(outcome: Outcome) -> list[str]:
    """Say which files `validate` wrote or withheld."""
    notes = [f"Wrote the {role} rows to {path}" for role, path in outcome.manifest.get("written", {}).items()]
    if path := outcome.manifest.get("withheld"):
        notes.append(f"Because of the errors, {path} was not written. A file there is from an earlier run.")
    return notes


def flatten_manifest(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield a (dotted name, value) pair for each leaf of `value`."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = {str(number): item for number, item in enumerate(value, start=1)}
    if isinstance(value, dict):
        for name, item in value.items():
            yield from flatten_manifest(item, f"{path}.{name}" if path else name)
    else:
        yield path, ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
