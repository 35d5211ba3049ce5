"""Finds and removes the credentials in a URL or a setting, by syntax alone."""

import re
from urllib.parse import unquote

from vintagecheck.model.secret_names import is_secret_name

MASK = "***"
URL_PATTERN = re.compile(r"[A-Za-z][\w+.-]*://\S+")
# The login ends at the last @, because a password may hold an unescaped @, /, ? or #.
_URL_PARTS = re.compile(
    r"(?s)(?P<scheme>[\w+.-]+://)(?P<login>.*@)?(?P<location>[^?#]*)(?P<query>\?[^#]*)?(?P<fragment>#.*)?"
)
_ASSIGNED_NAME = re.compile(r"""(?<![\w.-])([\w.-]+)["']?(?:\s*=\s*|:\s+|(?<=["']):)""")
# A value ends only at the next assignment, because a password may hold a space, &, ; or #.
_NEXT_ASSIGNMENT = re.compile(r"[\s&;]+[\w .-]+=(?!=|$)")
_AUTHORIZATION_VALUE = re.compile(r"(?i)\b(?:bearer\s+(\S+)|basic\s+([\w+/]{12,}=*))")
_MIN_SUBSTRING_LENGTH = 4  # A shorter secret is replaced only as a whole word, since it occurs inside ordinary words.


def redact_url(source: str) -> str:
    """Return a URL without its login and parameters, and any other text unchanged.

    The fragment is kept where it can name a table or a sheet.
    """
    url = _URL_PARTS.fullmatch(source)
    if url is None:
        return source
    _, separator, name = (url["fragment"] or "").rpartition("#")
    is_web_credential = url["scheme"].lower().startswith("http") and list_assigned_secrets(url["query"] or "")
    fragment = "" if re.search("[=&]", name) or is_web_credential else separator + name
    login = url["login"] or ""
    if url["scheme"].startswith("sqlite:"):
        return re.sub(r"(?s)\?.*", lambda _: fragment, source)
    if re.search(r"(?s)[?;#].*=", login):
        return url["scheme"] + "..."  # The @ may end a password or be part of a parameter, so neither side is safe.
    host, slash, path = re.sub(r"(?s);[\w .-]+=.*", "", url["location"]).partition("/")
    return url["scheme"] + re.sub(r":(?!\d+$)[^\]]*$", "", host) + slash + path + fragment


def redact_url_strictly(source: str) -> str:
    """As `redact_url`, but also drop a fragment that may be the end of a password in a parameter."""
    name = redact_url(source)
    return name.partition("#")[0] if any("#" in value for value in list_assigned_secrets(source)) else name


def get_url_password(source: str) -> str:
    url = _URL_PARTS.fullmatch(source)
    return (url["login"] or "").removesuffix("@").partition(":")[2] if url else ""


def list_assigned_secrets(text: str) -> list[str]:
    """Return the values that `text` assigns to secret names, and those of Authorization headers."""
    return [text[start:end] for start, end in _find_secret_spans(text)]


def _find_secret_spans(text: str) -> list[tuple[int, int]]:
    spans = [match.span(match.lastindex or 0) for match in _AUTHORIZATION_VALUE.finditer(text)]
    for assignment in _ASSIGNED_NAME.finditer(text):
        if is_secret_name(assignment[1]):
            following = _NEXT_ASSIGNMENT.search(text, assignment.end())
            spans.append((assignment.end(), following.start() if following else len(text)))
    return sorted((start, end) for start, end in spans if start < end)


def redact_urls(text: str) -> str:
    return URL_PATTERN.sub(lambda url: redact_url_strictly(url[0]), text)


def redact_setting(name: str, value: str) -> str:
    """Return the mask if `name` is a secret's, and otherwise `value` without the credentials in it."""
    if is_secret_name(name):
        return MASK
    value = redact_url_strictly(value) if get_url_password(value) else redact_urls(value)
    spans = _find_secret_spans(value)
    # Everything from the first secret on is dropped: where an unquoted password ends is a guess.
    return value[: spans[0][0]] + MASK if spans else value


def redact_source_secrets(text: str, source: str) -> str:
    """Remove from `text`, a library's error message, every part of the login and parameters of the URL `source`."""
    url = _URL_PARTS.fullmatch(source)
    if url is None:
        return text
    passwords = [get_url_password(source), *list_assigned_secrets(source)]
    parts = [*passwords, *(part for password in passwords for part in re.split(r"[@/:?#&]", password))]
    parts += re.findall(r"=([^&#]+)", source.partition("?")[2])
    parts += re.findall(r":(?!\d+(?:/|$))([^/\]]+)(?:/|$)", url["location"])
    for secret in sorted({form for part in parts for form in (part, unquote(part)) if form}, key=len, reverse=True):
        boundary = "" if len(secret) >= _MIN_SUBSTRING_LENGTH else r"\b"
        text = re.sub(f"{boundary}{re.escape(secret)}{boundary}", MASK, text)
    return text
