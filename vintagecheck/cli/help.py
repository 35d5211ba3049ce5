"""`--help` with the options in sections."""

from collections.abc import Sequence
from typing import Any

from typer.core import TyperCommand

from vintagecheck.model.option import Group

_ARGUMENTS_TITLE = "Arguments"


class GroupedHelpCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters = self.get_params(ctx)
        for title in (_ARGUMENTS_TITLE, *Group):
            members = [parameter for parameter in parameters if _get_section_title(parameter) == title]
            if not members:
                continue
            with formatter.section(title):
                if title == Group.ONE_SIDED:
                    formatter.write_dl(_summarize_one_sided(members))
                else:
                    formatter.write_dl([record for member in members if (record := member.get_help_record(ctx))])


def _get_section_title(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return _ARGUMENTS_TITLE
    return getattr(parameter, "rich_help_panel", None) or Group.COMMAND


def _summarize_one_sided(parameters: Sequence[Any]) -> list[tuple[str, str]]:
    """One entry for all --old-NAME and --new-NAME options, which would otherwise double the page."""
    names = dict.fromkeys(parameter.name.partition("_")[2].replace("_", "-") for parameter in parameters)
    description = f"As --NAME, for the first or the second input alone. NAME is one of: {', '.join(names)}."
    return [("--old-NAME, --new-NAME", description)]
