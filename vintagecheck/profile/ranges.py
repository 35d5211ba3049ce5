"""The natural range of a variable, from its name and its old values: a coordinate, a percentage or a sign."""

import math
import re
from dataclasses import dataclass

import numpy as np

from vintagecheck.profile.profile import Profile, cache_in_profile

PERCENT_BOUND = 100
_WORD = r"(?i)(?<![a-z])(?:{})(?![a-z])"
LATITUDE_NAME = re.compile(_WORD.format("lat|latitud(?:e|ine)?"))
LONGITUDE_NAME = re.compile(_WORD.format("lon|long|lng|longitud(?:e|ine)?"))
SHARE_NAME = re.compile(_WORD.format("pct|perc|percent(?:age)?|share|fraction|proportion|prob(?:ability)?") + "|%")
CHANGE_NAME = re.compile(r"(?i)chang|chg|growth|diff|inflation|increase|return|yoy|gdp|target|baseline")
"""A percentage of something other than a whole may exceed 100."""


@dataclass(frozen=True)
class RangeParameters:
    min_coordinate_count: int = 5
    min_share_count: int = 20
    min_sign_count: int = 100  # Fewer values of a signed variable are all positive by chance.
    share_bounds: tuple[float, ...] = (1, PERCENT_BOUND)
    min_share_reach: float = 0.5  # Of the bound. A percentage that stayed far below it may have no bound.
    share_margin: float = 0.1  # Of the bound. An estimated denominator lets a share exceed it slightly.
    ceiling_quantile: float = 0.8  # If this is the maximum and is 100, the variable is a share, whatever its name.
    min_positive_floor: float = 0.2  # Of the maximum. A variable that never came nearer to zero does not cross it.


PARAMETERS = RangeParameters()


@dataclass(frozen=True)
class ValueRange:
    description: str
    """Completes "X was ... in the old vintage"."""
    low: float
    high: float
    margin: float
    """How far outside a value must be to be a defect. Infinite where the evidence supports a warning only."""


@cache_in_profile
def get_value_ranges(profile: Profile) -> dict[str, ValueRange]:
    old = profile.old
    lows, highs = np.fmin.reduce(old.statistics.min, axis=1), np.fmax.reduce(old.statistics.max, axis=1)
    is_capped = np.fmin.reduce(old.statistics.get_quantile(PARAMETERS.ceiling_quantile), axis=1) == PERCENT_BOUND
    extremes = zip(old.numeric_variables, lows.tolist(), highs.tolist(), is_capped.tolist(), strict=True)
    ranges = {
        name: _infer_range(name, low, high, old.table.height - old.summaries[name].missing_count, has_ceiling)
        for name, low, high, has_ceiling in extremes
        if low < high and old.summaries[name].kind == "number"
    }
    return {name: value_range for name, value_range in ranges.items() if value_range}


def _infer_range(name: str, low: float, high: float, value_count: int, has_ceiling: bool) -> ValueRange | None:
    for pattern, coordinate in (
        (LATITUDE_NAME, ValueRange("a latitude", -90, 90, 0)),
        (LONGITUDE_NAME, ValueRange("a longitude", -180, 180, 0)),
    ):
        # `long` and `lat` also begin other names, such as long_term_rate and lat_ms.
        is_named = pattern.fullmatch(re.sub(r"(?i)^\w*?_(?=l)|_$|[ _]deg\w*$", "", name))
        if (
            is_named
            and coordinate.low <= low
            and high <= coordinate.high
            and value_count >= PARAMETERS.min_coordinate_count
        ):
            return coordinate
    if low < 0:
        return None
    is_share = SHARE_NAME.search(name) or (has_ceiling and value_count >= PARAMETERS.min_sign_count)
    if is_share and not CHANGE_NAME.search(name) and value_count >= PARAMETERS.min_share_count:
        for bound in PARAMETERS.share_bounds:
            if PARAMETERS.min_share_reach * bound <= high <= bound:
                return ValueRange(f"a share from 0 to {bound}", 0, bound, PARAMETERS.share_margin * bound)
    if value_count >= PARAMETERS.min_sign_count:
        is_far_from_zero = low >= PARAMETERS.min_positive_floor * high
        return ValueRange("never negative", 0, math.inf, low / 2 if is_far_from_zero else math.inf)
    return None
