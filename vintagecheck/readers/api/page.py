"""One response of an API, parsed."""

from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from vintagecheck.readers.api.envelope import Envelope, build_envelope
from vintagecheck.readers.api.errors import ApiError
from vintagecheck.readers.api.link_header import parse_link_header
from vintagecheck.readers.api.records import JsonPath, get_value, infer_record_path, is_error_document, split_path
from vintagecheck.readers.api.transport import Response
from vintagecheck.readers.formats.json_records import find_records, parse_documents

_SUCCESS_STATUSES = (
    HTTPStatus.OK,
    HTTPStatus.NON_AUTHORITATIVE_INFORMATION,
    HTTPStatus.NO_CONTENT,
    HTTPStatus.PARTIAL_CONTENT,
)
"""Without 202, whose body describes a job that has not finished."""


@dataclass(frozen=True)
class Page:
    number: int
    """From 1."""
    response: Response
    document: Any
    records: list[Any]
    envelope: Envelope
    links: Mapping[str, str]
    """The targets of the Link header, by relation type."""


class PageParser:
    """Parses consecutive pages. Later pages must hold their records at the same path as the first."""

    def __init__(self, name: str, records_option: str | None, key: Mapping[str, str]) -> None:
        self._name, self._records_option, self._key = name, records_option, key
        self._record_path: JsonPath | None = None
        self._has_parsed_page = False

    def parse(self, response: Response, number: int) -> Page:
        if response.status not in _SUCCESS_STATUSES:
            raise ApiError(f"answered {response.status} for page {number}")
        document: Any = []
        records: list[Any] = []
        if response.status != HTTPStatus.NO_CONTENT:
            documents = parse_documents(f"{self._name} (page {number})", response.body.decode("utf-8-sig"))
            document = documents[0] if len(documents) == 1 else []
            records = self._extract_records(document, number) if len(documents) == 1 else documents
        if self._key and {} in records:
            raise ApiError("answered for a key with an empty record")
        # The fields of a bare record are data, whatever their names.
        is_bare_record = bool(records) and records[0] is document
        envelope = build_envelope(document, () if is_bare_record else self._record_path, response.headers)
        links = parse_link_header(response.headers.get("link", ""))
        return Page(number, response, document, records, envelope, links)

    def _extract_records(self, document: Any, number: int) -> list[Any]:
        if is_error_document(document, is_envelope=not self._key or bool(self._record_path or self._records_option)):
            raise ApiError(f"replied with an error for page {number}")
        is_first_page, self._has_parsed_page = not self._has_parsed_page, True
        if is_first_page and self._records_option is not None:
            self._record_path = split_path(document, self._records_option)
        elif is_first_page:
            self._record_path = infer_record_path(document, self._key)
        if self._record_path is None or (isinstance(document, list) and not self._records_option):
            return find_records(self._name, document)
        value = get_value(document, self._record_path)
        if isinstance(value, list):
            return value
        if isinstance(value, dict) and is_first_page:
            return [value]
        raise ApiError(f"has no records at {'.'.join(self._record_path)!r} on page {number}. Check --records")
