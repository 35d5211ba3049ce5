"""The view of a comparison that a profile is learned from. It gives no access to the new values."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from vintagecheck.metrics.features import Features, get_samples
from vintagecheck.metrics.level_statistics import SideStatistics
from vintagecheck.metrics.summary import SideSummary
from vintagecheck.model.arrays import OLD, Floats
from vintagecheck.readers.column import Column
from vintagecheck.readers.table import Table


class OldVintage:
    """Variables go by their new names, as they do in findings."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self.table: Table = features.old
        self.keys: dict[str, pl.Series] = {key.name: key.joined[OLD] for key in features.pairing.keys}
        self.levels: list[str | None] = features.levels
        self.level_ids: np.ndarray = features.index.old.level_ids
        self.summaries: dict[str, SideSummary] = {name: summary.old for name, summary in features.summaries.items()}
        self.numeric_variables: list[str] = features.numeric_variables
        self.statistics: SideStatistics = features.statistics.old
        """By numeric variable and level, over the rows that pair."""

    @property
    def samples(self) -> Floats:
        """One row for each numeric variable: its values in the same few hundred table rows."""
        return get_samples(self._features, OLD)

    def get_column(self, variable: str) -> Column:
        return self._features.get_columns(variable)[OLD]

    def get_text(self, variable: str) -> pl.Series:
        return self.table.read_text(self._features.variables[variable].old_name)

    def map_variables[T](self, function: Callable[[str], Iterable[T]], names: Iterable[str]) -> list[T]:
        return self._features.map_variables(function, names)
