"""Errors as workflow commands of GitHub Actions."""

from typing import Any

from vintagecheck.model.finding import Finding
from vintagecheck.model.formatting import format_count
from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.overview import get_status, sanitize_text

MAX_ANNOTATIONS = 10  # GitHub displays this many error annotations for a step, and drops the others.
_FILE_FORMATS = ("csv", "json", "parquet", "excel")
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def format_github_annotations(outcome: Outcome, show_examples: bool) -> list[str]:
    """Return an `::error` line for each root finding that is an unaccepted error or that fails the gate.

    A line has no row's key or values unless `show_examples` is true.
    """
    findings = [
        finding for finding in outcome.stories if get_status(finding) == "error" or outcome.is_gate_failure(finding)
    ]
    listed = findings if len(findings) <= MAX_ANNOTATIONS else findings[: MAX_ANNOTATIONS - 1]
    lines = [
        _format_command(
            finding.message if show_examples else finding.summary,
            _locate_finding(outcome, finding) | {"title": f"vintagecheck {finding.check}"},
        )
        for finding in listed
    ]
    if omitted_count := len(findings) - len(listed):
        message = f"Not annotated: {format_count(omitted_count, 'finding')}. -o FILE lists them all."
        lines.append(_format_command(message, {"title": "vintagecheck"}))
    return lines


def _locate_finding(outcome: Outcome, finding: Finding) -> dict[str, Any]:
    """Return the `file` and `line` properties, as far as they are known."""
    inputs = outcome.get_table(finding).manifest["inputs"]
    if not (sources := list(inputs.values())):
        return {}
    source = inputs.get(finding.side) or sources[0 if finding.side == "old" else -1]
    if "://" in source["name"] or source.get("format") not in _FILE_FORMATS:
        return {}
    # In other formats, `Example.line` is a record number and not a line of the file.
    line = finding.examples[0].line if finding.examples and source["format"] == "csv" else None
    return {"file": source["name"]} | ({"line": line} if line else {})


def _format_command(message: str, properties: dict[str, Any]) -> str:
    pairs = (f"{name}={sanitize_text(str(value)).translate(_PROPERTY_ESCAPES)}" for name, value in properties.items())
    return f"::error {','.join(pairs)}::{sanitize_text(message).translate(_MESSAGE_ESCAPES)}"
