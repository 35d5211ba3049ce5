"""Options that reshape the vintages before their rows are paired."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from vintagecheck.config.options.types import FilePath, TableSource
from vintagecheck.model.option import Group, Kind, Names, Option

_matching = partial(Option, Group.MATCHING)
_levels = partial(Option, Group.LEVELS)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReshapingOptions:
    names_from: Annotated[
        Names, _matching("COL", "In long format, the column that names the variable.", Kind.LIST)
    ] = ()
    values_from: Annotated[str | None, _matching("COL", "In long format, the column of values.")] = None
    crosswalk: Annotated[
        TableSource | None, _matching("FILE", "old,new,weight of the row keys that changed.", Kind.PATH)
    ] = None
    carry: Annotated[
        Mapping[str, str] | None,
        _matching(
            "GLOB=METHOD", "How a crosswalk carries variables: sum, mean or copy. Default: inferred.", Kind.MAPPING
        ),
    ] = None
    write_crosswalk: Annotated[
        FilePath | None, _matching("FILE", "Save the inferred changes of row keys as a new CSV file.", Kind.PATH)
    ] = None
    parent_table: Annotated[
        TableSource | None, _levels("FILE", "Parent,Child of row keys, for opaque codes.", Kind.PATH)
    ] = None
    total: Annotated[
        Mapping[str, str] | None,
        _levels("COL=LABEL", "Rows with this label are the totals of their group.", Kind.MAPPING),
    ] = None
