"""The secrets of the current run. Every error, terminal line and result passes through its `Redactor`."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import PurePath
from urllib.parse import quote, unquote

from vintagecheck.model.redaction import (
    MASK,
    URL_PATTERN,
    get_url_password,
    list_assigned_secrets,
    redact_setting,
    redact_url,
    redact_url_strictly,
)
from vintagecheck.model.secret_names import is_secret_name

SECRET_VARIABLES = ("VINTAGECHECK_API_TOKEN", "VINTAGECHECK_DB_PASSWORD", "PGPASSWORD")
# A secret that could be an ordinary word or number, such as "postgres" or "2024", is not masked in results,
# except in its URL or setting. That would corrupt the data's own text, and reveal the secret by the gaps.
MIN_MIXED_SECRET_LENGTH = 6  # For letters mixed with digits or symbols.
MIN_PLAIN_SECRET_LENGTH = 16  # For any other text.
MIN_MESSAGE_SECRET_LENGTH = 5  # In a message, a shorter one is likelier to be a line number or a short word.


@dataclass(frozen=True, repr=False)
class Redactor:
    """Replaces exact strings, so text that only resembles a credential is left unchanged."""

    data_replacements: Mapping[str, str] = field(default_factory=dict)
    message_replacements: Mapping[str, str] = field(default_factory=dict)
    """Applied only to errors and logs, which may quote an argument."""
    message_words: Sequence[str] = ()
    """The secrets that could be ordinary words. They are masked only in errors and logs, as whole words."""

    def redact_data(self, text: str) -> str:
        return _replace_longest_first(text, self.data_replacements)

    def redact_message(self, text: str) -> str:
        text = _replace_longest_first(text, {**self.data_replacements, **self.message_replacements})
        for word in self.message_words:
            text = re.sub(rf"(?<!\w){re.escape(word)}(?!\w)", MASK, text)
        return text


_run_redactor = ContextVar[Redactor]("run_redactor")


def get_run_redactor() -> Redactor:
    return _run_redactor.get(Redactor())


def register_run_secrets(options: Mapping[str, object]) -> None:
    """Start a run: replace the current context's redactor with one for `options`, the arguments by name."""
    variables = [*SECRET_VARIABLES, *(str(value) for name, value in options.items() if name.endswith("token_env"))]
    secrets = [os.environ.get(variable, "").strip() for variable in variables]
    meta = options.get("meta")
    arguments = list(_list_strings(options.values()))
    for name, value in meta.items() if isinstance(meta, Mapping) else ():
        secrets += [str(value)] if is_secret_name(str(name)) else list_assigned_secrets(str(value))
        arguments.append(str(value))
    _run_redactor.set(build_redactor(arguments, secrets))


def build_redactor(arguments: Iterable[str], secrets: Iterable[str] = ()) -> Redactor:
    """Return a redactor for `secrets`, and for the credentials inside `arguments`."""
    secrets = list(secrets)
    data_replacements: dict[str, str] = {}
    message_replacements: dict[str, str] = {}
    for argument in arguments:
        if (redacted := redact_setting("", argument)) != argument:
            message_replacements |= dict.fromkeys(_list_spellings(argument), redacted)
        if (match := URL_PATTERN.search(argument)) and (url := argument[match.start() :]) != redact_url(url):
            password = get_url_password(url)
            secrets += [password, *list_assigned_secrets(url)]
            data_replacements |= {url: redact_url(url)} | ({f":{password}@": f":{MASK}@"} if password else {})
            message_replacements |= dict.fromkeys([*_list_spellings(url), redact_url(url)], redact_url_strictly(url))
    for secret in filter(_is_distinctive, secrets):
        data_replacements |= dict.fromkeys((secret, unquote(secret), quote(secret, safe=""), repr(secret)[1:-1]), MASK)
    words = [secret for secret in secrets if len(secret) >= MIN_MESSAGE_SECRET_LENGTH and not _is_distinctive(secret)]
    return Redactor(_drop_identities(data_replacements), _drop_identities(message_replacements), words)


def _list_strings(values: Iterable[object]) -> Iterator[str]:
    for value in values:
        if isinstance(value, str | PurePath):
            yield str(value)
        elif isinstance(value, list | tuple):
            yield from _list_strings(value)


def _list_spellings(argument: str) -> list[str]:
    """Return `argument` as given, as `repr` escapes it, and as a path, which collapses the // of a URL."""
    return [argument, repr(argument)[1:-1], str(PurePath(argument))]


def _is_distinctive(secret: str) -> bool:
    is_mixed = bool(re.search(r"[^\W\d_]", secret) and re.search(r"\d|[^\w .-]", secret))
    return len(secret) >= (MIN_MIXED_SECRET_LENGTH if is_mixed else MIN_PLAIN_SECRET_LENGTH)


def _drop_identities(replacements: Mapping[str, str]) -> dict[str, str]:
    return {original: redacted for original, redacted in replacements.items() if original != redacted}


def _replace_longest_first(text: str, replacements: Mapping[str, str]) -> str:
    for original in sorted(replacements, key=len, reverse=True):
        text = text.replace(original, replacements[original])
    return text
