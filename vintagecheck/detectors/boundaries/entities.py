"""The entities, such as districts, that only one vintage has. In a panel, an entity has a row for each period."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints, Mask
from vintagecheck.pairing.keys import KeyColumn
from vintagecheck.pairing.reshaping.groups import Groups, group_rows
from vintagecheck.profile.structure import get_structure


@dataclass(frozen=True)
class Entities:
    comparison: Comparison
    side: int
    positions: Ints
    """The entities' rows, as positions among the unpaired rows of their side."""
    groups: Groups
    """The entity of each of `positions`."""
    is_comparable: Mask
    """For each of `positions`: whether both vintages have its period."""

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def rows(self) -> Ints:
        return self.comparison.index.sides[self.side].unpaired[self.positions]

    @property
    def first_rows(self) -> Ints:
        return self.rows[self.groups.first_rows]

    @property
    def level_ids(self) -> np.ndarray:
        return self.comparison.index.sides[self.side].level_ids[self.first_rows]

    def select_rows(self, entities: Ints) -> Ints:
        return self.rows[np.isin(self.groups.ids, entities)]

    def compute_values(self, variable: str) -> Floats:
        """Return each entity's mean over the comparable periods, or NaN if it has no value there."""
        unpaired = self.comparison.summaries[variable].sides[self.side].unpaired_values
        if unpaired is None:
            values = self.comparison.get_columns(variable)[self.side].gather_floats(self.rows)
        else:
            values = unpaired[self.positions]
        is_used = self.is_comparable & np.isfinite(values)
        return np.bincount(self.groups.ids, np.where(is_used, values, 0)) / np.bincount(self.groups.ids, is_used)


def split_key_columns(comparison: Comparison) -> tuple[list[KeyColumn], list[KeyColumn]]:
    """Return the key columns that identify an entity, and those of the period."""
    axes, keys = get_structure(comparison.profile).axes, comparison.pairing.keys
    if axes is None or not axes.is_period_in_key:
        return keys, []
    return [key for key in keys if key.name in axes.series_columns], [
        key for key in keys if key.name in axes.period_columns
    ]


def find_entities(comparison: Comparison) -> tuple[Entities, Entities] | None:
    """Return the lost and the added entities, or None unless there are both."""
    if not all(len(side.unpaired) for side in comparison.index.sides):
        return None
    entity_keys, period_keys = split_key_columns(comparison)
    added = _find_side_entities(comparison, NEW, entity_keys, period_keys) if entity_keys else None
    lost = _find_side_entities(comparison, OLD, entity_keys, period_keys) if added else None
    return (lost, added) if lost and added else None


def _find_side_entities(
    comparison: Comparison, side: int, entity_keys: list[KeyColumn], period_keys: list[KeyColumn]
) -> Entities:
    rows = comparison.index.sides[side].unpaired
    # An empty key is damage, and no new number.
    keys = _build_frame(entity_keys, side)[rows]
    is_entity = keys.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    is_comparable = np.ones(len(rows), bool)
    if period_keys:
        is_entity = is_entity & ~_flag_shared_keys(entity_keys, side, rows)
        is_comparable = _flag_shared_keys(period_keys, side, rows) if is_entity.any() else is_comparable
    positions = np.flatnonzero(is_entity)
    level_ids = pl.Series(comparison.index.sides[side].level_ids[rows[positions]])
    return Entities(comparison, side, positions, group_rows([*keys[positions], level_ids]), is_comparable[positions])


def _build_frame(keys: list[KeyColumn], side: int) -> pl.DataFrame:
    return pl.DataFrame({f"k{index}": key.joined[side] for index, key in enumerate(keys)})


def _flag_shared_keys(keys: list[KeyColumn], side: int, rows: Ints) -> Mask:
    """For each of `rows`: whether some row of the other vintage has the same cells in `keys`."""
    hashes = _build_frame(keys, side)[rows].hash_rows()
    other_hashes = _build_frame(keys, OLD if side == NEW else NEW).hash_rows()
    shared = other_hashes.filter(other_hashes.is_in(hashes.unique().implode())).unique()
    return hashes.is_in(shared.implode()).to_numpy()
