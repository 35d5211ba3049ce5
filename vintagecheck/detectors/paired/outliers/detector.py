"""Single rows that moved far more than rows of like magnitude: a slipped digit, a value zeroed, two rows exchanged."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.invariants.sum_status import get_intact_sum_variables
from vintagecheck.detectors.paired.outliers.signatures import SignatureParameters, are_exchanged, classify_move
from vintagecheck.detectors.screening import flag_large_changes
from vintagecheck.metrics.covariates import measure_reference_changes
from vintagecheck.metrics.evidence import cite_pairs, cite_rows
from vintagecheck.metrics.paired_column import PairedColumn, map_paired_columns
from vintagecheck.metrics.row_moves import RowMove, RowMoves
from vintagecheck.model.arrays import NEW
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.finding import Example
from vintagecheck.model.formatting import format_count, format_list, format_location, format_value
from vintagecheck.numerics.distance import compute_finite_difference
from vintagecheck.numerics.ratios import format_factor

EXCHANGED_ROW_COUNT = 2
_PREDICATES = {
    "scaled": "is {factor} its old value in {rows}, unlike the rest: a slipped digit?",
    "zero_filled": "fell from a large value to zero in {rows}, unlike the rest: a value lost?",
    "rows_swapped": "has values exchanged between {rows}: were their keys mixed up?",
    "sign_flipped": "has the opposite sign in {rows}, unlike the rest.",
    "outlier": "moved far more in {rows} than in any other.",
    None: "moved far more in {rows} than in rows of like size.",
}


@dataclass(frozen=True)
class OutlierParameters:
    min_row_count: int = 5
    min_distance: float = 0.7  # Twice or half the value. Every signature but an exchange is at least this far...
    min_difference: float = 0.5  # ...or has this relative difference.
    max_mirror_misfit: float = 0.15  # Screens for exchanges.
    max_exact_misfit: float = 0.05  # A factor that fits this well needs no support from other variables.
    max_echo_difference: float = 0.02  # A variable that moved as far, to within this, is derived from the same figure.
    signatures: SignatureParameters = field(default_factory=SignatureParameters)


@dataclass(frozen=True)
class _Outlier:
    variable: str
    level: str | None
    position: int
    change: float
    difference: float
    score: float
    cause: str | None
    factor: float | None
    is_exact: bool


@detector(
    "outlier",
    "Single rows moved far more than rows of like size. An error where the change is material and is a power of ten, "
    "a fall to zero or an exchange, or stands far from everything else. "
    "A row whose other variables moved too is one warning.",
    Precedence.SINGLE_ROW,
    OutlierParameters(),
    "warning",
    ThresholdSpec(
        "outlier", 5, "How many times the 90th percentile of change among rows of like size a row must move.", low=1
    ),
)
def detect_outliers(comparison: Comparison, judge: Judge, parameters: OutlierParameters) -> Findings:
    statistics = comparison.statistics
    # Two changes that leave the distribution as it was are an exchange, however small.
    is_exchange = (statistics.changed.sum(axis=1) == EXCHANGED_ROW_COUNT) & ~(statistics.ks_statistic > 0).any(axis=1)
    is_flagged = flag_large_changes(comparison) | is_exchange
    outliers = map_paired_columns(comparison, is_flagged, partial(_find_outliers, judge, parameters))
    isolated: dict[str, list[_Outlier]] = defaultdict(list)
    correlated: list[_Outlier] = []
    for outlier, is_correlated in zip(outliers, _flag_correlated(comparison, parameters, outliers), strict=True):
        (correlated if is_correlated else isolated[outlier.variable]).append(outlier)
    for variable_outliers in isolated.values():
        yield from _report_variable(comparison, judge, variable_outliers)
    if correlated:
        yield _report_correlated(comparison, judge, correlated)


def _find_outliers(judge: Judge, parameters: OutlierParameters, column: PairedColumn) -> Iterator[_Outlier]:
    if len(column) < parameters.min_row_count:
        return
    moves, levels = RowMoves(column), column.features.levels
    top_moves = moves.find_top_moves()
    top_rows = np.array([move.row for move in top_moves], np.intp)

    def exceeds_limit(move: RowMove) -> bool:
        return move.score >= judge.limit(column.name, levels[move.level_index])

    differences = compute_finite_difference(column.old[top_rows], column.new[top_rows])
    for move, difference in zip(top_moves, differences.tolist(), strict=True):
        misfits = np.abs(moves.new[move.row] - moves.old[top_rows]) / (move.distance + moves.distances[top_rows])
        is_exchanged = any(
            other is not move and are_exchanged(move, other, parameters.signatures) and exceeds_limit(other)
            for other in compress(top_moves, misfits <= parameters.max_mirror_misfit)
        )
        old, new = float(column.old[move.row]), float(column.new[move.row])
        is_far = move.distance > parameters.min_distance
        if not ((is_exchanged or is_far or difference > parameters.min_difference) and exceeds_limit(move)):
            continue
        cause, factor = ("rows_swapped", None) if is_exchanged else classify_move(move, parameters.signatures)
        min_change = max(column.typical_magnitude, parameters.signatures.min_steps * column.resolution)
        if cause or (is_far and abs(new - old) >= min_change):
            is_exact = cause == "zero_filled" or bool(
                factor and abs(new / old / factor - 1) < parameters.max_exact_misfit
            )
            location = column.name, levels[move.level_index], int(column.positions[move.row])
            yield _Outlier(*location, abs(new - old), difference, move.score, cause, factor, is_exact)


def _flag_correlated(comparison: Comparison, parameters: OutlierParameters, outliers: list[_Outlier]) -> Iterator[bool]:
    """For each outlier, whether the row's other variables vouch for its move."""
    if not outliers:
        return
    positions = np.unique([outlier.position for outlier in outliers])
    all_references = measure_reference_changes(comparison, positions)
    summing_variables = get_intact_sum_variables(comparison)
    for outlier in outliers:
        references = all_references.select(outlier.variable, np.searchsorted(positions, [outlier.position]))
        is_echoed = (np.abs(references.differences - outlier.difference) < parameters.max_echo_difference).any()
        # A rough signature is no proof beside a sum that still holds, or a derived variable that moved just as far.
        is_vouched = not outlier.is_exact and (is_echoed or outlier.variable in summing_variables)
        yield bool(is_vouched or references.flag_correlated(np.array([outlier.difference]))[0])


