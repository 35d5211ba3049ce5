"""Rows that became a missing-value code, such as -999."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.paired.piles.pile import Pile
from vintagecheck.numerics.sentinels import is_distinctive, is_out_of_range, is_sentinel


@dataclass(frozen=True)
class CodeParameters:
    min_arrivals_per_old_row: int = 3  # Otherwise the value was in use already.
    min_short_code_count: int = 3  # A single -1 may be a real value.
    min_short_code_share: float = 0.005
    long_code: int = 999  # Inside the column's range, a code this long needs fewer rows:
    min_in_range_counts: tuple[int, int] = (6, 2)  # for a shorter one, and for a long one.
    neighbourhood: float = 0.1  # The old values within this share of the code give its chance frequency...
    min_frequency_multiple: float = 15  # ...which the arrivals must exceed by this multiple.


def is_foreign_code(pile: Pile, parameters: CodeParameters) -> bool:
    """Whether the pile's value looks like a code, and cannot be a real value in this column."""
    value, old = pile.value, pile.old
    if not is_sentinel(value) or pile.count <= parameters.min_arrivals_per_old_row * pile.old_count:
        return False
    distant_count = int(np.count_nonzero(np.abs(pile.sources - value) > abs(value) / 2))
    is_frequent = pile.count >= max(parameters.min_short_code_count, parameters.min_short_code_share * len(old))
    if is_out_of_range(value, float(old.min()), float(old.max())) and (is_distinctive(value) or is_frequent):
        return distant_count > 0
    nearby_count = int(np.count_nonzero(np.abs(old - value) < parameters.neighbourhood * abs(value)))
    return is_distinctive(value) and distant_count >= max(
        parameters.min_in_range_counts[abs(value) >= parameters.long_code],
        pile.count / 2,
        parameters.min_frequency_multiple * nearby_count / abs(value),
    )
