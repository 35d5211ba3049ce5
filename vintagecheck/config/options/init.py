"""Options of `init` and `init --contract`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from vintagecheck.config.options.matching import Key, Tables
from vintagecheck.config.options.two_inputs import TwoInputOptions
from vintagecheck.config.options.types import FilePath, TableSource
from vintagecheck.model.option import Group, Kind, Option

DEFAULT_CONTRACT_PATH = "contract.toml"


@dataclass(frozen=True, eq=False, repr=False)
class InitOptions(TwoInputOptions):
    old: TableSource
    new: TableSource
    key: Key = ()
    config: Annotated[
        FilePath | None, Option(Group.COMMAND, "FILE", "The file to write.", Kind.PATH, ("--config", "--output", "-o"))
    ] = None
    _: KW_ONLY
    tables: Tables = ()


@dataclass(frozen=True, eq=False, repr=False)
class DraftOptions(TwoInputOptions):
    """Takes every reading option of `init`, with `table` as the first input."""

    table: TableSource
    path: FilePath = DEFAULT_CONTRACT_PATH
    key: Key = ()
