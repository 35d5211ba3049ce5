"""Recognizing new values as a common function of the old ones."""

import numpy as np

from vintagecheck.model.arrays import Floats
from vintagecheck.numerics.quantiles import compute_quantile
from vintagecheck.numerics.ratios import Ratio

TRANSFORMS: dict[str, np.ufunc] = {
    "the natural logarithm": np.log,
    "the base-10 logarithm": np.log10,
    "the base-2 logarithm": np.log2,
    "the logarithm (after adding one)": np.log1p,
    "the square root": np.sqrt,
    "the square": np.square,
    "the reciprocal": np.reciprocal,
    "the exponential": np.exp,
}
MIN_FOLD, MIN_SPREAD = 1.3, 0.3
"""Values that moved less than both are a revision."""
MIN_VALUE_COUNT = 5
MAX_FITTED_ROWS = 2000
TIEBREAK_WEIGHT = 1e-9  # Of the new value. One sort key is several times faster than two.
MISFIT_QUANTILE = 0.6
MAX_MISFIT, MAX_MISFIT_PER_ROW = 0.25, 0.01
"""On the logarithm. A few rows fit some function by chance, so they must fit better."""
MIN_IDENTITY_MISFIT = 0.02


def identify_transform(old: Floats, new: Floats, ratio: Ratio) -> str | None:
    """The name of the function that fits twice as well as a common ratio, and as no change."""
    has_moved = ratio.fold >= MIN_FOLD or ratio.spread >= MIN_SPREAD
    if not has_moved or ratio.row_count < MIN_VALUE_COUNT:
        return None
    usable = np.flatnonzero((old != 0) & (new != 0))
    if len(usable) > MAX_FITTED_ROWS:
        # Evenly spaced by value, so that the order of rows does not matter.
        step = len(usable) // MAX_FITTED_ROWS
        usable = usable[np.argsort(old[usable] + TIEBREAK_WEIGHT * new[usable])[::step]]
    old, new = old[usable], new[usable]

    def compute_misfit(expected: Floats) -> float:
        return compute_quantile(np.nan_to_num(np.abs(np.log(new / expected)), nan=np.inf), MISFIT_QUANTILE)

    misfit, name = min((compute_misfit(function(old)), name) for name, function in TRANSFORMS.items())
    is_close = misfit < min(MAX_MISFIT, MAX_MISFIT_PER_ROW * ratio.row_count, ratio.spread / 2)
    # Near 0 or 1 some functions change almost nothing, and would fit a column that stayed as it was.
    is_better = compute_misfit(old) > 2 * misfit + MIN_IDENTITY_MISFIT
    return name if is_close and is_better and len(np.unique(new)) >= MIN_VALUE_COUNT else None
