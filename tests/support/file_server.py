"""The current directory on a loopback port: as a plain web server, and as an S3 bucket."""

import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

BUCKET = "bucket"


class FileHandler(SimpleHTTPRequestHandler):
    """Serves /bucket/KEY as S3 does, and any other path as `python -m http.server` does, without ranges."""

    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        self.server.authorizations.append(self.headers.get("Authorization"))
        url = urlsplit(self.path)
        bucket, _, key = unquote(url.path).lstrip("/").partition("/")
        if bucket == "truncated.csv":
            self.send_body(200, b"id,v\n1,2\n", {"Content-Length": "100"})
        elif bucket != BUCKET:
            super().do_GET()
        elif "list-type" in url.query:
            self.send_listing(parse_qs(url.query))
        elif Path(key).is_file():
            self.send_object(Path(key).read_bytes())
        else:
            self.send_body(404, b"", {})

    def send_listing(self, query):
        prefix, start_after = query.get("prefix", [""])[0], query.get("start-after", [""])[0]
        keys = sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())
        contents = "".join(
            f"<Contents><Key>{escape(key)}</Key><Size>{Path(key).stat().st_size}</Size>"
            "<LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"
            for key in keys
            if key.startswith(prefix) and key > start_after
        )
        self.send_body(200, f"<ListBucketResult>{contents}</ListBucketResult>".encode(), {})

    def send_object(self, content):
        headers = {"ETag": '"1"', "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
        if "Range" not in self.headers:
            return self.send_body(200, content, headers)
        first, last = self.headers["Range"].removeprefix("bytes=").split("-")
        start = int(first) if first else max(len(content) - int(last), 0)
        stop = min(int(last) + 1, len(content)) if first and last else len(content)
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(content)}"
        return self.send_body(206, content[start:stop], headers)

    def send_body(self, status, body, headers):
        self.send_response(status)
        for name, value in ({"Content-Length": str(len(body))} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


@contextmanager
def serve_files(monkeypatch):
    """Run the server, and point every S3 client at it with static credentials, so that none looks for others."""
    with ThreadingHTTPServer(("127.0.0.1", 0), FileHandler) as server:
        server.url, server.authorizations = f"http://127.0.0.1:{server.server_port}", []
        environment = {
            "AWS_ENDPOINT_URL": server.url,
            "AWS_ACCESS_KEY_ID": "test-key",
            "AWS_SECRET_ACCESS_KEY": "test-secret",
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_METADATA_ENDPOINT": server.url,
            "AWS_CONFIG_FILE": "absent",
            "AWS_SHARED_CREDENTIALS_FILE": "absent",
            "HF_ENDPOINT": server.url,
            "HF_TOKEN": "test-token",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