def _report_variable(comparison: Comparison, judge: Judge, outliers: list[_Outlier]) -> Iterator[Candidate]:
    """One candidate for each cause."""
    if sum(outlier.cause == "rows_swapped" for outlier in outliers) == 1:  # Its partner moved with other variables.
        outliers = [
            replace(outlier, cause=None) if outlier.cause == "rows_swapped" else outlier for outlier in outliers
        ]
    for cause in sorted({outlier.cause for outlier in outliers}, key=lambda cause: (cause is None, cause)):
        members = [outlier for outlier in outliers if outlier.cause == cause]
        worst = max(members, key=lambda outlier: outlier.change)
        level = worst.level if len({outlier.level for outlier in members}) == 1 else None
        positions, changes = [outlier.position for outlier in members], [outlier.change for outlier in members]
        evidence = cite_pairs(comparison, worst.variable, np.array(positions), np.array(changes))
        predicate = _PREDICATES[cause].format(
            rows=format_count(len(members), "row"), factor=format_factor(worst.factor or 1)
        )
        details = [
            f"{_format_subject(example)} went from {format_value(example.old)} to {format_value(example.new)}"
            for example in evidence["examples"][:2]
        ]
        yield judge.finding(
            f"{format_location(worst.variable, level)} {predicate}",
            worst.variable,
            level,
            value=worst.score,
            severity="error" if cause else "warning",
            cause=cause,
            factor=worst.factor,
            detail=f"{'; '.join(details)}.",
            **evidence,
        )


def _report_correlated(comparison: Comparison, judge: Judge, outliers: list[_Outlier]) -> Candidate:
    positions, counts = np.unique([outlier.position for outlier in outliers], return_counts=True)
    positions = positions[np.lexsort((comparison.index.weights[positions], -counts))]
    evidence = cite_rows(comparison, NEW, comparison.index.new.paired[positions])
    variables = sorted({outlier.variable for outlier in outliers})
    return judge.finding(
        f"{format_count(len(positions), 'row')} moved in several variables at once ({format_list(variables)}).",
        exceeds_limit=False,
        related=tuple(variables),
        suppressed_by="correlated_changes",
        detail=f"Rows: {format_list([example.label for example in evidence['examples']], total_count=len(positions))}.",
        **evidence,
    )


def _format_subject(example: Example) -> str:
    """A numeric key would read as one more value, so it gets its column's name."""
    return f"{next(iter(example.key))}={example.label}" if example.label.isdecimal() else example.label
