"""The report formats: how each is written, and how an earlier report is told from a data file."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import polars as pl

from vintagecheck.model.errors import InputError, format_suggestion
from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.files import check_destination

_SIGNATURE_BYTES = 256  # Covers the first fields of a JSON report and the header of a CSV report.
_ROW_REPORT_COLUMNS = ["key", "level", "variable", "old", "new", "check", "severity", "cause"]
_JSON_SIGNATURE = re.compile(rb'\s*\{\s*"format":\s*\d+,\s*"command":')
_WORKBOOK_SHEETS = {"Summary", "Settings"}


def _read_signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_SIGNATURE_BYTES)


def _is_json_report(path: Path) -> bool:
    return bool(_JSON_SIGNATURE.match(_read_signature(path)))


def _is_csv_report(path: Path) -> bool:
    return _read_signature(path).startswith(",".join(_ROW_REPORT_COLUMNS).encode())


def _is_parquet_report(path: Path) -> bool:
    try:
        names = pl.scan_parquet(path, glob=False).collect_schema().names()
    except pl.exceptions.PolarsError:
        return False
    return names[: len(_ROW_REPORT_COLUMNS)] == _ROW_REPORT_COLUMNS


def _is_workbook_report(path: Path) -> bool:
    import fastexcel

    try:
        return set(fastexcel.read_excel(path).sheet_names) >= _WORKBOOK_SHEETS
    except fastexcel.FastExcelError:
        return False


@dataclass(frozen=True)
class ReportFormat:
    module_name: str
    """Imported on use, so that a run loads only the libraries of the formats that it writes."""
    function_name: str = "render"
    lists_rows: bool = False
    """Whether it holds only rows. Its function then streams to a path; any other returns bytes."""
    is_public: bool = False
    """Whether it is meant for CI logs and pull requests, and so omits rows' keys and values by default."""
    is_report: Callable[[Path], bool] = lambda _: True
    """Tells an earlier report from a data file, for the formats that data comes in."""

    def load_writer(self) -> Callable[..., Any]:
        return getattr(import_module(f"vintagecheck.reports.{self.module_name}"), self.function_name)

    def write(self, outcome: Outcome, path: Path) -> None:
        function = self.load_writer()
        if self.lists_rows:
            function(outcome, path)
        else:
            path.write_bytes(function(outcome))


REPORT_FORMATS = {
    ".json": ReportFormat("json_report", "render_json", is_report=_is_json_report),
    ".xlsx": ReportFormat("xlsx", is_report=_is_workbook_report),
    ".html": ReportFormat("html"),
    ".md": ReportFormat("markdown", is_public=True),
    ".xml": ReportFormat("junit", is_public=True),
    ".csv": ReportFormat("rows", "write", lists_rows=True, is_report=_is_csv_report),
    ".parquet": ReportFormat("rows", "write", lists_rows=True, is_report=_is_parquet_report),
}


def get_report_format(path: Path) -> ReportFormat:
    suffix = path.suffix.lower()
    if suffix not in REPORT_FORMATS:
        raise InputError(f"{path}: the extension names no report format. {format_suggestion(suffix, REPORT_FORMATS)}")
    return REPORT_FORMATS[suffix]


def is_earlier_report(path: Path) -> bool:
    try:
        return path.is_file() and get_report_format(path).is_report(path)
    except OSError:
        return False


def check_report_destination(path: Path, input_paths: Iterable[Path], overwrite: bool) -> None:
    """Raise InputError unless a report may be written to `path`. `overwrite` never permits replacing an input."""
    check_destination(path, input_paths)
    get_report_format(path)
    if not overwrite and path.exists() and path.stat().st_size and not is_earlier_report(path):
        raise InputError(
            f"{path} exists and is not a vintagecheck report. Choose another name, or add --overwrite to replace it."
        )
