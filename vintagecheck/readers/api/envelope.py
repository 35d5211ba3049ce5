"""The paging metadata around the records of a response, under the names that services use for it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import httpx

from vintagecheck.readers.api.records import JsonPath

MAX_DEPTH = 4
"""Paging fields lie no deeper than `result.paging.next.href`."""

# Every pattern matches a whole normalized name: `@odata.nextLink` is `odatanextlink`, and `X-Total-Count` `totalcount`.
NEXT_URL = "(odata)?next(page|records)?(url|uri|link|href)"
NEXT_CURSOR = "next(page|continuation)?(token|cursor|offset)|continuationtoken"
NEXT = f"next|nextpage|{NEXT_URL}|{NEXT_CURSOR}"
POSSIBLE_NEXT = (
    "(?!.*(update|release|refresh|reset|sync|poll|run|date$|prev))"
    "(.*next.*|.*continu(e|ation).*|(end|after|page)?cursor|after|marker|bookmark|scrollid|lastevaluatedkey"
    "|(page|paging|pagination|resumption|scroll)token)"
)
"""Names that suggest another page but do not say how to request it. A `next_update` is a schedule."""
HAS_MORE_FLAG = (
    "(has|is)?(more|next)(pages?|data|items|records|results|rows)?(available|exists?)?|exceededtransferlimit"
)
TRUNCATED_FLAG = "(is|results?)?(truncated|partial|incomplete)(results)?|limit(exceeded|reached)"
"""False says only that this page is intact, not that it is the last."""
LAST_FLAG = "done|(is)?last(page)?|(is)?complete|endofstream"
RECORD_TOTAL = (
    "total(count|size|results?|records?|items|rows|entries|elements|hits|recordcount|resultcount)?"
    "|(records?|items|results|rows|wp)total|odatacount|numbermatched|numfound|nbhits|nhits"
)
RECORD_COUNT = "(record|result|item|row)?count"
"""Either the total or the size of this page, depending on the service."""
PAGE_TOTAL = "(wp)?totalpages|lastpage|pages|pagecount|(num|nb|numberof)pages"
_PAGING_SECTION = r"links?|pag(e|es|er|ing|ination)(info)?|(response)?meta(data)?|cursors?|info|\d+"
_VALUE_NAMES = ("href", "url", "uri", "link", "value")
"""An object with one of these stands for that value, as in HAL's `"next": {"href": ...}`."""


@dataclass(frozen=True)
class Field:
    path: JsonPath
    value: Any
    in_paging_section: bool
    """Whether it lies beside the records or in a section such as `meta`, and not in, say, `facets`."""
    is_header: bool = False

    @property
    def label(self) -> str:
        return ".".join(self.path)

    def matches(self, pattern: str) -> bool:
        name = re.sub("^x-(pagination-)?", "", self.path[-1]) if self.is_header else self.path[-1]
        return re.fullmatch(pattern, normalize_name(name)) is not None


@dataclass(frozen=True)
class Envelope:
    fields: list[Field]

    def find_fields(self, pattern: str) -> list[Field]:
        """The matching fields of the paging sections and headers."""
        return [field for field in self.fields if field.in_paging_section and field.matches(pattern)]

    def find_counts(self, pattern: str) -> dict[str, int]:
        """The matching non-negative integers, by label. OData 2 and headers give them as text."""
        fields = self.find_fields(pattern)
        return {field.label: int(field.value) for field in fields if re.fullmatch(r"\d{1,18}", str(field.value))}

    def find_more_flag(self) -> Field | None:
        """A field, in any section, which states that more records exist."""
        return next((field for field in self.fields if _parse_flag(field) is True), None)

    def is_marked_last(self) -> bool:
        """Whether a flag states that this is the last page, and none contradicts it."""
        flags = {_parse_flag(field) for field in self.find_fields(f"{HAS_MORE_FLAG}|{LAST_FLAG}")}
        return False in flags and self.find_more_flag() is None

    def denies_more(self) -> bool:
        """Whether a flag such as `has_more` is false. Unlike `done`, which may describe a job, it ends paging."""
        return False in map(_parse_flag, self.find_fields(HAS_MORE_FLAG)) and self.find_more_flag() is None


def normalize_name(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def unwrap_value(value: Any) -> Any:
    if isinstance(value, dict):
        return next((value[name] for name in _VALUE_NAMES if name in value), value)
    return value


def build_envelope(document: Any, record_path: JsonPath | None, headers: httpx.Headers) -> Envelope:
    """Collect the fields of `document` outside `record_path`, and the response headers."""
    fields = []
    for path, value in _iter_values(document, (), record_path):
        sections = [step for depth, step in enumerate(path[:-1], 1) if path[:depth] != (record_path or ())[:depth]]
        is_paging = all(re.fullmatch(_PAGING_SECTION, normalize_name(section)) for section in sections)
        fields.append(Field(path, value, is_paging))
    # Only these headers can be about paging; `X-Nextjs-Cache`, for one, is not.
    fields += [
        Field((name,), value, in_paging_section=True, is_header=True)
        for name, value in headers.items()
        if re.search(r"\b(next|more|total|totalpages|count|cursor|continuation|truncated)\b", name)
    ]
    if content_range := re.fullmatch(r"(?!bytes).*/(\d+)", headers.get("content-range", "")):
        fields.append(Field(("content-range", "total"), content_range[1], in_paging_section=True, is_header=True))
    return Envelope(fields)


def _iter_values(node: Any, path: JsonPath, record_path: JsonPath | None) -> Iterator[tuple[JsonPath, Any]]:
    if path == record_path or len(path) > MAX_DEPTH:
        return
    holds_records = record_path is not None and path == record_path[: len(path)]
    if path and not holds_records and not isinstance(node, list):
        yield path, unwrap_value(node)
    if isinstance(node, dict):
        children = list(node.items())
    elif isinstance(node, list) and holds_records:
        children = [(str(index), child) for index, child in enumerate(node)]
    elif isinstance(node, list) and path and normalize_name(path[-1]) in ("link", "links"):
        # OGC APIs and FHIR list link objects, each with its relation.
        links = [link for link in node if isinstance(link, dict)]
        children = [(name, link) for link in links for name in str(link.get("rel", link.get("relation", ""))).split()]
    else:
        children = []
    for name, child in children:
        yield from _iter_values(child, (*path, name), record_path)


def _parse_flag(field: Field) -> bool | None:
    """True if `field` states that more records exist, False if it states the opposite, and otherwise None."""
    if isinstance(field.value, dict) or (text := str(field.value).lower()) not in ("true", "false", "1", "0"):
        return None
    # A number under these names is a page number or a cursor.
    if text.isdigit() and field.matches(f"{NEXT}|last(page)?"):
        return None
    is_set = text in ("true", "1")
    if field.matches(f"{HAS_MORE_FLAG}|{TRUNCATED_FLAG}"):
        return is_set
    return not is_set if field.in_paging_section and field.matches(LAST_FLAG) else None
