"""vintagecheck.toml: a project's options for `compare`, and its named comparisons."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vintagecheck.config.toml import read_toml, validate_toml
from vintagecheck.model.errors import InputError

DEFAULT_PROJECT_PATH = Path("vintagecheck.toml")
TABLE_SECTIONS = "table"
"""The setting that holds the `[table.NAME]` sections."""


@dataclass(frozen=True)
class Project:
    """The settings that the file gives, by option name, with their paths resolved."""

    shared: dict[str, Any] = field(default_factory=dict)
    comparisons: dict[str, dict[str, Any]] = field(default_factory=dict)
    path: Path | None = None

    def list_values(self) -> list[Any]:
        """Return the value of every setting, shared or of a named comparison."""
        return [value for settings in (self.shared, *self.comparisons.values()) for value in settings.values()]


def read_project(config_path: str | None) -> Project:
    if config_path is None and not DEFAULT_PROJECT_PATH.exists():
        return Project()
    from vintagecheck.config.project_model import ProjectModel

    path = Path(config_path or DEFAULT_PROJECT_PATH)
    settings = validate_toml(str(path), read_toml(path), ProjectModel, path.parent).model_dump(exclude_unset=True)
    comparisons = settings.pop("comparisons", {})
    for name in comparisons:
        if not re.fullmatch(r"\w[\w .-]*", name):
            raise InputError(
                f"{path}: the comparison name {name!r} is used in file names. Use letters, digits, - and _."
            )
    return Project(settings, comparisons, path)
