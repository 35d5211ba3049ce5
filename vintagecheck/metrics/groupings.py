"""The columns that sort a table's rows into groups, such as a region or a year."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.features import Features
from vintagecheck.model.arrays import NEW, Ints
from vintagecheck.pairing.periods import is_period_column

MAX_GROUPING_VARIABLES = 8
MIN_MEAN_GROUP_SIZE = 3
CODE_PREFIX_LENGTH = 2


@dataclass(frozen=True)
class Grouping:
    name: str
    group_ids: Ints
    """The group of the pair at each position."""
    labels: pl.Series
    """The label of each group."""
    is_period: bool


def iter_grouping_columns(features: Features, side: int) -> Iterator[tuple[str, pl.Series]]:
    """Yield the name and cells of the parts of a compound key, of categorical variables, and of a key's prefix."""
    keys = features.pairing.keys
    if len(keys) > 1:
        yield from ((key.name, key.shown[side]) for key in keys)
    names = [
        variable.get_name(side) for variable in features.schema.variables if _is_categorical(features, variable.name)
    ]
    yield from ((name, features.tables[side].read_text(name)) for name in sorted(names)[:MAX_GROUPING_VARIABLES])
    if len(keys) == 1 and keys[0].shown[side].dtype == pl.String:
        yield f"the first two characters of {keys[0].name}", keys[0].shown[side].str.head(CODE_PREFIX_LENGTH)


def _is_categorical(features: Features, variable: str) -> bool:
    summary, statistics = features.summaries[variable], features.statistics
    if not summary.is_numeric:
        return summary.old.kind == "text" and not summary.is_free_text
    index = features.variable_indexes[variable]
    has_few_values = np.fmax.reduce(statistics.old.distinct_count[index]) * MIN_MEAN_GROUP_SIZE <= len(features.index)
    return bool(summary.is_integer and has_few_values and not statistics.changed[index].any())


@cache_feature
def get_groupings(features: Features) -> list[Grouping]:
    """The groupings of the pairs, by the labels of the new vintage."""
    groupings = []
    for name, cells in iter_grouping_columns(features, NEW):
        paired = cells.gather(features.index.new.paired).cast(pl.String).fill_null("")
        labels = paired.unique().sort()
        if 1 < len(labels) <= len(paired) / MIN_MEAN_GROUP_SIZE:
            group_ids = paired.cast(pl.Enum(labels)).to_physical().to_numpy()
            groupings.append(Grouping(name, group_ids, labels, is_period_column(labels)))
    return groupings
