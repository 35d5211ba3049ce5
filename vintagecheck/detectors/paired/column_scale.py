"""A whole column or level that was multiplied, negated or transformed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.screening import flag_noisy_levels, has_many_levels
from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features
from vintagecheck.metrics.paired_column import PairedColumn, map_paired_columns
from vintagecheck.model.arrays import Floats
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.formatting import format_count, format_location
from vintagecheck.numerics.distance import compute_spearman
from vintagecheck.numerics.granularity import infer_factor_from_granularity
from vintagecheck.numerics.quantiles import compute_quantile
from vintagecheck.numerics.ratios import Ratio, format_factor
from vintagecheck.numerics.transforms import identify_transform

SCALE = ThresholdSpec(
    "scale", 1.4, "The smallest common factor, up or down, that counts as a change of scale.", low=1.05
)


@dataclass(frozen=True)
class SignFlipParameters:
    min_row_count: int = 4
    max_fold: float = 3  # Beyond it, the magnitudes changed too.
    max_spread: float = 0.35  # A signed series may turn in every row at once, but not at the same magnitudes.
    min_one_signed_rows: int = 20  # So many values that all had one sign need not keep their magnitudes.
    min_mixed_rows: int = 50  # So many of both signs do not turn by chance...
    min_mixed_flipped_share: float = 0.8  # ...in this share...
    min_minority_share: float = 0.1  # ...if each sign had this share.


@dataclass(frozen=True)
class ColumnScaleParameters:
    min_row_count: int = 3  # Twice as many among many levels.
    blatant_fold: float = 100  # Two rows are enough from here.
    reversed_spearman: float = -0.3  # Screens for a flipped sign.
    max_granularity_misfit: float = 0.3  # One stray row divides the granularity, while the rows' own ratio stays.
    max_level_spread: float = 0.35  # Values that came from another level are far off too...
    min_level_spearman: float = 0.6  # ...but in no order.
    max_growth_fold: float = 30  # No real quantity grows more between releases.
    min_growth_spread_share: float = 1 / 30  # Real growth differs between rows by this share of its logarithm.
    tight_growth_spread_share: float = 1 / 7  # Tighter growth needs more variables that grew too:
    min_growing_shares: tuple[float, float] = (0.25, 0.4)  # these shares, for loose and for tight growth.
    sign_flip: SignFlipParameters = field(default_factory=SignFlipParameters)


@detector(
    "scaled",
    "A whole column or level has a tight common ratio far from 1, a flipped sign, or a transform such as a logarithm.",
    Precedence.COLUMN_SCALE,
    ColumnScaleParameters(),
    threshold=SCALE,
)
def detect_column_scale(comparison: Comparison, judge: Judge, parameters: ColumnScaleParameters) -> Findings:
    statistics, is_crowded = comparison.statistics, has_many_levels(comparison)
    log_limits = np.log(judge.get_limits(comparison.numeric_variables, comparison.levels))
    is_flagged = (
        (np.abs(_get_log_growth(comparison)) > (log_limits if is_crowded else log_limits / 2))
        | (statistics.spearman < parameters.reversed_spearman)
        | (statistics.old.median * statistics.new.median < 0)
        | (statistics.old.sum * statistics.new.sum < 0)
    )

    def examine_column(column: PairedColumn) -> Iterator[Candidate]:
        min_row_count = parameters.min_row_count * (1 + is_crowded)
        for level, rows in column.iter_scopes(is_flagged[column.variable_index], min_row_count):
            if candidate := _examine_rows(column, judge, parameters, level, rows):
                yield candidate
                if level is None:
                    return

    return map_paired_columns(comparison, np.asarray(is_flagged.any(axis=1)), examine_column)


@cache_feature
def _get_log_growth(features: Features) -> Floats:
    """By variable and level: of the inner quantiles, or of the sum where those are zero."""
    old, new = (np.abs(side.quantiles[..., 1:-1]).sum(axis=2) for side in features.statistics.sides)
    return np.log(np.where(old > 0, new / old, np.abs(features.statistics.new.sum / features.statistics.old.sum)))


def _examine_rows(
    column: PairedColumn, judge: Judge, parameters: ColumnScaleParameters, level: str | None, rows: slice
) -> Candidate | None:
    old, new = column.old[rows], column.new[rows]
    ratio = Ratio.from_values(old, new)
    if ratio.row_count < parameters.min_row_count - (ratio.fold >= parameters.blatant_fold):
        return None
    is_mostly_constant = compute_quantile(new, 0.25) == new.max()
    is_stamp = old.min() == old.max() and not ratio.is_power_of_ten  # Such as a version number.
    if is_mostly_constant or is_stamp or (level is None and _has_unscaled_level(column, ratio)):
        return None
    factor = None
    if transform := identify_transform(old, new, ratio):
        cause, predicate, question = "transformed", f"is {transform} of its old value", "a transform left in?"
    elif (factor := _find_factor(column, parameters, old, new, ratio, level is None)) == -1:
        cause, predicate, question = "sign_flipped", "has the opposite sign", "a subtraction reversed?"
    elif factor and max(abs(factor), 1 / abs(factor)) >= judge.limit(column.name, level):
        cause, predicate, question = "scaled", f"is {format_factor(factor)} its old value", "a unit change?"
    else:
        return None
    changed = np.flatnonzero(old != new) + rows.start
    extent = f"{'all ' * (len(changed) == len(old))}{format_count(len(changed), 'row')}"
    summary = f"{format_location(column.name, level)} {predicate} in {extent}: {question}"
    value = math.exp(ratio.log) if cause == "scaled" else factor
    return judge.finding(
        summary, column.name, level, value=value, cause=cause, factor=factor, **column.cite_rows(changed)
    )


def _find_factor(
    column: PairedColumn, parameters: ColumnScaleParameters, old: Floats, new: Floats, ratio: Ratio, is_whole: bool
) -> float | None:
    if factor := infer_factor_from_granularity(old, new, column.resolution, ratio):
        is_misfit = ratio.is_tight and abs(math.log(abs(factor)) - ratio.log) > parameters.max_granularity_misfit
        return ratio.factor if is_misfit else factor
    if _is_sign_flipped(parameters.sign_flip, old, ratio):
        return -1.0
    if not ratio.is_tight or _is_table_wide_growth(column, parameters, ratio):
        return None
    is_orderly = is_whole or ratio.spread < parameters.max_level_spread
    is_orderly = is_orderly or compute_spearman(np.abs(old), np.abs(new)) > parameters.min_level_spearman
    return ratio.factor if is_orderly else None


def _has_unscaled_level(column: PairedColumn, ratio: Ratio) -> bool:
    """Whether the ratio belongs to some levels alone, however many of the rows those have."""
    statistics, index = column.features.statistics, column.variable_index
    # A level with this ratio has about twice this symmetric error.
    max_error = (min(abs(ratio.log), 1) + ratio.is_flipped) / 2
    is_unscaled = (statistics.smape[index] < max_error) & (statistics.old.sum[index] != 0)
    return len(is_unscaled) > 1 and not flag_noisy_levels(column.features)[index][is_unscaled].all()


def _is_sign_flipped(parameters: SignFlipParameters, old: Floats, ratio: Ratio) -> bool:
    if ratio.fold > parameters.max_fold or ratio.row_count < parameters.min_row_count:
        return False
    negative_share = float(np.mean(old[old != 0] < 0))
    minority_share = min(negative_share, 1 - negative_share)
    if ratio.row_count >= parameters.min_mixed_rows and minority_share > parameters.min_minority_share:
        return ratio.flipped_share > parameters.min_mixed_flipped_share
    had_one_sign = ratio.row_count >= parameters.min_one_signed_rows and minority_share == 0
    return ratio.is_flipped and (ratio.spread < parameters.max_spread or had_one_sign)


def _is_table_wide_growth(column: PairedColumn, parameters: ColumnScaleParameters, ratio: Ratio) -> bool:
    """Whether many other variables moved at least half as far in the same direction, each row by its own amount."""
    if ratio.fold >= parameters.max_growth_fold or ratio.spread < parameters.min_growth_spread_share * abs(ratio.log):
        return False
    counts = column.features.statistics.n
    growths = _get_log_growth(column.features)[np.arange(len(counts)), counts.argmax(axis=1)]
    others = np.delete(growths, column.variable_index)
    is_growing = 2 * others[np.isfinite(others)] / max(-1, min(ratio.log, 1)) > 1
    min_share = parameters.min_growing_shares[ratio.spread < parameters.tight_growth_spread_share * abs(ratio.log)]
    return int(is_growing.sum()) >= max(1, min(2, len(is_growing)), min_share * len(is_growing))
