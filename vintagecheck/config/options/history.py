"""Options that take the old vintage from git, and that give `compare` earlier releases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from vintagecheck.config.options.types import FilePath, TableSource
from vintagecheck.model.option import Group, Kind, Option

MAX_STEP_COUNT = 30
"""Only this many of the latest steps are learned from, which bounds time and memory, and lets old practice expire."""

_option = partial(Option, Group.HISTORY)

type Releases = TableSource | Sequence[TableSource]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EarlierReleaseOptions:
    against: Annotated[str | None, _option("REV", "Give one file, and take OLD from this git revision.")] = None
    history: Annotated[
        Releases, _option("PATH", "A release before OLD, oldest first; or a directory or glob of them.", Kind.PATH_LIST)
    ] = ()
    history_commits: Annotated[
        int | None, _option("N", "Take the file's N earlier versions from git.", Kind.INTEGER)
    ] = None
    profile: Annotated[FilePath | None, _option("FILE", "The history that calibrate saved.", Kind.PATH)] = None
