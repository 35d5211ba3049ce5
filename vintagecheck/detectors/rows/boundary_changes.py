"""Evidence that rows were redrawn, withheld or repaired, not damaged."""

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.rows.periods import find_adjacent_rows, flag_later_rows, get_period_columns
from vintagecheck.metrics.row_ratios import estimate_usual_change
from vintagecheck.metrics.row_values import get_unpaired_values, read_old_values, read_values
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints, Mask

UNUSUAL_NOISE_MULTIPLE = 4
MAX_COUNTERPARTS_PER_ROW = 12
"""An area is divided among its neighbours, and few have more."""
MAX_TRANSFER_MISFIT = 0.1
"""How far the counterparts' gain may be from the loss, as a share of the loss."""
MAX_WITHHELD_SHARE = 0.002
"""Of a level's total. Publishers withhold small areas, so a larger one was lost."""
MIN_REFILLED_SHARE = 0.5
"""Where so many blank rows are filled for each that is blanked, rows report intermittently."""
MIN_REPAIR_GAIN = 2
"""A repaired value is this many times nearer to its neighbours in time, on a logarithmic scale."""
MAX_REFERENCE_CHANGE = 0.2
MIN_REPAIRED_EXCESS = 3
"""Without periods, a repaired value was this many times the largest of the other rows."""


def has_counterpart(comparison: Comparison, name: str, positions: Ints) -> bool:
    """Whether other rows of the same levels gained what the pairs at `positions` lost in `name`, or the reverse."""
    index, usual = comparison.index, estimate_usual_change(comparison, name)
    old, new = map(np.nan_to_num, comparison.get_paired_values(name))
    changes = new - old * np.exp(usual.drift)
    loss, levels = -float(changes[positions].sum()), np.unique(index.new.level_ids[index.new.paired[positions]])
    is_eligible = np.abs(changes) > UNUSUAL_NOISE_MULTIPLE * usual.noise * np.abs(old)
    is_eligible &= np.isin(index.new.level_ids[index.new.paired], levels)
    is_eligible[positions] = False
    gains = np.concatenate([changes[is_eligible], _get_unpaired_changes(comparison, name, levels)]) * np.sign(loss)
    # Adding gains until they fit would explain any loss, so the largest few must fit all together or alone.
    gains = -np.sort(-gains[gains > 0])
    candidates = (
        gains[:1].sum(),
        gains[: len(positions)].sum(),
        gains[: MAX_COUNTERPARTS_PER_ROW * len(positions)].sum(),
    )
    return any(abs(gain - abs(loss)) < MAX_TRANSFER_MISFIT * abs(loss) for gain in candidates)


def _get_unpaired_changes(comparison: Comparison, name: str, levels: Ints) -> Floats:
    """What added rows of the old periods bring, and what lost rows take away."""
    old_rows, new_rows = comparison.index.sides
    is_lost = np.isin(old_rows.level_ids[old_rows.unpaired], levels)
    is_added = np.isin(new_rows.level_ids[new_rows.unpaired], levels) & ~flag_later_rows(comparison, new_rows.unpaired)
    lost, added = get_unpaired_values(comparison, name, OLD), get_unpaired_values(comparison, name, NEW)
    return np.concatenate([-lost[is_lost], added[is_added]])


def is_withheld(comparison: Comparison, name: str, positions: Ints) -> bool:
    """Whether blank rows are this table's convention. With periods, they only show that a series starts or is late."""
    if get_period_columns(comparison):
        return False
    level_ids = comparison.index.new.level_ids[comparison.index.new.paired]
    old, new = (np.abs(np.nan_to_num(values)) for values in comparison.get_paired_values(name))
    is_peer = np.isin(level_ids, level_ids[positions])
    was_blank = is_peer & (old == 0)
    is_small = old[positions].sum() <= MAX_WITHHELD_SHARE * old[is_peer].sum()
    is_intermittent = new[was_blank].sum() >= MIN_REFILLED_SHARE * old[positions].sum()
    return bool(is_intermittent or (is_small and was_blank.sum() >= len(positions)))


def flag_repairs(comparison: Comparison, name: str, rows: Ints) -> Mask:
    """Which of the new `rows` were outliers in `name`, and now fit their series or the table."""
    values, adjacent = np.abs(read_values(comparison, name, NEW)), find_adjacent_rows(comparison, rows)
    old = np.abs(read_old_values(comparison, name, rows))
    largest_other = np.nanmax(np.delete(values, rows), initial=0)
    is_repair = (old > MIN_REPAIRED_EXCESS * largest_other) & (values[rows] <= largest_other) & (values[rows] > 0)
    # A neighbour that was added, or that moved too, may have the same damage.
    old_neighbours = np.abs(read_old_values(comparison, name, adjacent.ravel())).reshape(adjacent.shape)
    is_reference = (adjacent >= 0) & (np.abs(values[adjacent] / old_neighbours - 1) < MAX_REFERENCE_CHANGE)
    neighbours = np.where(is_reference, values[adjacent], np.nan)
    old_distances, new_distances = (np.abs(np.log(side / neighbours)) for side in (old, values[rows]))
    is_nearer = MIN_REPAIR_GAIN * new_distances < old_distances
    has_neighbour = np.isfinite(old_distances)
    is_repair |= has_neighbour.any(axis=0) & (is_nearer | ~has_neighbour).all(axis=0)
    # Inside a repaired stretch, a row has no neighbour that stayed. The ends of the stretch decide.
    is_inner = ~has_neighbour.any(axis=0) & (adjacent >= 0).any(axis=0)
    return is_repair | (is_inner & is_repair.any() & is_repair[~is_inner].all())
