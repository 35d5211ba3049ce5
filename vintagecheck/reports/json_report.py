"""The JSON report: serialization and parsing."""

import io
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import orjson
import polars as pl

from vintagecheck.model.errors import InputError, summarize_error
from vintagecheck.model.finding import Example, Finding, Rank, Skipped
from vintagecheck.model.outcome import Outcome

FORMAT_VERSION = 1
_FINDING_FIELDS = [
    field.name for field in fields(Finding) if field.name not in ("summary", "detail", "rows", "sampled")
]


def render_json(outcome: Outcome, name: str | None = None) -> bytes:
    """`name` is given for an element of `tables`."""
    findings = [
        {name: getattr(finding, name) for name in _FINDING_FIELDS}
        | {"message": finding.message, "summary": finding.summary}
        for finding in outcome.findings
    ]
    header = ({} if name is None else {"name": name}) | {
        "format": FORMAT_VERSION,
        "command": outcome.command,
        "verdict": outcome.verdict,
        "fail_on": outcome.fail_on,
    }
    # One record per line, for grep and diff. The patterns cannot match inside a string, where quotes are escaped.
    arrays: dict[str, Iterable[bytes]] = {
        "findings": [_serialize_value(findings)[1:-1].replace(b',{"check"', b',\n{"check"')],
        "ranking": [_serialize_value(outcome.ranking)[1:-1].replace(b',{"variable"', b',\n{"variable"')],
        "metrics": map(_serialize_rows, outcome.metrics.iter_slices()),
        "skipped": [_serialize_value(outcome.skipped)[1:-1].replace(b',{"check"', b',\n{"check"')],
    }
    if outcome.tables:
        arrays["tables"] = (render_json(table, table_name).rstrip() for table_name, table in outcome.tables.items())
    document = io.BytesIO()
    document.write(b"{\n")
    for field, value in (header | {"rows": outcome.rows}).items():
        document.write(b'"%b": %b,\n' % (field.encode(), _serialize_value(value)))
    for field, parts in arrays.items():
        document.write(b'"%b": [\n' % field.encode())
        document.writelines(b",\n" + part if index else part for index, part in enumerate(parts))
        document.write(b"\n],\n")
    manifest = orjson.dumps(outcome.manifest, option=orjson.OPT_INDENT_2, default=str)
    document.write(b'"manifest": %b,\n"plots": %b,\n' % (manifest, _serialize_value(outcome.plots)))
    document.write(b'"sketches": %b\n}\n' % _serialize_value(outcome.sketches))
    return document.getvalue()


def _serialize_rows(frame: pl.DataFrame) -> bytes:
    lines = io.BytesIO()
    frame.write_ndjson(lines)
    lines.truncate(lines.tell() - 1)
    return lines.getvalue().replace(b"\n", b",\n")


def _serialize_value(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY, default=str)


def parse_report(name: str, document: Any) -> dict[str, Any]:
    """Return the fields of an Outcome from `document`, the parsed JSON of the file `name`."""
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise InputError(f"{name} is not a vintagecheck report. Give a file written with -o FILE.json.")
    if document["format"] > FORMAT_VERSION:
        raise InputError(
            f"{name} has format {document['format']}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade vintagecheck."
        )
    try:
        return {
            **{field: document[field] for field in ("command", "fail_on", "rows", "manifest", "plots", "sketches")},
            "metrics": pl.DataFrame(document["metrics"], infer_schema_length=None),
            "findings": [_parse_finding(record) for record in document["findings"]],
            "ranking": [Rank(**record) for record in document["ranking"]],
            "skipped": [Skipped(**record) for record in document["skipped"]],
            "tables": {table["name"]: Outcome(**parse_report(name, table)) for table in document.get("tables", ())},
        }
    except (KeyError, TypeError, AttributeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name} is a damaged report ({summarize_error(error)}). Write it again.") from None


def _parse_finding(record: dict[str, Any]) -> Finding:
    values = {name: record[name] for name in _FINDING_FIELDS if name in record}
    values |= {
        "examples": tuple(Example(**example) for example in record["examples"]),
        "related": tuple(record["related"]),
    }
    values["marks"] = tuple(record["marks"])
    detail = record["message"].removeprefix(record["summary"]).removeprefix(" ")
    return Finding(**values, summary=record["summary"], detail=detail)
