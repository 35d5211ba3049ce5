"""Finding the values that rows piled up on, in paired values and in cells that were missing."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.paired.piles.codes import CodeParameters, is_foreign_code
from vintagecheck.detectors.paired.piles.defaults import DefaultValueParameters, classify_default_value
from vintagecheck.detectors.paired.piles.pile import Pile, Scope
from vintagecheck.detectors.paired.piles.zeros import ZeroParameters, classify_zeros
from vintagecheck.detectors.screening import flag_heavy_tails, flag_large_changes, has_many_levels
from vintagecheck.metrics.evidence import cite_pairs
from vintagecheck.metrics.paired_column import PairedColumn, map_paired_columns
from vintagecheck.model.arrays import Mask
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.formatting import format_count, format_location, format_number
from vintagecheck.numerics.quantiles import compute_quantile
from vintagecheck.numerics.sentinels import MIN_DISTINCTIVE_MAGNITUDE, is_sentinel, select_sentinels

_PREDICATES = {
    "zero_filled": "became zero in {rows}: missing values filled with 0, or a failed join?",
    "sentinel": "became what looks like a missing-value code in {rows}.",
    "capped": "is cut off at one value in {rows}: a cap or an overflow?",
    "imputed": "became one value near the average in {rows}: imputed?",
    "piled_up": "jumped to one value in {rows}: a default written over them?",
}


@dataclass(frozen=True)
class PileParameters:
    min_count: int = 2
    chance_gain_share: float = 0.02  # A frequency gain under this share, and under half a standard deviation, is noise.
    sparse_change_share: float = 0.25  # With fewer changes, any shrunk range may be a cap.
    range_growth: float = 1.2  # A maximum that grew by this factor may be a code.
    min_level_size: int = 8
    min_crowded_level_gain: int = 6  # Among many levels, one must gain this many rows and a quarter of its size.
    min_code_difference: float = 0.5  # Rows reach a code from afar.
    min_net_share: float = 0.2  # Of arrivals that are a net gain. Values that only changed rows make no pile.
    min_filled_count: int = 3  # Missing cells that became one value:
    max_unfilled_share: float = 0.1  # nearly all were filled...
    min_uniform_share: float = 0.9  # ...with one value...
    max_old_share: float = 0.3  # ...that was not the usual one.
    zeros: ZeroParameters = field(default_factory=ZeroParameters)
    codes: CodeParameters = field(default_factory=CodeParameters)
    defaults: DefaultValueParameters = field(default_factory=DefaultValueParameters)


@detector(
    "piled_up",
    "Rows jumped to one value that was rare before: zero, a sentinel, a cap or an imputed mean.",
    Precedence.REPEATED_VALUE,
    PileParameters(),
    threshold=ThresholdSpec(
        "pile", 0.002, "The share of rows that must jump to one value. A sentinel needs only one row.", high=1
    ),
)
def detect_piles(comparison: Comparison, judge: Judge, parameters: PileParameters) -> Findings:
    has_gain, is_level_flagged, is_flagged = _screen_variables(comparison, judge, parameters)

    def examine_column(column: PairedColumn) -> Iterator[Candidate]:
        for level, rows in column.iter_scopes(is_level_flagged[column.variable_index], parameters.min_level_size):
            scope = Scope(column, rows, judge.limit(column.name, level) * (rows.stop - rows.start))
            for value in _list_suspect_values(scope, parameters, has_gain[column.variable_index]):
                pile = Pile(scope, value)
                if cause := _classify_pile(pile, parameters):
                    yield _report_pile(judge, pile, cause)
                    return

    yield from map_paired_columns(comparison, is_flagged, examine_column)
    yield from _detect_filled_cells(comparison, judge, parameters)


def _screen_variables(comparison: Comparison, judge: Judge, parameters: PileParameters) -> tuple[Mask, Mask, Mask]:
    """The variables in which a value gained frequency, the levels to examine alone, and the variables to examine."""
    statistics, (old, new), sizes = comparison.statistics, comparison.statistics.sides, comparison.statistics.n
    min_counts = np.maximum(
        parameters.min_count, judge.get_limits(comparison.numeric_variables, comparison.levels) * sizes
    )
    chance_gains = np.minimum(np.sqrt(sizes) / 2, parameters.chance_gain_share * sizes)
    has_gain = statistics.frequency_gain >= np.maximum(min_counts, chance_gains)
    may_be_capped = statistics.edge_frequency_gain >= parameters.min_count
    may_be_capped |= statistics.changed < parameters.sparse_change_share * sizes
    may_be_capped &= (new.max < old.max) | (new.min > old.min)
    became_negative = (new.min < 0) & (old.min >= 0)
    is_level_flagged = has_gain | may_be_capped | became_negative
    # A few rows make a pile only at zero or at a code.
    may_have_code = (statistics.far_share > 0) | (statistics.jump_count >= min_counts / 2)
    may_have_code |= (new.max > parameters.range_growth * old.max) | (new.min < np.minimum(old.min, 0))
    is_flagged = (is_level_flagged | flag_heavy_tails(comparison)).any(axis=1)
    is_flagged |= flag_large_changes(comparison) & may_have_code.any(axis=1)
    # A column with a single value left is for the `constant` check.
    is_flagged &= np.fmin.reduce(new.min, axis=1) < np.fmax.reduce(new.max, axis=1)
    if has_many_levels(comparison):
        is_level_flagged = statistics.frequency_gain >= np.maximum(parameters.min_crowded_level_gain, sizes / 4)
        is_level_flagged |= became_negative
    return np.asarray(has_gain.any(axis=1)), is_level_flagged, np.asarray(is_flagged)


def _list_suspect_values(scope: Scope, parameters: PileParameters, has_gain: bool) -> list[float]:
    """The two values that gained most rows, any code that rows jumped to, the extremes, and zero."""
    column, new = scope.column, scope.column.new[scope.rows]
    gainers: list[float] = []
    codes: list[float] = []
    if has_gain:
        (values, counts), (old_values, old_counts) = scope.new_frequencies, scope.old_frequencies
        values, counts = values[counts > 1], counts[counts > 1]
        indexes = np.searchsorted(old_values, values).clip(max=len(old_values) - 1)
        old_counts = old_counts[indexes] * (old_values[indexes] == values)
        z_scores = (counts - old_counts) / np.sqrt(counts + old_counts)
        gainers = values[np.argsort(-z_scores, kind="stable")[:2]].tolist()
    if (column.features.statistics.tail_share[column.variable_index] > 0).any():
        jumped = new.compress(column.differences[scope.rows] > parameters.min_code_difference)
        values, counts = np.unique(jumped.compress(np.abs(jumped) >= MIN_DISTINCTIVE_MAGNITUDE), return_counts=True)
        codes = select_sentinels(values[counts > 1])
    return list(dict.fromkeys([*gainers, *codes, float(new.min()), float(new.max()), 0.0]))


def _classify_pile(pile: Pile, parameters: PileParameters) -> str | None:
    if np.count_nonzero(pile.new == pile.value) <= pile.old_count:
        return None
    net_gain = np.count_nonzero(pile.column.new == pile.value) - np.count_nonzero(pile.column.old == pile.value)
    if net_gain < parameters.min_net_share * pile.count:
        return None
    if pile.value == 0:
        return classify_zeros(pile, parameters.zeros)
    return "sentinel" if is_foreign_code(pile, parameters.codes) else classify_default_value(pile, parameters.defaults)


def _report_pile(judge: Judge, pile: Pile, cause: str) -> Candidate:
    column, members = pile.column, np.flatnonzero(pile.has_arrived) + pile.scope.rows.start
    level = column.find_level(members)
    return judge.finding(
        f"{format_location(column.name, level)} {_PREDICATES[cause].format(rows=format_count(pile.count, 'row'))}",
        column.name,
        level,
        value=pile.count / len(pile.old),
        cause=cause,
        detail=f"The value is {format_number(pile.value)}." if pile.value else "",
        **column.cite_rows(members),
    )


def _detect_filled_cells(comparison: Comparison, judge: Judge, parameters: PileParameters) -> Iterator[Candidate]:
    """Missing values that all became one value."""
    pair_count = len(comparison.index)
    for name in comparison.numeric_variables:
        old_count, new_count = (int(side.missing_by_level.sum()) for side in comparison.summaries[name].sides)
        had_missing = max(parameters.min_filled_count, judge.limit(name) * pair_count) <= old_count < pair_count
        if not had_missing or new_count > parameters.max_unfilled_share * old_count:
            continue
        old, new = comparison.get_paired_values(name)
        filled = np.flatnonzero(np.isnan(old) & ~np.isnan(new))
        if len(filled) < parameters.min_filled_count:
            continue
        value = compute_quantile(new[filled])
        is_uniform = np.mean(new[filled] == value) > parameters.min_uniform_share
        if is_uniform and np.mean(old[~np.isnan(old)] == value) < parameters.max_old_share:
            yield judge.finding(
                f"{name} was missing in {format_count(len(filled), 'row')}, now all one value: filled in by default?",
                name,
                value=len(filled) / pair_count,
                cause="zero_filled" if value == 0 else "sentinel" if is_sentinel(value) else "imputed",
                detail=f"The value is {format_number(value)}.",
                **cite_pairs(comparison, name, filled),
            )
