"""Requests to an API: failures, retries, credentials, placeholders and interrupts."""

import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import unquote

import polars as pl
import pytest

import vintagecheck
from tests.support.api_server import EVENTS, TOKEN
from tests.support.files import write_file
from vintagecheck.readers.api import transport
from vintagecheck.readers.api.client import read_api
from vintagecheck.readers.options import ReadOptions


def respond_late(request, query):
    time.sleep(0.5)
    return 200, []


def respond_with(first_page, later_page=None):
    return lambda request, query: later_page if query and later_page else first_page


@pytest.mark.parametrize(
    ("respond", "cause"),
    [
        (respond_with((500, {})), "answered 500"),
        (respond_with((404, {})), "answered 404"),
        (respond_with((403, {})), "answered 403"),
        (respond_with((202, {"job": "queued"})), "answered 202"),
        (respond_with((429, {}, ("Retry-After", "9999"))), "answered 429"),
        (respond_with((302, "", ("Location", "/"))), "redirects in a loop"),
        (respond_late, "timed out"),
        (respond_with((200, "")), "JSON"),
        (respond_with((200, '{"data": [{"id"')), "JSON"),
        (respond_with((200, {"error": "quota"})), "error"),
        (respond_with((200, {"success": False, "result": {"records": []}})), "error"),
        (respond_with((200, {"data": EVENTS, "next": "/same"})), "loop"),
        (respond_with((200, {"data": EVENTS, "next": "abc123"})), "--cursor-param"),
        (respond_with((200, {"data": EVENTS, "total": 40})), "more than the 18"),
        (respond_with((200, {"data": EVENTS, "meta": {"next_cursor": "abc"}})), "--cursor-param"),
        (respond_with((200, {"data": EVENTS, "refunds": EVENTS})), "--records"),
        (respond_with((200, {"data": EVENTS, "next": "?p=2"}), (200, {"message": "?", "details": []})), "page 2"),
        (respond_with((200, {"data": EVENTS, "next": "?p=2"}), (503, {})), "page 2"),
    ],
)
def test_failure_exits_2_and_stores_nothing(cli, serve, respond, cause):
    timeout = "0.1" if respond is respond_late else "30"
    target = write_file("t.csv", "id\n")
    output = cli("reconcile", serve(respond), target, "--key", "id", "--timeout", timeout, "--store", "s.db")
    assert (output.code, cause in output.err, Path("s.db").exists()) == (2, True, False)


@pytest.mark.parametrize("status", [403, 429, 503])
def test_retry_waits_for_retry_after(serve, monkeypatch, status):
    responses, delays = iter([(status, {}, ("Retry-After", "7")), (500, {}), (200, EVENTS)]), []
    monkeypatch.setattr(transport, "sleep_interruptibly", delays.append)
    assert read_api(serve(lambda *_: next(responses)), ReadOptions()).height == len(EVENTS)
    assert delays == [7, 0.02]


@pytest.mark.parametrize(("status", "expected_count"), [(500, 4), (403, 1)])
def test_attempt_count(serve, status, expected_count):
    requests = []
    with pytest.raises(vintagecheck.InputError, match=str(status)):
        read_api(serve(lambda request, query: (requests.append(request), (status, {}))[1]), ReadOptions())
    assert len(requests) == expected_count


