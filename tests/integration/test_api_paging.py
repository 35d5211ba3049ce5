"""Every page of an API is read, or the read fails."""

from dataclasses import dataclass

import pytest

from vintagecheck.model.errors import InputError
from vintagecheck.readers.api.client import read_api
from vintagecheck.readers.options import ReadOptions

RECORDS = [{"id": index} for index in range(250)]
PAGE_SIZE = 100
FIELDS = [{"name": "id", "type": "int"}]


@dataclass
class MockPage:
    start: int

    def __post_init__(self):
        self.records = RECORDS[self.start : self.start + PAGE_SIZE]
        self.stop = self.start + PAGE_SIZE
        self.has_more = self.stop < len(RECORDS)
        self.cursor = str(self.stop) if self.has_more else None
        self.link = f"/items?start={self.stop}" if self.has_more else None

    def unless_last(self, fields):
        return fields if self.has_more else {}


def build_ckan(page, **fields):
    links = {"start": "/items", "next": f"/items?offset={page.stop}"}
    return {"success": True, "result": {"fields": FIELDS, "records": page.records, "_links": links, **fields}}


def build_ogc(page):
    links = [{"rel": "self", "href": "/items"}, *[{"rel": "next", "href": page.link}] * page.has_more]
    return {"type": "FeatureCollection", "features": page.records, "links": links, "numberMatched": 250}


# The query parameter that selects a page, and the document for that page.
SERVICES = {
    "ckan": ("offset", lambda page: build_ckan(page, total=250)),
    "ckan-no-total": ("offset", build_ckan),
    "ckan-estimate": ("offset", lambda page: build_ckan(page, total=200, total_was_estimated=True)),
    "odata-2": ("start", lambda page: {"d": {"results": page.records, "__count": "250", "__next": page.link}}),
    "odata-3": ("start", lambda page: {"value": page.records, "odata.nextLink": page.link and page.link[1:]}),
    "odata-4": ("start", lambda page: {"value": page.records, **page.unless_last({"@odata.nextLink": page.link})}),
    "odata-4.01": ("start", lambda page: {"@count": 250, "value": page.records, "@nextLink": page.link}),
    "salesforce": (
        "start",
        lambda page: {"done": not page.has_more, "nextRecordsUrl": page.link, "records": page.records},
    ),
    "stripe-search": ("page", lambda page: {"data": page.records, "has_more": page.has_more, "next_page": page.cursor}),
    "ogc": ("start", build_ogc),
    "hal": ("start", lambda page: {"_embedded": {"orders": page.records}, "_links": {"next": {"href": page.link}}}),
    "laravel": ("start", lambda page: {"data": page.records, "total": 250, "next_page_url": page.link}),
    "page-count": ("start", lambda page: {"data": page.records, "count": len(page.records), "next": page.link}),
    "google": ("pageToken", lambda page: {"items": page.records, **page.unless_last({"nextPageToken": page.cursor})}),
    "finished-job": ("cursor", lambda page: {"done": True, "rows": page.records, "nextCursor": page.cursor}),
    "aws": ("NextToken", lambda page: {"Items": page.records, "NextToken": page.cursor}),
    "slack": (
        "cursor",
        lambda page: {"members": page.records, "response_metadata": {"next_cursor": page.cursor or ""}},
    ),
    "arcgis": (
        "resultOffset",
        lambda page: {"fields": FIELDS, "features": page.records, **page.unless_last({"exceededTransferLimit": True})},
    ),
    "arcgis-geojson": (
        "resultOffset",
        lambda page: {"features": page.records, **page.unless_last({"properties": {"exceededTransferLimit": True}})},
    ),
}


def read_ids(url, **options):
    return read_api(url, ReadOptions(identifiers=["id"], **options)).get_stored_columns(["id"])[0].to_list()


def serve_pages(serve, parameter, build_document):
    return serve(lambda request, query: (200, build_document(MockPage(int(query.get(parameter, 0)))))) + "/items"


@pytest.mark.parametrize("service", SERVICES)
def test_service_is_read_to_its_last_page(serve, service):
    assert read_ids(serve_pages(serve, *SERVICES[service])) == list(range(250))


@pytest.mark.parametrize(
    ("parameter", "build_document", "options"),
    [
        ("skip", lambda page: page.records, {"offset_param": "skip"}),
        ("after", lambda page: {"data": page.records, "next": page.cursor}, {"cursor_param": "after"}),
        ("start", lambda page: {"data": page.records, "a": {"b": page.link}}, {"next_field": "a.b"}),
        ("start", lambda page: [{"total": 250, "next": page.link}, page.records], {"records": "1"}),
        (
            "after",
            lambda page: {"nodes": page.records, "pageInfo": {"endCursor": page.stop, "hasNextPage": page.has_more}},
            {"next_field": "pageInfo.endCursor", "cursor_param": "after"},
        ),
    ],
)
def test_paging_options(serve, parameter, build_document, options):
    assert read_ids(serve_pages(serve, parameter, build_document), **options) == list(range(250))


def test_start_offset_counts_toward_total(serve):
    assert read_ids(serve_pages(serve, *SERVICES["ckan"]) + "?offset=30") == list(range(30, 250))


def test_stripe_list_continues_after_last_id(serve):
    def respond(request, query):
        page = MockPage(int(query.get("starting_after", -1)) + 1)
        return 200, {"object": "list", "url": "/v1/charges", "has_more": page.has_more, "data": page.records}

    assert read_ids(serve(respond)) == list(range(250))


