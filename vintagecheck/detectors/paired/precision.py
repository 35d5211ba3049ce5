"""Values that lost their last digits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.metrics.features import get_samples
from vintagecheck.metrics.paired_column import PairedColumn, map_paired_columns
from vintagecheck.model.arrays import NEW, OLD, Floats, Mask
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.formatting import format_number, format_percent
from vintagecheck.numerics.distance import TINY
from vintagecheck.readers.frames import MAX_EXACT_FLOAT_INTEGER

FLOAT_TOLERANCE = 1e-6
SCREENED_ROW_COUNT = 100  # Tested first, since one longer value settles the matter.


@dataclass(frozen=True)
class PrecisionParameters:
    min_row_count: int = 5
    min_finer_share: float = 0.3  # Of the old values, that the new resolution cannot write.
    two_digit_step_share: float = 0.03  # The mean step of two significant digits, as a share of the value.
    fraction_limit_multiple: float = 2  # Dropping some decimals is often housekeeping.
    count_limit_multiple: float = 0.02  # Dropping digits of a count never is.


@detector(
    "precision_lost",
    "Values were rounded to fewer digits. A warning where the rounding is too fine to matter.",
    Precedence.PRECISION,
    PrecisionParameters(),
    threshold=ThresholdSpec(
        "precision", 0.005, "The largest new rounding step, as a share of a typical value, that passes."
    ),
)
def detect_precision_loss(comparison: Comparison, judge: Judge, parameters: PrecisionParameters) -> Findings:
    old, new = get_samples(comparison, OLD), get_samples(comparison, NEW)
    summaries = (comparison.summaries[name] for name in comparison.numeric_variables)
    has_fewer_decimals = np.array([summary.new.resolution > summary.old.resolution for summary in summaries], bool)
    is_in_tens = ~(new % 10 > 0).any(axis=1) & (old % 10 > 0).any(axis=1)
    is_shortened = _flag_two_digit_values(new).all(axis=1) & ~_flag_two_digit_values(old).all(axis=1)
    is_flagged = has_fewer_decimals | is_in_tens | is_shortened
    return map_paired_columns(comparison, is_flagged, partial(_examine_column, judge, parameters))


def _flag_two_digit_values(values: Floats) -> Mask:
    magnitudes = np.abs(values)
    leading_digits = magnitudes / 10 ** np.floor(np.log10(magnitudes) - 1)
    return ~(np.abs(leading_digits - np.rint(leading_digits)) > FLOAT_TOLERANCE)


def _find_rounding_step(values: Floats, resolution: float) -> float:
    """`resolution`, or for integers the largest power of ten that divides them all."""
    if resolution != 1 or np.abs(values).max() > MAX_EXACT_FLOAT_INTEGER:
        return resolution
    divisor, step = int(np.gcd.reduce(values.astype(np.int64))), 1
    while divisor and divisor % (step * 10) == 0:
        step *= 10
    return float(step)


def _examine_column(judge: Judge, parameters: PrecisionParameters, column: PairedColumn) -> Iterator[Candidate]:
    old, new = column.old, column.new
    step = _find_rounding_step(new, column.summary.new.resolution)
    is_finer = np.abs(old / step - np.rint(old / step)) > FLOAT_TOLERANCE if step else np.zeros(len(old), bool)
    step_share, rounding = step / max(column.typical_magnitude, TINY), f"to multiples of {format_number(step)}"
    is_shortened = all(_flag_two_digit_values(values).all() for values in (new[:SCREENED_ROW_COUNT], new))
    if is_shortened and (is_longer := ~_flag_two_digit_values(old)).sum() > is_finer.sum():
        is_finer, step_share, rounding = (
            is_longer,
            parameters.two_digit_step_share,
            "to two significant digits or fewer",
        )
    min_finer_count = max(parameters.min_row_count, parameters.min_finer_share * int(np.count_nonzero(old)))
    if is_finer.sum() < min_finer_count or np.count_nonzero(new) < parameters.min_row_count or new.min() == new.max():
        return
    is_rounded_count = step > column.resolution == 1
    multiple = (
        parameters.count_limit_multiple if is_rounded_count else 1 if step >= 1 else parameters.fraction_limit_multiple
    )
    exceeds_limit = step_share > multiple * judge.limit(column.name)
    yield judge.finding(
        f"{column.name} is now rounded {rounding}, {format_percent(step_share)} of a typical value: "
        "cast or formatted on the way?",
        column.name,
        value=step_share,
        severity="error" if exceeds_limit else "warning",
        exceeds_limit=exceeds_limit,
        cause="precision_lost" if exceeds_limit else None,
        **column.cite_rows(is_finer),
    )
