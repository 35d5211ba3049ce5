"""A fingerprint of what a step did to a variable, by which a later step that undoes it is recognized."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.metrics.features import Features
from vintagecheck.metrics.paired_column import PairedColumn
from vintagecheck.metrics.revision_sizes import compute_column_moves

_HASH_RANGE = 2.0**64


@dataclass(frozen=True)
class Change:
    """A reversal negates every field but `largest_move`."""

    total: float = 0.0
    """The relative change of a checksum with positive weights, which follows the variable's total."""
    pattern: float = 0.0
    """The same with zero-mean weights, which also shows a shuffle."""
    largest_move: float = 0.0
    largest_cell: float = 0.0
    """A hash in [0, 1) of the key of the cell that moved most, with the sign of its change."""


def measure_row_change(features: Features) -> Change:
    return Change((features.new.height - features.old.height) / max(features.new.height + features.old.height, 1))


def measure_number_change(features: Features, variable: str, column: PairedColumn | None) -> Change:
    """`column` is None if no pair of finite values differs."""
    old, new = (side.checksum for side in features.summaries[variable].sides)
    if column is None:
        return Change(*_compare_checksums(old, new, 0))
    moves = compute_column_moves(column)
    row = int(moves.argmax())
    cell = float(np.copysign(features.index.weights[column.positions[row]], column.new[row] - column.old[row]))
    return Change(*_compare_checksums(old, new, float((column.new - column.old).sum())), float(moves[row]), cell)


def measure_label_change(features: Features, variable: str) -> Change:
    """For a variable that is not numeric, with the hash of each cell as its value."""
    summary = features.summaries[variable]
    if not summary.changed_count and summary.old.missing_count == summary.new.missing_count:
        return Change()
    old, new = (
        side.gather(column.values).cast(pl.String, strict=False).hash().to_numpy() / _HASH_RANGE
        for side, column in zip(features.index.sides, features.get_columns(variable), strict=True)
    )
    weights = features.index.weights
    _, pattern = _compare_checksums(float(old @ weights), float(new @ weights), float((new - old).sum()))
    return Change(pattern=pattern)


def _compare_checksums(old: float, new: float, sum_change: float) -> tuple[float, float]:
    """The weights have a mean of one half."""
    scale = abs(old) + abs(new) or 1.0
    return (new - old) / scale, (new - old - sum_change / 2) / scale
