"""Defects to plant in a new vintage. Each returns a column's damaged values, or None if it does not apply."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Site:
    """The context of the damaged column: the random generator, row levels and the mask of added rows."""

    random: np.random.Generator
    other: np.ndarray
    """Another variable's values."""
    levels: np.ndarray | None
    added: np.ndarray

    def block(self, values):
        length = max(4, int(len(values) * self.random.uniform(0.08, 0.35)))
        start = self.random.integers(0, len(values) - length + 1)
        return np.isin(np.arange(len(values)), np.arange(start, start + length))

    def scatter(self, values, low=0.05, high=0.3):
        count = max(3, int(len(values) * self.random.uniform(low, high)))
        return self.random.permutation(len(values)) < count

    def large_row(self, values, min_quantile=0.5):
        magnitudes = np.nan_to_num(np.abs(values))
        rows = np.flatnonzero((magnitudes >= np.quantile(magnitudes[magnitudes > 0], min_quantile)) & ~self.added)
        return self.random.choice(rows) if len(rows) else None


def _replace_finite(rows, damaged, values):
    return np.where(rows & np.isfinite(values), damaged, values)


def _scale_one_level(values, site):
    if site.levels is None:
        return None
    names, counts = np.unique(site.levels, return_counts=True)
    return _replace_finite(
        site.levels == site.random.choice(names[counts >= 3]), values * site.random.choice([1000, 0.01, 2]), values
    )


def _shuffle_block(values, site):
    rows, damaged = site.block(values), values.copy()
    damaged[rows] = site.random.permutation(values[rows])
    return damaged


def _change_one_cell(change, min_quantile=0.5):
    def plant(values, site):
        damaged, row = values.copy(), site.large_row(values, min_quantile)
        if row is None:
            return None
        damaged[row] = change(values[row], site)
        return damaged

    return plant


def _exchange_rows(values, site):
    first, damaged = site.large_row(values, 0.75), values.copy()
    if first is None:
        return None
    candidates = np.flatnonzero((np.abs(values) < abs(values[first]) / 2) & (values != 0) & ~site.added)
    if len(candidates) == 0:
        return None
    second = site.random.choice(candidates)
    damaged[[first, second]] = values[[second, first]]
    return damaged


def _round_to_one_digit(values, site):
    step = 10 ** np.floor(np.log10(np.nanmedian(np.abs(values[values != 0]))))
    return np.round(values / step) * step


def _change_added_rows(change):
    return lambda values, site: _replace_finite(site.added, change(values), values) if site.added.sum() >= 10 else None


# Each defect, and the causes that describe it.
DEFECTS = {
    "x1000": (lambda values, site: values * 1000, ["scaled"]),
    "/100": (lambda values, site: values / 100, ["scaled"]),
    "x2": (lambda values, site: values * 2, ["scaled"]),
    "x1.609": (lambda values, site: values * 1.609, ["scaled"]),
    "level scaled": (_scale_one_level, ["scaled"]),
    "block x1000": (lambda values, site: _replace_finite(site.block(values), values * 1000, values), ["scaled"]),
    "block x2": (lambda values, site: _replace_finite(site.block(values), values * 2, values), ["scaled"]),
    "sign": (lambda values, site: -values, ["sign_flipped"]),
    "constant": (lambda values, site: _replace_finite(True, np.nanmedian(values), values), ["constant"]),
    "logarithm": (lambda values, site: np.log1p(values) if np.nanmin(values) >= 0 else None, ["transformed"]),
    "shuffled": (lambda values, site: site.random.permutation(values), ["misaligned"]),
    "block shuffled": (_shuffle_block, ["misaligned", "rows_swapped"]),
    "shifted": (lambda values, site: np.roll(values, site.random.choice([-1, 1])), ["misaligned"]),
    "zeros": (lambda values, site: _replace_finite(site.scatter(values), 0, values), ["zero_filled"]),
    "sentinel": (
        lambda values, site: _replace_finite(
            site.scatter(values, 0.005, 0.05), site.random.choice([-999, -9999, 99999]), values
        ),
        ["sentinel"],
    ),
    "capped": (
        lambda values, site: np.minimum(values, np.nanquantile(values, site.random.uniform(0.8, 0.95))),
        ["capped"],
    ),
    "imputed": (lambda values, site: _replace_finite(site.scatter(values), np.nanmean(values), values), ["imputed"]),
    "rounded": (_round_to_one_digit, ["precision_lost"]),
    "missing": (lambda values, site: _replace_finite(site.scatter(values), np.nan, values), ["values_missing"]),
    "swapped columns": (lambda values, site: site.other, ["columns_swapped"]),
    "copied column": (lambda values, site: site.other, ["column_copied"]),
    "slipped digit": (_change_one_cell(lambda value, site: value * site.random.choice([10, 100, 1000])), ["scaled"]),
    "value zeroed": (_change_one_cell(lambda value, site: 0, 0.9), ["zero_filled"]),
    "rows exchanged": (_exchange_rows, ["rows_swapped"]),
    "added x1000": (_change_added_rows(lambda values: values * 1000), ["scaled"]),
    "added zeros": (_change_added_rows(lambda values: 0), ["zero_filled"]),
    "added sentinel": (_change_added_rows(lambda values: -999), ["sentinel"]),
    "added missing": (_change_added_rows(lambda values: np.nan), ["values_missing"]),
}
