"""Merges and splits: the lost and added entities of one group, such as a state, compared by their totals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.detectors.boundaries.entities import Entities, split_key_columns
from vintagecheck.detectors.boundaries.parameters import PARAMETERS
from vintagecheck.detectors.boundaries.stability import StableVariable
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.groupings import iter_grouping_columns
from vintagecheck.metrics.summary import fill_nan_with_zero
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints, Mask


@dataclass(frozen=True)
class Grouping:
    name: str | None
    """None for the grouping by level alone."""
    cells: tuple[pl.Series, pl.Series]
    is_in_key: bool = False


@dataclass(frozen=True)
class Replacement:
    """Lost entities, and the added ones that may have replaced them."""

    old: Ints
    new: Ints
    level_id: int
    grouping: Grouping | None = None
    """None for renumbered entities, which correspond one to one."""
    label: str | None = None
    """The value of `grouping` that they share."""


def list_groupings(comparison: Comparison) -> list[Grouping]:
    """The finest first, and last the whole level."""
    old, new = (dict(iter_grouping_columns(comparison, side)) for side in (OLD, NEW))
    keys, entity_keys = {key.name: key for key in comparison.pairing.keys}, split_key_columns(comparison)[0]
    groupings = [Grouping(key.name, key.joined, True) for key in entity_keys if len(entity_keys) > 1]
    groupings += [Grouping(name, (old[name], new[name])) for name in old if name in new and name not in keys]
    groupings.sort(key=lambda grouping: -grouping.cells[OLD].n_unique())
    constants = [pl.repeat("", table.height, eager=True) for table in comparison.tables]
    return [*groupings, Grouping(None, (constants[OLD], constants[NEW]))]


def iter_replacements(
    grouping: Grouping, sides: tuple[Entities, Entities], indexes: Sequence[Ints]
) -> Iterator[Replacement]:
    """Yield each group that has both lost and added entities among `indexes`."""
    old, new = (
        pl.DataFrame(
            {
                "label": cells.gather(entities.first_rows[selected]).cast(pl.String),
                "level": entities.level_ids[selected],
                "entity": selected,
            }
        )
        .group_by("label", "level", maintain_order=True)
        .agg("entity")
        for entities, cells, selected in zip(sides, grouping.cells, indexes, strict=True)
    )
    for label, level_id, lost, added in old.join(new, on=["label", "level"], maintain_order="left").iter_rows():
        yield Replacement(np.array(lost), np.array(added), level_id, grouping, label)


def sum_replacements(
    replacements: Sequence[Replacement], sides: tuple[Entities, Entities], variable: str
) -> tuple[Floats, Floats]:
    """Return the old and the new total of each replacement. It is NaN if none of its entities has a value."""

    def sum_side(entities: Entities, members: list[Ints]) -> Floats:
        values = entities.compute_values(variable)[np.concatenate(members)]
        ids = np.repeat(np.arange(len(members)), list(map(len, members)))
        return np.where(np.bincount(ids, np.isfinite(values)) > 0, np.bincount(ids, fill_nan_with_zero(values)), np.nan)

    return sum_side(sides[OLD], [item.old for item in replacements]), sum_side(
        sides[NEW], [item.new for item in replacements]
    )


def flag_agreeing(
    replacements: Sequence[Replacement], sides: tuple[Entities, Entities], variables: Sequence[StableVariable]
) -> Mask:
    """Whether half of the totals are within their tolerance, and enough of them closer than chance would put them."""
    spread = np.sqrt([1 / len(item.old) + 1 / len(item.new) for item in replacements])
    tested_counts, tolerated_counts, close_counts = np.zeros((3, len(replacements)))
    for variable in variables:
        old, new = sum_replacements(replacements, sides, variable.name)
        differences = variable.compute_differences(old, new)
        # Small counts are equal by chance, so no difference counts as less than one unit of the last digit.
        resolutions = sides[OLD].comparison.summaries[variable.name].old.resolution / old
        chance_limits = PARAMETERS.max_chance_share * variable.variation * spread
        tested_counts += ~np.isnan(differences)
        tolerated_counts += differences <= variable.tolerance
        close_counts += np.maximum(differences, resolutions) < np.minimum(variable.tolerance, chance_limits)
    is_close = close_counts >= np.maximum(1, PARAMETERS.min_close_share * tested_counts)
    return is_close & (2 * tolerated_counts >= tested_counts)


def flag_group_rows(replacement: Replacement, side: int) -> Mask:
    assert replacement.grouping is not None
    return (replacement.grouping.cells[side].cast(pl.String) == replacement.label).fill_null(False).to_numpy()


def misses_parent_total(comparison: Comparison, replacement: Replacement, variable: str, lost_rows: Ints) -> bool:
    """Whether the group's rows added up to its rows at an upper level, and now miss them by a material amount."""
    values = [fill_nan_with_zero(column.to_floats()) for column in comparison.get_columns(variable)]
    old, new = (
        np.bincount(rows.level_ids, values[side] * flag_group_rows(replacement, side), len(comparison.levels))
        for side, rows in enumerate(comparison.index.sides)
    )
    level_id = replacement.level_id
    was_parent = np.abs(old[:level_id] - old[level_id]) < PARAMETERS.parent_tolerance * old[level_id]
    max_gap = max(PARAMETERS.max_parent_gap * values[OLD][lost_rows].sum(), PARAMETERS.parent_tolerance * old[level_id])
    return bool((was_parent & (new[:level_id] > 0) & (np.abs(new[:level_id] - new[level_id]) > max_gap)).any())
