"""A digest of a variable's distribution in the new wave, which another sample preserves and a defect does not."""

import math
import zlib
from typing import Any

import numpy as np

from vintagecheck.metrics.waves.answers import Answers
from vintagecheck.metrics.waves.sample import Wave, compute_effective_size, compute_sample_statistics, select_answers
from vintagecheck.model.arrays import NEW, Floats, Ints
from vintagecheck.numerics.sentinels import is_sentinel

# Accepted files store sketches, so the binning must not change between releases.
NULL_BIN = "null"
CATEGORY_BIN_COUNT = 256  # Few enough that a bin does not identify its label.
BINS_PER_DECADE = 2
SHARE_DECIMALS = 4
MIN_LEVEL_SIZE = 10  # The statistics of fewer rows would reveal their values.

MAX_Z_SCORE = 4  # Sampling error exceeds it once in 16,000 comparisons.
MIN_SHARE_CHANGE = 0.05  # In a large wave, smaller changes of a bin's share are significant but immaterial.
MIN_MEAN_CHANGE = 0.25  # Likewise for the mean, in standard deviations.
MAX_MAGNITUDE_GROWTH = 2  # In bins. The maximum of another sample is seldom over ten times as large.


def compute_wave_sketch(answers: Answers, wave: Wave) -> dict[str, Any]:
    bin_names, bin_ids = _assign_bins(answers)
    levels = [level for level, rows in wave.rows.items() if len(rows) >= (1 if level is None else MIN_LEVEL_SIZE)]
    return {"levels": [_sketch_level(answers, wave, level, bin_names, bin_ids) for level in levels]}


def _assign_bins(answers: Answers) -> tuple[list[str], Ints]:
    """The distinct bins, and the index of each row's bin."""
    values = answers.values[NEW]
    if answers.test is None:
        values = values * 0
    elif answers.test == "ks":
        magnitudes = np.floor(BINS_PER_DECADE * np.log10(np.abs(values)))
        values = np.sign(values) * 10 ** (magnitudes / BINS_PER_DECADE)
    points, point_ids = np.unique(values, return_inverse=True)
    names, name_ids = np.unique([_name_bin(answers, float(point)) for point in points], return_inverse=True)
    return names.tolist(), name_ids[point_ids]


def _name_bin(answers: Answers, point: float) -> str:
    """`+3` and `-3` are half-decades of either sign, and `#3` is a hash of categories."""
    if math.isnan(point):
        return NULL_BIN
    if answers.test is None:
        return "any"
    if answers.test == "ks":
        return f"{'+' if point > 0 else '-'}{round(BINS_PER_DECADE * math.log10(abs(point)))}" if point else "0"
    return f"#{zlib.crc32(answers.format_point(point).encode()) % CATEGORY_BIN_COUNT}"


def _sketch_level(answers: Answers, wave: Wave, level: str | None, names: list[str], bin_ids: Ints) -> dict[str, Any]:
    rows, weights = wave.get_weights(level)
    shares: Floats = np.bincount(bin_ids[rows], weights, len(names)) / weights.sum()
    sketch: dict[str, Any] = {} if level is None else {"level": level}
    sketch["size"] = round(compute_effective_size(weights))
    sketch["shares"] = {
        name: round(float(share), SHARE_DECIMALS) for name, share in zip(names, shares, strict=True) if share
    }
    statistics = compute_sample_statistics(answers, *select_answers(answers.values[NEW], wave, level))
    if answers.test and (numbers := statistics.numbers):
        sketch["has_sentinel"] = is_sentinel(numbers.min) or is_sentinel(numbers.max)
        if statistics.n >= MIN_LEVEL_SIZE and numbers.min < numbers.max and math.isfinite(numbers.sd):
            sketch |= {"mean": numbers.mean, "sd": numbers.sd}
    return sketch


def is_same_distribution(accepted: dict[str, Any], current: dict[str, Any]) -> bool:
    accepted_levels, current_levels = (
        {item.get("level"): item for item in sketch["levels"]} for sketch in (accepted, current)
    )
    if None not in accepted_levels.keys() & current_levels.keys():
        return False
    return not _has_new_extreme(accepted_levels[None], current_levels[None]) and all(
        _is_same_level(accepted_levels[level], item)
        for level, item in current_levels.items()
        if level in accepted_levels
    )


def _has_new_extreme(accepted: dict[str, Any], current: dict[str, Any]) -> bool:
    """Whether a missing-value code, a sign or a magnitude has appeared, in however few rows."""
    for sign in "+-":
        old, new = (
            max((int(name[1:]) for name in sketch["shares"] if name.startswith(sign)), default=-math.inf)
            for sketch in (accepted, current)
        )
        if new > old + MAX_MAGNITUDE_GROWTH:
            return True
    # The end of a scale from 0 to 99 is no code, so one must also come with a new bin.
    has_new_bin = not current["shares"].keys() <= {*accepted["shares"], NULL_BIN}
    return has_new_bin and current.get("has_sentinel", False) and not accepted.get("has_sentinel", False)


def _is_same_level(accepted: dict[str, Any], current: dict[str, Any]) -> bool:
    error_per_sd = math.sqrt(1 / max(accepted["size"], 1) + 1 / max(current["size"], 1))
    for name in accepted["shares"].keys() | current["shares"].keys():
        old, new = accepted["shares"].get(name, 0), current["shares"].get(name, 0)
        share = (old + new) / 2
        if abs(new - old) > max(MIN_SHARE_CHANGE, MAX_Z_SCORE * error_per_sd * math.sqrt(abs(share * (1 - share)))):
            return False
    if "mean" not in accepted or "mean" not in current:
        return True
    max_change = max(accepted["sd"], current["sd"]) * max(MIN_MEAN_CHANGE, MAX_Z_SCORE * error_per_sd)
    return abs(current["mean"] - accepted["mean"]) <= max_change
