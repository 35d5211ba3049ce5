"""Defects in the data that a release adds: its newest period, held as rows or as a column."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from benchmarks.layout import Damage, Layout, choose_item, is_material, require

MIN_HISTORY_LENGTH = 5  # Periods needed to tell what is normal for a series.
RECENT_PERIOD_COUNT = 12
MIN_SERIES_COUNT = 5
MIN_MAGNITUDE = 20  # Smaller counts vary tenfold by chance.
MAX_STEADY_RATIO = 2  # Largest ratio between the values of a steady series.

type Transform = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def get_newest_rows(layout: Layout) -> np.ndarray:
    """Return the indexes of the newest period's rows. It must be added, and continue existing series."""
    is_newest = layout.periods == layout.periods.max()
    require(layout.periods.max() >= MIN_HISTORY_LENGTH and layout.added[is_newest].all())
    rows = np.flatnonzero(is_newest)
    require((layout.previous_rows[rows] >= 0).mean() >= 0.9)
    return rows[layout.previous_rows[rows] >= 0]


def is_steady(values: np.ndarray, previous: np.ndarray) -> bool:
    """Return whether 90% of `values` have the sign of `previous` and are within `MAX_STEADY_RATIO` of it."""
    ratios = values / np.where(previous == 0, np.nan, previous)
    return bool(((ratios > 1 / MAX_STEADY_RATIO) & (ratios < MAX_STEADY_RATIO)).mean() >= 0.9)


def choose_steady_measure(layout: Layout, rows: np.ndarray, random: np.random.Generator) -> tuple[str, np.ndarray]:
    name = choose_item(layout.measures, random)
    values = layout.get_values(name)
    previous = layout.previous_rows[rows]
    require(is_steady(values[rows], values[previous]))
    require(is_steady(values[previous], values[layout.previous_rows[previous]]))
    return name, values


def choose_steady_cell(layout: Layout, random: np.random.Generator) -> tuple[str, int, np.ndarray]:
    """Draw a measure and a row of the newest period. Also return the values of that series, ending with the row's."""
    name, row = choose_item(layout.measures, random), choose_item(get_newest_rows(layout), random)
    history = layout.get_values(name)[layout.get_series_rows(row)]
    recent = history[-RECENT_PERIOD_COUNT:]
    minimum = MIN_MAGNITUDE if layout.new[name].dtype.is_integer() else 0
    require(len(recent) > MIN_HISTORY_LENGTH and recent.min() > max(minimum, recent.max() / MAX_STEADY_RATIO))
    return name, row, history


def scale_cell(factor: float):
    def plant(layout: Layout, random: np.random.Generator) -> Damage:
        name, row, history = choose_steady_cell(layout, random)
        return layout.replace_values([row], {name: history[-1] * factor})

    return plant


def lower_cumulative_cell(layout: Layout, random: np.random.Generator) -> Damage:
    name, row, history = choose_steady_cell(layout, random)
    require(len(history) >= 20 and history[-1] > history[0])
    values, has_previous = layout.get_values(name), layout.previous_rows >= 0
    require(not (values < values[layout.previous_rows])[has_previous].any())
    return layout.replace_values([row], {name: history[-2] * random.uniform(0.6, 0.8)})


def transform_period(transform: Transform):
    def plant(layout: Layout, random: np.random.Generator) -> Damage:
        rows = get_newest_rows(layout)
        name, values = choose_steady_measure(layout, rows, random)
        return layout.replace_values(rows, {name: transform(values[rows], random)})

    return plant


