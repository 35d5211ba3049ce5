"""Locating the records in a JSON response."""

import re
from collections.abc import Mapping
from typing import Any

from vintagecheck.readers.api.errors import ApiError

type JsonPath = tuple[str, ...]

ABSENT: Any = object()
_RECORD_WRAPPERS = ("data", "results", "items", "records")
_LIST_NAMES = (*_RECORD_WRAPPERS, "value", "features", "rows", "hits")
_CONTAINER_NAMES = ("result", "d", "data", "response", "_embedded", "hits")
"""Objects that hold the list one level down, as in CKAN's `result.records` and OData 2's `d.results`."""
_METADATA_LIST_NAMES = ("links", "_links", "fields", "errors", "warnings", "included")
"""Lists of objects that services send beside the records."""


def split_path(document: Any, dotted_path: str) -> JsonPath:
    """The steps of a path from --records or --next-field. A top-level name may contain dots, as `@odata.nextLink`."""
    if isinstance(document, dict) and dotted_path in document:
        return (dotted_path,)
    return tuple(filter(None, re.sub(r"^\$(?=\.|$)", "", dotted_path).split(".")))


def get_value(document: Any, path: JsonPath) -> Any:
    """The value at `path`, or ABSENT."""
    for step in path:
        if isinstance(document, list) and step.isdecimal() and int(step) < len(document):
            document = document[int(step)]
        else:
            document = document.get(step, ABSENT) if isinstance(document, dict) else ABSENT
    return document


def infer_record_path(document: Any, key: Mapping[str, str]) -> JsonPath | None:
    """The path of the records: empty for the document itself, None for a layout that `find_records` resolves.

    `key` is the row that was requested, if the URL has key placeholders.
    """
    if not isinstance(document, dict):
        return () if isinstance(document, list) else None
    return _infer_keyed_path(document, key) if key else _infer_list_path(document)


def _infer_keyed_path(document: dict[str, Any], key: Mapping[str, str]) -> JsonPath:
    names = [name for name in _RECORD_WRAPPERS if isinstance(document.get(name), list | dict)]
    if not names and len(document) == 1:
        names = [name for name, value in document.items() if isinstance(value, list)]
    return (names[0],) if names and key.keys().isdisjoint(document) else ()


def _infer_list_path(document: dict[str, Any]) -> JsonPath | None:
    lists = {name: value for name, value in document.items() if isinstance(value, list)}
    candidates = {name: value for name, value in lists.items() if name not in _METADATA_LIST_NAMES}
    record_lists = [name for name, value in candidates.items() if value and isinstance(value[0], dict)]
    if len(record_lists) > 1:
        raise ApiError(f"returned several lists of records ({', '.join(record_lists)}). Choose one with --records")
    if names := record_lists or [name for name in _LIST_NAMES if candidates.get(name) == []]:
        return (names[0],)
    for name in _CONTAINER_NAMES:
        if isinstance(document.get(name), dict) and (path := _infer_list_path(document[name])):
            return (name, *path)
    # What remains is an empty result under an unknown name, or an API whose records are named like metadata.
    remaining = candidates or lists
    is_record_list = [not value or isinstance(value[0], dict) for value in remaining.values()]
    return (next(iter(remaining)),) if is_record_list and all(is_record_list) else None


def is_error_document(document: Any, is_envelope: bool) -> bool:
    """Whether a response with a success status reports a failure. A bare record may have a `status` of its own."""
    if not isinstance(document, dict):
        return False
    if any(document.get(name) for name in ("error", "errors", "odata.error")):
        return True
    return is_envelope and (document.get("status") in ("error", "fail") or document.get("success") is False)
