"""The base class of every table in a TOML file. It imports pydantic, so import it only to validate a file."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from vintagecheck.model.errors import format_suggestion

type TextList = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
"""A list of strings, or one string without the brackets."""


class TomlModel(BaseModel):
    """Converts no types, reads `a-b` as `a_b`, and rejects an unknown key with the nearest known one."""

    model_config = ConfigDict(strict=True, frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def normalize_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        known_names = [field.alias or name for name, field in cls.model_fields.items()]
        normalized = {name.replace("-", "_"): value for name, value in table.items()}
        for name in normalized:
            if name not in known_names:
                raise ValueError(f"unknown setting {name!r}. {format_suggestion(name, known_names)}")
        if len(normalized) < len(table):
            raise ValueError("a setting is given twice, once with - and once with _. Remove one.")
        return normalized
