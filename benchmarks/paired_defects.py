"""Defects in rows that both vintages have: across variables, in settled history, in text and dates, and lost rows."""

from collections.abc import Callable

import numpy as np
import polars as pl

from benchmarks.added_defects import MAX_STEADY_RATIO, MIN_HISTORY_LENGTH, MIN_MAGNITUDE, shuffle_values
from benchmarks.layout import Damage, Layout, choose_item, is_material, require

MIN_SERIES_LENGTH = 20
MIN_LEVEL_SIZE = 30
MIN_LOST_SHARE = 0.08  # Share of a variable's total whose loss is material.
ISO_DATE = r"^(19|20)\d\d-\d\d-\d\d"


def scale_all_measures(factor: float, whole_series: bool):
    def plant(layout: Layout, random: np.random.Generator) -> Damage:
        require(len(layout.measures) >= 2)
        row = layout.choose_large_row(choose_item(layout.measures, random), random)
        rows = layout.get_series_rows(row) if whole_series else np.array([row])
        require(not whole_series or MIN_HISTORY_LENGTH <= len(rows) < layout.new.height)
        return layout.replace_values(rows, {name: layout.get_values(name)[rows] * factor for name in layout.measures})

    return plant


def exchange_coordinates(layout: Layout, random: np.random.Generator) -> Damage:
    names = [name for name in layout.variables if name.lower() in ("lat", "latitude", "long", "long_", "longitude")]
    require(len(names) == 2)
    first, second = map(layout.get_values, names)
    candidates = np.flatnonzero((np.abs(first - second) > 5) & ~layout.added)
    require(len(candidates) >= 3)
    rows = random.permutation(candidates)[: max(3, int(len(candidates) * random.uniform(0.02, 0.2)))]
    return layout.replace_values(rows, {names[0]: second[rows], names[1]: first[rows]})


def shift_series(layout: Layout, random: np.random.Generator) -> Damage:
    name = choose_item(layout.measures, random)
    rows = layout.get_series_rows(layout.choose_large_row(name, random))
    values = layout.get_values(name)[rows]
    require(len(rows) >= MIN_SERIES_LENGTH and is_material(values[1:], values[:-1], 0.02))
    return layout.replace_values(rows[1:], {name: layout.get_values(name)[rows[:-1]] for name in layout.measures})


def misalign_level(shuffle: bool):
    def plant(layout: Layout, random: np.random.Generator) -> Damage:
        require(layout.level)
        levels, name = layout.new[layout.level], choose_item(layout.measures, random)
        rows = (levels == choose_item(levels.drop_nulls().unique().sort().to_list(), random)).arg_true().to_numpy()
        require(MIN_LEVEL_SIZE <= len(rows) < layout.new.height)
        values = layout.get_values(name)[rows]
        damaged = shuffle_values(values, random) if shuffle else np.roll(values, 1)
        require(is_material(values, damaged))
        return layout.replace_values(rows, {name: damaged})

    return plant


def rewrite_history(length_share: float, draw_factors: Callable[[int, np.random.Generator], np.ndarray | float]):
    """Multiply a stretch of one series that is steady, unrevised, and before the series' last fifth."""

    def plant(layout: Layout, random: np.random.Generator) -> Damage:
        name = choose_item(layout.measures, random)
        series_rows = layout.get_series_rows(layout.choose_large_row(name, random))
        require(len(series_rows) >= MIN_SERIES_LENGTH)
        length = max(1, int(len(series_rows) * length_share))
        start = random.integers(2, int(len(series_rows) * 0.8) - length)
        values, context = layout.get_values(name), series_rows[start - 2 : start + length + 2]
        minimum = MIN_MAGNITUDE if layout.new[name].dtype.is_integer() else 0
        require(values[context].min() > max(minimum, values[context].max() / MAX_STEADY_RATIO))
        require(np.array_equal(values[context], layout.get_old_values(name)[context]))
        rows = context[2:-2]
        return layout.replace_values(rows, {name: values[rows] * draw_factors(length, random)})

    return plant


def scale_unrevised_values(block: bool):
    def plant(layout: Layout, random: np.random.Generator) -> Damage:
        name, row_count = choose_item(layout.measures, random), layout.new.height
        length = max(MIN_HISTORY_LENGTH, int(row_count * random.uniform(0.1, 0.3))) if block else row_count
        rows = np.arange(length) + random.integers(row_count - length + 1)
        values = layout.get_values(name)[rows]
        require((values == layout.get_old_values(name)[rows]).mean() >= 0.8)
        minimum = MIN_MAGNITUDE if layout.new[name].dtype.is_integer() else 0
        require((np.abs(values) > minimum).mean() > 0.5)
        return layout.replace_values(rows, {name: values * choose_item([0.75, 1.25], random)})

    return plant


