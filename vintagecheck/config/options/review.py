"""Options of `accept` and `history`, which read the results of earlier runs."""

from dataclasses import KW_ONLY, dataclass
from datetime import date
from functools import partial
from typing import Annotated

from vintagecheck.config.options.gating import AcceptedPath
from vintagecheck.config.options.types import FilePath, ReportSource
from vintagecheck.model.option import Group, Kind, Names, Option

_option = partial(Option, Group.COMMAND)


@dataclass(frozen=True, eq=False, repr=False)
class AcceptOptions:
    report: ReportSource
    reason: Annotated[str | None, _option("TEXT", "Why the change is correct. Required, except for a workbook.")] = None
    variable: Annotated[Names, _option("NAME", "Only this variable's findings, warnings included.", Kind.LIST)] = ()
    check: Annotated[Names, _option("NAME", "Only this check's findings, warnings included.", Kind.LIST)] = ()
    until: Annotated[date | str | None, _option("DATE", "The last day on which the acceptance holds.")] = None
    accepted: AcceptedPath = None
    _: KW_ONLY
    tables: Annotated[Names, _option("GLOB", "Only these tables' findings.", Kind.LIST)] = ()


@dataclass(frozen=True, eq=False, repr=False)
class HistoryOptions:
    store: Annotated[FilePath, _option("FILE", "The store that the runs were recorded in.", Kind.PATH)]
    name: Annotated[str | None, _option("TEXT", "Only the runs of this name.")] = None
    last: Annotated[int, _option("N", "Only the latest runs.", Kind.INTEGER)] = 2000
