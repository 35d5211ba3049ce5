"""Verifying that the pages which were read hold every record."""

import re
from collections import defaultdict
from typing import Any

from vintagecheck.readers.api.envelope import (
    NEXT,
    PAGE_TOTAL,
    POSSIBLE_NEXT,
    RECORD_COUNT,
    RECORD_TOTAL,
    Field,
    normalize_name,
)
from vintagecheck.readers.api.errors import ApiError
from vintagecheck.readers.api.page import Page
from vintagecheck.readers.api.records import ABSENT, get_value, split_path

UNPAGED = "none"
"""The value of --next-field which states that the first response is complete."""
MAX_PAGES = 100_000
MAX_CONSECUTIVE_EMPTY_PAGES = 20
"""A server that filters after paging may send empty pages before more records, so the first is not the end."""
COMMON_PAGE_CAPS = frozenset({100, 200, 250, 500, 1_000, 2_000, 2_500, 5_000, 10_000, 20_000, 50_000, 100_000})
"""Default or maximum page sizes of common servers. Smaller ones, such as 50, are too often a table's true length."""
_PAGE_SIZE_PARAMETER = "limit|perpage|(page)?size|max(results|records)|resultrecordcount|rows"
_PAGING_REMEDY = "Say how it pages with --next-field, --cursor-param or --offset-param"


class Progress:
    """What the pages of one request have held and stated so far."""

    def __init__(self, start_offset: int) -> None:
        self.record_count = 0
        self._start_offset = start_offset
        self._empty_page_count = 0
        self._pages_by_first_record: defaultdict[str, list[list[Any]]] = defaultdict(list)
        # The latest value of each field is kept, since OData states its count on the first page only.
        self._totals: dict[str, int] = {}
        self._counts: dict[str, int] = {}

    def add_page(self, page: Page) -> None:
        """Count `page`. Raises ApiError if paging makes no progress."""
        self._empty_page_count = 0 if page.records else self._empty_page_count + 1
        if self._empty_page_count > MAX_CONSECUTIVE_EMPTY_PAGES:
            raise ApiError(f"pages in a loop: {self._empty_page_count} consecutive pages are empty")
        if page.number > MAX_PAGES:
            raise ApiError(f"has more than the limit of {MAX_PAGES:,} pages. Raise the page size in the URL")
        if page.records:
            similar_pages = self._pages_by_first_record[repr(page.records[0])]
            if page.records in similar_pages:
                raise ApiError(f"pages in a loop: page {page.number} repeats an earlier page. {_PAGING_REMEDY}")
            similar_pages.append(page.records)
        self.record_count += len(page.records)
        if not any(field.value is True for field in page.envelope.find_fields("totalwasestimated")):
            self._totals |= page.envelope.find_counts(RECORD_TOTAL)
        self._counts |= page.envelope.find_counts(RECORD_COUNT)

    def has_reached_total(self) -> bool:
        return bool(self._totals) and self._start_offset + self.record_count == max(self._totals.values())

    def find_unreached_total(self) -> str | None:
        position = self._start_offset + self.record_count
        totals = self._totals | self._counts
        return next((f"{label} is {total:,}" for label, total in totals.items() if total > position), None)


def verify_complete(last_page: Page, progress: Progress, next_field: str | None) -> None:
    """Raise ApiError unless `last_page`, which has no known successor, can be taken for the last."""
    evidence = _find_stated_remainder(last_page, progress)
    # After the first page the way of paging is known, and the absence of its link is the end.
    is_unconfirmed = last_page.number == 1 and not _has_field(last_page, next_field)
    if not evidence and is_unconfirmed and (field := _find_unfollowed_field(last_page, progress, next_field)):
        evidence = f"{field.label} is set"
    if evidence:
        raise ApiError(f"has more than the {progress.record_count:,} records read ({evidence}). {_PAGING_REMEDY}")
    if is_unconfirmed and _is_at_page_cap(last_page) and not _has_paging_information(last_page, progress):
        raise ApiError(
            f"returned exactly {progress.record_count:,} records and no paging information, so the server may have "
            f"capped the result. {_PAGING_REMEDY}, or give --next-field {UNPAGED} if the response is complete"
        )


def _find_stated_remainder(page: Page, progress: Progress) -> str | None:
    if flag := page.envelope.find_more_flag():
        return f"{flag.label} is {str(flag.value).lower()}"
    for label, page_total in page.envelope.find_counts(PAGE_TOTAL).items():
        if page_total > page.number:
            return f"{label} is {page_total:,}"
    return progress.find_unreached_total()


def _has_field(page: Page, dotted_path: str | None) -> bool:
    return dotted_path is not None and get_value(page.document, split_path(page.document, dotted_path)) is not ABSENT


def _find_unfollowed_field(page: Page, progress: Progress, next_field: str | None) -> Field | None:
    """A field that looks like a link or cursor, unless the response also states that it is the last."""
    fields = [field for field in page.envelope.fields if field.value and field.value != "false"]
    if next_field and (known := [field for field in fields if field.in_paging_section and field.matches(NEXT)]):
        return known[0]
    if page.envelope.denies_more() or progress.has_reached_total():
        return None
    # Airtable's `offset` is a cursor, while a numeric one repeats the request.
    cursors = (
        field
        for field in fields
        if field.matches(POSSIBLE_NEXT) or (field.matches("offset") and re.match("[A-Za-z]", str(field.value)))
    )
    return next((field for field in cursors if not _is_empty_section(field.value)), None)


def _is_empty_section(value: Any) -> bool:
    """Whether `value` is an object such as `{"next": null}`, which holds no cursor."""
    return isinstance(value, dict) and not any(value.values())


def _is_at_page_cap(page: Page) -> bool:
    parameters = page.response.url.params.multi_items()
    page_sizes = [value for name, value in parameters if re.fullmatch(_PAGE_SIZE_PARAMETER, normalize_name(name))]
    page_sizes += map(str, page.envelope.find_counts("limit|perpage|pagesize").values())
    return bool(page.records) and (len(page.records) in COMMON_PAGE_CAPS or str(len(page.records)) in page_sizes)


def _has_paging_information(page: Page, progress: Progress) -> bool:
    """Whether the response shows that it would have announced another page, or is a static file."""
    headers = page.response.headers
    is_static_file = re.search(r"(?i)\.(geo|nd)?jsonl?$", page.response.url.path) and (
        "last-modified" in headers or headers.get("accept-ranges") == "bytes"
    )
    return bool(
        (is_static_file and "$query" not in page.response.url.params)
        or progress.has_reached_total()
        or page.envelope.is_marked_last()
        or page.envelope.find_counts(PAGE_TOTAL)
        or page.envelope.find_fields(f"{NEXT}|odata(context|metadata)")
        or page.links.keys() & {"first", "last"}
    )
