"""Options of `trend`."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Annotated

from vintagecheck.config.options.gating import GatingOptions
from vintagecheck.config.options.types import TableSource
from vintagecheck.model.option import Group, Kind, Names, Option
from vintagecheck.readers.options import ReadingOptions

_option = partial(Option, Group.COMMAND)


@dataclass(frozen=True, eq=False, repr=False)
class TrendOptions(GatingOptions, ReadingOptions):
    table: TableSource
    partition: Annotated[str, _option("COL", "The column with each row's partition.")]
    _: KW_ONLY
    measure: Annotated[
        Names,
        _option(
            "KIND:COL",
            "count (the default), or sum, mean, min, max, median, std, count, distinct or nulls of a column.",
            Kind.LIST,
        ),
    ] = ()
    by: Annotated[Names, _option("COL", "Evaluate each group of this column separately.", Kind.LIST)] = ()
    last: Annotated[int, _option("N", "How many earlier partitions set the limits.", Kind.INTEGER)] = 5
    sigmas: Annotated[float, _option("NUMBER", "The limits, in standard deviations.", Kind.NUMBER)] = 3
    upper_sigmas: Annotated[float | None, _option("NUMBER", "The upper limit alone; inf for none.", Kind.NUMBER)] = None
    lower_sigmas: Annotated[float | None, _option("NUMBER", "The lower limit alone; inf for none.", Kind.NUMBER)] = None
    same_weekday: Annotated[bool, _option(None, "Use only the newest partition's weekday.", Kind.FLAG)] = False
    expect: Annotated[str | None, _option("PARTITION", "A partition that must exist, such as today's.")] = None
    new_level: Annotated[
        Names, _option("PARTITION", "Accept a lasting change of level that began in this partition.", Kind.LIST)
    ] = ()
    examples: bool | None = None
    """False keeps rows' values out of the result and the store."""
