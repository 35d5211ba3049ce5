"""The text of vintagecheck.toml, as `init` writes it."""

from collections.abc import Mapping, Sequence
from typing import Any

from vintagecheck.config.project import TABLE_SECTIONS
from vintagecheck.config.toml import FORMAT

HEADER = f"# Settings for `vintagecheck compare`. Options on the command line override them.\nformat = {FORMAT}\n"
_COMMENTS = {
    "key": "The columns that identify a row.",
    "rename": "Columns under their old and new names.",
    "level": "The column that says which level a row is at.",
    "hierarchy": "Each edge is [parent, child].",
    "names_from": "In long format, the column that names the variable.",
    "values_from": "In long format, the column of values.",
}
_FOOTER = """\
# More settings; each option of `vintagecheck compare` has one.
# thresholds = "thresholds.csv"
# exclude = ["*_note"]
# output = ["report.html"]

# `vintagecheck compare` with no files runs every named comparison.
# [comparisons.latest]
# old = "last/table.csv"
# new = "next/table.csv"
"""


def format_settings_file(settings: Mapping[str, Any], proposed_parents: Sequence[str]) -> str:
    """Return the file of a single table, with a comment on each setting that is not empty."""
    entries = [
        f"# {_COMMENTS.get(name, 'As given to `init`.')}\n{_format_setting(name, value)}"
        for name, value in settings.items()
        if value
    ]
    return "\n".join([HEADER, *entries, _format_proposal(proposed_parents) + _FOOTER])


def format_table_section(table_name: str, settings: Mapping[str, Any], proposed_parents: Sequence[str]) -> str:
    import tomlkit

    header = f"[{TABLE_SECTIONS}.{tomlkit.key(table_name).as_string()}]\n"
    entries = [_format_setting(name, value) for name, value in settings.items()]
    return "".join([header, *entries, _format_proposal(proposed_parents)])


def _format_proposal(parents: Sequence[str]) -> str:
    setting = _format_setting("parent", list(parents))
    return f"# To also compare the sums of rows over these columns, coarsest first:\n# {setting}" if parents else ""


def _format_setting(name: str, value: object) -> str:
    import tomlkit

    if isinstance(value, dict):
        inline_table = tomlkit.inline_table()
        inline_table.update(value)
        value = inline_table
    return tomlkit.dumps({name: value})
