"""JSON and JSON Lines."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from vintagecheck.model.errors import InputError
from vintagecheck.readers import limits
from vintagecheck.readers.frames import build_series
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.stream import Stream
from vintagecheck.readers.table import InMemory, Table


def read_json(stream: Stream, options: ReadOptions) -> Table:
    documents = parse_documents(stream.name, stream.read_text(options.encoding))
    return _build_table(stream, documents if len(documents) > 1 else find_records(stream.name, documents[0]), options)


def read_json_lines(stream: Stream, options: ReadOptions) -> Table:
    """Like `read_json`, except that a single object is a record and never a wrapper of records."""
    documents = parse_documents(stream.name, stream.read_text(options.encoding))
    are_records = len(documents) > 1 or isinstance(documents[0], dict)
    return _build_table(stream, documents if are_records else find_records(stream.name, documents[0]), options)


def _build_table(stream: Stream, records: list[Any], options: ReadOptions) -> Table:
    header, columns = convert_records_to_columns(stream.name, records, options)
    return Table(
        stream.name,
        header,
        len(records),
        InMemory(columns),
        options,
        {"format": "json", **stream.identify(), **stream.facts},
        paths=stream.paths,
        records=records if options.verbatim else None,
    )


def parse_documents(name: str, text: str) -> list[Any]:
    """Return every JSON value in `text`. The standard parser keeps each digit of a long integer."""
    decoder, position = json.JSONDecoder(), 0
    documents: list[Any] = []
    match_whitespace = json.decoder.WHITESPACE.match  # type: ignore[attr-defined]
    try:
        while (position := match_whitespace(text, position).end()) < len(text) or not documents:
            document, position = decoder.raw_decode(text, position)
            documents.append(document)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: the JSON is truncated or malformed ({error.msg}).") from None
    except RecursionError:
        raise _build_depth_error(name) from None
    except ValueError:
        raise InputError(f"{name} has a number with thousands of digits. Write it as text.") from None
    return documents


def find_records(name: str, document: Any) -> list[Any]:
    """Return the rows of a list of objects, of an object that wraps one such list, or of an object of columns."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise InputError(f"{name} holds a single value, not a list of records.")
    header, rows = document.get("columns"), document.get("data")
    is_split = isinstance(header, list) and isinstance(rows, list)
    if is_split and all(isinstance(row, list) and len(row) == len(document["columns"]) for row in document["data"]):
        return [dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]]
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    record_keys = [key for key, value in lists.items() if value and isinstance(value[0], dict)]
    if len(record_keys) > 1:
        raise InputError(
            f"{name} holds several lists of records ({', '.join(record_keys)}). Save the one to check alone."
        )
    if record_keys:
        return lists[record_keys[0]]
    if lists and len(lists) == len(document) and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    values = list(document.values())
    if values and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        return [{column: cells[row] for column, cells in document.items()} for row in values[0]]
    return [document]


def convert_records_to_columns(
    name: str, records: list[Any], options: ReadOptions
) -> tuple[list[str], list[pl.Series]]:
    """Return the header and the columns of `records`. Nested objects give dotted names."""
    for record_number, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise InputError(f"{name}: record {record_number} is not an object with named fields.")
    if not records:
        # An empty list has no header, and is still a table with no rows.
        header = list(dict.fromkeys(options.identifiers))
        return header, [build_series([]) for _ in header]
    fields = [(field, build_series(values)) for field, values in _Flattener(name).iterate_fields(records, "", 1)]
    return [field for field, _ in fields], [column for _, column in fields]


@dataclass
class _Flattener:
    """Turns records into columns, and applies the limits to the totals over all nesting levels."""

    name: str
    cell_count: int = 0
    value_count: int = 0

    def iterate_fields(self, records: list[Any], prefix: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
        if depth > limits.JSON_DEPTH:
            raise _build_depth_error(self.name)
        keys: dict[str, Any] = {}
        for record in records:
            keys.update(record)
        limits.check_width(self.name, len(keys))
        self.cell_count += len(keys) * len(records)
        self.value_count += sum(map(len, records))
        limits.check_density(self.name, self.cell_count, self.value_count, "Give its records the same field names.")
        for key in keys:
            values = [record.get(key) for record in records]
            if set(map(type, values)) - {type(None)} == {dict}:
                yield from self.iterate_fields([value or {} for value in values], f"{prefix}{key}.", depth + 1)
            else:
                yield prefix + key, values


def _build_depth_error(name: str) -> InputError:
    return InputError(f"{name} is nested deeper than the limit of {limits.JSON_DEPTH} levels. Flatten its records.")
