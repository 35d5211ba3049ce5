"""How a revised cell compares with the nearest periods of its series."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.metrics.paired_column import PairedColumn
from vintagecheck.metrics.revision_sizes import compute_moves, get_move_floors
from vintagecheck.metrics.series_index import SeriesAxes, get_series_index
from vintagecheck.model.arrays import NEW

NEIGHBOR_COUNT = 8
MIN_NEIGHBOR_COUNT = 4


@dataclass(frozen=True)
class Neighborhood:
    """All fields are moves, as `compute_moves` defines them."""

    distance: float
    """From the cell's new value to the nearer of the values in the two closest periods."""
    largest_step: float
    """Between consecutive neighbors, in the old vintage, with the cell's old value among them."""
    largest_revision: float
    """Of a neighbor."""


def measure_neighborhood(column: PairedColumn, axes: SeriesAxes, row: int) -> Neighborhood | None:
    """None if the series of `row` has fewer than MIN_NEIGHBOR_COUNT other paired values."""
    features = column.features
    index, new_rows = get_series_index(features, axes), features.index.new.paired[column.positions]
    series_rows = np.flatnonzero(index.series_ids[NEW][new_rows] == index.series_ids[NEW][new_rows[row]])
    offsets = index.period_ranks[NEW][new_rows[series_rows]] - index.period_ranks[NEW][new_rows[row]]
    nearest = np.lexsort((series_rows != row, np.abs(offsets)))[: NEIGHBOR_COUNT + 1]
    if len(nearest) <= MIN_NEIGHBOR_COUNT:
        return None
    floor = float(get_move_floors(features)[column.variable_index])
    neighbors = series_rows[nearest[1:]]
    old_values = column.old[series_rows[nearest[np.argsort(offsets[nearest])]]]
    return Neighborhood(
        distance=float(compute_moves(column.new[neighbors[:2]], column.new[row], floor).min()),
        largest_step=float(compute_moves(old_values[:-1], old_values[1:], floor).max()),
        largest_revision=float(compute_moves(column.old[neighbors], column.new[neighbors], floor).max()),
    )
