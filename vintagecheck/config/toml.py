"""Reads TOML settings, and validates them against a pydantic model."""

import os
import tomllib
from typing import TYPE_CHECKING, Any

from vintagecheck.model.errors import InputError
from vintagecheck.readers.opening import read_text

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic_core import ErrorDetails

FORMAT = 1
_EXPECTED_BY_ERROR_TYPE = {
    "string_type": "text in quotes",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "date_type": "a date without quotes",
}


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes; use 'single' ones around a backslash."
        ) from None
    version = settings.pop("format", FORMAT)
    if version != FORMAT:
        raise InputError(
            f"{path} has format {version!r}, and this release reads format {FORMAT}. Upgrade vintagecheck."
        )
    return settings


def validate_toml[M: BaseModel](source_name: str, settings: Any, model: type[M], context: Any = None) -> M:
    """Validate parsed TOML against `model`, a subclass of TomlModel, whose validators receive `context`.

    Raises InputError for the first invalid setting. The message omits the value, which may be a secret.
    """
    from pydantic import ValidationError

    try:
        return model.model_validate(settings, context=context)
    except ValidationError as error:
        raise InputError(_format_validation_error(source_name, error.errors()[0])) from None


def _format_validation_error(source_name: str, error: ErrorDetails) -> str:
    setting = "".join(f" item {part + 1}" if isinstance(part, int) else f".{part}" for part in error["loc"])
    setting = setting.removeprefix(".")
    if error["type"] == "missing":
        return f"{source_name}: {setting} is missing."
    if expected := _EXPECTED_BY_ERROR_TYPE.get(error["type"]):
        return f"{source_name}: {setting or 'the value'} must be {expected}."
    message = f"{error['ctx']['error']}" if error["type"] == "value_error" else f"{error['msg']}."
    return f"{source_name}, {setting}: {message}" if setting else f"{source_name}: {message}"
