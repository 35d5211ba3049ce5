"""Finding the URL of the next page."""

import re

import httpx

from vintagecheck.readers.api.completeness import Progress
from vintagecheck.readers.api.envelope import NEXT, NEXT_CURSOR, NEXT_URL, Field, normalize_name, unwrap_value
from vintagecheck.readers.api.errors import ApiError
from vintagecheck.readers.api.offsets import advance_offset, infer_offset_parameter
from vintagecheck.readers.api.page import Page
from vintagecheck.readers.api.records import ABSENT, get_value, split_path
from vintagecheck.readers.options import ReadOptions

_CKAN_NEXT_PATH = ("result", "_links", "next")
_URL_START = re.compile(r"https?://|[/?]|\.\.?/|[\w./-]+\?")


def find_next_url(page: Page, progress: Progress, options: ReadOptions) -> httpx.URL | None:
    """The URL of the page after `page`, or None if there is no way to request one. `progress` includes `page`."""
    if options.offset_param:
        return _follow_offset(page, progress, options.offset_param)
    if not page.records and progress.has_reached_total():
        return None
    if "next" in page.links:
        return page.response.url.join(page.links["next"])
    if field := _find_next_field(page, options):
        return _follow_field(page, progress, field, options.cursor_param)
    if options.next_field:
        return None
    if parameter := infer_offset_parameter(page):
        return _follow_offset(page, progress, parameter)
    return _follow_last_identifier(page, options.cursor_param)


def _find_next_field(page: Page, options: ReadOptions) -> Field | None:
    if options.next_field:
        path = split_path(page.document, options.next_field)
        value = unwrap_value(get_value(page.document, path))
        return Field(path, value, in_paging_section=True) if path and value and value is not ABSENT else None
    fields = [field for field in page.envelope.find_fields(NEXT) if field.value and type(field.value) in (str, int)]
    # Where a service sends both a cursor and a URL, the URL needs no assumption about parameter names.
    prefers_url = not options.cursor_param
    return min(fields, key=lambda field: _is_url(field) != prefers_url, default=None)


def _is_url(field: Field) -> bool:
    if field.matches(NEXT_CURSOR):
        return str(field.value).startswith(("http://", "https://"))  # A Base64 cursor may start with a slash.
    return field.matches(NEXT_URL) or _URL_START.match(str(field.value)) is not None


def _follow_field(page: Page, progress: Progress, field: Field, cursor_parameter: str | None) -> httpx.URL | None:
    # CKAN sends a link on every page, and some services send a cursor on the last.
    if field.path == _CKAN_NEXT_PATH and (not page.records or progress.has_reached_total()):
        return None
    if not _is_url(field) and page.envelope.denies_more():
        return None
    if _is_url(field) and not cursor_parameter:
        return page.response.url.join(str(field.value))
    if not (parameter := cursor_parameter or _infer_cursor_parameter(field)):
        raise ApiError(f"pages by a cursor in {field.label!r}. Name the parameter that takes it with --cursor-param")
    return page.response.url.copy_set_param(parameter, str(field.value))


def _infer_cursor_parameter(field: Field) -> str | None:
    """The conventional parameter for a cursor. If it is wrong the server repeats a page, which is an error."""
    name = field.path[-1].removeprefix("x-")
    if not field.matches(f"nextpage|{NEXT_CURSOR}"):
        return None
    if normalize_name(name) in ("nexttoken", "continuationtoken"):
        return name
    # nextPageToken is sent as pageToken, next_cursor as cursor, and next_page as page.
    parameter = re.sub(r"(?i)^next[-_]?", "", name)
    return parameter[0].lower() + parameter[1:] if name[0].islower() else parameter


def _follow_offset(page: Page, progress: Progress, parameter: str) -> httpx.URL | None:
    # A short page is not the end, because a server may cap the page size below the requested one.
    # Nor is a total that the first page reaches, because it may count that page only.
    if not page.records or page.envelope.denies_more() or (page.number > 1 and progress.has_reached_total()):
        return None
    return advance_offset(page, parameter)


def _follow_last_identifier(page: Page, cursor_parameter: str | None) -> httpx.URL | None:
    """Stripe's lists: `has_more`, and the `id` of a record as the cursor."""
    if get_value(page.document, ("has_more",)) is not True or not page.records:
        return None
    is_backward = "ending_before" in page.response.url.params
    identifier = get_value(page.records[0 if is_backward else -1], ("id",))
    if identifier is ABSENT:
        return None
    parameter = cursor_parameter or ("ending_before" if is_backward else "starting_after")
    return page.response.url.copy_set_param(parameter, str(identifier))
