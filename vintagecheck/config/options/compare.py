"""Options of `compare`."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Annotated, Any

from vintagecheck.config.options.gating import GatingOptions
from vintagecheck.config.options.history import EarlierReleaseOptions
from vintagecheck.config.options.matching import Key, MatchingOptions, Tables
from vintagecheck.config.options.reshaping import ReshapingOptions
from vintagecheck.config.options.two_inputs import TwoInputOptions
from vintagecheck.config.options.types import FilePath, HierarchySource, TableSource
from vintagecheck.model.option import Group, Kind, Names, Option

_matching = partial(Option, Group.MATCHING)
_levels = partial(Option, Group.LEVELS)
_gating = partial(Option, Group.GATING)


@dataclass(frozen=True, eq=False, repr=False)
class CompareOptions(EarlierReleaseOptions, MatchingOptions, ReshapingOptions, GatingOptions, TwoInputOptions):
    old: TableSource | None = None
    new: TableSource | None = None
    key: Key = None
    level: Annotated[
        str | None, _levels("COL", "The column with each row's level in the hierarchy.", is_primary=True)
    ] = None
    _: KW_ONLY
    tables: Tables = ()
    hierarchy: Annotated[
        HierarchySource | None, _levels("FILE", "Parent,Child edges of levels.", Kind.EDGES, is_primary=True)
    ] = None
    level_order: Annotated[
        TableSource | None, _levels("FILE", "Order,Hierarchy,Description of the levels.", Kind.PATH)
    ] = None
    parent: Annotated[Names, _levels("COL", "Build an upper level by summing rows over this column.", Kind.LIST)] = ()
    period: Annotated[
        Names, _matching("COL", "A column with each row's period. Repeat it for several. Default: inferred.", Kind.LIST)
    ] = ()
    label: Annotated[str | None, _matching("COL", "The column that names a row in reports. Default: inferred.")] = None
    unpaired: Annotated[bool, _matching(None, "Compare samples whose rows do not pair.", Kind.FLAG)] = False
    weight: Annotated[str | None, _matching("COL", "With --unpaired, the column of survey weights.")] = None
    contract: Annotated[
        FilePath | None, _gating("FILE", "Read both vintages by this contract, and validate the new one.", Kind.PATH)
    ] = None
    check: Annotated[Names, _gating("NAME", "Run only these checks.", Kind.LIST)] = ()
    skip_check: Annotated[Names, _gating("NAME", "Do not run these checks.", Kind.LIST)] = ()
    scheduler: Annotated[
        str | None, Option(Group.RESOURCES, "ADDRESS", "Measure on this dask.distributed cluster.")
    ] = None
    plot: Names = ()
    """Variables that get chart data even without a finding."""
    batch_size: int | None = None
    progress: Callable[[str, int, int], None] = lambda *_: None
    """Called with the stage, the completed count and the total count."""
    observe: Callable[[str | None, Any], None] = lambda *_: None
    """Called with `name` and each table's measured comparison, before its checks run."""


@dataclass(frozen=True, eq=False, repr=False)
class ProjectCompareOptions(CompareOptions):
    """The arguments of `compare` in Python, which reads a settings file only if `config` names it."""

    _: KW_ONLY
    config: FilePath | None = None
