"""Runs a comparison, of one table or of a release, and applies a function to each measured table."""

from collections.abc import Callable
from dataclasses import dataclass

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.model.errors import InputError
from vintagecheck.model.redacted_values import redact_value
from vintagecheck.workflows.release.dispatch import run_request
from vintagecheck.workflows.release.request import Request
from vintagecheck.workflows.result import Result


@dataclass(frozen=True, repr=False)
class InspectedTable[T]:
    name: str | None
    """None for a single table."""
    result: Result
    value: T


def inspect_tables[T](request: Request, inspect: Callable[[Comparison], T]) -> tuple[Result, list[InspectedTable[T]]]:
    """Return the result and, in name order, the value of `inspect` for each table whose rows were paired."""
    values: dict[str | None, T] = {}

    def store_value(name: str | None, comparison: Comparison) -> None:
        values[name] = inspect(comparison)

    # Without a name of its own, each table of a release runs under the table's name.
    result = run_request(request.disable_writing().override(name=None, observe=store_value))
    results: dict[str | None, Result] = dict(sorted(result.tables.items())) or {None: result}
    if unpaired := [name for name, table in results.items() if table.manifest["settings"].get("unpaired")]:
        raise InputError(f"{unpaired[0] or 'The table'} is set to unpaired, and this command needs paired rows.")
    return result, [
        InspectedTable(name, table, redact_value(values[name], table.redactor))
        for name, table in results.items()
        if name in values
    ]
