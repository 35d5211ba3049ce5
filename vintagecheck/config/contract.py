"""The contract file of `validate`."""

import os
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import polars as pl

from vintagecheck.config.sql_conditions import parse_condition
from vintagecheck.config.toml import read_toml, validate_toml
from vintagecheck.model.errors import InputError
from vintagecheck.readers.column import MISSING_MARKERS
from vintagecheck.readers.declared import DeclaredColumn
from vintagecheck.readers.names import normalize_name

OnFail = Literal["stop", "quarantine", "warn"]
DEFAULT_ON_FAIL: OnFail = "stop"
BOUND_NAMES = ("min", "max", "above", "below")
TOTAL_NAMES = ("min_mean", "max_mean", "min_sum", "max_sum")


@dataclass(frozen=True, kw_only=True)
class ColumnTerms(DeclaredColumn):
    bounds: dict[str, float | datetime] = field(default_factory=dict)
    totals: dict[str, float] = field(default_factory=dict)
    max_null_rate: float | None = None
    allowed: list[Any] | None = None
    pattern: str | None = None
    unit: str = ""
    description: str = ""
    on_fail: OnFail = DEFAULT_ON_FAIL


@dataclass(frozen=True)
class Condition:
    """A rule that each row must meet, or a quota: how many rows must meet it."""

    name: str
    expression: pl.Expr
    date_expression: pl.Expr
    """The same with each literal such as '2024-01-31' typed as a date, for use with date columns."""
    on_fail: OnFail
    min_rows: int = 1
    max_rows: int | None = None


@dataclass(frozen=True)
class Contract:
    path: Path
    written: dict[str, Any]
    """The parsed file, for the manifest."""
    key: list[str]
    columns: dict[str, ColumnTerms]
    rules: list[Condition]
    quotas: list[Condition]
    on_fail: OnFail = DEFAULT_ON_FAIL
    extra_columns: str = "forbid"
    max_reject_rate: float = 0.01
    min_rows: int | None = None
    max_rows: int | None = None

    @property
    def spelled_columns(self) -> list[str]:
        """The columns in which 007 is not 7, or NA is not just an empty cell."""
        spelled = (
            name
            for name, terms in self.columns.items()
            if terms.type == "text"
            or terms.pattern
            or any(normalize_name(code) in MISSING_MARKERS for code in terms.null_codes)
        )
        return [*self.key, *spelled]


def read_contract(path: str | os.PathLike[str]) -> Contract:
    from vintagecheck.config.contract_model import ContractModel

    source_name, written = os.fspath(path), read_toml(path)
    settings = validate_toml(source_name, written, ContractModel).model_dump(exclude_none=True)
    if not settings.get("columns"):
        raise InputError(
            f"{source_name} has no [columns.NAME] section. `vintagecheck init --contract TABLE` drafts a contract."
        )
    defaults = {"on_fail": settings.get("on_fail", DEFAULT_ON_FAIL)}
    key = settings.pop("key", [])
    columns = {name: _build_column_terms(defaults | terms) for name, terms in settings.pop("columns").items()}
    columns |= {name: ColumnTerms(**defaults) for name in key if name not in columns}
    rules, quotas = (
        [
            _build_condition(defaults | terms, sql_setting, f"{source_name}, {section} item {number}")
            for number, terms in enumerate(settings.pop(section, []), start=1)
        ]
        for section, sql_setting in (("rules", "holds"), ("quotas", "where"))
    )
    return Contract(Path(path), written, key, columns, rules, quotas, **settings)


def _build_column_terms(settings: dict[str, Any]) -> ColumnTerms:
    bounds = {name: settings.pop(name) for name in BOUND_NAMES if name in settings}
    totals = {name: settings.pop(name) for name in TOTAL_NAMES if name in settings}
    return ColumnTerms(bounds=bounds, totals=totals, **settings)


def _build_condition(settings: dict[str, Any], sql_setting: str, location: str) -> Condition:
    sql = settings.pop(sql_setting)
    return Condition(settings.pop("name", sql), *parse_condition(sql, location), **settings)
