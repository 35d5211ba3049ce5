"""From a command's options to the ReadOptions of each input."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from vintagecheck.config.options.two_inputs import OneSidedOptions, TwoInputOptions
from vintagecheck.model.errors import InputError
from vintagecheck.model.option import get_given_values, to_list
from vintagecheck.readers.opening import Source, is_api, read_query
from vintagecheck.readers.options import ReadingOptions, ReadOptions

_SIDE_BY_ROLE = {"old": "old", "source": "old", "table": "old", "new": "new", "target": "new"}


def build_read_options(
    sources: Mapping[str, Source], options: ReadingOptions, requirements: ReadOptions
) -> dict[str, ReadOptions]:
    """For each role in `sources`: `requirements`, then the shared options, then the one-sided options."""
    shared = replace(requirements, **get_given_values(options, ReadingOptions))
    first_api_roles = _find_first_api_roles(sources)
    options_by_role = {}
    for role in sources:
        side = _SIDE_BY_ROLE[role]
        overrides = _get_side_overrides(options, side)
        if "null" in overrides:
            overrides["null"] = [*shared.null, *to_list(overrides["null"])]
        # The shared token belongs to the first API. Another origin gets only a token that was named for it.
        sends_token = role in first_api_roles or "token_env" in overrides
        try:
            merged = replace(shared, sends_token=sends_token, **overrides)
        except InputError as error:
            raise InputError(str(error).replace("--", f"--{side}-", 1)) from None
        options_by_role[role] = replace(merged, query=merged.query and read_query(merged.query))
    return options_by_role


def get_one_sided_values(options: ReadingOptions) -> dict[str, Any]:
    return get_given_values(options, OneSidedOptions) if isinstance(options, TwoInputOptions) else {}


def _get_side_overrides(options: ReadingOptions, side: str) -> dict[str, Any]:
    prefix = f"{side}_"
    values = get_one_sided_values(options)
    return {name.removeprefix(prefix): value for name, value in values.items() if name.startswith(prefix)}


def _find_first_api_roles(sources: Mapping[str, Source]) -> set[str]:
    """The roles whose URL has the scheme, host and port of the first API. Without an API, every role."""
    origins = {role: str(source).split("/")[:3] for role, source in sources.items() if is_api(source)}
    first_origin = next(iter(origins.values()), None)
    return {role for role in sources if origins.get(role) == first_origin}
