"""How far single rows moved, beside rows of like magnitude.

As in Hidiroglou-Berthelot editing, a move is the ratio's distance from the median ratio, and is weighted by magnitude.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vintagecheck.metrics.paired_column import PairedColumn
from vintagecheck.model.arrays import Floats, Ints
from vintagecheck.numerics.distance import TINY
from vintagecheck.numerics.quantiles import compute_quantile

TOP_ROW_COUNT = 12
MIN_RANKED_MOVE = 0.1
MIN_PEER_COUNT = 20
LARGE_PEER_COUNT = 40
"""The usual move is the 90th percentile of more peers than this, and the 75th of fewer."""
MIN_USUAL_MOVE = 0.002
MAX_SCALED_VALUE = 1e18  # Its square fits single precision.


def _compute_arcsinh(values: Floats, linear_range: float) -> np.ndarray:
    """Through the logarithm in single precision: several times faster than np.arcsinh, and exact to 1e-5."""
    scaled = np.divide(values, linear_range, out=np.empty(len(values), np.float32), casting="same_kind")
    magnitudes = np.minimum(np.abs(scaled), MAX_SCALED_VALUE)
    magnitudes += np.sqrt(magnitudes * magnitudes + 1)
    return np.copysign(np.log(magnitudes, out=magnitudes), scaled, out=scaled)


class RowMoves:
    """Each row's move on an asinh scale, which is logarithmic for large values and linear within the noise."""

    def __init__(self, column: PairedColumn) -> None:
        self.column, typical = column, column.typical_magnitude
        self._usual_moves: dict[tuple[float, float], float] = {}
        self._sorted_distances: dict[float, Floats] = {}
        noise = compute_quantile(np.abs(column.new - column.old).compress(column.magnitudes <= typical))
        linear_range = max(3 * column.resolution, 2 * noise, typical / 1000, TINY)
        self.old, self.new = (_compute_arcsinh(values, linear_range) for values in (column.old, column.new))
        self.drift = compute_quantile((self.new - self.old).compress(column.is_large))
        self.old += np.float32(self.drift) * column.is_large
        self.distances = np.abs(self.new - self.old)

    @cached_property
    def peer_floor(self) -> float:
        """The magnitude above which there are MIN_PEER_COUNT rows."""
        return compute_quantile(self.column.magnitudes, max(1 - MIN_PEER_COUNT / len(self.column), 0))

    def get_usual_move(self, floor: float, ceiling: float) -> float:
        """Among the rows with magnitudes from `floor` to `ceiling`, or from `floor` up if those are few."""
        if (floor, ceiling) not in self._usual_moves:
            is_above = self.column.magnitudes >= floor
            is_within = is_above & (self.column.magnitudes <= ceiling)
            moves = self.distances.compress(is_within if np.count_nonzero(is_within) > MIN_PEER_COUNT else is_above)
            self._usual_moves[floor, ceiling] = compute_quantile(moves, 0.9 if len(moves) > LARGE_PEER_COUNT else 0.75)
        return self._usual_moves[floor, ceiling]

    def get_sorted_distances(self, floor: float) -> Floats:
        """The moves, ascending, of the rows with magnitudes from `floor` up. Those too small to rival are absent."""
        if floor not in self._sorted_distances:
            distances, magnitudes = self._notable_moves
            self._sorted_distances[floor] = np.sort(distances.compress(magnitudes >= floor))
        return self._sorted_distances[floor]

    @cached_property
    def _notable_moves(self) -> tuple[Floats, Floats]:
        rows = np.flatnonzero(self.distances > MIN_RANKED_MOVE / 3)
        return self.distances.take(rows), self.column.magnitudes.take(rows)

    def find_top_moves(self) -> list[RowMove]:
        """The largest moves, by their effect on the column and by their own size."""
        column, moved = self.column, np.flatnonzero(self.distances > MIN_RANKED_MOVE)
        magnitudes = np.maximum(column.magnitudes[moved], np.abs(column.new[moved]))
        rows: set[int] = set()
        for weights in (np.sqrt(magnitudes), column.is_large[moved]):
            scores = self.distances[moved] * weights
            floor = compute_quantile(scores, max(1 - TOP_ROW_COUNT / max(len(scores), 1), 0))
            top: Ints = moved[(scores >= floor) & (scores > 0)]
            by_key = np.argsort(column.features.index.weights[column.positions[top]])
            rows.update(top[by_key[: 2 * TOP_ROW_COUNT]].tolist())
        return [RowMove(self, row, float(self.distances[row])) for row in sorted(rows)]


@dataclass(frozen=True)
class RowMove:
    """One row's move. Its peers are the rows of like magnitude or larger, which are steadier still."""

    moves: RowMoves
    row: int
    distance: float

    @property
    def level_index(self) -> int:
        return int(np.searchsorted(self.moves.column.level_bounds, self.row, "right")) - 1

    @property
    def usual_distance(self) -> float:
        ceiling = max(4 * self._rounded_magnitude, self.moves.column.typical_magnitude)
        return self.moves.get_usual_move(self._peer_floor, ceiling)

    @property
    def score(self) -> float:
        return self.distance / max(self.usual_distance, MIN_USUAL_MOVE)

    def count_larger_changes(self, distance: float) -> int:
        """How many peers besides the row itself moved further than `distance`."""
        peer_distances = self.moves.get_sorted_distances(self._peer_floor)
        return len(peer_distances) - int(np.searchsorted(peer_distances, distance, "right")) - 1

    @cached_property
    def _rounded_magnitude(self) -> float:
        """A power of two, so that rows of like magnitude share their peers."""
        magnitude = self.moves.column.magnitudes[self.row]
        return float(2.0 ** np.rint(np.log2(magnitude))) if magnitude else 0.0

    @property
    def _peer_floor(self) -> float:
        return min(self._rounded_magnitude / 2, self.moves.peer_floor)
