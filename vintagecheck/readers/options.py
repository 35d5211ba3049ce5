"""How to read an input. Everything left unset is inferred from the input itself."""

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

from vintagecheck.model.errors import InputError
from vintagecheck.model.option import Group, Kind, Option

DEFAULT_MEMORY = "2GB"
MIN_MEMORY_BYTES = 2**20
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_reading = partial(Option, Group.READING, per_input=True)
_api = partial(Option, Group.API, per_input=True)


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    """The reading options that a user can set."""

    encoding: Annotated[str | None, _reading("NAME", "The text encoding, if not UTF-8, UTF-16 or Windows-1252.")] = None
    delimiter: Annotated[str | None, _reading("CHAR", "The field delimiter, or the word tab.")] = None
    decimal: Annotated[str | None, _reading(".|,", "The decimal separator.")] = None
    header_row: Annotated[int | None, _reading("LINE", "The line number of the header, from 1.", Kind.INTEGER)] = None
    null: Annotated[Sequence[str], _reading("TEXT", "An additional marker for a missing value.", Kind.LIST)] = ()
    date_order: Annotated[str | None, _reading("dmy|mdy", "How to read a date such as 01/02/2024.")] = None
    query: Annotated[
        str | None, _reading("SQL", "The query, or a .sql file, for a database URL without #table.", Kind.QUERY)
    ] = None
    records: Annotated[str | None, _api("PATH", "The field of a response with the records, such as data.items.")] = None
    next_field: Annotated[str | None, _api("PATH", "The field of a response with the next page, or none.")] = None
    cursor_param: Annotated[str | None, _api("NAME", "The URL parameter for cursor paging.")] = None
    offset_param: Annotated[str | None, _api("NAME", "The URL parameter for offset paging.")] = None
    token_env: Annotated[
        str | None, _api("NAME", "The environment variable with the token. Default: VINTAGECHECK_API_TOKEN.")
    ] = None
    token_header: Annotated[str | None, _api("NAME", "The header for the token, if not Authorization: Bearer.")] = None
    timeout: Annotated[float | None, _api("SECONDS", "The timeout of a request. Default: 30.", Kind.NUMBER)] = None
    memory: Annotated[
        str | int | None, Option(Group.RESOURCES, "SIZE", f"The approximate memory budget. Default: {DEFAULT_MEMORY}.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class ReadOptions(ReadingOptions):
    """The user's options for one input, validated, and what the workflow requires of its reader."""

    shared: bool = False
    """Whether other machines will read the table's columns."""
    sends_token: bool = True
    window: Mapping[str, str] = field(default_factory=dict)
    """The values of {from} and {to} in a URL."""
    identifiers: Sequence[str] = ()
    """Columns that locate the header, and that must keep their spelling."""
    all_text: bool = False
    """Whether every cell of a text file must keep its spelling."""
    categorical: Sequence[str] = ()
    """Identifiers that repeat, as in long format. A delimited file stores them in a quarter of the memory."""
    verbatim: bool = False
    """Whether the rows will be written out again, so that those of JSON and SQL must keep their types."""

    def __post_init__(self) -> None:
        if isinstance(self.null, str):
            object.__setattr__(self, "null", (self.null,))
        if self.encoding is not None:
            _validate_encoding(self.encoding)
        if self.delimiter is not None:
            object.__setattr__(self, "delimiter", _parse_delimiter(self.delimiter))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal {self.decimal!r} must be '.' or ','.")
        if self.header_row is not None and self.header_row < 1:
            raise InputError("--header-row counts lines from 1.")
        if self.memory_bytes < MIN_MEMORY_BYTES:
            raise InputError(f"--memory {self.memory} must be a size of 1MB or more, such as 500MB or 4GB.")
        if self.timeout is not None and not self.timeout > 0:
            raise InputError("--timeout must be above 0 seconds.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"--date-order {self.date_order!r} must be dmy or mdy.")

    @property
    def memory_bytes(self) -> float:
        size = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?", str(self.memory or DEFAULT_MEMORY).strip().lower())
        return float(size[1]) * 1024 ** " kmgt".index(size[2] or " ") if size else 0


def _validate_encoding(encoding: str) -> None:
    try:
        codecs.encode("", encoding).decode(encoding)
    except LookupError, TypeError, AttributeError:
        raise InputError(f"--encoding {encoding!r} is unknown. Try utf-8, utf-16 or cp1250.") from None


def _parse_delimiter(text: str) -> str:
    delimiter = _DELIMITER_NAMES.get(text, text)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise InputError(f"--delimiter {text!r} must be one ASCII character, or the word tab.")
    return delimiter
