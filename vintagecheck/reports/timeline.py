"""The result of `backtest`: one line for each release, in the terminal and as a page."""

from collections import defaultdict
from textwrap import shorten
from typing import Any

from vintagecheck.model.finding import Finding
from vintagecheck.model.formatting import format_count
from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.overview import format_example, format_headline, format_remarks, get_status, sanitize_text

NOT_COMPARED = "not compared"
MIN_CAUSE_WIDTH = 50
MAX_PAGE_FINDINGS = 50  # For each release.
MAX_PAGE_EXAMPLES = 5
_STYLES = {"pass": "", "fail": "red", NOT_COMPARED: "yellow"}


def format_timeline_lines(outcome: Outcome, width: int = 100) -> list[tuple[str, str]]:
    """Return (text, style) pairs."""
    steps = _list_steps(outcome)
    name_width, verdict_width = (max(len(step[field]) for step in steps) for field in ("release", "verdict"))
    lines = []
    for step in steps:
        verdict = step["verdict"] if step["verdict"] == "pass" else step["verdict"].upper()
        prefix = f"{step['release']:<{name_width}}  {verdict:<{verdict_width}}  "
        cause = _describe_step(step)
        if step["verdict"] != NOT_COMPARED:
            cause = shorten(cause, max(width - len(prefix), MIN_CAUSE_WIDTH), placeholder=" ...")
        lines.append((sanitize_text((prefix + cause).rstrip()), _STYLES[step["verdict"]]))
    return [*lines, ("", ""), (format_headline(outcome), "bold")]


def render_timeline(outcome: Outcome) -> bytes:
    from vintagecheck.reports.pages import render_template

    steps = [
        step
        | {
            "status": "warning" if step["verdict"] == NOT_COMPARED else step["verdict"],
            "findings": [_serialize_finding(item, step["release"]) for item in step["findings"][:MAX_PAGE_FINDINGS]],
            "omitted_count": max(len(step["findings"]) - MAX_PAGE_FINDINGS, 0),
        }
        for step in _list_steps(outcome)
    ]
    return render_template("timeline.html", outcome=outcome, headline=format_headline(outcome), steps=steps).encode()


def _list_steps(outcome: Outcome) -> list[dict[str, Any]]:
    """The manifest's releases, each with its findings. A finding's `id` starts with the number of its release."""
    findings = defaultdict(list)
    for finding in outcome.findings:
        findings[finding.id.partition("/")[0]].append(finding)
    releases = enumerate(outcome.manifest["releases"], start=1)
    return [step | {"findings": findings[str(number)]} for number, step in releases]


def _describe_step(step: dict[str, Any]) -> str:
    if step["verdict"] == NOT_COMPARED:
        return step["findings"][0].detail
    if step["verdict"] == "fail" or step["errors"]:
        return f"{step['cause']}: {step['summary']}"
    return f"{format_count(step['warnings'], 'warning')}, first {step['cause']}" if step["warnings"] else ""


def _serialize_finding(finding: Finding, release: str) -> dict[str, Any]:
    return {
        "status": get_status(finding),
        "cause": finding.cause or finding.check,
        "text": finding.message.removeprefix(f"{release}: ") + format_remarks(finding),
        "examples": [format_example(example) for example in finding.examples[:MAX_PAGE_EXAMPLES]],
    }
