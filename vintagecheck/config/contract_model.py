"""The pydantic model of a contract file."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any, Self, get_args

import polars as pl
from pydantic import AfterValidator, BeforeValidator, ValidationInfo, field_validator, model_validator

from vintagecheck.config.contract import BOUND_NAMES, TOTAL_NAMES, OnFail
from vintagecheck.config.toml_model import TomlModel
from vintagecheck.model.errors import format_suggestion
from vintagecheck.readers.declared import ColumnType

_UNORDERED_TYPES = ("text", "boolean")
_SUMMABLE_TYPES = ("integer", "number", "boolean")


def _require_choice(choices: Iterable[str]) -> AfterValidator:
    def validate_choice(value: str) -> str:
        if value not in choices:
            raise ValueError(f"cannot be {value!r}. {format_suggestion(value, choices)}")
        return value

    return AfterValidator(validate_choice)


def _validate_rate(rate: float) -> float:
    if not 0 <= rate <= 1:
        raise ValueError("must be a fraction from 0 to 1.")
    return rate


def _validate_pattern(pattern: str) -> str:
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.PolarsError:
        raise ValueError("is not a regular expression that polars accepts (it has no look-around).") from None
    return pattern


def _parse_key(key: Any) -> Any:
    """A single column needs no brackets, and a name such as 2024 needs no quotes."""
    return list(map(str, key)) if isinstance(key, list) else [key]


def _parse_value(value: Any, column_type: str | None) -> Any:
    """Return a bound or an allowed value in the column's type. Dates become naive UTC timestamps."""
    if column_type == "text":
        return str(value)
    if column_type in ("date", "datetime"):
        try:
            timestamp = datetime.fromisoformat(str(value))
        except ValueError:
            raise ValueError(f"{value!r} is not of the type {column_type}.") from None
        return timestamp.astimezone(UTC).replace(tzinfo=None) if timestamp.tzinfo else timestamp
    is_number = isinstance(value, int | float) and value == value
    if not is_number or isinstance(value, bool) != (column_type == "boolean"):
        raise ValueError(f"{value!r} is not of the type {column_type}.")
    return value


type _Action = Annotated[str, _require_choice(get_args(OnFail))]
type _Rate = Annotated[float, AfterValidator(_validate_rate)]


class ColumnModel(TomlModel):
    type: Annotated[str, _require_choice(get_args(ColumnType))]
    min: Any = None
    max: Any = None
    above: Any = None
    below: Any = None
    allowed: list[Any] | None = None
    min_mean: float | None = None
    max_mean: float | None = None
    min_sum: float | None = None
    max_sum: float | None = None
    max_null_rate: _Rate | None = None
    null_codes: dict[str, Annotated[str, BeforeValidator(str)]] | None = None
    pattern: Annotated[str, AfterValidator(_validate_pattern)] | None = None
    unit: str = ""
    description: str = ""
    on_fail: _Action | None = None

    @field_validator(*BOUND_NAMES)
    @classmethod
    def parse_bound(cls, bound: Any, info: ValidationInfo) -> Any:
        if (column_type := info.data.get("type")) in _UNORDERED_TYPES:
            raise ValueError(f"does not apply to the type {column_type}.")
        return _parse_value(bound, column_type)

    @field_validator(*TOTAL_NAMES)
    @classmethod
    def validate_total(cls, limit: float, info: ValidationInfo) -> float:
        if (column_type := info.data.get("type")) not in _SUMMABLE_TYPES:
            raise ValueError(f"does not apply to the type {column_type}.")
        return limit

    @field_validator("allowed")
    @classmethod
    def parse_allowed_values(cls, values: list[Any], info: ValidationInfo) -> list[Any]:
        return [_parse_value(value, info.data.get("type")) for value in values]

    @model_validator(mode="after")
    def validate_range(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max, so no value could pass.")
        return self


class RuleModel(TomlModel):
    holds: str
    name: str | None = None
    on_fail: _Action | None = None


class QuotaModel(TomlModel):
    where: str
    name: str | None = None
    on_fail: _Action | None = None
    min_rows: int = 1
    max_rows: int | None = None


class ContractModel(TomlModel):
    """A setting that is None takes the default of `Contract`."""

    key: Annotated[list[str], BeforeValidator(_parse_key)] | None = None
    columns: dict[str, ColumnModel] | None = None
    rules: list[RuleModel] | None = None
    quotas: list[QuotaModel] | None = None
    on_fail: _Action | None = None
    extra_columns: Annotated[str, _require_choice(("forbid", "allow"))] | None = None
    max_reject_rate: _Rate | None = None
    min_rows: int | None = None
    max_rows: int | None = None
