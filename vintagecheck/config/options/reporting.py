"""Options that control reports and logging."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from vintagecheck.model.option import Group, Kind, Option

_option = partial(Option, Group.REPORTING)

Overwrite = Annotated[bool, _option(None, "Let an output replace an existing file that is not a report.", Kind.FLAG)]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MetadataOptions:
    meta: Annotated[
        Mapping[str, object] | None, _option("KEY=VALUE", "A setting of your pipeline, for the manifest.", Kind.MAPPING)
    ] = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReportingOptions:
    """Not Python keywords: `Result.write` takes them."""

    output: Annotated[
        Sequence[str],
        _option(
            "FILE",
            "Write a report: .html .xlsx .json .md .xml .csv .parquet; - prints JSON.",
            Kind.PATH_LIST,
            ("--output", "-o"),
            is_primary=True,
        ),
    ] = ()
    examples: Annotated[
        bool | None,
        _option(
            None, "Put rows' keys and values in every report, or in none.", Kind.FLAG, ("--examples/--no-examples",)
        ),
    ] = None
    overwrite: Overwrite = False


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LoggingOptions:
    """Command line only: in Python, configure the logger named `vintagecheck`."""

    verbose: Annotated[bool, _option(None, "Log each stage and its duration to standard error.", Kind.FLAG)] = False
