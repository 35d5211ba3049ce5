"""Options of `snapshot`."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Annotated

from vintagecheck.config.options.gating import GatingOptions
from vintagecheck.config.options.types import TableSource
from vintagecheck.model.option import Group, Kind, Names, Option
from vintagecheck.readers.options import ReadingOptions

_option = partial(Option, Group.COMMAND)


@dataclass(frozen=True, eq=False, repr=False)
class SnapshotOptions(GatingOptions, ReadingOptions):
    table: TableSource
    _: KW_ONLY
    by: Annotated[Names, _option("COL", "A column of the coarse grain.", Kind.LIST)] = ()
    detail: Annotated[Names, _option("COL", "An additional column for the fine grain.", Kind.LIST)] = ()
    sum: Annotated[Names, _option("COL", "A column to sum in each group.", Kind.LIST)] = ()
    tolerance: Annotated[float | str, _option("SHARE", "The relative change of a group that passes.")] = 0.1
    accept: Annotated[bool, _option(None, "Make this snapshot the baseline although it differs.", Kind.FLAG)] = False
