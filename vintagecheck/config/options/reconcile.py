"""Options of `reconcile`."""

from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from functools import partial
from typing import Annotated

from vintagecheck.config.options.gating import GatingOptions
from vintagecheck.config.options.matching import Key, MatchingOptions
from vintagecheck.config.options.two_inputs import TwoInputOptions
from vintagecheck.config.options.types import TableSource
from vintagecheck.model.option import Group, Kind, Names, Option

_option = partial(Option, Group.COMMAND)


@dataclass(frozen=True, eq=False, repr=False)
class ReconcileOptions(MatchingOptions, GatingOptions, TwoInputOptions):
    source: TableSource
    target: TableSource
    key: Key = ()
    _: KW_ONLY
    time: Annotated[str | None, _option("COL", "The column of event times to bucket by.")] = None
    every: Annotated[str | None, _option("LENGTH", "The length of a bucket: 15m, 1h (the default), 1d, 1w, 1mo.")] = (
        None
    )
    sum: Annotated[Names, _option("COL", "A column to sum in each bucket.", Kind.LIST)] = ()
    start: Annotated[datetime | str | None, _option("TIME", "The start of the window.", flags=("--from",))] = None
    stop: Annotated[datetime | str | None, _option("TIME", "The end of the window, exclusive.", flags=("--to",))] = None
    timezone: Annotated[str | None, _option("ZONE", "The zone of buckets, dates and the window. Default: UTC.")] = None
    data_timezone: Annotated[
        str | None, _option("ZONE", "The zone of timestamps without an offset in the data. Default: --timezone.")
    ] = None
    tolerance: Annotated[float | str, _option("SHARE", "The relative difference that passes, as 0.01 or 1%.")] = 0
    abs_tolerance: Annotated[float, _option("NUMBER", "The absolute difference that passes.", Kind.NUMBER)] = 0
