"""Paging by a record offset: Socrata, ArcGIS, and any API with --offset-param."""

import re

import httpx

from vintagecheck.readers.api.page import Page

_COMMON_OFFSET_PARAMETERS = ("offset", "$offset", "$skip", "resultOffset", "startIndex")


def is_socrata(url: httpx.URL, headers: httpx.Headers) -> bool:
    """Whether `url` is a Socrata endpoint that accepts `$offset`, which `$query` excludes."""
    has_socrata_path = re.search(r"/resource/[a-z0-9]{4}-[a-z0-9]{4}(\.(geo)?json)?$", url.path)
    is_recognized = has_socrata_path or "x-soda2-fields" in headers or "$offset" in url.params
    return bool(is_recognized) and "$query" not in url.params


def add_stable_order(url: httpx.URL, headers: httpx.Headers) -> httpx.URL:
    """Add `$order` to a Socrata URL. Without one, pages may overlap and omit rows."""
    if not is_socrata(url, headers) or "$order" in url.params:
        return url
    if "$group" in url.params:
        return url.copy_set_param("$order", url.params["$group"])
    # An aggregate has no row identifier to sort by.
    is_aggregate = re.search(r"(?i)\b(distinct\b|(count|sum|avg|min|max)\s*\()", url.params.get("$select", ""))
    return url if is_aggregate else url.copy_set_param("$order", ":id")


def infer_offset_parameter(page: Page) -> str | None:
    if is_socrata(page.response.url, page.response.headers):
        return "$offset"
    # ArcGIS sets this field at the top level of its own format, and under `properties` in GeoJSON.
    if any(field.value is True and field.matches("exceededtransferlimit") for field in page.envelope.fields):
        return "resultOffset"
    return None


def get_offset(url: httpx.URL, parameter: str | None) -> int:
    """The number of records that `url` skips. Without `parameter`, the common names are tried."""
    values = (url.params.get(name, "") for name in ([parameter] if parameter else _COMMON_OFFSET_PARAMETERS))
    return next((int(value) for value in values if value.isdecimal()), 0)


def advance_offset(page: Page, parameter: str) -> httpx.URL:
    url = page.response.url
    return url.copy_set_param(parameter, get_offset(url, parameter) + len(page.records))
