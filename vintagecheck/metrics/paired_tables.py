"""Two tables whose rows and columns have been matched, and cached access to their columns."""

from dataclasses import dataclass, field
from functools import cached_property

from vintagecheck.metrics.cache import FeatureCache
from vintagecheck.model.arrays import Floats
from vintagecheck.pairing.column_pairs import read_pair
from vintagecheck.pairing.join import Pairing
from vintagecheck.pairing.row_index import RowIndex
from vintagecheck.pairing.schema import Schema, Variable
from vintagecheck.readers.column import Column
from vintagecheck.readers.table import Table

BUDGET_BYTES_PER_CACHED_CELL = 64
"""A cell takes about 8 bytes, so cached columns use an eighth of `--memory`."""


@dataclass(frozen=True)
class PairedTables:
    old: Table
    new: Table
    schema: Schema
    pairing: Pairing
    label: Variable | None = field(default=None, kw_only=True)
    """The column that names a row in messages."""
    cache: FeatureCache = field(default_factory=FeatureCache, kw_only=True, repr=False)

    @property
    def tables(self) -> tuple[Table, Table]:
        return self.old, self.new

    @property
    def index(self) -> RowIndex:
        return self.pairing.index

    @property
    def levels(self) -> list[str | None]:
        return self.pairing.levels

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return {variable.name: variable for variable in self.schema.variables}

    def get_columns(self, variable: str) -> tuple[Column, Column]:
        """The old and new column of a variable, each with all the rows of its vintage."""
        cached = self.cache.columns
        if variable in cached:
            return cached[variable]
        columns = read_pair(self.old, self.new, self.variables[variable])
        cached_cell_count = len(cached) * (self.old.height + self.new.height)
        if cached_cell_count * BUDGET_BYTES_PER_CACHED_CELL < self.new.options.memory_bytes:
            cached[variable] = columns
        return columns

    def get_paired_values(self, variable: str) -> tuple[Floats, Floats]:
        """The old and new values of a numeric variable at each position, with NaN for a missing one."""
        old, new = self.get_columns(variable)
        return self.index.old.take(old.to_floats()), self.index.new.take(new.to_floats())
