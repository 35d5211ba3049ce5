"""vintagecheck.accepted.toml: findings that someone has reviewed."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any

from vintagecheck.config.toml import FORMAT, read_toml, validate_toml
from vintagecheck.model.finding import Severity
from vintagecheck.readers.opening import read_text

DEFAULT_PATH = Path("vintagecheck.accepted.toml")
_HEADER = f"# Reviewed findings, written by `vintagecheck accept`. Commit this file.\nformat = {FORMAT}\n\n"


@dataclass(frozen=True, kw_only=True)
class Acceptance:
    finding: str = ""
    reason: str
    on: date | None = None
    until: date | None = None
    command: str = "compare"
    name: str | None = None
    check: str
    severity: Severity = "error"
    """The highest severity that the entry covers."""
    variable: str | None = None
    level: str | None = None
    cause: str | None = None
    value: float | None = None
    factor: float | None = None
    """Set if a whole column was scaled. Such an entry needs no sketch, as the column is checked again without it."""
    count: int
    baseline: str
    marks: Sequence[str] = ()
    sketch: dict[str, Any] | None = None

    @property
    def subject(self) -> tuple[object, ...]:
        """A new entry replaces those with the same subject."""
        return self.command, self.name, self.baseline, self.check, self.variable, self.level, self.cause, self.factor


def read_acceptances(path: str | os.PathLike[str] | None) -> list[Acceptance]:
    if path is None and not DEFAULT_PATH.exists():
        return []
    from vintagecheck.config.accepted_model import AcceptedFile

    path = path or DEFAULT_PATH
    document = validate_toml(str(path), read_toml(path), AcceptedFile)
    return [Acceptance(**entry.model_dump(exclude_unset=True)) for entry in document.accepted]


def merge_acceptances(path: Path, entries: Sequence[Acceptance]) -> str:
    """The text of `path` with `entries` in place of earlier ones of the same subject. Comments are kept."""
    import tomlkit

    earlier_entries = read_acceptances(path) if path.exists() else []
    document = tomlkit.parse(read_text(path) if path.exists() else _HEADER)
    if not earlier_entries:
        document["accepted"] = tomlkit.aot()
    tables: Any = document["accepted"]
    subjects = {entry.subject for entry in entries}
    for index in reversed(range(len(earlier_entries))):
        if earlier_entries[index].subject in subjects:
            del tables[index]
    for entry in entries:
        fields = asdict(entry).items()
        tables.append(
            {
                name: _to_inline(value)
                for name, value in fields
                if value not in (None, ()) and (name, value) != ("severity", "error")
            }
        )
    return tomlkit.dumps(document)


def _to_inline(value: Any) -> Any:
    """Convert nested tables and lists so that they stay on the line of their key."""
    import tomlkit

    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({name: _to_inline(item) for name, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_to_inline, value))
        return array
    return value