@pytest.mark.parametrize(
    ("path", "headers"), [("/resource/ab12-cd34.json", []), ("/x", [("X-SODA2-Fields", '["id"]')])]
)
def test_socrata_is_paged_in_stable_order(serve, path, headers):
    def respond(request, query):
        records = MockPage(int(query.get("$offset", 0))).records
        return 200, records if query.get("$order") == ":id" else records[::-1], *headers

    assert read_ids(serve(respond) + path) == list(range(250))


@pytest.mark.parametrize(
    "headers",
    [
        ["<{}>; rel=next"],
        ['<{}>; rel="next last"'],
        ['<{}> ; REL = "Next"'],
        ['</a,b;c>; rel="prev"; title="x, <y>; rel=next", <{}>; title="a=b;c"; rel="next"'],
        ["</first>; rel=first", "<{}>; rel=next"],
        ['</other>; rel=next; anchor="/elsewhere", </x>; rel=prev; rel=next, <{}>; rel=next'],
    ],
)
def test_link_header_forms(serve, headers):
    def respond(request, query):
        page = MockPage(int(query.get("start", 0)))
        return 200, page.records, *[("Link", header.format(page.link)) for header in headers] * page.has_more

    assert read_ids(serve(respond)) == list(range(250))


def test_empty_pages_before_more_records_are_skipped(serve):
    pages = [RECORDS[:2], [], [], RECORDS[2:4]]

    def respond(request, query):
        index = int(query.get("p", 0))
        return (200, {"value": pages[index], "@odata.nextLink": f"?p={index + 1}"}) if pages[index:] else (204, "")

    assert read_ids(serve(respond)) == [0, 1, 2, 3]


@pytest.mark.parametrize("cycle", [[[]], [RECORDS[:2], RECORDS[2:4]], [RECORDS[:2], []]])
def test_endless_paging_fails_within_few_requests(serve, cycle):
    requests = []

    def respond(request, query):
        requests.append(query)
        return 200, {"data": cycle[len(requests) % len(cycle)], "next": f"?p={len(requests)}"}

    with pytest.raises(InputError, match="loop"):
        read_ids(serve(respond))
    assert len(requests) <= 21


@pytest.mark.parametrize(
    ("fields", "headers"),
    [
        ({"hasMore": True}, []),
        ({"more": "true"}, []),
        ({"done": False}, []),
        ({"last": False}, []),
        ({"IsTruncated": True}, []),
        ({"incomplete_results": True}, []),
        ({"x": {"pageInfo": {"hasNextPage": True}}}, []),
        ({"totalSize": 250}, []),
        ({"count": "250"}, []),
        ({"meta": {"pagination": {"total_pages": 3}}}, []),
        ({"cursor": "abc"}, []),
        ({"offset": "itrAbc/recDef"}, []),
        ({"nextBatchId": 4}, []),
        ({"continue": {"from": "b"}}, []),
        ({"navigation": {"next": "/items?p=2"}}, []),
        ({}, [("X-Total-Count", "250")]),
        ({}, [("X-WP-TotalPages", "3")]),
        ({}, [("Content-Range", "0-6/250")]),
        ({}, [("x-ms-continuation", "abc")]),
    ],
)
@pytest.mark.parametrize("next_field", [None, "nxet"])
def test_sign_of_more_records_fails(serve, fields, headers, next_field):
    url = serve(lambda *_: (200, {"data": RECORDS[:7], **fields}, *headers))
    with pytest.raises(InputError, match="more than the 7 records"):
        read_ids(url, next_field=next_field)


def test_misspelled_next_field_names_the_present_one(serve):
    with pytest.raises(InputError, match="nextRecordsUrl is set"):
        read_ids(serve(lambda *_: (200, {"records": RECORDS[:7], "nextRecordsUrl": "/2"})), next_field="nxet")


@pytest.mark.parametrize(
    ("record_count", "query", "fields"), [(1000, "", {}), (1000, "?limit=5000", {"count": 1000}), (37, "?limit=37", {})]
)
def test_response_at_page_cap_fails_unless_declared_unpaged(serve, record_count, query, fields):
    url = serve(lambda *_: (200, {"data": [{"id": index} for index in range(record_count)], **fields})) + "/" + query
    with pytest.raises(InputError, match="capped"):
        read_ids(url)
    assert len(read_ids(url, next_field="none")) == record_count


@pytest.mark.parametrize(
    ("record_count", "path", "fields", "headers"),
    [
        (99, "", {}, []),
        (99, "", {"next_update": "2030-01-01", "nextSyncToken": "a", "offset": 0}, [("X-Nextjs-Cache", "HIT")]),
        (99, "", {"summary": {"total": 5000}, "facets": {"red": {"count": 400}}}, []),
        (99, "", {"cursor": "abc", "has_more": False}, []),
        (99, "", {"cursor": {"next": None}}, []),
        (100, "", {"total": 100}, []),
        (100, "", {"next": None}, []),
        (100, "", {"done": True}, []),
        (100, "", {"@odata.context": "$metadata#Items"}, []),
        (100, "", {}, [("X-Total-Count", "100")]),
        (100, "/table.json", {}, [("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")]),
    ],
)
def test_complete_response_passes(serve, record_count, path, fields, headers):
    url = serve(lambda *_: (200, {"data": RECORDS[:record_count], **fields}, *headers)) + path
    assert read_ids(url) == list(range(record_count))
