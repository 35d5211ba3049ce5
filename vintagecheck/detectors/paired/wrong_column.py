"""A new column that matches another column far better than its own old values."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.metrics.evidence import cite_pairs
from vintagecheck.metrics.features import get_samples
from vintagecheck.model.arrays import NEW, OLD, Floats
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.numerics.distance import compute_column_distance, compute_relative_difference

BLOCK_SIZE = 1000
"""Variables in one block of the distance matrix."""
_SUMMARIES = {
    "swapped": "{name} and {other} hold each other's values: were the columns swapped?",
    "copied": "{name} now equals {other} in every row: was one copied over the other?",
    "shifted": "{name} holds the values that {other} had: were the columns shifted?",
}


@dataclass(frozen=True)
class WrongColumnParameters:
    """Distances are mean relative differences, from 0 to 1."""

    sample_power: float = 0.25  # A root keeps a few large rows from deciding the screening alone.
    max_screening_ratio: float = 0.8  # Of the nearest other column's sample distance to the column's own.
    max_equal_columns: int = 3
    min_row_count: int = 3
    noisy_distance: float = 0.05  # Above it, two columns can trade values by chance...
    small_sample_rows: int = 30  # ...so the limit doubles at this many rows.
    min_swap_z_score: float = 3.5  # Of the sign test that a swap fits row after row.
    equal_distance: float = 0.002  # Columns this close are the same but for rounding.
    min_unequal_share: float = 0.1  # A copy is news only if the two differed in this share of rows.
    large_distance: float = 0.2  # Far beyond a revision.
    shift_limit_multiple: float = 10  # A one-way match needs far more evidence than a swap.


@detector(
    "wrong_column",
    "A column holds another column's values: the two were swapped, or one was copied over the other.",
    Precedence.WRONG_COLUMN,
    WrongColumnParameters(),
    threshold=ThresholdSpec(
        "column-match", 1.5, "How many times closer than its own past a column must be to another's.", low=1
    ),
)
def detect_wrong_column(comparison: Comparison, judge: Judge, parameters: WrongColumnParameters) -> Findings:
    reported = set()
    for name, other in _screen_pairs(comparison, parameters):
        if name not in reported and (candidate := _examine_pair(comparison, judge, parameters, name, other)):
            reported.add(name)
            yield candidate


def _screen_pairs(comparison: Comparison, parameters: WrongColumnParameters) -> Iterator[tuple[str, str]]:
    """Yield changed variables with the columns that they now equal, or whose old sample is nearest to their new one."""
    names, summaries, statistics = comparison.numeric_variables, comparison.summaries, comparison.statistics
    names_by_checksum: dict[float, list[str]] = {}
    for name in sorted(names):
        names_by_checksum.setdefault(summaries[name].new.checksum, []).append(name)
    is_changed = statistics.changed.any(axis=1) | (statistics.old.nulls != statistics.new.nulls).any(axis=1)
    samples = get_samples(comparison, OLD), get_samples(comparison, NEW)
    old, new = (np.nan_to_num(np.sign(values) * np.abs(values) ** parameters.sample_power) for values in samples)
    old_norms = (old**2).sum(axis=1)
    for start in range(0, len(names), BLOCK_SIZE):
        block = new[start : start + BLOCK_SIZE]
        for index, distances in enumerate((block**2).sum(axis=1)[:, None] + old_norms - 2 * block @ old.T, start):
            if not is_changed[index]:
                continue
            summary = summaries[names[index]]
            equal_names = names_by_checksum[summary.new.checksum] if summary.new.checksum else []
            copies = [other for other in equal_names if summaries[other].old.checksum != summary.old.checksum]
            yield from ((names[index], other) for other in copies[: parameters.max_equal_columns])
            if distances.min() < parameters.max_screening_ratio * distances[index]:
                yield names[index], names[distances.argmin()]


def _examine_pair(
    comparison: Comparison, judge: Judge, parameters: WrongColumnParameters, name: str, other: str
) -> Candidate | None:
    (old, new), (other_old, other_new) = comparison.get_paired_values(name), comparison.get_paired_values(other)
    finite = new[np.isfinite(new)]
    if len(finite) < parameters.min_row_count or finite.min() == finite.max():
        return None
    straight, other_straight = compute_column_distance(old, new), compute_column_distance(other_old, other_new)
    crossed, other_crossed = compute_column_distance(other_old, new), compute_column_distance(old, other_new)
    is_noisy = min(crossed, other_crossed) > parameters.noisy_distance
    limit = judge.limit(name) * (1 + is_noisy * parameters.small_sample_rows / len(finite))
    is_closer = straight > crossed and other_straight > other_crossed
    if (
        is_closer
        and straight + other_straight > limit * (crossed + other_crossed)
        and _is_swap_consistent(parameters, old, new, other_old, other_new)
    ):
        kind = "swapped"
    elif straight > other_straight and _is_new_copy(parameters, old, new, other_old, other_new):
        kind = "copied"
    elif straight > max(parameters.large_distance, parameters.shift_limit_multiple * limit * crossed) and (
        crossed < parameters.equal_distance or other_straight > parameters.large_distance
    ):
        kind = "shifted"
    else:
        return None
    changed = np.flatnonzero(compute_relative_difference(old, new))
    return judge.finding(
        _SUMMARIES[kind].format(name=name, other=other),
        name,
        value=straight / max(crossed, 1e-9),
        cause="columns_swapped" if kind == "swapped" else "column_copied",
        related=(other,),
        **cite_pairs(comparison, name, changed, np.abs(new - old)[changed]),
    )


def _is_swap_consistent(
    parameters: WrongColumnParameters, old: Floats, new: Floats, other_old: Floats, other_new: Floats
) -> bool:
    straight = compute_relative_difference(old, new) + compute_relative_difference(other_old, other_new)
    crossed = compute_relative_difference(other_old, new) + compute_relative_difference(old, other_new)
    signs = np.sign(straight - crossed)
    margin, vote_count = float(signs.sum()), float(np.abs(signs).sum())
    return margin >= max(parameters.min_row_count, min(parameters.min_swap_z_score * math.sqrt(vote_count), vote_count))


def _is_new_copy(
    parameters: WrongColumnParameters, old: Floats, new: Floats, other_old: Floats, other_new: Floats
) -> bool:
    return (
        compute_column_distance(new, other_new) == 0
        and compute_column_distance(old, other_old) > parameters.equal_distance
        and float(np.mean(compute_relative_difference(old, other_old) > 0)) > parameters.min_unequal_share
    )
