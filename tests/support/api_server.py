"""Mock HTTP servers on loopback, and sample records for them."""

import json
import socket
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlparse

import pytest

from vintagecheck.readers.api import transport

START = datetime(2024, 3, 31, tzinfo=UTC)
EVENTS = [
    {"id": f"e{index}", "at": (START + timedelta(minutes=20 * index)).isoformat(), "amt": f"{index + 0.1:.2f}"}
    for index in range(18)
]
TOKEN = "token-for-the-test"


@pytest.fixture
def serve(monkeypatch):
    """A function that starts a server and returns its URL. `respond(request, query)` gives (status, body, *headers)."""
    monkeypatch.setattr(transport, "INITIAL_BACKOFF_SECONDS", 0.01)
    monkeypatch.setenv("VINTAGECHECK_API_TOKEN", TOKEN)
    servers = []

    def start_server(respond):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, body, *headers = respond(self, dict(parse_qsl(urlparse(self.path).query)))
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return f"http://127.0.0.1:{server.server_port}"

    yield start_server
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def stalled_server():
    """A server that sends `preamble`, then `drip` every 20 ms, and never completes a response."""
    state = SimpleNamespace(connected=threading.Event(), preamble=b"", drip=b"")
    stopped = threading.Event()

    def stall_connection(connection):
        with connection, suppress(OSError):
            connection.sendall(state.preamble)
            while not stopped.wait(0.02):
                connection.sendall(state.drip)

    def accept_connections(listener):
        with suppress(OSError):
            while True:
                threading.Thread(target=stall_connection, args=[listener.accept()[0]], daemon=True).start()
                state.connected.set()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        state.address = f"127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=accept_connections, args=[listener], daemon=True).start()
        yield state
        stopped.set()
