"""How a detector is declared, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from vintagecheck.metrics.evidence import Evidence, cite_pairs
from vintagecheck.metrics.features import Features
from vintagecheck.model.arrays import Floats, Ints
from vintagecheck.model.check import Check, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.finding import Severity
from vintagecheck.profile.profile import Profile


@dataclass(frozen=True)
class Comparison(Features):
    """The input of every check of `compare`. The members below are those that docs/python.md gives users' checks."""

    profile: Profile

    @property
    def metrics(self) -> pl.DataFrame:
        return self.measurements.metrics

    def values(self, variable: str) -> tuple[Floats, Floats]:
        return self.get_paired_values(variable)

    def cite_pairs(self, variable: str, positions: Ints) -> Evidence:
        return cite_pairs(self, variable, positions)


def detector[P](
    name: str,
    description: str,
    precedence: Precedence,
    parameters: P,
    severity: Severity = "error",
    threshold: ThresholdSpec | None = None,
) -> Callable[[Callable[[Comparison, Judge, P], Findings]], Check]:
    """Declare a pure function from a comparison, its limits and its `parameters` to candidates."""

    def declare_check(detect: Callable[[Comparison, Judge, P], Findings]) -> Check:
        def find_candidates(comparison: Comparison, judge: Judge) -> Findings:
            return detect(comparison, judge, parameters)

        return Check(name, description, find_candidates, severity, threshold, precedence=precedence)

    return declare_check
