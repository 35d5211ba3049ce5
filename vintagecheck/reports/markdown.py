"""A summary that fits a pull-request comment."""

import re

from vintagecheck.model.formatting import format_count
from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.groups import FindingGroup, format_omitted_groups, group_findings
from vintagecheck.reports.overview import (
    NOTICE_CHECKS,
    format_example,
    format_headline,
    format_input_names,
    format_remarks,
    format_row_counts,
    get_status,
    sanitize_text,
)
from vintagecheck.reports.table_overview import format_markdown_overview
from vintagecheck.reports.verdict import list_verdict_lines

MAX_BYTES = 60_000  # GitHub rejects a comment of more than 65,536 characters.
_MAX_TEXT_LENGTH = 1000
_MAX_EXAMPLES = 3


def render(outcome: Outcome) -> bytes:
    lines = [f"### vintagecheck {outcome.command}: {format_headline(outcome)}", ""]
    for text in (format_input_names(outcome), format_row_counts(outcome), " ".join(list_verdict_lines(outcome))):
        lines += [escape_markdown(text), ""] if text else []
    lines += format_markdown_overview(outcome, escape_markdown)
    groups = group_findings(outcome)
    groups += [FindingGroup((finding,), 0) for finding in outcome.findings if finding.check in NOTICE_CHECKS]
    if groups:
        lines += ["| status | check | finding | further findings |", "|---|---|---|---|"]
    byte_count = len("\n".join(lines).encode())
    for index, group in enumerate(groups):
        row = _format_row(group)
        byte_count += len(row.encode()) + 1
        if byte_count > MAX_BYTES:
            lines += ["", f"{format_omitted_groups(groups[index:])} The JSON and HTML reports have them."]
            break
        lines.append(row)
    if outcome.skipped:
        skipped = format_count(len(outcome.skipped), "test")
        lines += ["", f"{skipped} could not be run; the JSON and HTML reports say why."]
    return ("\n".join(lines) + "\n").encode()


def escape_markdown(text: str, max_length: int | None = _MAX_TEXT_LENGTH) -> str:
    """Return `text` as one line that renders no markup, link, mention, emoji or issue reference."""
    escaped = re.sub(r"\s+", " ", sanitize_text(text[:max_length]))
    escaped = escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    escaped = re.sub(r"[\\`*_\[\]|~$]|^[-+#=]", r"\\\g<0>", escaped)
    # GitHub and GitLab autolink after they decode escapes, so only a zero-width space prevents it.
    return re.sub(r"[@#:](?=[\w/])(?<!\d:)|(?<=www)\.", "\\g<0>&#8203;", escaped)


def _format_row(group: FindingGroup) -> str:
    finding = group.first
    examples = "".join(f" [{format_example(example)}]" for example in finding.examples[:_MAX_EXAMPLES])
    text = escape_markdown(finding.message + format_remarks(finding) + examples)
    return f"| {get_status(finding)} | {escape_markdown(finding.check)} | {text} | {group.format_omitted()} |"
