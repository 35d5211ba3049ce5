"""`InputError`, the only exception that users are meant to see, and parts of its messages."""

from collections.abc import Iterable
from difflib import get_close_matches

from vintagecheck.model.redactor import get_run_redactor

# These limits keep a message within a few terminal lines.
MAX_CHOICE_COUNT = 12
MAX_CHOICE_LENGTH = 60
MAX_SUMMARY_LENGTH = 300


class InputError(Exception):
    """A command, settings file or input cannot be used. The message names the location, cause and remedy."""

    def __init__(self, message: str = "") -> None:
        super().__init__(get_run_redactor().redact_message(message))


class MultipleTablesError(InputError):
    """An input holds several tables where one is needed. `compare` and `init` then read it as a release."""


def find_nearest_name(name: str, known: Iterable[str]) -> str | None:
    names_by_folded_name = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(name.casefold(), names_by_folded_name, n=1)
    return names_by_folded_name[matches[0]] if matches else None


def format_suggestion(name: str, known: Iterable[str]) -> str:
    """Return the remedy for an unknown `name`: the nearest of `known`, or else a list of them."""
    names = list(known)
    if nearest_name := find_nearest_name(name, names):
        return f"Did you mean {nearest_name!r}?"
    if not names:
        return "There is none to choose from."
    choices = ", ".join(choice[:MAX_CHOICE_LENGTH] for choice in names[:MAX_CHOICE_COUNT])
    return f"Choose from: {choices}{', ...' if len(names) > MAX_CHOICE_COUNT else '.'}"


def summarize_error(error: BaseException) -> str:
    """Return the first line of a library's error message. It is redacted first, as truncation could split a secret."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    lines = get_run_redactor().redact_message(text).strip().splitlines() or [type(error).__name__]
    return lines[0][:MAX_SUMMARY_LENGTH].rstrip(".")