def rewrite_text(pattern: str, transform: Callable[[pl.Series, np.random.Generator], pl.Series]):
    """Transform a text variable whose cells all match `pattern`, and which the sound release left unchanged."""

    def plant(layout: Layout, random: np.random.Generator) -> Damage:
        name = choose_item([name for name in layout.texts if layout.new[name].str.contains(pattern).all()], random)
        column = layout.new[name]
        require(column.n_unique() > 2 and (column == layout.aligned_old[name]).sum() >= 0.8 * len(column))
        damaged = transform(column, random).alias(name)
        require((damaged != column).sum() >= max(3, 0.1 * len(column)))
        return Damage(layout.new.with_columns(damaged), [name])

    return plant


def move_century(column: pl.Series, random: np.random.Generator) -> pl.Series:
    return (column.str.head(4).cast(pl.Int64) + choose_item([-100, 100], random)).cast(pl.String) + column.str.slice(4)


def convert_codes_to_dates(column: pl.Series, random: np.random.Generator) -> pl.Series:
    """Rewrite codes such as 3-12 as a spreadsheet does."""
    return ("2024-" + column).str.to_date("%Y-%m-%d", strict=False).dt.strftime("%d-%b").fill_null(column)


def drop_rows(layout: Layout, is_dropped: np.ndarray) -> Damage:
    require((is_dropped & ~layout.added).any() and not is_dropped.all())
    return Damage(layout.new.filter(~is_dropped), [])


def drop_largest_series(layout: Layout, random: np.random.Generator) -> Damage:
    """Drop the largest series, or the largest row of a table without periods, by a count variable."""
    name = choose_item([name for name in layout.measures if layout.new[name].dtype.is_integer()], random)
    values = np.nan_to_num(layout.get_values(name))
    totals = np.bincount(layout.series, values)
    require(values.min() >= 0 and totals.max() >= MIN_LOST_SHARE * totals.sum())
    return drop_rows(layout, layout.series == totals.argmax())


def drop_newest_periods(layout: Layout, random: np.random.Generator) -> Damage:
    require(layout.periods.max() >= MIN_HISTORY_LENGTH and not layout.added.all())
    return drop_rows(layout, layout.periods >= layout.periods[~layout.added].max() - random.integers(2))


def drop_tail(layout: Layout, random: np.random.Generator) -> Damage:
    paired_rows = np.flatnonzero(~layout.added)
    require(len(paired_rows) >= 100)
    lost_count = max(3, int(len(paired_rows) * random.uniform(0.01, 0.04)))
    return drop_rows(layout, np.arange(layout.new.height) >= paired_rows[-lost_count])


PAIRED_ROW_DEFECTS = {
    "across: row zeroed": scale_all_measures(0, whole_series=False),
    "across: row emptied": scale_all_measures(np.nan, whole_series=False),
    "across: row doubled": scale_all_measures(2, whole_series=False),
    "across: row x1000": scale_all_measures(1000, whole_series=False),
    "across: series zeroed": scale_all_measures(0, whole_series=True),
    "across: series emptied": scale_all_measures(np.nan, whole_series=True),
    "across: series doubled": scale_all_measures(2, whole_series=True),
    "across: series shifted": shift_series,
    "across: coordinates exchanged": exchange_coordinates,
    "level: shuffled": misalign_level(shuffle=True),
    "level: shifted": misalign_level(shuffle=False),
    "history: stretch lowered": rewrite_history(0.2, lambda count, random: random.uniform(0.5, 0.8, count)),
    "history: cell moved": rewrite_history(0, lambda count, random: random.uniform(3, 5)),
    "history: block x0.75 or x1.25": scale_unrevised_values(block=True),
    "history: column x0.75 or x1.25": scale_unrevised_values(block=False),
    "text: dates moved by a century": rewrite_text(ISO_DATE, move_century),
    "text: dates collapsed to 1970": rewrite_text(
        ISO_DATE, lambda column, random: column.str.replace(ISO_DATE, "1970-01-01")
    ),
    "text: codes turned into dates": rewrite_text(r"^\d\d?-\d\d?$", convert_codes_to_dates),
    "text: padding lost": rewrite_text(r"^\d+$", lambda column, random: column.str.replace(r"^0+(\d)", "$1")),
    "text: shuffled": rewrite_text("", lambda column, random: column.gather(random.permutation(len(column)))),
    "lost: largest series": drop_largest_series,
    "lost: newest periods": drop_newest_periods,
    "lost: tail": drop_tail,
}
