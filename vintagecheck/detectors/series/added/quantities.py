"""The quantities that have added periods, and the screens that keep a sound release from being read twice."""

from collections.abc import Callable, Iterable

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.series.plots import get_series_axes
from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.panels import Panel, get_column_panels, get_row_panel
from vintagecheck.metrics.series_grid import RECENT_STEP_COUNT, Quantity, SeriesGrid
from vintagecheck.model.arrays import Ints
from vintagecheck.profile.roles import get_roles

SAMPLE_SERIES_COUNT = 128  # Sufficient to see a defect that affects most series of a period.
MIN_SCREENED_STEP = 0.3  # No rule for single cells reports a smaller step.


def find_row_panel(comparison: Comparison) -> Panel | None:
    axes = get_series_axes(comparison)
    return get_row_panel(comparison, axes) if axes and len(comparison.index.new.unpaired) else None


def list_row_quantities(comparison: Comparison) -> list[Quantity]:
    panel = find_row_panel(comparison)
    if panel is None:
        return []
    return _select_measures(comparison, (Quantity(comparison, panel, name) for name in comparison.numeric_variables))


def list_column_quantities(comparison: Comparison) -> list[list[Quantity]]:
    """One list for each panel."""
    return [
        _select_measures(comparison, (Quantity(comparison, panel, name) for name in panel.quantities))
        for panel in get_column_panels(comparison)
    ]


def list_panel_quantities(comparison: Comparison) -> list[list[Quantity]]:
    """One list for each panel, whether its periods are rows or columns."""
    return [group for group in (list_row_quantities(comparison), *list_column_quantities(comparison)) if group]


def _select_measures(comparison: Comparison, quantities: Iterable[Quantity]) -> list[Quantity]:
    roles, focus = get_roles(comparison.profile), comparison.focus
    return [
        quantity
        for quantity in quantities
        if roles[quantity.old_variable] == "measure" and (focus is None or quantity.name in focus)
    ]


def read_recent_grid(quantity: Quantity, series: Ints) -> SeriesGrid:
    return quantity.read_grid(series, RECENT_STEP_COUNT + 1)


def read_sample_grid(quantity: Quantity) -> SeriesGrid:
    series_count = len(quantity.panel.old_rows)
    if series_count <= SAMPLE_SERIES_COUNT:
        return read_recent_grid(quantity, np.arange(series_count))
    return read_recent_grid(quantity, np.random.default_rng(0).choice(series_count, SAMPLE_SERIES_COUNT, replace=False))


def find_moved_series(comparison: Comparison, quantity: Quantity) -> Ints:
    """Return the series that have a step of at least MIN_SCREENED_STEP into an added period."""
    return _find_moved_series(comparison, quantity.panel, quantity.name)


@cache_feature
def _find_moved_series(comparison: Comparison, panel: Panel, name: str) -> Ints:
    grid = Quantity(comparison, panel, name).read_grid(history_length=1)
    changes = np.abs(grid.added - grid.previous)
    smaller = np.minimum(np.abs(grid.added), np.abs(grid.previous))
    return np.flatnonzero((changes > MIN_SCREENED_STEP * np.maximum(smaller, grid.noise_floor)).any(axis=1))


def apply_screened_rule[T](rule: Callable[[SeriesGrid], T | None], screen: SeriesGrid, quantity: Quantity) -> T | None:
    """Apply `rule` to all series and their whole history, but only if it finds something in `screen`."""
    return rule(screen) and rule(quantity.read_grid())
