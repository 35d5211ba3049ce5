"""Defects that need no knowledge of periods or series: those of `DEFECTS`, and four that change a frame."""

import numpy as np
import polars as pl

from benchmarks.defects import DEFECTS, Site
from benchmarks.layout import MIN_DISTINCT_VALUES, Damage, Layout, choose_item, require


def adapt_array_defect(kind: str):
    plant_in_array, causes = DEFECTS[kind]

    def plant(layout: Layout, random: np.random.Generator) -> Damage:
        name, other_name = choose_item(layout.measures, random), choose_item(layout.measures, random)
        require(name != other_name or kind not in ("swapped columns", "copied column"))
        values = layout.get_values(name)
        require(len(np.unique(values[~layout.added])) >= MIN_DISTINCT_VALUES)
        levels = layout.new[layout.level].fill_null("").to_numpy() if layout.level else None
        damaged = plant_in_array(values, Site(random, layout.get_values(other_name), levels, layout.added))
        require(damaged is not None and not np.array_equal(damaged, values, equal_nan=True))
        columns = {name: damaged} | ({other_name: values} if kind == "swapped columns" else {})
        frame = layout.new.with_columns(pl.Series(*item, nan_to_null=True) for item in columns.items())
        return Damage(frame, list(columns), causes)

    return plant


def rename_measure(layout: Layout, random: np.random.Generator) -> Damage:
    name = choose_item(layout.measures, random)
    return Damage(layout.new.rename({name: "another name"}), [name], ["renamed"])


def truncate_table(layout: Layout, random: np.random.Generator) -> Damage:
    return Damage(layout.new.head(int(layout.old.height * random.uniform(0.6, 0.9))), [], ["truncated", "level_lost"])


def recode_categories(layout: Layout, random: np.random.Generator) -> Damage:
    column = layout.new[choose_item(layout.texts, random)]
    require(not column.has_nulls() and 1 < column.n_unique() <= min(len(column) / 5, 60))
    return Damage(layout.new.with_columns(column + "_v2"), [column.name], ["recoded"])


def garble_text(layout: Layout, random: np.random.Generator) -> Damage:
    column = layout.new[choose_item(layout.texts, random)]
    require(not column.has_nulls() and column.str.contains(r"[^\x00-\x7f]").any())
    garbled = pl.Series(column.name, [text.encode().decode("latin-1") for text in column])
    return Damage(layout.new.with_columns(garbled), [column.name], ["garbled"])


COLUMN_DEFECTS = {kind: adapt_array_defect(kind) for kind in DEFECTS} | {
    "renamed": rename_measure,
    "truncated": truncate_table,
    "recoded": recode_categories,
    "garbled": garble_text,
}
