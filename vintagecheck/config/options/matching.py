"""Options that match the rows and columns of two inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from vintagecheck.model.option import Group, Kind, Names, Option

_option = partial(Option, Group.MATCHING)

# Not a field of MatchingOptions, because each function takes it at its own position.
Key = Annotated[
    Names | None, _option("COL", "A column that identifies a row. Repeat it for several.", Kind.LIST, is_primary=True)
]
Tables = Annotated[Names, _option("GLOB", "Only these tables of a release; !GLOB leaves tables out.", Kind.LIST)]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MatchingOptions:
    rename: Annotated[
        Mapping[str, str] | None,
        _option("OLD=NEW", "A column's name in the first input and in the second.", Kind.MAPPING),
    ] = None
    include: Annotated[Names, _option("GLOB", "Compare only these variables.", Kind.LIST)] = ()
    exclude: Annotated[Names, _option("GLOB", "Do not compare these variables.", Kind.LIST)] = ()
