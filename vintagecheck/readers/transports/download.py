"""A file behind an http(s) URL, downloaded whole so that the server needs no support for ranges."""

import io
import math
import time
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

import httpx

from vintagecheck.model.errors import InputError
from vintagecheck.model.redaction import redact_url
from vintagecheck.model.run_cache import cache_within_run
from vintagecheck.readers import limits
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.stream import Stream
from vintagecheck.readers.transports.location import SingleFile

DEFAULT_STALL_SECONDS = 30
"""Without --timeout, a large download may take any time as long as bytes keep arriving."""


def download_file(url: str, options: ReadOptions, headers: Mapping[str, str] | None = None) -> SingleFile:
    address, separator, fragment = url.partition("#")
    name = redact_url(address)
    # The tables of a release may be members or sheets of one file.
    fetch_content = cache_within_run(_fetch_content) if separator else _fetch_content
    try:
        content = fetch_content(name, address, options.timeout, tuple((headers or {}).items()))
    except httpx.TimeoutException:
        raise InputError(f"{name} timed out. --timeout sets the limit in seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
        # Only the type is shown, because the message may quote the credentials of the URL or of a proxy.
        raise InputError(
            f"{name} could not be downloaded in full ({type(error).__name__}). "
            "Check the URL, and the proxy and certificate settings."
        ) from None
    return SingleFile(Stream(name, content), unquote(fragment) if separator else None)


def _fetch_content(name: str, url: str, timeout: float | None, headers: Iterable[tuple[str, str]]) -> bytes:
    content, deadline = io.BytesIO(), time.monotonic() + (timeout or math.inf)
    with httpx.stream(
        "GET",
        url,
        headers={"Accept-Encoding": "identity", **dict(headers)},
        timeout=timeout or DEFAULT_STALL_SECONDS,
        follow_redirects=True,
    ) as response:
        if response.status_code != httpx.codes.OK:
            raise InputError(f"{name} answered with HTTP status {response.status_code}. Check the URL.")
        # A body with a Content-Encoding stays compressed here, so that Stream applies its limits to it.
        for chunk in response.iter_raw():
            content.write(chunk)
            limits.check_in_memory_size(name, content.tell())
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("The download exceeded the timeout.")
    return content.getvalue()