def shuffle_values(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    shuffled = random.permutation(values)
    require(len(values) >= MIN_SERIES_COUNT and is_material(values, shuffled, 0.5))
    return shuffled


def fill_period(fill_value: float):
    def plant(layout: Layout, random: np.random.Generator) -> Damage:
        rows = get_newest_rows(layout)
        choose_steady_measure(layout, rows, random)
        return layout.replace_values(rows, dict.fromkeys(layout.measures, fill_value))

    return plant


def repeat_period(layout: Layout, random: np.random.Generator) -> Damage:
    rows = get_newest_rows(layout)
    require(layout.measures)
    previous = layout.previous_rows[rows]
    matrix = np.column_stack([layout.get_values(name) for name in layout.measures])
    # A repeat is plainly a defect only if at least five cells, and most cells, changed in each of the last two steps.
    for indexes in (rows, previous):
        changed = np.abs(matrix[indexes] - matrix[layout.previous_rows[indexes]]) > 0
        require(changed.sum() >= 5 and changed.mean() > 0.5)
    return layout.replace_values(rows, dict(zip(layout.measures, matrix[previous].T, strict=True)))


def drop_most_series(layout: Layout, random: np.random.Generator) -> Damage:
    rows = get_newest_rows(layout)
    recent_counts = np.bincount(layout.periods)[-MIN_HISTORY_LENGTH:]
    require(len(rows) >= MIN_SERIES_COUNT and recent_counts.min() >= 0.9 * recent_counts.max())
    dropped = random.permutation(rows)[: int(len(rows) * random.uniform(0.7, 0.9))]
    return Damage(layout.new.filter(~np.isin(np.arange(layout.new.height), dropped)), layout.new.columns)


def mix_columns(swap: bool):
    def plant(layout: Layout, random: np.random.Generator) -> Damage:
        rows = get_newest_rows(layout)
        (name, values), (source_name, source) = (choose_steady_measure(layout, rows, random) for _ in range(2))
        require(is_material(values[rows], source[rows], 0.6) and is_material(source[rows], values[rows], 0.6))
        return layout.replace_values(rows, {name: source[rows]} | ({source_name: values[rows]} if swap else {}))

    return plant


def append_total_row(layout: Layout, random: np.random.Generator) -> Damage:
    rows = get_newest_rows(layout) if layout.period_key else np.arange(layout.new.height)
    require(layout.measures and len(rows) >= MIN_SERIES_COUNT and layout.series_key and not layout.level)
    require(not layout.new[layout.series_key[0]].cast(pl.String).str.contains("(?i)^total").any())
    total = layout.new[rows].select(
        pl.col(layout.period_key).first(),
        pl.col(layout.measures).sum(),
        *(pl.lit("Total").alias(name) for name in layout.series_key),
    )
    return Damage(pl.concat([layout.new, total], how="diagonal_relaxed"), layout.new.columns)


def corrupt_period_key(layout: Layout, random: np.random.Generator) -> Damage:
    row, name = choose_item(get_newest_rows(layout), random), layout.period_key[0]
    column = layout.new[name].cast(pl.String).clone()
    text = choose_item(["undefined", "#VALUE!", column[int(row)][:3]], random)
    return Damage(layout.new.with_columns(column.scatter(int(row), text)), [name])


def repeat_rows_in_other_case(layout: Layout, random: np.random.Generator) -> Damage:
    name = choose_item([name for name in layout.key if name not in layout.period_key], random)
    require(layout.new[name].dtype == pl.String)
    rows = layout.new[np.sort(random.permutation(layout.new.height)[: max(3, layout.new.height // 50)])]
    recased = rows[name].str.to_lowercase() if random.random() < 0.5 else rows[name].str.to_uppercase()
    require((recased != rows[name]).all())
    return Damage(pl.concat([layout.new, rows.with_columns(recased)]), [name])


def fill_period_text(fill_value: str | None):
    def plant(layout: Layout, random: np.random.Generator) -> Damage:
        rows, name = get_newest_rows(layout), choose_item(layout.texts, random)
        require(not layout.old[name].has_nulls())
        return Damage(layout.new.with_columns(layout.new[name].clone().scatter(rows, fill_value)), [name])

    return plant


def choose_period_column(layout: Layout, random: np.random.Generator) -> tuple[str, str]:
    """Draw an added measure whose name has a year, and return it with the name of the previous year's column."""
    pairs = [
        (name, re.sub(r"\d{4}", lambda year: str(int(year[0]) - 1), name))
        for name in layout.new.columns
        if name not in layout.old and layout.is_measure(layout.new[name])
    ]
    name, previous = choose_item([pair for pair in pairs if pair[1] in layout.measures], random)
    require(is_steady(layout.get_values(name), layout.get_values(previous)))
    return name, previous


def transform_column(transform: Transform):
    def plant(layout: Layout, random: np.random.Generator) -> Damage:
        name, _ = choose_period_column(layout, random)
        return layout.replace_values(np.arange(layout.new.height), {name: transform(layout.get_values(name), random)})

    return plant


def repeat_column(layout: Layout, random: np.random.Generator) -> Damage:
    name, previous = choose_period_column(layout, random)
    return Damage(layout.new.with_columns(pl.col(previous).alias(name)), [name])


def scale_column_cell(layout: Layout, random: np.random.Generator) -> Damage:
    name, _ = choose_period_column(layout, random)
    row = layout.choose_large_row(name, random)
    return layout.replace_values([row], {name: layout.get_values(name)[row] * 10})


ADDED_PERIOD_DEFECTS = {
    "period: cell x10": scale_cell(10),
    "period: cell /10": scale_cell(0.1),
    "period: cumulative cell falls": lower_cumulative_cell,
    "period: variable x100": transform_period(lambda values, random: values * 100),
    "period: variable negated": transform_period(lambda values, random: -values),
    "period: variable empty": transform_period(lambda values, random: values * np.nan),
    "period: variable shuffled": transform_period(shuffle_values),
    "period: empty": fill_period(np.nan),
    "period: zero": fill_period(0),
    "period: repeated": repeat_period,
    "period: most series absent": drop_most_series,
    "period: columns swapped": mix_columns(swap=True),
    "period: column copied": mix_columns(swap=False),
    "period: malformed key": corrupt_period_key,
    "period: text empty": fill_period_text(None),
    "period: text is an error code": fill_period_text("#REF!"),
    "extra rows: total": append_total_row,
    "extra rows: other letter case": repeat_rows_in_other_case,
    "period column: x1000": transform_column(lambda values, random: values * 1000),
    "period column: empty": transform_column(lambda values, random: values * np.nan),
    "period column: zero": transform_column(lambda values, random: values * 0),
    "period column: shuffled": transform_column(shuffle_values),
    "period column: repeated": repeat_column,
    "period column: cell x10": scale_column_cell,
}
