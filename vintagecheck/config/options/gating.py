"""Options of every command that returns a verdict."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from vintagecheck.config.options.reporting import MetadataOptions
from vintagecheck.config.options.types import Checks, FailOnLevel, FilePath, TableSource
from vintagecheck.model.option import Group, Kind, Option

_option = partial(Option, Group.GATING)

AcceptedPath = Annotated[
    FilePath | None, _option("FILE", "Accepted findings. Default: vintagecheck.accepted.toml.", Kind.PATH)
]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GatingOptions(MetadataOptions):
    fail_on: Annotated[FailOnLevel, _option("error|warning|never", "The severity that fails the gate.")] = "error"
    thresholds: Annotated[
        TableSource | None, _option("FILE", "Limits and severities, by variable and level.", Kind.PATH)
    ] = None
    accepted: AcceptedPath = None
    store: Annotated[
        FilePath | None, Option(Group.REPORTING, "FILE", "Record the run in this SQLite history.", Kind.PATH)
    ] = None
    name: Annotated[str | None, Option(Group.REPORTING, "TEXT", "The name of the run in the store.")] = None
    checks: Checks = ()
    """User-defined checks, which run after the built-in ones."""
