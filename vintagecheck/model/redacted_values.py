"""Applies a redactor to every string in the nested values of a result."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

import polars as pl

from vintagecheck.model.redactor import Redactor


def redact_value(value: Any, redactor: Redactor) -> Any:
    """Return a redacted copy of `value`. For a callable, such as `Finding.rows`, its return value is redacted."""
    match value:
        case str():
            return redactor.redact_data(value)
        case dict():
            return {redact_value(key, redactor): redact_value(item, redactor) for key, item in value.items()}
        case list() | tuple():
            items = [redact_value(item, redactor) for item in value]
            return items if isinstance(value, list) else tuple(items)
        case pl.Series() if value.dtype == pl.String:
            originals = sorted(redactor.data_replacements, key=len, reverse=True)
            return value.str.replace_many(originals, list(map(redactor.redact_data, originals)), leftmost=True)
        case pl.DataFrame():
            return value.with_columns(redact_value(column, redactor) for column in value if column.dtype == pl.String)
        case _ if is_dataclass(value) and not isinstance(value, type):
            names = [field.name for field in fields(value) if field.init]
            return replace(value, **{name: redact_value(getattr(value, name), redactor) for name in names})
        case _ if callable(value):
            return lambda: redact_value(value(), redactor)
    return value
