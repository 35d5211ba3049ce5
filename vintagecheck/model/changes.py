"""What changed between two releases: the plain data of release notes."""

from dataclasses import dataclass, field

from vintagecheck.model.finding import Cell


@dataclass(frozen=True)
class Listing:
    count: int = 0
    names: list[str] = field(default_factory=list)
    """The first of the `count` items."""


@dataclass(frozen=True)
class Difference:
    added: Listing = field(default_factory=Listing)
    removed: Listing = field(default_factory=Listing)


@dataclass(frozen=True)
class Revision:
    """One revised value."""

    variable: str
    row: str
    key: dict[str, str]
    level: str | None
    old: Cell
    new: Cell
    share_of_variable: float | None
    """abs(new - old) over the variable's sum of abs(old), which makes variables comparable. None for text."""


@dataclass(frozen=True)
class VariableChanges:
    """Counts of values in the rows that both releases have."""

    variable: str
    compared: int
    """Present in both releases."""
    revised: int
    filled: int
    """Missing before, and present now."""
    withdrawn: int
    median_change: float | None = None
    """The median of abs(new - old) / abs(old), over the revised values that were not zero."""
    total_change: float | None = None
    """The relative change of the sum of the compared values, at the level with the most rows. None if signed."""
    largest: list[Revision] = field(default_factory=list)


@dataclass(frozen=True)
class TableChanges:
    name: str | None
    """None unless the release has several tables."""
    rows: dict[str, int]
    periods: Difference
    columns: Difference
    renamed_columns: dict[str, str]
    areas: Difference
    """The series of a table whose rows have periods, and otherwise the rows."""
    compared: int
    """The number of values that are present in both releases."""
    variables: list[VariableChanges]
    """Those that changed, the most revised first."""
    largest_revisions: list[Revision]


@dataclass(frozen=True, repr=False)
class ReleaseChanges:
    old: str
    new: str
    tables_added: list[str]
    tables_removed: list[str]
    tables: list[TableChanges]
