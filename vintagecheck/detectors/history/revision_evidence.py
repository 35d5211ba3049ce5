"""When cells that exceed the history's limits are broken. Real revisions exceed them too, about once in ten steps."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.history.usual import MIN_LONG_HISTORY
from vintagecheck.metrics.paired_column import PairedColumn
from vintagecheck.metrics.revision_sizes import AGE_BOUNDS, BLOCK_RANK, MOVE_STATISTICS, get_move_floors
from vintagecheck.metrics.series_index import SeriesAxes
from vintagecheck.metrics.series_neighbors import Neighborhood, measure_neighborhood
from vintagecheck.model.arrays import Floats, Ints

CELL, BLOCK, COLUMN = range(len(MOVE_STATISTICS))
"""The extent of a change, as an index of MOVE_STATISTICS."""


@dataclass(frozen=True)
class RevisionParameters:
    min_moves: tuple[float, float, float] = (1.0, 0.15, 0.15)
    """By extent. A table that was never revised may still be corrected or rebased by less."""
    far_multiple: float = 10.0
    """Cells that move this many times the usual largest move need no shape, if the history is long."""
    min_factor_rows: int = 8
    """Fewer cells share a factor by chance."""
    max_usual_cell_move: float = 2.0
    """Where single cells usually move by more, their moves have so heavy a tail that no lone one is an error."""
    max_spread: float = 0.35
    """The interquartile range of log ratios, over their median, up to which cells share one factor."""
    min_isolated_share: float = 0.6
    """Of the cells that moved unusually at all, those that moved far. A real revision has more small moves."""
    peer_multiple: float = 2.0
    """The multiple of a block's usual move from which a cell counts as having moved unusually at all."""
    min_spike_ratio: float = 2.0
    """A spike's distance from its neighbors, over their largest step and over their largest revision."""
    max_tested_cells: int = 20
    """The cells, of those that moved most, that are held to their series."""
    max_floor_share: float = 0.5
    """A variable whose floor is over this share of its typical value is small counts, which one recount moves."""


@dataclass(frozen=True)
class RevisedColumn:
    column: PairedColumn
    axes: SeriesAxes | None
    step_count: int
    parameters: RevisionParameters
    moves: Floats
    groups: Ints
    """Each row's level and age, as an index into `usual` and `limits`."""
    usual: Floats
    limits: Floats
    """By group and extent."""

    def select_rows(self, extent: int) -> Ints:
        """The rows beyond the limit of `extent`, or none if they are too few for that extent."""
        rows = np.flatnonzero(self.moves > min(self.parameters.min_moves))
        limits = np.maximum(self.limits[:, extent], self.parameters.min_moves[extent])
        rows = rows[self.moves[rows] > limits[self.groups[rows]]]
        if extent == COLUMN and len(rows):
            sizes, counts = (np.bincount(ids, minlength=len(limits)) for ids in (self.groups, self.groups[rows]))
            rows = rows[(2 * counts > sizes)[self.groups[rows]]]
        return rows if extent == CELL or len(rows) >= BLOCK_RANK else rows[:0]

    def find_broken_rows(self) -> tuple[int, Ints] | None:
        """The extent and the rows of a change that no revision explains."""
        for extent in (COLUMN, BLOCK):
            rows = self.select_rows(extent)
            if len(rows) and self._is_isolated(rows, extent) and (self._has_common_factor(rows) or self._is_far(rows)):
                return extent, rows
        rows = self._find_lone_cells() if self.axes is None else self._find_spikes(self.axes)
        return (CELL, rows) if len(rows) else None

    def _is_isolated(self, rows: Ints, extent: int) -> bool:
        """Whether a block stands apart from the other cells, or a column has moved at most ages."""
        if extent == COLUMN:
            level_indexes = self.groups // len(AGE_BOUNDS)
            is_peer = np.isin(level_indexes, np.unique(level_indexes[rows]))
        else:
            is_peer = self.moves > self.parameters.peer_multiple * self.usual[self.groups, BLOCK]
        return len(rows) >= self.parameters.min_isolated_share * int(np.count_nonzero(is_peer))

    def _has_common_factor(self, rows: Ints) -> bool:
        if len(rows) < self.parameters.min_factor_rows:
            return False
        with np.errstate(all="ignore"):
            lower, median, upper = np.quantile(np.log(self.column.new[rows] / self.column.old[rows]), [0.25, 0.5, 0.75])
        return bool(upper - lower < self.parameters.max_spread * abs(median))

    def _is_far(self, rows: Ints) -> bool:
        """Whether most of `rows` are far beyond what even a single cell has done, in a long history."""
        floor = float(get_move_floors(self.column.features)[self.column.variable_index])
        is_small = floor > self.parameters.max_floor_share * self.column.typical_magnitude and not self.column.is_signed
        if is_small or self.step_count < MIN_LONG_HISTORY:
            return False
        is_far = self.moves[rows] > self.parameters.far_multiple * self.usual[self.groups[rows], CELL]
        return bool(2 * is_far.sum() > len(rows))

    def _select_steady_rows(self, rows: Ints) -> Ints:
        return rows[self.usual[self.groups[rows], CELL] < self.parameters.max_usual_cell_move]

    def _find_lone_cells(self) -> Ints:
        """Without periods. Where cells are never revised, as in a register, a lone change is a correction."""
        rows = self._select_steady_rows(self.select_rows(CELL))
        if len(rows) >= BLOCK_RANK or self.step_count < MIN_LONG_HISTORY:
            return rows[:0]
        return rows[self.usual[self.groups[rows], BLOCK] > 0]

    def _find_spikes(self, axes: SeriesAxes) -> Ints:
        """Cells that left their series. The series is further evidence, so they are held to the limit of a block."""
        rows = self._select_steady_rows(np.flatnonzero(self.moves > self.parameters.min_moves[CELL]))
        rows = rows[self.moves[rows] > self.limits[self.groups[rows], BLOCK]]
        rows = rows[np.argsort(-self.moves[rows])[: self.parameters.max_tested_cells]]
        is_spike = [self._is_spike(measure_neighborhood(self.column, axes, row)) for row in rows.tolist()]
        return rows[np.array(is_spike, bool)]

    def _is_spike(self, neighborhood: Neighborhood | None) -> bool:
        if neighborhood is None:
            return False
        variation = max(neighborhood.largest_step, neighborhood.largest_revision)
        return neighborhood.distance > self.parameters.min_spike_ratio * variation
