"""`history`: what a store has recorded."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vintagecheck.config.options.review import HistoryOptions
from vintagecheck.model.errors import InputError
from vintagecheck.model.redactor import register_run_secrets
from vintagecheck.reports import dashboard, files
from vintagecheck.store.database import Store
from vintagecheck.store.history import read_history
from vintagecheck.workflows.signature import workflow


@dataclass(frozen=True, repr=False)
class History:
    store: Path
    records: dict[str, list[dict[str, Any]]]

    @property
    def runs(self) -> list[dict[str, Any]]:
        return self.records["runs"]

    def write(self, path: str | os.PathLike[str]) -> None:
        if Path(path).suffix.lower() != ".html":
            raise InputError(f"{path}: the history is written as .html. For its data, query the store.")
        files.check_destination(Path(path), [self.store])
        files.write_atomically(Path(path), dashboard.render_dashboard(self.store.name, self.records))

    def __repr__(self) -> str:
        return "\n".join(dashboard.format_history_lines(self.records))


@workflow(HistoryOptions)
def history(options: HistoryOptions) -> History:
    """The `last` runs in a store, of one name or of all."""
    register_run_secrets(vars(options))
    store, name, last = options.store, options.name, options.last
    if last < 1:
        raise InputError(f"--last {last} must be 1 or more.")
    if not Path(store).is_file():
        raise InputError(f"There is no store at {store}. A command with --store creates one.")
    records = read_history(Store(store), name, last)
    if name is not None and not records["runs"]:
        raise InputError(f"{store} has no run named {name!r}. Omit --name to list all runs.")
    return History(Path(store), records)
