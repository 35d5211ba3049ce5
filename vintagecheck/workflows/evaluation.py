"""What a command's pipeline hands to the step that builds its Result."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from vintagecheck.model.finding import Finding, Skipped


@dataclass(frozen=True)
class Evaluation:
    findings: list[Finding]
    skipped: list[Skipped]
    rows: dict[str, Any]
    metrics: pl.DataFrame
    settings: dict[str, Any]
    """Settings that the pipeline resolved, for the manifest."""
    stages: dict[str, int]
    plots: dict[str, Any] = field(default_factory=dict)
    sketches: dict[str, Any] = field(default_factory=dict)
