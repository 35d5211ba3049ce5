"""One HTTP GET: credentials, redirects, timeout and retries."""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import httpx
import tenacity

from vintagecheck.model.errors import InputError
from vintagecheck.readers.api.errors import ApiError
from vintagecheck.readers.interrupts import call_interruptibly, sleep_interruptibly
from vintagecheck.readers.options import ReadOptions

TOKEN_VARIABLE = "VINTAGECHECK_API_TOKEN"
DEFAULT_TIMEOUT_SECONDS = 30
MAX_STATUS_ATTEMPTS = 4
"""For a response that asks for a retry: 429, 5xx, or 403 with Retry-After."""
MAX_CONNECTION_ATTEMPTS = 2
"""For a timeout or a connection error. Fewer, because each attempt may take the whole timeout."""
INITIAL_BACKOFF_SECONDS = 0.5
MAX_BACKOFF_SECONDS = 120
"""A longer Retry-After fails at once instead of blocking a CI job."""
MAX_REDIRECTS = 5
MAX_BODY_BYTES = 2**30
_ENVIRONMENT_SETTINGS = "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY, NO_PROXY, SSL_CERT_FILE and SSL_CERT_DIR"


@dataclass(frozen=True)
class Response:
    url: httpx.URL
    """After redirects."""
    status: int
    headers: httpx.Headers
    body: bytes


class Transport:
    """A connection pool for one API. Safe to share between threads."""

    def __init__(self, options: ReadOptions) -> None:
        self._timeout = options.timeout or DEFAULT_TIMEOUT_SECONDS
        self._credentials = _build_credential_headers(options)
        try:
            self._client = httpx.Client(timeout=self._timeout, headers={"Accept": "application/json"})
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            # The message is omitted because it may quote a proxy URL with its password.
            raise ApiError(
                f"cannot be requested, because a proxy or certificate setting is unusable ({type(error).__name__}). "
                f"Check {_ENVIRONMENT_SETTINGS}"
            ) from None

    def close(self) -> None:
        self._client.close()

    def fetch(self, url: httpx.URL, trusted_url: httpx.URL) -> Response:
        """GET `url`. The token is sent only to the scheme, host and port of `trusted_url`."""
        # httpx's own redirect handling would forward a custom token header to another host.
        for _ in range(MAX_REDIRECTS + 1):
            is_trusted = (url.scheme, url.host, url.port) == (trusted_url.scheme, trusted_url.host, trusted_url.port)
            response = self._fetch_with_retry(url, self._credentials if is_trusted else {})
            if not (httpx.codes.is_redirect(response.status) and "location" in response.headers):
                return response
            url = url.join(response.headers["location"])
        raise ApiError(f"redirects in a loop (more than {MAX_REDIRECTS} redirects)")

    def _fetch_with_retry(self, url: httpx.URL, headers: dict[str, str]) -> Response:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((httpx.HTTPError, TimeoutError))
            | tenacity.retry_if_result(_is_retryable),
            wait=_compute_backoff,
            stop=_should_stop,
            sleep=sleep_interruptibly,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            return retrying(call_interruptibly, lambda: self._fetch_once(url, headers), self._timeout)
        except httpx.TimeoutException, TimeoutError:
            raise ApiError(f"timed out: a request took more than {self._timeout:g} s (--timeout)") from None
        except httpx.HTTPError as error:
            # The message is omitted because it may quote the URL or a header.
            cause = "its certificate is not trusted" if "CERTIFICATE_VERIFY" in str(error) else type(error).__name__
            raise ApiError(f"could not be reached ({cause}). Check the URL, {_ENVIRONMENT_SETTINGS}") from None

    def _fetch_once(self, url: httpx.URL, headers: dict[str, str]) -> Response:
        body, deadline = bytearray(), time.monotonic() + self._timeout
        with self._client.stream("GET", url, headers=headers) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError  # The caller has abandoned this thread; release the connection.
                if len(body) > MAX_BODY_BYTES:
                    raise ApiError(f"sent a page over the limit of {MAX_BODY_BYTES / 2**30:g} GiB")
        return Response(url, response.status_code, response.headers, bytes(body))


def _build_credential_headers(options: ReadOptions) -> dict[str, str]:
    if not options.sends_token:
        return {}
    token = os.environ.get(options.token_env or TOKEN_VARIABLE, "").strip()
    if options.token_env and not token:
        raise InputError("The environment variable that --token-env names is not set.")
    if not token:
        return {}
    return {options.token_header: token} if options.token_header else {"Authorization": f"Bearer {token}"}


def _is_retryable(response: Response) -> bool:
    if response.status == HTTPStatus.FORBIDDEN:
        return "retry-after" in response.headers  # GitHub reports a secondary rate limit this way.
    return response.status == HTTPStatus.TOO_MANY_REQUESTS or response.status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _compute_backoff(state: tenacity.RetryCallState) -> float:
    backoff = tenacity.wait_exponential(multiplier=INITIAL_BACKOFF_SECONDS)(state)
    if state.outcome is None or state.outcome.failed:
        return backoff
    return max(backoff, _parse_retry_after(state.outcome.result().headers.get("retry-after", "")))


def _should_stop(state: tenacity.RetryCallState) -> bool:
    max_attempts = MAX_CONNECTION_ATTEMPTS if state.outcome and state.outcome.failed else MAX_STATUS_ATTEMPTS
    return state.attempt_number >= max_attempts or state.upcoming_sleep > MAX_BACKOFF_SECONDS


def _parse_retry_after(value: str) -> float:
    """The delay in seconds, from a number or an HTTP date; 0 if `value` is neither."""
    with suppress(ValueError, TypeError):
        if re.fullmatch(r"[\d.]+", value):
            return float(value)
        return (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    return 0
