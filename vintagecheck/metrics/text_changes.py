"""The changed pairs of a text, true/false or date variable, and the counts of its labels."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from vintagecheck.metrics.features import Features
from vintagecheck.model.arrays import NEW, Ints
from vintagecheck.readers.column import Column, to_text

MAX_QUOTED_LENGTH = 60


@dataclass(frozen=True)
class TextChanges:
    """Over the pairs that have a value on both sides."""

    changed: pl.DataFrame
    """The columns `position`, `old` and `new`."""
    unchanged: pl.Series

    @classmethod
    def from_features(cls, features: Features, name: str) -> Self:
        old, new = (
            _to_labels(column, side.gather(column.values))
            for column, side in zip(features.get_columns(name), features.index.sides, strict=True)
        )
        differs = old != new
        changed = pl.DataFrame({"position": differs.arg_true(), "old": old.filter(differs), "new": new.filter(differs)})
        return cls(changed, old.filter(~differs))

    @property
    def pair_count(self) -> int:
        return self.changed.height + len(self.unchanged)

    @property
    def changed_share(self) -> float:
        return self.changed.height / self.pair_count

    @cached_property
    def transitions(self) -> pl.DataFrame:
        """The columns `old`, `new` and `len`, most frequent first."""
        return self.changed.group_by("old", "new").len().sort(["len", "old", "new"], descending=[True, False, False])

    @cached_property
    def old_counts(self) -> Counter[str]:
        return self._unchanged_counts + count_labels(self.changed["old"])

    @cached_property
    def new_counts(self) -> Counter[str]:
        return self._unchanged_counts + count_labels(self.changed["new"])

    @cached_property
    def _unchanged_counts(self) -> Counter[str]:
        return count_labels(self.unchanged)

    @property
    def share_shift(self) -> float:
        """The total variation distance between the old and new shares of the labels."""
        return (self.old_counts - self.new_counts).total() / self.pair_count


def _to_labels(column: Column, cells: pl.Series) -> pl.Series:
    return cells if column.kind == "text" else to_text(cells)


def count_labels(cells: pl.Series) -> Counter[str]:
    return Counter(dict(cells.drop_nulls().alias("label").value_counts().iter_rows()))


def read_added_labels(features: Features, name: str) -> pl.Series:
    column = features.get_columns(name)[NEW]
    return _to_labels(column, column.values.gather(features.index.new.unpaired))


def list_changed_labels(features: Features) -> list[str]:
    """The text, true/false and date variables in which some pair differs."""
    return [
        name
        for name, summary in features.summaries.items()
        if summary.old.kind == summary.new.kind != "number"
        and (
            summary.changed_count
            or (summary.is_numeric and features.statistics.changed[features.variable_indexes[name]].any())
        )
    ]


def get_changed_positions(changed: pl.DataFrame) -> Ints:
    return changed["position"].to_numpy().astype(np.intp)


def format_transition(pairs: pl.DataFrame) -> str:
    """A finding's `detail`, from the first row of a frame with the columns `old` and `new`."""
    return f"{pairs['old'][0][:MAX_QUOTED_LENGTH]!r} became {pairs['new'][0][:MAX_QUOTED_LENGTH]!r}."
