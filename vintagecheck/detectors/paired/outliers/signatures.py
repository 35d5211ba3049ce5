"""The shapes that tell a single damaged row from a large revision. Distances are on the scale of `RowMoves`."""

import math
from dataclasses import dataclass

import numpy as np

from vintagecheck.metrics.row_moves import RowMove
from vintagecheck.numerics.ratios import find_power_of_ten


@dataclass(frozen=True)
class SignatureParameters:
    """A *step* is the unit of the column's last digit. A *rival* is a row of like magnitude that moved about as far."""

    min_steps: int = 10  # Of change. Smaller counts jump by chance; a signature needs twice as many.
    min_typical_share: float = 0.1  # Of a typical value, for a change to be material.
    rival_share: float = 0.6  # Of the row's own distance...
    rival_margin: float = 1.5  # ...and at most this much less.
    power_tolerance: float = 0.02  # On the logarithm, beyond twice the usual move...
    max_power_tolerance: float = 0.3  # ...and at most this for each power.
    max_power_chance: float = 0.06  # Each rival had its own chance to land on a power of ten: rivals times misfit.
    repair_rival_count: int = 5  # Added for a return to the usual range, and for a fall in a signed variable.
    min_repair_widths: float = 3  # Of the 10-90% range of logarithms. An old value this far outside was the defect.
    min_negated_steps: int = 500  # In a signed variable, a shorter value mirrors itself by chance.
    max_negated_misfit: float = 0.4
    max_negated_rivals: int = 2
    min_zeroed_steps: int = 50
    max_zeroed_rival_distance: float = 2.5
    max_linear_rivals: int = 2  # Rows up to twice as large that changed by `rival_share` of the lost amount.
    rare_zero_share: float = 0.005
    max_zeroed_usual_moves: tuple[float, float, float] = (0.3, 0.15, 0.03)  # Zeros are rare; the row is large; else.
    min_zeroed_total_share: float = 0.002  # A zeroed row this large needs no steady peers.
    large_multiple: float = 3  # Of a typical value; in a signed variable also of the largest old magnitude.
    min_lone_distance: float = 1.5  # For an outlier with no signature: 4.5 times.
    min_lone_total_share: float = 0.01
    min_signed_exchange_share: float = 0.5  # Of a typical value. Small signed values trade places by chance.
    max_exchange_misfits: tuple[float, float] = (0.15, 0.02)  # The second for signed values and zeros.


def are_exchanged(first: RowMove, second: RowMove, parameters: SignatureParameters) -> bool:
    moves, column, rows = first.moves, first.moves.column, [first.row, second.row]
    change, has_zero = float(np.abs(column.new[rows] - column.old[rows]).min()), not column.new[rows].all()
    if column.changed_count == len(rows) and (column.new[rows] == column.old[rows[::-1]]).all():
        return change > 2 * column.resolution
    min_share = parameters.min_signed_exchange_share if column.is_signed else parameters.min_typical_share
    if change < max(parameters.min_steps * column.resolution, min_share * column.typical_magnitude):
        return False
    misfits = np.abs(moves.new[rows] - moves.old[rows[::-1]])
    # The distance across zero is so long that any two values of like magnitude would seem to fit.
    tolerance = 2 * max(first.usual_distance, second.usual_distance) + parameters.power_tolerance
    if column.is_signed and misfits.max() > tolerance:
        return False
    # In a revised column with zeros, rows reach and leave zero all the time.
    if has_zero and 2 * column.changed_count > len(column) and column.old_zero_count > 1:
        return False
    misfit = float(misfits.sum()) / (first.distance + second.distance)
    misfit += column.resolution / change / 2
    max_misfit = parameters.max_exchange_misfits[column.is_signed or has_zero]
    if misfit >= max_misfit:
        return False
    # Among many rows that moved as far, some two mirror each other roughly.
    rival_count = sum(move.count_larger_changes(move.distance / 2) for move in (first, second)) - 1
    return misfit * rival_count < max_misfit


def classify_move(move: RowMove, parameters: SignatureParameters) -> tuple[str | None, float | None]:
    """The cause and factor of a move that is material, has a known shape and has few rivals."""
    column = move.moves.column
    old, new, typical = float(column.old[move.row]), float(column.new[move.row]), column.typical_magnitude
    change, min_change = abs(new - old), parameters.min_steps * column.resolution
    if new == 0 and column.changed_count == 1 and change >= max(typical, min_change) and column.old.all():
        return "zero_filled", None
    if change < max(2 * min_change, parameters.min_typical_share * typical):
        return None, None
    if _is_old_value_implausible(move, parameters, old, new):
        return None, None
    rival_count = move.count_larger_changes(
        max(parameters.rival_share * move.distance, move.distance - parameters.rival_margin)
    )
    if factor := _find_slipped_digit(move, parameters, old, new, rival_count):
        return "scaled", factor
    if (
        old * new < 0
        and abs(math.log(-new / old)) < parameters.max_negated_misfit
        and rival_count <= parameters.max_negated_rivals
    ):
        is_exact = old == -new and change > parameters.min_negated_steps * column.resolution
        if is_exact or column.old.min() >= 0:
            return "sign_flipped", -1.0
    if new == 0 and _is_zeroed(move, parameters, change):
        return "zero_filled", None
    return "outlier" if _is_lone_outlier(move, parameters, old, new) else None, None


