"""Argument types. A `type` alias is evaluated lazily, so naming these imports neither polars nor numpy."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vintagecheck.config.hierarchy import Edge
    from vintagecheck.model.check import Check
    from vintagecheck.model.outcome import FailOn, Outcome
    from vintagecheck.readers.opening import Source

type FilePath = str | os.PathLike[str]
type TableSource = Source
type HierarchySource = Source | Sequence[Edge]
type ReportSource = Outcome | FilePath
type Checks = Sequence[Check]
type FailOnLevel = FailOn
