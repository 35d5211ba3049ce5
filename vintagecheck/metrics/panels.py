"""The series that a release extends, laid out as matrices of row indexes, whether periods are rows or columns."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features
from vintagecheck.metrics.series_index import NO_PERIOD, SeriesAxes, SeriesIndex, get_series_index
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.pairing.period_names import find_column_families

NO_ROW = -1
MAX_HISTORY_ROWS = 380  # A year of daily periods, with a margin.
MAX_HISTORY_COLUMNS = 60  # Each period is a column to read.
MAX_CELLS_PER_ROW = 4  # Bounds the padding of a matrix in which a few series are far longer than the others.
MIN_CELL_BUDGET = 1_000_000
MAX_GAP_MULTIPLE = 2  # Of a series' largest gap. After a longer one, its last value predicts nothing.


@dataclass(frozen=True, eq=False)
class Panel:
    """Each matrix has a row for each series, and a column for each of its periods.

    The series are aligned at their last old period, so that ragged ends, gaps and mixed frequencies need no handling.
    """

    old_rows: Ints
    """The row of each old period in the old vintage, or NO_ROW before the series starts."""
    new_rows: Ints
    """The row of each old and then each added period in the new vintage, or NO_ROW."""
    quantities: dict[str, tuple[str, ...]]
    """For periods held as columns, the columns of each family. Empty for periods held as rows."""
    index: SeriesIndex | None = None

    @property
    def history_length(self) -> int:
        return self.old_rows.shape[1]

    @property
    def added_rows(self) -> Ints:
        return self.new_rows[:, self.history_length :]


@cache_feature
def get_row_panel(features: Features, axes: SeriesAxes) -> Panel | None:
    """The series that have added rows after their last old row, or None if there are none."""
    index = get_series_index(features, axes)
    added = sort_series_rows(index, NEW, features.index.new.unpaired)
    old = sort_series_rows(index, OLD, np.concatenate([features.index.old.paired, features.index.old.unpaired]))
    last_ranks = np.full(index.series_count, index.period_count)
    last_ranks[index.series_ids[OLD][old]] = index.period_ranks[OLD][old]
    added = added[index.period_ranks[NEW][added] > last_ranks[index.series_ids[NEW][added]]]
    if len(added) == 0:
        return None
    is_extended = np.bincount(index.series_ids[NEW][added], minlength=index.series_count) > 0
    old = old[is_extended[index.series_ids[OLD][old]]][::-1]
    old_rows = _pad_series(old, index.series_ids[OLD][old], MAX_HISTORY_ROWS)[::-1, ::-1]
    added_rows = _pad_series(added, index.series_ids[NEW][added], len(added))
    old_ranks = np.where(old_rows == NO_ROW, index.period_count, index.period_ranks[OLD][old_rows])
    largest_gaps = np.diff(old_ranks, axis=1).max(axis=1, initial=1)
    is_continued = index.period_ranks[NEW][added_rows[:, 0]] - old_ranks[:, -1] <= MAX_GAP_MULTIPLE * largest_gaps
    if not is_continued.any():
        return None
    partners = np.full(features.old.height + 1, NO_ROW)  # The last element is the partner of NO_ROW.
    partners[features.index.old.paired] = features.index.new.paired
    old_rows = old_rows[is_continued]
    return Panel(old_rows, np.hstack([partners[old_rows], added_rows[is_continued]]), {}, index)


def sort_series_rows(index: SeriesIndex, side: int, rows: Ints) -> Ints:
    """Return those of `rows` that have a period, by series and then by period."""
    rows = rows[index.period_ranks[side][rows] != NO_PERIOD]
    sort_keys = index.series_ids[side][rows] * index.period_count + index.period_ranks[side][rows]
    return rows[np.argsort(sort_keys, kind="stable")]


def _pad_series(rows: Ints, series_ids: Ints, max_length: int) -> Ints:
    """Return a matrix with the first `max_length` of `rows` for each run of `series_ids`."""
    starts = np.flatnonzero(np.diff(series_ids, prepend=-1))
    lengths = np.diff(starts, append=len(rows))
    cell_budget = max(MAX_CELLS_PER_ROW * len(rows), MIN_CELL_BUDGET)
    offsets = np.arange(min(int(lengths.max()), max_length, cell_budget // len(starts)))
    return np.where(offsets < lengths[:, None], rows.take(starts[:, None] + offsets, mode="clip"), NO_ROW)


@cache_feature
def get_column_panels(features: Features) -> list[Panel]:
    """The column families that end in added columns. Families with the same periods share a panel."""
    added, index = set(features.schema.added), features.index
    if not added or len(index) == 0:
        return []
    families: dict[tuple[int, int], dict[str, tuple[str, ...]]] = defaultdict(dict)
    names = [*features.numeric_variables, *features.schema.added]
    for family in find_column_families(names, features.new.options.date_order):
        history = [name for name in family.columns if name not in added][-MAX_HISTORY_COLUMNS:]
        if history and (later := family.columns[family.columns.index(history[-1]) + 1 :]):
            families[len(history), len(later)][family.template] = (*history, *later)
    return [
        Panel(
            np.broadcast_to(index.old.paired[:, None], (len(index), history_length)),
            np.broadcast_to(index.new.paired[:, None], (len(index), history_length + added_length)),
            quantities,
        )
        for (history_length, added_length), quantities in families.items()
    ]
