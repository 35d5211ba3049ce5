"""The chart of one series that goes with a finding."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.series_index import SeriesAxes
from vintagecheck.model.arrays import NEW, Floats
from vintagecheck.profile.structure import get_structure


def get_series_axes(comparison: Comparison) -> SeriesAxes | None:
    """The axes, unless the period is a date outside the key that the user did not name: such rows are events."""
    axes = get_structure(comparison.profile).axes
    return axes if axes and (axes.is_period_in_key or comparison.profile.period_columns) else None


def format_series_name(comparison: Comparison, row: int, side: int = NEW) -> str:
    """Return the key of `row` without its period, which is empty for a single series."""
    axes = get_series_axes(comparison)
    key = comparison.pairing.get_key(side, row)
    return ", ".join(f"{name}={key[name]}" for name in (axes.series_columns if axes else key))


def build_series_plot(
    name: str, periods: Sequence[str], old: Floats, new: Floats, bounds: tuple[Floats, Floats] | None = None
) -> dict[str, Any]:
    """Return a value for `Candidate.series_plot`. Each array has an element for each of `periods`."""
    lower, upper = bounds or (np.full(len(periods), np.nan),) * 2
    traces = {"old": old, "new": new, "lower": lower, "upper": upper}
    return {"name": name, "periods": list(periods)} | {
        trace: [value if np.isfinite(value) else None for value in values.tolist()] for trace, values in traces.items()
    }
