"""The values of one quantity in some series of a panel, and the steps between its periods."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features
from vintagecheck.metrics.panels import NO_ROW, Panel
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints, Mask
from vintagecheck.numerics.distance import TINY
from vintagecheck.readers.column import Column

RECENT_STEP_COUNT = 12  # Covers a season of months, also beside weekly series or in columns.
SEASON_MARGIN = 2  # Holidays and leap years move a seasonal step by a period or two.
NOISE_UNITS = 10  # Below this many units of the last digit, a ratio is mostly rounding or chance.
COUNT_NOISE_MULTIPLE = 1.5  # Of 1 / sqrt(count), the relative deviation of a Poisson count.
UNROUNDED_NOISE_SHARE = 1e-4  # Of a series' recent magnitude, in place of the last digit of unrounded floats.


@dataclass(frozen=True)
class SeriesGrid:
    """Each matrix has a row for each of `series`, and NaN where there is no finite value."""

    series: Ints
    """Indexes into the panel."""
    old: Floats
    """The old periods as they were released, provisional values included."""
    new: Floats
    """The old periods as they are now (as they were, if the row is gone), and then the added periods."""
    has_row: Mask
    """By added period."""
    resolution: float
    is_signed: bool
    season_lengths: tuple[int, ...]

    @property
    def history_length(self) -> int:
        return self.old.shape[1]

    @property
    def added(self) -> Floats:
        return self.new[:, self.history_length :]

    @property
    def previous(self) -> Floats:
        """The value before each of `added`."""
        return self.new[:, self.history_length - 1 : -1]

    @cached_property
    def noise_floor(self) -> Floats:
        """A column vector. Steps are relative above it and absolute below it, so crossing zero is no large step."""
        magnitudes = np.fmax.reduce(np.abs(self.old[:, -RECENT_STEP_COUNT:]), axis=1, initial=0)
        share = 1 if self.is_signed else UNROUNDED_NOISE_SHARE
        return np.maximum(share * magnitudes, max(NOISE_UNITS * self.resolution, TINY))[:, None]

    def rescale(self, values: Floats) -> Floats:
        """Map `values` to a scale on which a difference is a step: about the logarithm of their ratio."""
        return np.arcsinh(values / self.noise_floor)

    @cached_property
    def past_steps(self) -> Floats:
        """The absolute step into each old period but the first."""
        return np.abs(np.diff(self.rescale(self.old), axis=1))

    @cached_property
    def added_steps(self) -> Floats:
        """The absolute step into each added period. A return to the value before, or to the old last one, is none."""
        scaled, start = self.rescale(self.new), self.history_length
        added = scaled[:, start:]
        references = [self.rescale(self.old[:, -1:]), *([scaled[:, start - 2 : -2]] if start > 1 else [])]
        steps = np.abs(added - scaled[:, start - 1 : -1])
        for reference in references:
            steps = np.minimum(steps, np.nan_to_num(np.abs(added - reference), nan=np.inf))
        return steps

    def select_comparable_steps(self, recent_count: int = RECENT_STEP_COUNT) -> Mask:
        """Flag the columns of `past_steps` that are recent, or a season before an added period."""
        lags = np.arange(self.history_length - 1, 0, -1)
        is_selected = lags <= recent_count
        for length in self.season_lengths:
            is_selected |= (length - self.added.shape[1] - SEASON_MARGIN < lags) & (lags <= length + SEASON_MARGIN)
        return is_selected

    def compute_step_limits(self, recent_count: int = RECENT_STEP_COUNT, min_step_count: int = 2) -> Floats:
        """Return a column vector of each series' largest comparable step, with NaN if it has too few steps."""
        steps = self.past_steps[:, self.select_comparable_steps(recent_count)]
        limits = np.fmax.reduce(steps, axis=1, initial=0)
        if self.resolution == 1:
            counts: Floats = np.abs(self.old[:, -1]).clip(min=NOISE_UNITS)
            limits = np.fmax(limits, COUNT_NOISE_MULTIPLE / np.sqrt(counts))
        return np.where(np.isfinite(steps).sum(axis=1) >= min_step_count, limits, np.nan)[:, None]


@dataclass(frozen=True)
class Quantity:
    """A variable whose periods are rows, or a family of columns that are periods."""

    features: Features
    panel: Panel
    name: str

    @property
    def columns(self) -> tuple[str, ...]:
        """The column of each period, or nothing if periods are rows."""
        return self.panel.quantities.get(self.name, ())

    @property
    def old_variable(self) -> str:
        """The variable that holds the last old period."""
        return self.columns[self.panel.history_length - 1] if self.columns else self.name

    def read_grid(self, series: Ints | None = None, history_length: int | None = None) -> SeriesGrid:
        """Read the last `history_length` old periods and the added ones. By default, all series and periods."""
        panel, variable = self.panel, self.old_variable
        start = 0 if history_length is None else max(panel.history_length - history_length, 0)
        series = np.arange(len(panel.old_rows)) if series is None else series
        new_rows = panel.new_rows[series, start:]
        old, new = self._read_cells(OLD, panel.old_rows[series, start:], start), self._read_cells(NEW, new_rows, start)
        length = old.shape[1]
        np.copyto(new[:, :length], old, where=new_rows[:, :length] == NO_ROW)
        minimum = np.fmin.reduce(self.features.statistics.old.min[self.features.variable_indexes[variable]])
        resolution = self.features.summaries[variable].old.resolution
        seasons = panel.index.season_lengths if panel.index else ()
        return SeriesGrid(series, old, new, new_rows[:, length:] != NO_ROW, resolution, bool(minimum < 0), seasons)

    def _read_cells(self, side: int, rows: Ints, start: int) -> Floats:
        if not self.columns:
            return _gather_floats(self.features.get_columns(self.name)[side], rows)
        names = self.columns[start : start + rows.shape[1]]
        return np.column_stack([_gather_floats(self._get_column(side, name), rows[:, 0]) for name in names])

    def _get_column(self, side: int, name: str) -> Column:
        features = self.features
        return features.get_columns(name)[side] if name in features.variables else read_added_column(features, name)


@cache_feature
def read_added_column(features: Features, name: str) -> Column:
    return features.new.read_column(name, "number")


def _gather_floats(column: Column, rows: Ints) -> Floats:
    if not column.numeric:
        return np.full(rows.shape, np.nan)
    values = column.gather_floats(np.maximum(rows, 0).ravel()).reshape(rows.shape)
    return np.where((rows != NO_ROW) & np.isfinite(values), values, np.nan)
