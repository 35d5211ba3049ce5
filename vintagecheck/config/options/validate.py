"""Options of `validate`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from vintagecheck.config.options.gating import GatingOptions
from vintagecheck.config.options.reporting import Overwrite
from vintagecheck.config.options.types import FilePath, TableSource
from vintagecheck.model.option import Group, Kind, Option
from vintagecheck.readers.options import ReadingOptions

_option = partial(Option, Group.COMMAND)


@dataclass(frozen=True, eq=False, repr=False)
class ValidateOptions(GatingOptions, ReadingOptions):
    table: TableSource
    contract: Annotated[FilePath, _option("FILE", "The contract, in TOML.", Kind.PATH)]
    clean: Annotated[FilePath | None, _option("FILE", "Write the rows that pass here.", Kind.PATH)] = None
    quarantine: Annotated[
        FilePath | None, _option("FILE", "Write the rejected rows here, with _line and _reasons.", Kind.PATH)
    ] = None
    overwrite: Overwrite = False
