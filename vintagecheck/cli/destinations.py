"""The report files of a command: validated before the run, and marked as stale if it fails."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from vintagecheck.cli.console import print_error
from vintagecheck.model.errors import InputError
from vintagecheck.workflows.input_paths import list_input_paths

STALE_SUFFIX = ".stale"


@dataclass(frozen=True)
class Destinations:
    paths: Sequence[Path]
    prints_json: bool
    examples: bool | None
    overwrite: bool
    input_paths: Sequence[Path]

    @classmethod
    def from_options(cls, options: Mapping[str, Any], inputs: Iterable[object]) -> Self:
        """No report may replace a file that `inputs` or another of `options` names."""
        outputs = options.get("output", ())
        return cls(
            paths=[Path(output) for output in outputs if output != "-"],
            prints_json="-" in outputs,
            examples=options.get("examples"),
            overwrite=options.get("overwrite", False),
            input_paths=list_input_paths([*inputs, *options.values()]),
        )

    def validate(self) -> None:
        from vintagecheck.reports.formats import check_report_destination, get_report_format

        for path in self.paths:
            check_report_destination(path, self.input_paths, self.overwrite)
            if self.examples is False and get_report_format(path).lists_rows:
                raise InputError(f"{path} would hold only rows' keys and values. Remove it, or --no-examples.")

    @contextmanager
    def preload_writers(self) -> Iterator[None]:
        """Import the writers' libraries on another thread, while the run is inside polars and numpy."""
        from vintagecheck.reports.formats import get_report_format

        # A failed import is raised again when the report is written.
        with ThreadPoolExecutor(1) as pool:
            for path in self.paths:
                pool.submit(get_report_format(path).load_writer)
            yield

    @contextmanager
    def mark_stale_on_failure(self) -> Iterator[list[Path]]:
        """Yield a list for the paths that get written. On an exception, rename the earlier reports at the others."""
        written_paths: list[Path] = []
        try:
            yield written_paths
        except BaseException:
            for path in self.paths:
                if path not in written_paths:
                    self._mark_stale(path)
            raise

    def _mark_stale(self, path: Path) -> None:
        from vintagecheck.reports.files import check_destination
        from vintagecheck.reports.formats import is_earlier_report

        # The run's own error is the one to report.
        with suppress(InputError, OSError):
            check_destination(path, self.input_paths)
            if is_earlier_report(path):
                stale_path = path.replace(path.with_name(path.name + STALE_SUFFIX))
                print_error(f"{path} is from an earlier run, and was renamed to {stale_path}.")
