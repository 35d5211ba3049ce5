"""What a check reports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
type Cell = float | str | None
MISSING_TABLE, ADDED_TABLE = "missing_table", "added_table"
INPUT_ERROR = "input_error"
"""The cause of the finding that stands for a table which an InputError stopped."""
SIMILAR_FINDINGS = "similar_findings"
"""The `check` of a root that only summarizes a group of warnings or notes."""


def qualify_name(table: str, name: str) -> str:
    """Return a variable's name or a finding's id as it is in a result with several tables."""
    return f"{table}:{name}"


def is_graver(first: Severity, second: Severity) -> bool:
    return SEVERITIES.index(first) < SEVERITIES.index(second)


@dataclass(frozen=True, slots=True)
class Example:
    """One offending row."""

    key: dict[str, str]
    old: Cell = None
    new: Cell = None
    level: str | None = None
    line: int | None = None
    expected: Cell = None
    """The value that the check expected in place of `new`, where that is not `old`."""
    name: str | None = None
    """The row's cell in the label column, such as a county's name."""

    @property
    def label(self) -> str:
        """Such as `Loving County (STATE=48, COUNTY=301)`. A single key column with no name beside it is its value."""
        if not self.key:
            return f"line {self.line}"
        if len(self.key) == 1 and not self.name:
            return next(iter(self.key.values()))
        key = ", ".join(f"{column}={value}" for column, value in self.key.items())
        return f"{self.name} ({key})" if self.name else key


@dataclass(frozen=True, slots=True)
class OffendingRows:
    """Every row behind a finding: its key columns as text, and its old and new values."""

    keys: pl.DataFrame
    key_names: list[str]
    old: pl.Series | None = None
    new: pl.Series | None = None
    levels: pl.Series | None = None
    expected: pl.Series | None = None
    names: pl.Series | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    severity: Severity
    variable: str | None
    level: str | None
    value: float | None
    threshold: float | None
    summary: str
    """What is wrong, with no row's key or values, so that it is safe in a public log."""
    detail: str = ""
    """The keys and values that go with the summary."""
    cause: str | None = None
    factor: float | None = None
    count: int = 0
    examples: tuple[Example, ...] = ()
    side: str | None = None
    """`old` or `new`, where the offending rows are those of one input."""
    related: tuple[str, ...] = ()
    """Other variables that take part."""
    parent_level: str | None = None
    """The upper level, for a finding about a hierarchy edge."""
    explained_by: str | None = None
    """The `id` of the finding that is this one's root cause."""
    accepted: str | None = None
    """The reason recorded by whoever accepted this change."""
    suppressed_by: str | None = None
    """The name of the suppression rule that lowered the severity."""
    table: str | None = None
    """Set in a result with several tables, where it is also the prefix of `id` and `variable`."""
    id: str = ""
    marks: tuple[str, ...] = ()
    """Digests of the examples' keys, by which an acceptance knows the same rows again."""
    sampled: tuple[int, ...] = field(default=(), repr=False, compare=False)
    """Which of the rows in the charts' sample are offending."""
    rows: Callable[[], OffendingRows] | None = field(default=None, repr=False, compare=False)

    @property
    def message(self) -> str:
        return f"{self.summary} {self.detail}" if self.detail else self.summary


def ungroup_findings(findings: Sequence[Finding]) -> list[Finding]:
    """Drop each SIMILAR_FINDINGS root, and make its members roots again."""
    group_ids = {finding.id for finding in findings if finding.check == SIMILAR_FINDINGS}
    return [
        replace(finding, explained_by=None) if finding.explained_by in group_ids else finding
        for finding in findings
        if finding.check != SIMILAR_FINDINGS
    ]


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something that could not be measured or judged."""

    check: str
    variable: str | None
    level: str | None
    reason: str


@dataclass(frozen=True, slots=True)
class Rank:
    variable: str
    errors: int
    warnings: int
    alerts: int
    cause: str | None
