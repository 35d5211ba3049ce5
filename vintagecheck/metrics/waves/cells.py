"""The statistics and tests of one variable at one level, in both waves."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
import polars as pl

from vintagecheck.metrics.waves.answers import Answers, TestName
from vintagecheck.metrics.waves.sample import (
    NumberStatistics,
    SampleStatistics,
    Significance,
    Wave,
    compute_effective_size,
    compute_sample_statistics,
    select_answers,
)
from vintagecheck.model.arrays import SIDE_NAMES, Floats

_SIDE_COLUMNS = ("n", "effective_n", "null_rate", *(field.name for field in fields(NumberStatistics)))
METRICS_SCHEMA = pl.Schema(
    {"variable": pl.String, "level": pl.String, "test": pl.String}
    | {f"{name}_{side}": pl.Int64 if name == "n" else pl.Float64 for name in _SIDE_COLUMNS for side in SIDE_NAMES}
    | dict.fromkeys(("statistic", "p_value", "effect", "ks_statistic", "ks_p_value", "null_p_value"), pl.Float64)
    | dict.fromkeys(("shares_old", "shares_new"), pl.String)
)


@dataclass(frozen=True)
class CellSide:
    n: int
    effective_n: float
    null_rate: float | None
    """None if the level has no rows."""
    numbers: NumberStatistics | None
    shares: str | None
    """Each answer with its share, for categories and scales."""


@dataclass(frozen=True)
class WaveCell:
    variable: str
    level: str | None
    test: TestName | None
    old: CellSide
    new: CellSide
    null_test: Significance | None = None
    main_test: Significance | None = None
    """The result of `test`. None unless both waves have answers."""
    ks_test: Significance | None = None
    welch_test: Significance | None = None

    @property
    def min_base(self) -> int:
        return min(self.old.n, self.new.n)

    @property
    def min_effective_base(self) -> float:
        return min(self.old.effective_n, self.new.effective_n)

    def to_record(self) -> dict[str, Any]:
        """A row of METRICS_SCHEMA."""
        record: dict[str, Any] = {"variable": self.variable, "level": self.level, "test": self.test}
        for side_name, side in zip(SIDE_NAMES, (self.old, self.new), strict=True):
            values = asdict(side)
            values |= values.pop("numbers") or {}
            record |= {f"{name}_{side_name}": value for name, value in values.items()}
        record |= asdict(self.main_test) if self.main_test else {}
        record |= {"ks_statistic": self.ks_test.statistic, "ks_p_value": self.ks_test.p_value} if self.ks_test else {}
        return record | {"null_p_value": self.null_test and self.null_test.p_value}


def measure_cell(variable: str, answers: Answers, waves: tuple[Wave, Wave], level: str | None) -> WaveCell:
    # It imports scipy, which only a comparison of waves needs.
    from vintagecheck.metrics.waves import significance

    sides = list(zip(answers.values, waves, strict=True))
    old, new = (compute_sample_statistics(answers, *select_answers(*side, level)) for side in sides)
    (old_rate, old_size), (new_rate, new_size) = (_compute_null_rate(*side, level) for side in sides)
    cell = WaveCell(
        variable, level, answers.test, _summarize_side(answers, old, old_rate), _summarize_side(answers, new, new_rate)
    )
    if old_rate is not None and new_rate is not None:
        null_shares = np.array([[old_rate, 1 - old_rate], [new_rate, 1 - new_rate]])
        cell = replace(cell, null_test=significance.run_chi_square_test(null_shares, old_size, new_size))
    if not (answers.test and old.n and new.n):
        return cell
    samples = significance.align_shares(old, new), old.effective_n, new.effective_n
    if answers.test == "chi-square":
        return replace(cell, main_test=significance.run_chi_square_test(*samples))
    ks_test = significance.run_ks_test(*samples, old.has_equal_weights and new.has_equal_weights)
    if answers.test == "mann-whitney":
        return replace(cell, main_test=significance.run_mann_whitney_test(*samples), ks_test=ks_test)
    return replace(cell, main_test=ks_test, ks_test=ks_test, welch_test=significance.run_welch_test(old, new))


def _compute_null_rate(values: Floats, wave: Wave, level: str | None) -> tuple[float | None, float]:
    """The weighted share of missing answers, and the effective size that it is measured on."""
    rows, weights = wave.get_weights(level)
    rate = float(weights[np.isnan(values[rows])].sum() / weights.sum()) if len(rows) else None
    return rate, compute_effective_size(weights)


def _summarize_side(answers: Answers, sample: SampleStatistics, null_rate: float | None) -> CellSide:
    shares = None
    if sample.n and answers.test in ("chi-square", "mann-whitney"):
        points = zip(sample.points, sample.point_shares, strict=True)
        shares = "; ".join(f"{answers.format_point(point)}: {share:.2%}" for point, share in points)
    return CellSide(sample.n, sample.effective_n, null_rate, sample.numbers, shares)
