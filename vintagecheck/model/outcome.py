"""The plain data of a result: all that a report may show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import polars as pl

from vintagecheck.model.finding import INPUT_ERROR, SEVERITIES, Finding, Rank, Severity, Skipped, ungroup_findings

IS_ROW_VALUE = "is_row_value"
"""A column of the metrics of `reconcile`, `snapshot` and `trend`: whether the measure may equal one row's value."""
ROW_DIGESTS = "row_digests"
"""The part of a sketch that has a digest for each row."""
_LOAD_VALUES = ("source", "target", "old", "new", "delta", "value", "mean", "sd", "lower", "upper")
_TOTALS = ("sum", "mean")
_DISTRIBUTION_COLUMN = r"(p\d\d|shares)_(old|new)"
FailOn = Literal["error", "warning", "never"]


@dataclass(frozen=True, repr=False, eq=False)
class Outcome:
    command: str
    fail_on: FailOn
    rows: dict[str, Any]
    metrics: pl.DataFrame
    findings: list[Finding]
    ranking: list[Rank]
    skipped: list[Skipped]
    manifest: dict[str, Any]
    plots: dict[str, Any] = field(default_factory=dict)
    """For each flagged variable, the points and quantiles that its charts are drawn from."""
    sketches: dict[str, Any] = field(default_factory=dict)
    """For flagged variables and findings, the digests by which an acceptance recognizes the same change."""
    tables: Mapping[str, Self] = field(default_factory=dict)
    """For a release or for named comparisons, the outcome of each table by name, worst first."""

    def remove_examples(self) -> Self:
        """The same outcome with no row's key or values."""
        locations = _list_row_value_locations(self.metrics)
        findings = [replace(finding, detail="", examples=(), marks=(), rows=None) for finding in self.findings]
        findings = [
            replace(finding, value=None, threshold=None) if (finding.variable, finding.level) in locations else finding
            for finding in findings
        ]
        sketches = {
            name: {part: values for part, values in sketch.items() if part != ROW_DIGESTS}
            for name, sketch in self.sketches.items()
        }
        metrics, manifest = _mask_row_values(self.metrics), self.manifest | {"examples": False}
        tables = {name: table.remove_examples() for name, table in self.tables.items()}
        return replace(
            self, findings=findings, metrics=metrics, plots={}, sketches=sketches, manifest=manifest, tables=tables
        )

    def get_table(self, finding: Finding) -> Self:
        """Return the outcome of the table that `finding` is about, which has that table's gate and manifest."""
        return self.tables.get(finding.table or "", self)

    def is_gate_failure(self, finding: Finding) -> bool:
        fail_on = self.get_table(finding).fail_on
        if fail_on == "never" or finding.accepted is not None:
            return False
        return SEVERITIES.index(finding.severity) <= SEVERITIES.index(fail_on)

    @property
    def passed(self) -> bool:
        return not any(map(self.is_gate_failure, self.findings))

    @property
    def verdict(self) -> str:
        return "pass" if self.passed else "fail"

    @property
    def input_errors(self) -> list[Finding]:
        """The findings that stand for tables which could not be compared."""
        return [finding for finding in self.findings if finding.cause == INPUT_ERROR]

    @property
    def stories(self) -> list[Finding]:
        """The findings that no other finding explains, worst first."""
        return [finding for finding in self.findings if finding.explained_by is None]

    @property
    def ungrouped_roots(self) -> list[Finding]:
        """The stories, with each group of similar findings replaced by its members."""
        return [finding for finding in ungroup_findings(self.findings) if finding.explained_by is None]

    def count_root_findings(self, severity: Severity) -> int:
        """How many stories of this severity nobody has accepted."""
        return sum(story.severity == severity and story.accepted is None for story in self.stories)


def _list_row_value_locations(metrics: pl.DataFrame) -> set[tuple[str | None, ...]]:
    if IS_ROW_VALUE not in metrics.columns:
        return set()
    return set(metrics.filter(IS_ROW_VALUE).select("variable", "level").iter_rows())


def _mask_row_values(metrics: pl.DataFrame) -> pl.DataFrame:
    """An extreme or a quantile is some row's value, and so is the sum or mean of one row or of a constant."""
    names = set(metrics.columns)
    masked = []
    if IS_ROW_VALUE in names:
        masked += [pl.when(~pl.col(IS_ROW_VALUE)).then(name).alias(name) for name in _LOAD_VALUES if name in names]
    for side in ("old", "new"):
        is_varying = pl.col(f"min_{side}") < pl.col(f"max_{side}")
        masked += [
            pl.when(is_varying & (kind in _TOTALS)).then(name).alias(name)
            for kind in ("min", "max", "median", *_TOTALS)
            if (name := f"{kind}_{side}") in names
        ]
    return metrics.with_columns(masked).drop([name for name in names if re.fullmatch(_DISTRIBUTION_COLUMN, name)])
