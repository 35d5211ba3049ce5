"""Bounds the memory of finished results, whose `Finding.rows` keep their tables alive."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import OffendingRows
from vintagecheck.workflows.result import Result

BYTES_PER_CELL = 8
RETAINED_MEMORY_SHARE = 0.25  # The rest of the budget is for the table that is being compared.


class RetentionBudget:
    """Results keep their tables while the budget lasts. The others compare again when a report lists their rows."""

    def __init__(self, memory_bytes: float, rerun: Callable[[str], Result]) -> None:
        self._remaining_bytes = memory_bytes * RETAINED_MEMORY_SHARE
        self._rerun = lru_cache(maxsize=1)(rerun)

    def limit_result(self, name: str, result: Result) -> Result:
        # A result with tables has had a budget of its own.
        if result.tables or not any(finding.rows for finding in result.findings):
            return result
        sources = result.manifest["inputs"].values()
        byte_count = sum(source["rows"] * source["columns"] for source in sources) * BYTES_PER_CELL
        if byte_count <= self._remaining_bytes:
            self._remaining_bytes -= byte_count
            return result
        hashes = _list_hashes(result)
        findings = [
            replace(finding, rows=finding.rows and partial(self._load_rows, name, finding.id, hashes))
            for finding in result.findings
        ]
        return replace(result, findings=findings)

    def _load_rows(self, name: str, finding_id: str, expected_hashes: list[str]) -> OffendingRows:
        result = self._rerun(name)
        load_rows = next((finding.rows for finding in result.findings if finding.id == finding_id), None)
        if load_rows is None or _list_hashes(result) != expected_hashes:
            raise InputError(f"The table {name} or its settings changed after it was compared. Compare it again.")
        return load_rows()


def _list_hashes(result: Result) -> list[str]:
    return [source["hash"] for source in result.manifest["inputs"].values()]
