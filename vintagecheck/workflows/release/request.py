"""The settings of one comparison, by origin, since a `[table.NAME]` section ranks between the other two."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from vintagecheck.config.options.reporting import ReportingOptions
from vintagecheck.config.project import TABLE_SECTIONS, Project
from vintagecheck.model.errors import InputError, format_suggestion
from vintagecheck.model.option import list_options

_NON_ARGUMENTS = {TABLE_SECTIONS, *(option.name for option in list_options(ReportingOptions))}
_WRITING_OPTIONS = ("store", "write_crosswalk")


@dataclass(frozen=True, repr=False)
class Request:
    file_settings: Mapping[str, Any] = field(default_factory=dict)
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """The options on the command line, or the Python arguments."""

    @property
    def settings(self) -> dict[str, Any]:
        return {**self.file_settings, **self.overrides}

    @property
    def arguments(self) -> dict[str, Any]:
        """The settings that are fields of CompareOptions."""
        return {name: value for name, value in self.settings.items() if name not in _NON_ARGUMENTS}

    @property
    def sections(self) -> dict[str, dict[str, Any]]:
        """The `[table.NAME]` sections, in file order."""
        return self.file_settings.get(TABLE_SECTIONS, {})

    def apply_sections(self, section_names: Iterable[str]) -> Self:
        """Return the request of one table. An empty value in a section unsets the shared setting."""
        settings = {name: value for name, value in self.file_settings.items() if name != TABLE_SECTIONS}
        for section_name in section_names:
            section = self.sections[section_name]
            unset_names = {name for name, value in section.items() if value in ("", [], {})}
            settings = {name: value for name, value in (settings | section).items() if name not in unset_names}
        return replace(self, file_settings=settings)

    def override(self, **values: Any) -> Self:
        return replace(self, overrides={**self.overrides, **values})

    def replace_setting(self, name: str, value: object) -> Self:
        """Replace a setting's value and keep its precedence."""
        if name in self.overrides:
            return self.override(**{name: value})
        return replace(self, file_settings={**self.file_settings, name: value})

    def disable_writing(self) -> Self:
        """Return a request that neither records its run nor writes a file."""
        return self.override(**dict.fromkeys(_WRITING_OPTIONS))


def build_request(project: Project, overrides: Mapping[str, Any]) -> Request:
    """Combine the shared settings with those of the comparison that `overrides["name"]` selects, if any."""
    name = overrides.get("name")
    if name is not None and project.comparisons and name not in project.comparisons:
        suggestion = format_suggestion(name, project.comparisons)
        raise InputError(f"The settings name no comparison {name!r}. {suggestion}")
    comparison = project.comparisons.get(name or "", {})
    sections = project.shared.get(TABLE_SECTIONS, {}) | comparison.get(TABLE_SECTIONS, {})
    settings = project.shared | comparison | {TABLE_SECTIONS: sections}
    replaced_names = _list_replaced_inputs(overrides)
    return Request({name: value for name, value in settings.items() if name not in replaced_names}, overrides)


def _list_replaced_inputs(overrides: Mapping[str, Any]) -> set[str]:
    """Return the settings that give the inputs in another way than `overrides` do."""
    if "old" not in overrides:
        return {"old"} if "against" in overrides else set()
    # A single positional input is NEW, which needs `against`.
    return {"new", "against"} if overrides.get("new") is not None else {"new"}


def list_named_requests(project: Project, overrides: Mapping[str, Any]) -> dict[str, Request]:
    """Return a request for each named comparison, or none if `overrides` give an input or select a comparison."""
    if not overrides.keys().isdisjoint(("old", "new", "name")):
        return {}
    return {name: build_request(project, {**overrides, "name": name}) for name in project.comparisons}
