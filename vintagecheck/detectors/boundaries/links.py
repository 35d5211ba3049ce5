"""The crosswalk that the inferred boundary changes imply."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from vintagecheck.config.crosswalk import LINK_SCHEMA
from vintagecheck.detectors.boundaries.changes import BoundaryChanges, find_boundary_changes
from vintagecheck.detectors.boundaries.entities import split_key_columns
from vintagecheck.detectors.boundaries.parameters import PARAMETERS
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.summary import fill_nan_with_zero
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints
from vintagecheck.pairing.keys import KeyColumn
from vintagecheck.pairing.reshaping.key_codes import join_keys
from vintagecheck.pairing.summed_parents import LEVEL_COLUMN

WEIGHT_DECIMALS = 9


@np.errstate(all="ignore")
def build_crosswalk_links(comparison: Comparison) -> pl.DataFrame:
    """Every old row of a group gives each of its new rows a share in proportion to the new row's size."""
    frames = [pl.DataFrame(schema=LINK_SCHEMA)]
    if boundaries := find_boundary_changes(comparison):
        columns = _list_key_columns(comparison)
        old_keys, new_keys = (
            join_keys([column.shown[entities.side].gather(entities.first_rows) for column in columns])
            for entities in boundaries.sides
        )
        frames += [
            pl.DataFrame({"old": old_keys.gather(old), "new": new_keys.gather(new), "weight": weights})
            for old, new, weights in _iter_links(boundaries)
        ]
    return pl.concat(frames)


def _list_key_columns(comparison: Comparison) -> list[KeyColumn]:
    """The level is part of a key only where one code occurs at several levels of the input."""
    keys, level = split_key_columns(comparison)[0], comparison.pairing.level_column
    if level is None or level.name == LEVEL_COLUMN:
        return keys
    codes = pl.DataFrame({f"k{index}": key.joined[OLD] for index, key in enumerate(keys)})
    return keys if codes.n_unique() == codes.with_columns(level=level.joined[OLD]).n_unique() else [*keys, level]


def _iter_links(boundaries: BoundaryChanges) -> Iterator[tuple[Ints, Ints, Floats]]:
    added, size_variable = boundaries.sides[NEW], boundaries.size_variable
    sizes = fill_nan_with_zero(added.compute_values(size_variable)) if size_variable else np.ones(len(added))
    for change in boundaries.changes:
        old, new = change.replacement.old, change.replacement.new
        if change.replacement.grouping is None:
            yield old, new, np.ones(len(old))
        elif len(old) * len(new) <= PARAMETERS.max_group_links:
            shares = sizes[new] / sizes[new].sum() if sizes[new].sum() > 0 else np.full(len(new), 1 / len(new))
            yield np.repeat(old, len(new)), np.tile(new, len(old)), np.tile(shares.round(WEIGHT_DECIMALS), len(old))
