"""How an option is declared: as `Annotated[type, Option(...)]` on a field of a frozen dataclass.

The command line, vintagecheck.toml and the Python signatures are all built from those fields. A field without an
`Option` is a Python argument only.
"""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass, fields
from enum import Enum, StrEnum, auto
from typing import Any

type Names = str | Sequence[str]


class Group(StrEnum):
    """The sections of `--help`, in order."""

    COMMAND = "Options"
    MATCHING = "Matching rows and columns"
    LEVELS = "Levels"
    HISTORY = "Git and earlier releases"
    GATING = "Gating"
    REPORTING = "Reporting"
    READING = "Reading"
    API = "Reading an API"
    ONE_SIDED = "Reading one input differently"
    RESOURCES = "Resources"


class Kind(Enum):
    """How a value is parsed from the command line and from TOML."""

    TEXT = auto()
    INTEGER = auto()
    NUMBER = auto()
    FLAG = auto()
    LIST = auto()
    MAPPING = auto()
    PATH = auto()
    PATH_LIST = auto()
    QUERY = auto()  # SQL text, or the path of a .sql file.
    EDGES = auto()  # A path, or in TOML also a list of [parent, child] pairs.


@dataclass(frozen=True)
class Option:
    group: Group
    metavar: str | None
    help: str
    kind: Kind = Kind.TEXT
    flags: tuple[str, ...] = ()
    """The command-line spellings, if not the field name with - for _."""
    per_input: bool = False
    """Whether commands with two inputs also get --old-NAME and --new-NAME."""
    is_primary: bool = False
    """Whether `--help` lists it at the top of its group."""


@dataclass(frozen=True)
class OptionField:
    name: str
    option: Option
    annotation: Any
    default: Any

    @property
    def is_required(self) -> bool:
        return self.default is MISSING

    @property
    def flags(self) -> tuple[str, ...]:
        return self.option.flags or (f"--{self.name.replace('_', '-')}",)


def list_options(*option_classes: Any) -> list[OptionField]:
    """The fields of the dataclasses that carry an `Option`, inherited fields included."""
    return [
        OptionField(field.name, option, vars(field.type)["__origin__"], field.default)
        for option_class in option_classes
        for field in fields(option_class)
        for option in getattr(field.type, "__metadata__", ())
    ]


def get_given_values(options: object, *option_classes: Any) -> dict[str, Any]:
    """The values in `options` of the options that `option_classes` declare, without those left unset."""
    values = {field.name: getattr(options, field.name) for field in list_options(*option_classes)}
    return {name: value for name, value in values.items() if value not in (None, (), [])}


def to_list(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
