"""What every command returns."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path

from vintagecheck.model.outcome import Outcome
from vintagecheck.model.redacted_values import redact_value
from vintagecheck.model.redaction import redact_setting
from vintagecheck.model.redactor import Redactor, get_run_redactor, register_run_secrets
from vintagecheck.readers.formats.json_records import parse_documents
from vintagecheck.readers.opening import read_text
from vintagecheck.reports import files, json_report
from vintagecheck.reports.formats import check_report_destination, get_report_format
from vintagecheck.reports.terminal import format_summary
from vintagecheck.workflows.input_paths import list_input_paths


@dataclass(frozen=True, repr=False, eq=False)
class Result(Outcome):
    """An outcome without the run's secrets. Every report format, and the store, reads it."""

    input_paths: list[Path] = field(default_factory=list)
    """The files that no report may replace."""
    error_messages: list[str] = field(default_factory=list)
    """Why tables could not be compared. Unlike `input_errors`, they survive `remove_examples`; no report has them."""
    redactor: Redactor = field(default_factory=get_run_redactor)

    def __post_init__(self) -> None:
        meta = {name: redact_setting(str(name), str(value)) for name, value in self.manifest.get("meta", {}).items()}
        object.__setattr__(self, "manifest", self.manifest | {"meta": meta})
        if self.redactor.data_replacements:
            for name in (outcome_field.name for outcome_field in fields(Outcome)):
                object.__setattr__(self, name, redact_value(getattr(self, name), self.redactor))

    def write(self, path: str | os.PathLike[str], examples: bool | None = None, *, overwrite: bool = False) -> None:
        """Write a report, in the format that the extension names.

        Rows' keys and values are omitted from Markdown and JUnit unless `examples` is true, and from all if false.
        An existing data file is replaced only if `overwrite` is true, and an input never.
        """
        path = Path(path)
        report_format = get_report_format(path)
        check_report_destination(path, self.input_paths, overwrite)
        shows_examples = not report_format.is_public if examples is None else examples
        with files.replace_atomically(path) as temporary:
            report_format.write(self if shows_examples else self.remove_examples(), temporary)

    def _repr_html_(self) -> str:
        from vintagecheck.reports.html import render_notebook_view

        return render_notebook_view(self)

    def __repr__(self) -> str:
        return format_summary(self)

    def __bool__(self) -> bool:
        """So that `assert compare(...)` cannot pass on a failed gate."""
        return self.passed


def load(path: str | os.PathLike[str]) -> Result:
    """Reopen a JSON report, without the data."""
    name = os.fspath(path)
    register_run_secrets({"report": name})
    values = json_report.parse_report(name, parse_documents(name, read_text(name))[0])
    values["input_paths"] = input_paths = list_input_paths([name])
    values["tables"] = {key: Result(**vars(table), input_paths=input_paths) for key, table in values["tables"].items()}
    return Result(**values)
