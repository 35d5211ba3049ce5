"""Release notes as Markdown, HTML, JSON and plain text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from pathlib import Path

import orjson

from vintagecheck.model.changes import ReleaseChanges
from vintagecheck.model.errors import InputError
from vintagecheck.reports.formats import check_report_destination
from vintagecheck.reports.markdown import escape_markdown
from vintagecheck.reports.overview import sanitize_text
from vintagecheck.reports.release_notes import build_sections
from vintagecheck.reports.variable import format_table

FORMAT_VERSION = 1


def render_json(changes: ReleaseChanges) -> bytes:
    document = {"format": FORMAT_VERSION, "command": "changes"}
    document |= {field.name: getattr(changes, field.name) for field in fields(ReleaseChanges)}
    return orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def render_markdown(changes: ReleaseChanges) -> bytes:
    lines = []
    for section in build_sections(changes):
        lines += [f"{'#' * section.depth} {escape_markdown(section.title)}", ""]
        lines += (
            [*(f"- {escape_markdown(text, max_length=None)}" for text in section.sentences), ""]
            if section.sentences
            else []
        )
        if section.rows:
            number_column_count = len(section.header) - section.text_column_count
            rule = "|" + "---|" * section.text_column_count + "--:|" * number_column_count
            lines += [_format_row(section.header), rule, *map(_format_row, section.rows), ""]
    return "\n".join(lines).encode()


def _format_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(escape_markdown, cells))} |"


def render_html(changes: ReleaseChanges) -> bytes:
    from vintagecheck.reports.pages import render_template

    return sanitize_text(render_template("release_notes.html", sections=build_sections(changes))).encode()


def format_text(changes: ReleaseChanges) -> str:
    blocks = []
    for section in build_sections(changes):
        table = format_table(section.header, section.rows) if section.rows else []
        blocks.append("\n".join([section.title, *(f"  {line}" for line in (*section.sentences, *table))]))
    return sanitize_text("\n\n".join(blocks))


RENDERERS: dict[str, Callable[[ReleaseChanges], bytes]] = {
    ".md": render_markdown,
    ".html": render_html,
    ".json": render_json,
}


def check_notes_destination(path: Path, input_paths: Iterable[Path], overwrite: bool) -> None:
    if path.suffix.lower() not in RENDERERS:
        raise InputError(f"{path}: the extension names no format of release notes. Choose {', '.join(RENDERERS)}.")
    check_report_destination(path, input_paths, overwrite)
