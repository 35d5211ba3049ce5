"""An API that is requested once for each key of the other input."""

from collections.abc import Mapping

import numpy as np

from vintagecheck.model.errors import InputError
from vintagecheck.readers.api.placeholders import PLACEHOLDER
from vintagecheck.readers.names import match_names
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.table import Table

PAST_LIMIT = "past --limit"
DEFAULT_LIMIT = 5_000


def find_key_placeholders(url: str) -> list[str]:
    return [name for name in PLACEHOLDER.findall(url) if name not in ("from", "to")]


def read_by_key(
    url: str, names: list[str], other: Table, options: ReadOptions, rename: Mapping[str, str], limit: int | None
) -> tuple[Table, Table]:
    """The rows of `other` whose keys occur in its first `limit` rows, and the API's records for those keys."""
    from vintagecheck.readers.api.client import read_api

    if limit is not None and limit < 1:
        raise InputError("--limit must be 1 or more.")
    aliases = {**rename, **{new_name: old_name for old_name, new_name in rename.items()}}
    column_names = [name if match_names([name], other.names) else aliases.get(name, name) for name in names]
    columns = [other.read_text(other.find_column(name, "the URL's placeholder")) for name in column_names]
    keys = list(zip(*(column.fill_null("").to_list() for column in columns), strict=True))
    requested_keys = dict.fromkeys(keys[: limit or DEFAULT_LIMIT])
    # Later rows with a requested key are kept too, or the API's records for them would be unpaired.
    selected = other.select_rows(np.flatnonzero([key in requested_keys for key in keys]), PAST_LIMIT)
    return selected, read_api(url, options, [dict(zip(names, key, strict=True)) for key in requested_keys if all(key)])
