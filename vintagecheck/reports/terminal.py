"""The summary that fits one screen."""

import textwrap
from collections.abc import Sequence

from vintagecheck.model.formatting import format_count
from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.groups import FindingGroup, format_omitted_groups, group_findings
from vintagecheck.reports.overview import (
    NOTICE_CHECKS,
    format_headline,
    format_input_names,
    format_remarks,
    format_row_counts,
    get_status,
    list_output_notes,
    sanitize_text,
)
from vintagecheck.reports.table_overview import format_overview_lines
from vintagecheck.reports.verdict import list_verdict_lines

type Line = tuple[str, str]
"""Text and its rich style."""

MAX_SCREEN_LINES = 22  # Leaves two lines of a 24-line terminal for the names of the reports and the prompt.
_MAX_MESSAGE_LINES = 4
_MAX_NOTE_LINES = 2
_MAX_TEXT_LENGTH = 2000  # Bounds the time that wrapping takes.
_STATUS_WIDTH = len("accepted ")
_STYLES = {"pass": "bold green", "fail": "bold red", "error": "red", "warning": "yellow", "accepted": "cyan"}


def format_summary_lines(outcome: Outcome, width: int = 100) -> list[Line]:
    if outcome.command == "diff-runs":
        return [
            line
            for finding in outcome.findings
            for line in _wrap_text(finding.message, width, _MAX_MESSAGE_LINES, "- ")
        ]
    header = [(format_headline(outcome), _STYLES[outcome.verdict])]
    for text in (format_input_names(outcome), format_row_counts(outcome)):
        header += _wrap_text(text, width, _MAX_NOTE_LINES)
    header += [(line, "") for line in format_overview_lines(outcome)]
    footer = _format_footer(outcome, width)
    body = _format_groups(group_findings(outcome), width, MAX_SCREEN_LINES - len(header) - len(footer))
    return header + body + footer


def format_summary(outcome: Outcome) -> str:
    return "\n".join(text for text, _ in format_summary_lines(outcome))


def _format_groups(groups: Sequence[FindingGroup], width: int, max_lines: int) -> list[Line]:
    """List the groups that fit in `max_lines`, and at least the first. Count the others."""
    lines = [("", "")] if groups else []
    for index, group in enumerate(groups):
        group_lines = _format_group(group, width)
        if index and len(lines) + len(group_lines) >= max_lines:
            return [*lines, (f"{format_omitted_groups(groups[index:])} -o FILE lists them all.", "dim")]
        lines += group_lines
    return lines


def _format_group(group: FindingGroup, width: int) -> list[Line]:
    status = get_status(group.first)
    style, text = _STYLES.get(status, ""), group.first.message + format_remarks(group.first)
    lines = _wrap_text(text, width, _MAX_MESSAGE_LINES, status.ljust(_STATUS_WIDTH), style)
    # Appended after wrapping, so that truncation of a long message keeps the counts.
    if omitted := group.format_omitted():
        if len(last_line := f"{lines[-1][0]} ({omitted})") <= width:
            return [*lines[:-1], (last_line, style)]
        lines += _wrap_text(f"({omitted})", width, _MAX_MESSAGE_LINES, " " * _STATUS_WIDTH, style)
    return lines


def _format_footer(outcome: Outcome, width: int) -> list[Line]:
    lines = [("", "")]
    if notices := [finding.message for finding in outcome.findings if finding.check in NOTICE_CHECKS]:
        omitted = f" (+{format_count(len(notices) - 1, 'other note')})" if len(notices) > 1 else ""
        lines += _wrap_text(notices[0] + omitted, width, _MAX_NOTE_LINES, style="cyan")
    lines += [(sanitize_text(note), "") for note in list_output_notes(outcome)]
    if outcome.skipped:
        text = f"{format_count(len(outcome.skipped), 'test')} skipped, such as: {outcome.skipped[0].reason}."
        lines += _wrap_text(text, width, 1, style="dim")
    for text in list_verdict_lines(outcome):
        lines += _wrap_text(text, width, _MAX_MESSAGE_LINES)
    return lines


def _wrap_text(text: str, width: int, max_lines: int, prefix: str = "", style: str = "") -> list[Line]:
    lines = textwrap.wrap(
        sanitize_text(text[:_MAX_TEXT_LENGTH]),
        width,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        max_lines=max_lines,
        placeholder=" ...",
        break_on_hyphens=False,
    )
    return [(line, style) for line in lines or [prefix]]
