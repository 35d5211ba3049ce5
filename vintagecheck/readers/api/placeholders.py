"""Placeholders in the URL of an API: `{from}`, `{to}` and key columns."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from vintagecheck.readers.api.errors import ApiError

PLACEHOLDER = re.compile(r"\{([\w .-]+)\}")


def fill_placeholders(template: str, values: Mapping[str, str]) -> str:
    """Substitute percent-encoded `values`, so that none can change the host or the structure of the URL."""
    if "{" in template.split("/")[2]:
        raise ApiError("has a placeholder in its host. Put it in the path or query")

    def encode_value(match: re.Match[str]) -> str:
        if match[1] not in values:
            raise ApiError(f"has no value for {match[0]}. Give --from and --to, or name a --key column")
        text = quote(values[match[1]], safe="")
        # Unencoded, `.` and `..` would be resolved as path segments.
        return text if text.strip(".") else text.replace(".", "%2E")

    return PLACEHOLDER.sub(encode_value, template)
