"""Two paired tables with their measurements, and the features that are derived from those alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from vintagecheck.metrics.cache import FeatureCache, cache_feature
from vintagecheck.metrics.evidence import ColumnPair, Evidence, build_example, defer_pair_rows
from vintagecheck.metrics.level_statistics import LevelStatistics
from vintagecheck.metrics.measurements import Measurements, count_workers, update_measurements
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.metrics.parallel import map_parallel
from vintagecheck.metrics.summary import ColumnSummary
from vintagecheck.model.arrays import NEW, Floats, Ints, Mask
from vintagecheck.pairing.schema import Variable

MIN_PARALLEL_ROWS = 30_000
"""On shorter columns, threads only contend for the interpreter lock."""


@dataclass(frozen=True)
class Features(PairedTables):
    measurements: Measurements
    focus: frozenset[str] | None = field(default=None, kw_only=True)
    """If set, `map_variables` skips all other variables."""

    @property
    def summaries(self) -> dict[str, ColumnSummary]:
        return self.measurements.summaries

    @property
    def statistics(self) -> LevelStatistics:
        return self.measurements.statistics

    @property
    def numeric_variables(self) -> list[str]:
        """The variables in the order of the rows of `statistics`."""
        return self.measurements.numeric_variables

    @property
    def variable_indexes(self) -> dict[str, int]:
        """Each numeric variable's row in `statistics`."""
        return self.measurements.variable_indexes

    def remeasure_variables(self, variables: Sequence[Variable]) -> Self:
        """A copy in which the numeric `variables` replace those of the same names, and are measured again."""
        adjusted, cache = {variable.name: variable for variable in variables}, FeatureCache()
        cache.columns.update({name: pair for name, pair in self.cache.columns.items() if name not in adjusted})
        return replace(
            self,
            schema=replace(self.schema, variables=list((self.variables | adjusted).values())),
            measurements=update_measurements(self.old, self.new, self.pairing, variables, self.measurements),
            cache=cache,
        )

    def map_variables[T](self, function: Callable[[str], Iterable[T]], names: Iterable[str]) -> list[T]:
        """Concatenate `function(name)` in the order of `names`, on as many threads as `--memory` allows."""
        selected = [name for name in names if self.focus is None or name in self.focus]
        results = map_parallel(lambda name: list(function(name)), selected, self.thread_count)
        return [item for items in results for item in items]

    @property
    def thread_count(self) -> int:
        row_count = max(self.old.height, self.new.height)
        return count_workers(self.new, row_count) if row_count > MIN_PARALLEL_ROWS else 1


def gather_values(features: Features, names: Sequence[str], positions: Ints) -> Floats:
    """The values of the numeric variables `names` at `positions`, by side, variable and position."""
    values, rows = np.empty((2, len(names), len(positions))), [side.paired[positions] for side in features.index.sides]

    def gather_variable(name: str) -> list[Floats]:
        return [
            column.gather_floats(side_rows) for column, side_rows in zip(features.get_columns(name), rows, strict=True)
        ]

    for index, sides in enumerate(map_parallel(gather_variable, names, features.thread_count)):
        values[:, index] = sides
    return values


@cache_feature
def get_samples(features: Features, side: int) -> Floats:
    """One row for each numeric variable: its values at the positions `index.sample`."""
    rows = [features.summaries[name].sides[side].sample for name in features.numeric_variables]
    return np.array(rows, float).reshape(len(rows), len(features.index.sample))


@cache_feature
def flag_integer_variables(features: Features) -> Mask:
    """A column vector that broadcasts against `statistics`."""
    return np.array([features.summaries[name].is_integer for name in features.numeric_variables], bool)[:, None]


@cache_feature
def cite_level(features: Features, variable_index: int, level_index: int) -> Evidence:
    """Evidence for a statistic: the changed rows of a level, with the examples that measuring kept."""
    statistics, index, cell = features.statistics, features.index, (variable_index, level_index)
    span = slice(*index.bounds[level_index : level_index + 2])

    def find_changed_positions(columns: ColumnPair) -> Ints:
        old, new = (column.to_floats()[side.paired[span]] for column, side in zip(columns, index.sides, strict=True))
        return np.flatnonzero(np.isfinite(old) & np.isfinite(new) & (old != new)) + span.start

    worst = statistics.worst_positions, statistics.old.worst_values, statistics.new.worst_values
    return {
        "count": int(statistics.changed[cell]),
        "examples": tuple(
            build_example(features, NEW, int(index.new.paired[int(position)]), old, new)
            for position, old, new in zip(*(values[cell].tolist() for values in worst), strict=True)
            if position == position
        ),
        "rows": defer_pair_rows(features, features.numeric_variables[variable_index], find_changed_positions),
    }