def _get_level_total(move: RowMove) -> float:
    column = move.moves.column
    statistics, cell = column.features.statistics, (column.variable_index, move.level_index)
    return max(abs(float(statistics.old.sum[cell])), column.typical_magnitude * float(statistics.n[cell]))


def _is_repair(move: RowMove, old: float, new: float) -> bool:
    """Whether the value went from outside its level's range to well inside it."""
    column = move.moves.column
    statistics, cell = column.features.statistics.old, (column.variable_index, move.level_index)
    lowest, low, high, highest = (statistics.get_quantile(share)[cell] for share in (0.01, 0.1, 0.9, 0.99))
    return bool(not lowest < old < highest and low < new < high)


def _is_old_value_implausible(move: RowMove, parameters: SignatureParameters, old: float, new: float) -> bool:
    """Whether the old value was far outside a narrow range that the new one fits, as 1.83 among heights in cm."""
    column = move.moves.column
    statistics, cell = column.features.statistics.old, (column.variable_index, move.level_index)
    low, high = (float(statistics.get_quantile(share)[cell]) for share in (0.1, 0.9))
    if min(low, old, new) <= 0 or low == high:
        return False
    old_gap, new_gap = (math.log(max(low / value, value / high)) / math.log(high / low) for value in (old, new))
    return old_gap > parameters.min_repair_widths and new_gap < 1


def _find_slipped_digit(
    move: RowMove, parameters: SignatureParameters, old: float, new: float, rival_count: int
) -> float | None:
    if not (old and 0 < new / old < math.inf):
        return None
    log_ratio = math.log(new / old) - move.moves.drift
    power_count = abs(round(log_ratio / math.log(10)))
    tolerance = min(2 * move.usual_distance + parameters.power_tolerance, parameters.max_power_tolerance * power_count)
    if (factor := find_power_of_ten(log_ratio, tolerance)) is None:
        return None
    is_doubtful = _is_repair(move, old, new) or (move.moves.column.is_signed and factor < 1)
    misfit = max(abs(log_ratio - math.log(factor)), move.usual_distance / 3)
    chance = (rival_count + is_doubtful * parameters.repair_rival_count) * misfit
    if chance > parameters.max_power_chance * power_count:
        return None
    if abs(log_ratio - math.log(factor)) <= parameters.power_tolerance:
        return factor
    if factor > 1:  # The ratio to a one-digit value is near some power of ten by chance.
        return factor if abs(old) >= parameters.min_steps * move.moves.column.resolution else None
    return None if _is_within_noise(move, parameters, abs(new - old)) else factor


def _is_within_noise(move: RowMove, parameters: SignatureParameters, change: float) -> bool:
    """Whether rows of like size changed by nearly as much. Near zero, as in rates of tiny counts, that is any ratio."""
    column = move.moves.column
    is_rival = (column.magnitudes <= 2 * change) & (np.abs(column.new - column.old) >= parameters.rival_share * change)
    is_rival[move.row] = False
    return int(np.count_nonzero(is_rival & (column.new != 0))) > parameters.max_linear_rivals


def _is_zeroed(move: RowMove, parameters: SignatureParameters, change: float) -> bool:
    column = move.moves.column
    rival_distance = max(
        min(parameters.rival_share * move.distance, parameters.max_zeroed_rival_distance), move.distance / 3
    )
    if (
        change < max(column.typical_magnitude, parameters.min_zeroed_steps * column.resolution)
        or move.count_larger_changes(rival_distance) > 1
    ):
        return False
    if _is_within_noise(move, parameters, change):
        return False
    if_rare, if_large, otherwise = parameters.max_zeroed_usual_moves
    is_zero_rare = column.old_zero_count <= parameters.rare_zero_share * len(column)
    is_large = change >= parameters.large_multiple * column.typical_magnitude
    has_steady_peers = move.usual_distance < (if_rare if is_zero_rare else if_large if is_large else otherwise)
    return has_steady_peers or change >= parameters.min_zeroed_total_share * _get_level_total(move)


def _is_lone_outlier(move: RowMove, parameters: SignatureParameters, old: float, new: float) -> bool:
    column = move.moves.column
    min_change = max(
        parameters.min_lone_total_share * _get_level_total(move), parameters.large_multiple * column.typical_magnitude
    )
    if old == 0 or move.distance <= parameters.min_lone_distance or abs(new - old) < min_change:
        return False
    # A signed value swings across zero by nature. It stands apart only by leaving the old range far behind.
    if column.is_signed and abs(new) <= parameters.large_multiple * column.magnitudes.max():
        return False
    return move.count_larger_changes(move.distance / 3) == 0 and not _is_repair(move, old, new)
