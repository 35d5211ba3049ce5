"""The reading options of commands with two inputs."""

from dataclasses import dataclass, make_dataclass, replace
from typing import Annotated, Any

from vintagecheck.model.option import Group, Kind, Option, list_options
from vintagecheck.readers.options import ReadingOptions

SIDES = ("old", "new")

# old_NAME and new_NAME for each reading option that is `per_input`. Type checkers cannot see generated fields, so
# they accept any additional keyword for a subclass; an unknown keyword still raises TypeError.
OneSidedOptions: Any = make_dataclass(
    "OneSidedOptions",
    [
        (
            f"{side}_{field.name}",
            Annotated[field.annotation, replace(field.option, group=Group.ONE_SIDED, per_input=False)],
            field.default,
        )
        for field in list_options(ReadingOptions)
        if field.option.per_input
        for side in SIDES
    ],
    frozen=True,
    kw_only=True,
    eq=False,
    repr=False,
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TwoInputOptions(ReadingOptions, OneSidedOptions):  # type: ignore[misc]
    limit: Annotated[
        int | None, Option(Group.API, "N", "How many rows fill a URL's key placeholder. Default: 5,000.", Kind.INTEGER)
    ] = None
