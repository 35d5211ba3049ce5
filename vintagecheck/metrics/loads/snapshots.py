"""Two snapshots joined by group, and how their dates moved."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from vintagecheck.metrics.evidence import MAX_EXAMPLES, Evidence
from vintagecheck.metrics.loads.aggregates import Aggregated, list_label_columns
from vintagecheck.metrics.loads.tolerance import Tolerance
from vintagecheck.model.arrays import SIDE_NAMES
from vintagecheck.model.finding import Example, OffendingRows
from vintagecheck.pairing.keys import build_key_column
from vintagecheck.pairing.periods import parse_periods
from vintagecheck.readers.dates import AmbiguousDatesError
from vintagecheck.readers.names import match_names
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.table import InMemory, Table


@dataclass(frozen=True)
class DateStep:
    """The interval between two consecutive dates."""

    earlier: str
    later: str
    length: timedelta


@dataclass(frozen=True)
class DateWindow:
    """How a grouping column of dates moved since the baseline."""

    expired: list[str]
    """The oldest dates that left, at most as many as arrived at the end."""
    max_old_step: timedelta | None
    max_new_step: DateStep | None
    """The longest step outside the baseline's range."""


@dataclass(frozen=True)
class Grain:
    names: list[str]
    values: pl.DataFrame
    """The labels g0, g1..., `measure`, and its `old` and `new` value, null where the group is absent."""
    date_windows: dict[str, DateWindow]
    """By label, for the columns of dates."""

    @property
    def labels(self) -> list[str]:
        return list_label_columns(len(self.names))

    def cite_groups(self, groups: pl.DataFrame) -> Evidence:
        keys = groups.select(self.labels)
        examples = tuple(
            Example(dict(zip(self.names, key, strict=True)), old, new)
            for key, old, new in zip(keys.head(MAX_EXAMPLES).iter_rows(), groups["old"], groups["new"], strict=False)
        )
        return {
            "count": groups.height,
            "examples": examples,
            "rows": lambda: OffendingRows(keys, self.names, groups["old"], groups["new"]),
        }


@dataclass(frozen=True)
class Snapshots:
    aggregates: list[Aggregated]
    """Only that of the coarse grain."""
    coarse: Grain
    fine: Grain | None
    baseline_time: str | None
    new_measures: list[str]
    """Those that the baseline does not have."""
    tolerance: Tolerance

    @property
    def tables(self) -> list[Table]:
        return [self.aggregates[0].table]


def join_grain(names: Sequence[str], old: pl.DataFrame, new: pl.DataFrame, options: ReadOptions) -> Grain:
    """Join two frames of labels and measures. Groups pair as keys do, across lost padding and date formats."""
    labels = list_label_columns(len(names))
    old_names = match_names(new.columns, old.columns)
    old = pl.DataFrame({name: old.get_column(old_names[name]) for name in new.columns if name in old_names})
    tables = [
        Table(role, labels, frame.height, InMemory(frame.get_columns()), options, {})
        for role, frame in (("the baseline", old), ("the table", new))
    ]
    keys = [build_key_column(name, tables, (label, label)) for name, label in zip(names, labels, strict=True)]
    sides = []
    for side, frame in enumerate((old, new)):
        groups = pl.DataFrame({label: key.joined[side].fill_null("") for label, key in zip(labels, keys, strict=True)})
        parts = (
            groups.with_columns(pl.lit(measure.name).alias("measure"), measure.cast(pl.Float64).alias(SIDE_NAMES[side]))
            for measure in frame.get_columns()[len(names) :]
        )
        sides.append(pl.concat(parts))
    values = sides[0].join(sides[1], on=[*labels, "measure"], how="full", coalesce=True).sort("measure", *labels)
    counts = values.filter(measure="count")
    windows = {label: window for label in labels if (window := _measure_dates(counts, label, options.date_order))}
    return Grain(list(names), values, windows)


def _measure_dates(counts: pl.DataFrame, label: str, date_order: str | None) -> DateWindow | None:
    """None unless the column `label` holds dates."""
    dates = counts.group_by(label=label).agg(pl.col("old", "new").is_not_null().any())
    try:
        times = parse_periods(dates["label"], date_order) if dates["old"].any() else None
    except AmbiguousDatesError:
        return None
    if times is None:
        return None
    dates = dates.with_columns(time=times).drop_nulls("time").sort("time")
    is_after_old = pl.col("old").cum_sum(reverse=True) == 0
    expired = dates.filter(pl.col("new").cum_sum() == 0).head(dates.filter(is_after_old).height)["label"].to_list()
    steps = dates.select(
        earlier=pl.col("label").shift(),
        later="label",
        length=pl.col("time").diff(),
        is_new=is_after_old | (pl.col("old").cum_sum().shift() == 0),
    ).slice(1)
    new_steps = steps.filter("is_new").drop("is_new").sort("length", descending=True)
    max_old_step = dates.filter("old").select(pl.col("time").diff().max()).item()
    return DateWindow(expired, max_old_step, DateStep(*new_steps.row(0)) if new_steps.height else None)
