"""The thresholds file: limits and severities by variable and level."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from vintagecheck.config.settings_table import normalize_setting_name, read_settings_table
from vintagecheck.model.arrays import Floats
from vintagecheck.model.check import ThresholdSpec
from vintagecheck.model.errors import InputError, format_suggestion
from vintagecheck.model.finding import SEVERITIES, Severity
from vintagecheck.readers.codes import match_levels
from vintagecheck.readers.names import select_names
from vintagecheck.readers.numbers import parse_share
from vintagecheck.readers.opening import Source

_AMBIGUOUS_COMMA = re.compile(r"-?0*[1-9]\d*,\d{3}\s*%?")


@dataclass(frozen=True)
class ThresholdRule:
    """One row of the file. A scope of None matches everything."""

    line: int
    written: dict[str, str]
    values: dict[str, float]
    severity: Severity | None
    check: str | None
    variables: frozenset[str] | None = None
    levels: frozenset[str] | None = None

    def matches_scope(self, variable: str | None, level: str | None) -> bool:
        return (self.variables is None or variable in self.variables) and (self.levels is None or level in self.levels)


@dataclass(frozen=True)
class RuleUsage:
    """Which rows matched, by line number, where the tables of a release share the file."""

    matched_lines: set[int] = field(default_factory=set)
    errors_by_line: dict[int, set[str]] = field(default_factory=dict)

    def list_unmatched_errors(self) -> list[str]:
        """Return a message for each row that matched in no table, with a spelling suggestion if any table has one."""
        return [
            min(messages, key=lambda message: ("Did you mean" not in message, message))
            for line, messages in sorted(self.errors_by_line.items())
            if line not in self.matched_lines
        ]


@dataclass(frozen=True)
class Thresholds:
    name: str = ""
    rules: list[ThresholdRule] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    usage: RuleUsage | None = None
    """If set, a row that matches nothing is recorded there and dropped, since it may match in another table."""

    def resolve_scopes(self, variables: Sequence[str], levels: Sequence[str] | None = None) -> Thresholds:
        """Resolve each row's variable and, once they are known, its level. A row that matches nothing is refused."""
        rules = []
        for rule in self.rules:
            try:
                rule = replace(rule, variables=self._resolve_scope(rule, "variable", variables))
                rule = rule if levels is None else replace(rule, levels=self._resolve_scope(rule, "level", levels))
            except InputError as error:
                if self.usage is None:
                    raise
                self.usage.errors_by_line.setdefault(rule.line, set()).add(str(error))
                continue
            rules.append(rule)
        if self.usage and levels is not None:
            self.usage.matched_lines.update(rule.line for rule in rules)
        return replace(self, rules=rules)

    def _resolve_scope(self, rule: ThresholdRule, column: str, names: Sequence[str]) -> frozenset[str] | None:
        pattern = rule.written.get(column, "*")
        if pattern == "*" and "*" not in names:
            return None
        matches = select_names(pattern, names) if column in rule.written else list(names)
        if column == "level" and not matches:
            matches = list(match_levels([pattern], list(names)).values())
        if not matches:
            remedy = (
                format_suggestion(pattern, names)
                if names or column == "variable"
                else "This run has no levels, so empty the cell."
            )
            raise InputError(f"{self.name}, line {rule.line}: no {column} matches {pattern!r}. {remedy}")
        return frozenset(matches)

    def iter_rules(self, spec: ThresholdSpec, check: str) -> Iterator[ThresholdRule]:
        return (rule for rule in self.rules if spec.name in rule.values and rule.check in (None, check))

    def get_limit(self, spec: ThresholdSpec, check: str, variable: str | None, level: str | None) -> float:
        """The limit in force, or NaN where there is none."""
        limit = math.nan if spec.default is None else spec.default
        for rule in self.iter_rules(spec, check):
            limit = rule.values[spec.name] if rule.matches_scope(variable, level) else limit
        return limit

    def get_limits(
        self, spec: ThresholdSpec, check: str, variables: Sequence[str], levels: Sequence[str | None]
    ) -> Floats:
        """The limit for each variable (rows) and level (columns)."""
        limits = np.full((len(variables), len(levels)), math.nan if spec.default is None else spec.default, float)
        for rule in self.iter_rules(spec, check):
            has_variable = np.array([rule.variables is None or name in rule.variables for name in variables], bool)
            has_level = np.array([rule.levels is None or name in rule.levels for name in levels], bool)
            limits[np.ix_(has_variable, has_level)] = rule.values[spec.name]
        return limits

    def find_severity_rule(
        self, spec: ThresholdSpec | None, check: str, variable: str | None, level: str | None
    ) -> ThresholdRule | None:
        """The last row that sets the limit `spec`, or a severity for this check."""
        for rule in reversed(self.rules):
            sets_severity = rule.severity and (rule.check or not rule.values)
            is_relevant = sets_severity or (spec and spec.name in rule.values)
            if is_relevant and rule.check in (None, check) and rule.matches_scope(variable, level):
                return rule
        return None

    def to_manifest(self) -> list[dict[str, Any]]:
        return [rule.written | rule.values for rule in self.rules]


def read_thresholds(
    source: Source | Thresholds | None, settings: Sequence[ThresholdSpec], checks: Sequence[str]
) -> Thresholds:
    if source is None:
        return Thresholds()
    if isinstance(source, Thresholds):
        return source
    by_name = {normalize_setting_name(spec.name): spec for spec in settings}
    table = read_settings_table(source, "thresholds", [*by_name, "variable", "level", "check", "severity"])
    if not table.rows:
        raise InputError(f"{table.name} has no rows. Put the thresholds in a row under the header.")
    rules = []
    for line, cells in table.rows:
        location = f"{table.name}, line {line}"
        values = {
            by_name[name].name: _parse_value(location, by_name[name], cells[name]) for name in cells if name in by_name
        }
        severity = _parse_choice(location, "severity", cells, SEVERITIES)
        rules.append(ThresholdRule(line, cells, values, severity, _parse_choice(location, "check", cells, checks)))
    return Thresholds(table.name, rules, table.paths)


def _parse_choice(location: str, column: str, cells: dict[str, str], choices: Sequence[str]) -> Any:
    if column not in cells:
        return None
    for choice in choices:
        if normalize_setting_name(choice) == normalize_setting_name(cells[column]):
            return choice
    raise InputError(f"{location}: {cells[column]!r} is not a {column}. {format_suggestion(cells[column], choices)}")


def _parse_value(location: str, spec: ThresholdSpec, written: str) -> float:
    if _AMBIGUOUS_COMMA.fullmatch(written) and spec.high > 1:
        raise InputError(f"{location}: {spec.name} is {written}, which is ambiguous. Write it without a comma.")
    value = parse_share(written)
    if not (math.isfinite(value) and spec.low <= value <= spec.high):
        valid_range = f"of {spec.low:g} or more" if math.isinf(spec.high) else f"from {spec.low:g} to {spec.high:g}"
        raise InputError(f"{location}: {spec.name} is {written!r}. Give a number {valid_range}.")
    return value
