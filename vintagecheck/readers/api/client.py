"""A JSON API as a table. A failed or incomplete read is always an error, never a shorter table."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from http import HTTPStatus
from itertools import chain, count
from typing import Any

import httpx

from vintagecheck.model.errors import InputError
from vintagecheck.model.redaction import redact_url
from vintagecheck.readers.api.completeness import UNPAGED, Progress, verify_complete
from vintagecheck.readers.api.errors import ApiError
from vintagecheck.readers.api.offsets import add_stable_order, get_offset
from vintagecheck.readers.api.page import Page, PageParser
from vintagecheck.readers.api.pagination import find_next_url
from vintagecheck.readers.api.placeholders import fill_placeholders
from vintagecheck.readers.api.transport import Response, Transport
from vintagecheck.readers.formats.json_records import convert_records_to_columns
from vintagecheck.readers.frames import build_table
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.table import Table

MAX_CONCURRENT_REQUESTS = 8


def read_api(template: str, options: ReadOptions, keys: Sequence[Mapping[str, str]] | None = None) -> Table:
    """Read every page of the URL, or of the URL for each of `keys`. `options.window` fills `{from}` and `{to}`."""
    name = redact_url(template)
    try:
        with closing(Transport(options)) as transport:
            endpoint = _Endpoint(name, template, options, transport)
            records = endpoint.fetch_records({}) if keys is None else endpoint.fetch_keys(keys)
    except ApiError as error:
        raise InputError(f"{name} {error}. Nothing was checked.") from None
    except (httpx.InvalidURL, UnicodeError) as error:
        raise InputError(f"{name} has a malformed URL, token or response ({type(error).__name__}).") from None
    table = build_table(name, *convert_records_to_columns(name, records, options), options, "http", False)
    return replace(table, records=records) if options.verbatim else table


@dataclass(frozen=True)
class _Endpoint:
    name: str
    template: str
    options: ReadOptions
    transport: Transport

    def fetch_keys(self, keys: Sequence[Mapping[str, str]]) -> list[Any]:
        with ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS) as pool:
            try:
                return list(chain.from_iterable(pool.map(self.fetch_records, keys)))
            finally:
                pool.shutdown(cancel_futures=True)

    def fetch_records(self, key: Mapping[str, str]) -> list[Any]:
        records = [record for page in self._iter_pages(key) for record in page.records]
        return [{**key, **record} if isinstance(record, dict) else record for record in records] if key else records

    def _iter_pages(self, key: Mapping[str, str]) -> Iterator[Page]:
        first_url = httpx.URL(fill_placeholders(self.template, {**self.options.window, **key}))
        response = self._fetch_first_page(first_url)
        if key and response.status == HTTPStatus.NOT_FOUND:
            return
        parser = PageParser(self.name, self.options.records, key)
        progress = Progress(get_offset(first_url, self.options.offset_param))
        for number in count(1):
            page = parser.parse(response, number)
            progress.add_page(page)
            yield page
            if self.options.next_field == UNPAGED:
                return
            if (next_url := find_next_url(page, progress, self.options)) is None:
                verify_complete(page, progress, self.options.next_field)
                return
            response = self.transport.fetch(next_url, first_url)

    def _fetch_first_page(self, url: httpx.URL) -> Response:
        response = self.transport.fetch(add_stable_order(url, httpx.Headers()), url)
        # Socrata may be recognizable only by its response headers; the first page is then requested again, in order.
        ordered_url = add_stable_order(response.url, response.headers)
        return response if ordered_url == response.url else self.transport.fetch(ordered_url, url)
