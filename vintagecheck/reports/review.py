"""Review in a workbook: the report that it embeds, and the decisions that a reviewer entered."""

import base64
import os
import warnings
import zlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import openpyxl
import orjson
import polars as pl
from openpyxl.utils.exceptions import InvalidFileException

from vintagecheck.model.errors import InputError, summarize_error
from vintagecheck.model.finding import Finding
from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.json_report import parse_report, render_json
from vintagecheck.reports.overview import sanitize_text
from vintagecheck.reports.sheets import escape_cell_text

type TextRows = list[list[str]]

REPORT_SHEET = "vintagecheck report"
FINDINGS_SHEET = "Findings"
ID_COLUMN, DECISION_COLUMN, REASON_COLUMN = "id", "decision", "reason"
ACCEPT = "accept"
MAX_REPORT_BYTES = 2**29  # Bounds the memory that decompression of an untrusted workbook can take.
_CHUNK_LENGTH = 32_000  # Base64 characters in a cell, which holds 32,767.
_REWRITE_REMEDY = "Write the workbook again with -o FILE.xlsx, and enter the decisions there."


def encode_report(outcome: Outcome) -> list[str]:
    """Return the cells of REPORT_SHEET: the JSON report without metrics and plots, compressed, in Base64."""
    tables = {name: replace(table, metrics=pl.DataFrame(), plots={}) for name, table in outcome.tables.items()}
    report = render_json(replace(outcome, metrics=pl.DataFrame(), plots={}, tables=tables))
    text = base64.b64encode(zlib.compress(report, zlib.Z_BEST_SPEED)).decode()
    return [text[start : start + _CHUNK_LENGTH] for start in range(0, len(text), _CHUNK_LENGTH)]


def read_review(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the workbook's outcome fields, as `parse_report` does, and the reason for each accepted finding id."""
    name = os.fspath(path)
    report_rows, finding_rows = _read_sheets(name, (REPORT_SHEET, FINDINGS_SHEET))
    fields = parse_report(name, _decode_report(name, report_rows))
    return fields, _parse_decisions(name, finding_rows, fields["findings"])


def _read_sheets(name: str, titles: Sequence[str]) -> list[TextRows]:
    try:
        with (
            # openpyxl warns about each extension that Excel adds and that it does not read.
            warnings.catch_warnings(action="ignore", category=UserWarning),
            Path(name).open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            for title in titles:
                if title not in book.sheetnames:
                    raise InputError(f"{name} has no sheet {title!r}, which accept needs. {_REWRITE_REMEDY}")
            return [_read_text_rows(book[title]) for title in titles]
    # The XML parsers raise subclasses of SyntaxError.
    except (OSError, BadZipFile, InvalidFileException, KeyError, ValueError, SyntaxError, zlib.error) as error:
        raise InputError(f"{name} cannot be read as an .xlsx workbook: {summarize_error(error)}.") from None


def _read_text_rows(sheet: Any) -> TextRows:
    # Some programs record wrong dimensions, which would drop rows.
    sheet.reset_dimensions()
    return [["" if value is None else str(value) for value in row] for row in sheet.iter_rows(values_only=True)]


def _decode_report(name: str, rows: TextRows) -> Any:
    try:
        compressed = base64.b64decode("".join(row[0] for row in rows if row), validate=True)
        decompressor = zlib.decompressobj()
        report = decompressor.decompress(compressed, MAX_REPORT_BYTES)
        if not decompressor.eof:
            raise ValueError(f"it is truncated, or larger than {MAX_REPORT_BYTES:,} bytes")
        return orjson.loads(report)
    except (ValueError, zlib.error) as error:
        raise InputError(
            f"{name}: the hidden sheet {REPORT_SHEET!r} is damaged ({summarize_error(error)}). {_REWRITE_REMEDY}"
        ) from None


def _parse_decisions(name: str, rows: TextRows, findings: Iterable[Finding]) -> dict[str, str]:
    header_index, column_indices = _find_header(name, rows)
    ids_by_text = _index_finding_ids(findings)
    reasons: dict[str, str] = {}
    for row_number, row in enumerate(rows[header_index + 1 :], start=header_index + 2):
        id_text, decision, reason = (row[index].strip() if index < len(row) else "" for index in column_indices)
        if not decision:
            continue
        location = f"{name}, sheet {FINDINGS_SHEET}, row {row_number}"
        if decision.casefold() != ACCEPT:
            raise InputError(f"{location}: the decision {decision!r} is unknown. Choose {ACCEPT!r}, or leave it empty.")
        if not reason:
            raise InputError(
                f"{location}: the decision has no reason. Say why the change is right in {REASON_COLUMN!r}."
            )
        if len(matches := ids_by_text.get(id_text, ())) != 1:
            raise InputError(f"{location}: the id {id_text!r} does not identify one finding. {_REWRITE_REMEDY}")
        reasons |= dict.fromkeys(matches, reason)
    return reasons


def _find_header(name: str, rows: TextRows) -> tuple[int, list[int]]:
    """Return the header's row index and the review columns' indices. A reviewer may have inserted rows or columns."""
    required = ID_COLUMN, DECISION_COLUMN, REASON_COLUMN
    for row_index, row in enumerate(rows):
        header = [cell.strip().casefold() for cell in row]
        if all(header.count(column) == 1 for column in required):
            return row_index, [header.index(column) for column in required]
    raise InputError(
        f"{name}: the sheet {FINDINGS_SHEET} needs exactly one column each named {', '.join(required)}. Restore them."
    )


def _index_finding_ids(findings: Iterable[Finding]) -> dict[str, set[str]]:
    """Map each id's cell text to the id. The text is escaped as written, and unescaped once a spreadsheet saves it."""
    ids_by_text: dict[str, set[str]] = {}
    for finding in findings:
        for text in (escape_cell_text(finding.id), sanitize_text(finding.id)):
            ids_by_text.setdefault(text.strip(), set()).add(finding.id)
    return ids_by_text
