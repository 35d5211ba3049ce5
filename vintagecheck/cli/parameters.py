"""Builds a command's typer parameters from the option declarations."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import wraps
from typing import Annotated, Any

import typer

from vintagecheck.cli.console import log_to_stderr
from vintagecheck.model.errors import InputError
from vintagecheck.model.option import Kind, OptionField, list_options

type Command = Callable[..., None]

# Every other kind is a string on the command line.
_CLI_TYPES: dict[Kind, Any] = {
    Kind.INTEGER: int,
    Kind.NUMBER: float,
    Kind.FLAG: bool,
    Kind.LIST: list[str],
    Kind.PATH_LIST: list[str],
    Kind.MAPPING: list[str],
}


def with_options(*option_classes: type, omit: Collection[str] = ()) -> Callable[[Command], Command]:
    """Add the options of `option_classes` to a command. Its **options receives only those that the user gave."""
    fields = {field.name: field for field in list_options(*option_classes) if field.name not in omit}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call_command(**arguments: Any) -> None:
            given = _parse_given(fields, arguments)
            with log_to_stderr(given.pop("verbose", False)):
                command(**given)

        declared = inspect.signature(command).parameters.values()
        parameters = [parameter for parameter in declared if parameter.kind != parameter.VAR_KEYWORD]
        parameters += map(_build_parameter, sorted(fields.values(), key=lambda field: not field.option.is_primary))
        vars(call_command)["__signature__"] = inspect.Signature(parameters)
        call_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return call_command

    return decorate


def _build_parameter(field: OptionField) -> inspect.Parameter:
    """An optional parameter defaults to None, so that the settings file or the declared default can apply."""
    option = field.option
    shows_default = not field.is_required and field.default
    typer_option = typer.Option(
        *field.flags,
        metavar=option.metavar,
        help=f"{option.help} Default: {field.default}." if shows_default else option.help,
        rich_help_panel=option.group,
        show_default=False,
    )
    annotation = Annotated[_CLI_TYPES.get(option.kind, str) | None, typer_option]  # type: ignore[valid-type]
    default = inspect.Parameter.empty if field.is_required else None
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _parse_given(fields: Mapping[str, OptionField], arguments: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in arguments.items() if value not in (None, [])}
    for name, field in fields.items():
        if field.option.kind is Kind.MAPPING and name in given:
            given[name] = dict(_parse_assignment(field.flags[0], text) for text in given[name])
    return given


def _parse_assignment(flag: str, text: str) -> tuple[str, str]:
    name, separator, value = text.partition("=")
    if not (name and separator):
        raise InputError(f"{flag} takes two parts joined by =, as in {flag} A=B.")
    return name, value
