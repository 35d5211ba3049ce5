"""A change of unit, of a rating scale's end points, or of missing-value codes between waves."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.checks.wave_shifts import MIN_BASE, format_bases, get_severity
from vintagecheck.metrics.waves.cells import WaveCell
from vintagecheck.metrics.waves.measurement import Waves
from vintagecheck.metrics.waves.sample import NumberStatistics
from vintagecheck.model.check import Findings, Judge, check
from vintagecheck.model.formatting import format_location, format_number
from vintagecheck.numerics.ratios import Ratio, format_factor
from vintagecheck.numerics.sentinels import is_sentinel

MIN_QUANTILE_BASE = 10
"""With fewer answers, the outer deciles are the extremes."""
MIN_UNIT_FOLD = 3
"""A population seldom changes by this factor between waves."""
SENTINEL_MARGIN = 2
"""How far outside the old range, in widths of that range, a code must lie."""


@dataclass(frozen=True)
class _ScaleChange:
    cause: str
    description: str
    factor: float | None = None


@check(
    "scale_change", "A rating scale has other end points, a measure has another unit, or a missing-value code appeared."
)
def check_scale_changes(data: Waves, judge: Judge) -> Findings:
    for variable in data.variables:
        for cell in variable.cells:
            is_significant = not cell.ks_test or get_severity(data, judge, cell, cell.ks_test.p_value) == "error"
            if change := _find_scale_change(cell, is_significant):
                summary = f"{format_location(cell.variable, cell.level)} {change.description} ({format_bases(cell)})."
                yield judge.finding(
                    summary,
                    cell.variable,
                    cell.level,
                    value=change.factor,
                    cause=change.cause,
                    factor=change.factor,
                    count=cell.new.n,
                )
                if cell.level is None:  # The first cell, whose change explains those of the levels.
                    break


def _find_scale_change(cell: WaveCell, is_significant: bool) -> _ScaleChange | None:
    old, new = cell.old.numbers, cell.new.numbers
    if not (old and new and cell.main_test) or cell.min_base < MIN_QUANTILE_BASE:
        return None
    ratio = Ratio.from_values(
        *(np.array([side.p10, side.p25, side.median, side.p75, side.p90, side.mean]) for side in (old, new))
    )
    if (code := _find_new_sentinel(old, new, ratio)) is not None:
        return _ScaleChange("sentinel", f"has {format_number(code)}, which looks like a missing-value code")
    if is_significant and ratio.fold >= MIN_UNIT_FOLD and ratio.is_tight:
        means = f"{format_number(old.mean)} became {format_number(new.mean)}"
        return _ScaleChange(
            "scaled", f"is on a scale {format_factor(ratio.factor)} the old one: a mean of {means}", ratio.factor
        )
    # Sampling does not put a tenth of one wave beyond an end point of the other.
    exceeds_range = new.p10 < old.min or new.p90 > old.max or old.p10 < new.min or old.p90 > new.max
    if is_significant and exceeds_range and cell.test != "ks" and cell.min_base >= MIN_BASE:
        old_range, new_range = (f"{format_number(side.min)}-{format_number(side.max)}" for side in (old, new))
        return _ScaleChange("rescaled", f"changed scale: {old_range} became {new_range}")
    return None


def _find_new_sentinel(old: NumberStatistics, new: NumberStatistics, ratio: Ratio) -> float | None:
    """A negative code among positive values is one in any unit. Any other must lie far outside an unchanged scale."""
    margin = SENTINEL_MARGIN * (old.max - old.min)
    for value in (new.min, new.max):
        is_foreign = value < 0 <= old.min or not old.min - margin <= value <= old.max + margin
        if is_sentinel(value) and is_foreign and (ratio.fold < MIN_UNIT_FOLD or value < 0 <= min(old.min, new.median)):
            return value
    return None
