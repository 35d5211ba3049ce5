"""How a check is declared, and what it reports before the resolve stage."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from typing import Any, Protocol

from vintagecheck.model.arrays import Floats, Ints
from vintagecheck.model.finding import Finding, Severity, Skipped

NOTHING_COMPARED = "nothing_compared"
"""The check that every command has. It cannot be skipped or accepted."""


class Precedence(IntEnum):
    """Where two checks explain the same rows of a variable, the earlier member names the cause."""

    STRUCTURE = auto()
    WRONG_COLUMN = auto()
    MISSING_VALUES = auto()
    COLUMN_SCALE = auto()
    PRECISION = auto()
    REPEATED_VALUE = auto()
    CONSTANT = auto()
    ALIGNMENT = auto()
    ROW_GROUP = auto()
    SERIES = auto()
    SINGLE_ROW = auto()
    ADDED_PERIOD = auto()
    ADDED_CELL = auto()
    TEXT_ENCODING = auto()
    TEXT = auto()
    INVARIANT = auto()
    STATISTIC = auto()


@dataclass(frozen=True)
class ThresholdSpec:
    """A column of the thresholds file. Without a default, its check is off until the column is given."""

    name: str
    default: float | None
    meaning: str = ""
    low: float = 0
    high: float = math.inf


@dataclass(frozen=True)
class Check:
    """The declaration behind `vintagecheck checks`, the thresholds file and the reference page."""

    name: str
    description: str
    find: Callable[[Any, Judge], Findings]
    severity: Severity = "error"
    threshold: ThresholdSpec | None = None
    other_thresholds: tuple[ThresholdSpec, ...] = ()
    precedence: Precedence = Precedence.STRUCTURE
    parts: tuple[Check, ...] = ()
    """Checks that this one combines. It takes the gravest severity that the user set for them."""


@dataclass(frozen=True)
class Candidate:
    """A finding at its default severity, before precedence, suppression rules and the user's severities."""

    finding: Finding
    check: Check
    exceeds_limit: bool = True
    """False for a remark within the limit, which a threshold that the user wrote does not make an error."""
    is_exact: bool = False
    """Whether the signature holds to the last digit, so that no coincidence explains it."""
    get_new_rows: Callable[[], Ints] | None = None
    """The offending rows of the new vintage, if the finding is about certain rows."""
    series_plot: dict[str, Any] | None = None
    """The `name`, `periods`, `old`, `new`, `lower` and `upper` of the worst series, for the HTML report."""


def get_sort_key(check: Check) -> tuple[bool, int, str]:
    return check.name != NOTHING_COMPARED, check.precedence, check.name


type Findings = Iterable[Candidate | Skipped]


class Limits(Protocol):
    def get_limit(self, spec: ThresholdSpec, check: str, variable: str | None, level: str | None) -> float: ...

    def get_limits(
        self, spec: ThresholdSpec, check: str, variables: Sequence[str], levels: Sequence[str | None]
    ) -> Floats: ...


def check(
    name: str,
    description: str,
    severity: Severity = "error",
    threshold: ThresholdSpec | float | None = None,
    precedence: Precedence = Precedence.STRUCTURE,
) -> Callable[[Callable[[Any, Judge], Findings]], Check]:
    """Declare a check. A number as `threshold` declares a thresholds column with the check's name."""
    spec = ThresholdSpec(name, threshold, description, -math.inf) if isinstance(threshold, int | float) else threshold
    return lambda find: Check(name, description, find, severity, spec, precedence=precedence)


@dataclass(frozen=True)
class Judge:
    """The second argument of a check's function: its limits, and the constructors of what it reports."""

    check: Check
    thresholds: Limits

    def limit(self, variable: str | None = None, level: str | None = None) -> float:
        """The limit in force, or NaN if the check is off."""
        return self.thresholds.get_limit(self._spec, self.check.name, variable, level)

    def get_limits(self, variables: Sequence[str], levels: Sequence[str | None]) -> Floats:
        """The limit for each variable (rows) and level (columns)."""
        return self.thresholds.get_limits(self._spec, self.check.name, variables, levels)

    def with_check(self, other: Check) -> Judge:
        return replace(self, check=other)

    @property
    def _spec(self) -> ThresholdSpec:
        assert self.check.threshold is not None, f"the check {self.check.name} declares no threshold"
        return self.check.threshold

    def finding(
        self,
        summary: str,
        variable: str | None = None,
        level: str | None = None,
        *,
        value: float | None = None,
        threshold: float | None = None,
        severity: Severity | None = None,
        exceeds_limit: bool = True,
        is_exact: bool = False,
        get_new_rows: Callable[[], Ints] | None = None,
        series_plot: dict[str, Any] | None = None,
        **fields: Any,
    ) -> Candidate:
        """`summary` must hold no row's key or values. `fields` are further fields of Finding."""
        if threshold is None and self.check.threshold:
            threshold = self.limit(variable, level)
        numbers = _to_finite(value), _to_finite(threshold)
        finding = Finding(
            self.check.name, severity or self.check.severity, variable, level, *numbers, summary, **fields
        )
        return Candidate(finding, self.check, exceeds_limit, is_exact, get_new_rows, series_plot)

    def skip(self, reason: str, variable: str | None = None, level: str | None = None) -> Skipped:
        return Skipped(self.check.name, variable, level, reason)


def _to_finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
