"""The order of a table's partitions, and those that are missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from vintagecheck.config.options.trend import TrendOptions
from vintagecheck.model.errors import InputError
from vintagecheck.model.formatting import format_list
from vintagecheck.model.option import to_list
from vintagecheck.pairing.periods import build_natural_sort_keys, find_missing_periods, parse_periods
from vintagecheck.readers import dates
from vintagecheck.readers.column import mask_missing_markers
from vintagecheck.readers.options import ReadOptions


@dataclass(frozen=True)
class Timeline:
    valid_labels: pl.Series
    """Every label that names a partition."""
    labels: pl.Series
    """The partition to evaluate, last, and before it those that may form its baseline."""
    overdue: list[str]
    """Missing at the end."""
    earlier_gaps: list[str]
    new_levels: list[str]
    """The labels that --new-level names."""


@dataclass(frozen=True)
class _PartitionOrder:
    frame: pl.DataFrame
    """Each `label` with its sort `key`, oldest first."""
    date_order: str | None

    @property
    def has_dates(self) -> bool:
        return self.frame["key"].dtype == dates.TIMESTAMP

    def parse_time(self, label: str) -> datetime | None:
        times = parse_periods(pl.Series([label]), self.date_order) if self.has_dates else None
        return None if times is None else times[0]

    def find_index(self, label: str) -> int | None:
        """The last partition that `label` names, in any date format."""
        labels, keys = self.frame["label"], self.frame["key"]
        is_match = (labels == label) | labels.str.starts_with(f"{label}T")
        if not is_match.any() and (time := self.parse_time(label)):
            is_match = (keys == time) | (keys.dt.truncate("1d") == time)
        return is_match.arg_true()[-1] if is_match.any() else None


def build_timeline(labels: pl.Series, empty_partitions: Sequence[str], options: TrendOptions) -> Timeline:
    """`labels` are distinct, and `empty_partitions` are those whose file has no rows."""
    order = _PartitionOrder(_sort_partitions(labels, options), options.date_order)
    index = None if options.expect is None else order.find_index(options.expect)
    frame = order.frame if index is None else order.frame.head(index + 1)
    missing = _find_missing_partitions(order, frame["key"], empty_partitions)
    overdue = [options.expect] if options.expect is not None and index is None else []
    overdue += [label for label, time in missing.items() if time is None or time > frame["key"].tail(2)[0]]
    if options.same_weekday and frame.height:
        if not order.has_dates:
            raise InputError(f"--same-weekday needs dates, and {options.partition!r} holds something else.")
        frame = frame.filter(pl.col("key").dt.weekday() == pl.col("key").last().dt.weekday())
    earlier_gaps = [
        label
        for label, time in missing.items()
        if label not in overdue and time and time > frame["key"].tail(options.last + 1)[0]
    ]
    new_levels = [label for name in to_list(options.new_level) for label in _find_new_level(order, frame, name)]
    return Timeline(order.frame["label"], frame["label"], list(dict.fromkeys(overdue)), earlier_gaps, new_levels)


def _sort_partitions(labels: pl.Series, options: TrendOptions) -> pl.DataFrame:
    labels = labels.filter(mask_missing_markers(labels.replace("", None), ReadOptions()).is_not_null())
    times = parse_periods(labels, options.date_order)
    keys = build_natural_sort_keys(labels) if times is None else times
    if keys is None:
        raise InputError(
            f"The partitions in {options.partition!r} ({format_list(labels.sort().to_list())}) cannot be put in "
            "order. Give a column of dates, of periods such as 2024-01, or of numbers."
        )
    return pl.DataFrame({"label": labels, "key": keys}).drop_nulls().sort("key")


def _find_missing_partitions(
    order: _PartitionOrder, keys: pl.Series, empty_partitions: Sequence[str]
) -> dict[str, datetime | None]:
    """The empty partitions, and the dates that are absent among `keys`, each with its time if it has one."""
    missing = {label: order.parse_time(label) for label in empty_partitions if order.find_index(label) is None}
    absent_times = find_missing_periods(keys.to_list()) if order.has_dates and len(keys) else []
    return missing | {
        time.isoformat().removesuffix("T00:00:00"): time for time in absent_times if time not in missing.values()
    }


def _find_new_level(order: _PartitionOrder, frame: pl.DataFrame, name: str) -> list[str]:
    """The first partition of `frame` from `name` on. `name` may be a date whose rows have expired."""
    index = order.find_index(name)
    key = order.parse_time(name) if index is None else order.frame["key"][index]
    if key is None:
        raise InputError(f"--new-level {name!r} is not a partition. Give the first one at the new level.")
    return frame.filter(pl.col("key") >= key)["label"].head(1).to_list()