@pytest.mark.parametrize("preamble", [b"HTTP/1.1 200 OK\r\nX-Padding: ", b"HTTP/1.1 200 OK\r\n\r\n["])
def test_timeout_bounds_dripped_headers_and_body(serve, stalled_server, preamble):
    stalled_server.preamble, stalled_server.drip = preamble, b" "
    with pytest.raises(vintagecheck.InputError, match="timed out"):
        read_api(f"http://{stalled_server.address}/", ReadOptions(timeout=0.2))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("url", "signal_number"),
    [
        ("http://{}/", signal.SIGTERM),
        ("http://{}/", signal.SIGINT),
        ("http://{}/{{id}}", signal.SIGTERM),
        ("postgresql://user@{}/db?connect_timeout=600#t", signal.SIGTERM),
    ],
)
def test_signal_ends_stalled_read(stalled_server, url, signal_number):
    # A shell starts background jobs with SIGINT ignored, and the subprocess would inherit that.
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from vintagecheck.cli.main import main; main()"
    )
    arguments = [url.format(stalled_server.address), write_file("t.csv", "id\n1\n2\n"), "--key", "id"]
    with subprocess.Popen([sys.executable, "-c", program, "reconcile", *arguments, "--timeout", "600"]) as process:
        try:
            assert stalled_server.connected.wait(60)
            process.send_signal(signal_number)
            assert process.wait(20) == 128 + signal_number
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("all_proxy", "gopher://user:hunter22@127.0.0.1:1"),
        ("all_proxy", "http://user:hunter22@127.0.0.1:port"),
        ("SSL_CERT_FILE", "absent.pem"),
        ("SSL_CERT_FILE", "t.csv"),
    ],
)
def test_unusable_proxy_or_certificate_setting_exits_2(cli, serve, monkeypatch, variable, value):
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.setenv(variable, value)
    output = cli("reconcile", serve(respond_with((200, EVENTS))), write_file("t.csv", "id\n"), "--key", "id")
    assert (output.code, "setting is unusable" in output.err, "hunter22" in output.err) == (2, True, False)


def test_no_content_is_an_empty_table_or_a_missing_row(serve):
    url, table = serve(respond_with((204, ""))), pl.DataFrame({"id": [7], "v": [1]})
    assert read_api(url, ReadOptions()).height == 0
    assert "missing_rows" in [finding.check for finding in vintagecheck.reconcile(table, url + "/{id}", "id").findings]


@pytest.mark.parametrize("header", [None, "X-Api-Key"])
def test_token_is_sent_to_first_origin_only(serve, header):
    received = {"first": [], "other": []}

    def record_headers(origin, request, response):
        received[origin].append(TOKEN in str(request.headers))
        return response

    other_url = serve(lambda request, query: record_headers("other", request, (200, EVENTS[9:] if query else EVENTS)))
    for response in ((302, "", ("Location", other_url)), (200, {"data": EVENTS[:9], "next": f"{other_url}/?page=2"})):
        url = serve(lambda request, query, response=response: record_headers("first", request, response))
        assert vintagecheck.reconcile(url, other_url, "id", token_header=header).passed
    assert received == {"first": [True] * 2, "other": [False] * 4}


def test_key_placeholder_is_filled_escaped_and_limited(serve):
    readings = {"a/b ?": "1", "..": "2.0", "c": "30"}

    def respond(request, query):
        key = unquote(request.path.removeprefix("/v1/"))
        is_known = key in readings and request.path.count("/") == 2
        return (200, {"reading": {"kwh": readings[key]}}) if is_known else (404, {})

    table = pl.DataFrame({"unit": [*readings, "gone", "late"], "kwh": [1, 2, 3, 4, 5]})
    result = vintagecheck.reconcile(table, serve(respond) + "/v1/{unit}", "unit", limit=4, records="reading")
    assert [(finding.check, [example.label for example in finding.examples]) for finding in result.findings] == [
        ("missing_rows", ["gone"]),
        ("changed_rows", ["c"]),
        ("limit", []),
    ]
    assert result.rows["left_out"]["old"] == {"past --limit": 1}


@pytest.mark.parametrize(
    ("document", "expected_checks"),
    [
        ({"data": {"v": 1}}, []),
        ({"id": 7, "v": 1, "total": 99, "done": False, "next_step": "ship", "status": "fail"}, []),
        ({"id": 7, "v": 2, "items": [{"sku": 1}]}, ["changed_rows"]),
        ({"message": "try later"}, ["nothing_compared"]),
    ],
)
def test_record_of_keyed_response(serve, document, expected_checks):
    url = serve(respond_with((200, document))) + "/{id}"
    result = vintagecheck.reconcile(url, pl.DataFrame({"id": [7], "v": [1]}), "id")
    assert [finding.check for finding in result.findings if finding.severity == "error"] == expected_checks
