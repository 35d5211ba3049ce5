"""The pydantic model of vintagecheck.toml, generated from the options of `compare`."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, PlainValidator, ValidationInfo, create_model

from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.config.options.reporting import ReportingOptions
from vintagecheck.config.toml_model import TextList, TomlModel
from vintagecheck.model.option import Kind, list_options
from vintagecheck.readers.git import GitSource, is_git_source, parse_git_source
from vintagecheck.readers.opening import get_url_scheme


def _resolve_path(path: str, info: ValidationInfo[Path]) -> str:
    """The validation context is the directory of the settings file."""
    if is_git_source(path):
        source = parse_git_source(path)
        return str(GitSource(source.revision, str(info.context / source.path)))
    return path if path in ("", "-") or get_url_scheme(path) else str(info.context / path)


def _resolve_paths(paths: list[str], info: ValidationInfo[Path]) -> list[str]:
    return [_resolve_path(path, info) for path in paths]


def _resolve_query(query: str, info: ValidationInfo[Path]) -> str:
    return _resolve_path(query, info) if query.lower().endswith(".sql") else query


def _validate_edges(value: Any, info: ValidationInfo[Path]) -> Any:
    if isinstance(value, str):
        return _resolve_path(value, info)
    if isinstance(value, list) and all(isinstance(edge, list) and len(edge) == len(_EDGE_EXAMPLE) for edge in value):
        return value
    raise ValueError(f"must be a file name, or a list such as [{_EDGE_EXAMPLE}].")


_EDGE_EXAMPLE = ["nation", "state"]
_TOML_TYPES: dict[Kind, Any] = {
    Kind.TEXT: str,
    Kind.INTEGER: int,
    Kind.NUMBER: float,
    Kind.FLAG: bool,
    Kind.LIST: TextList,
    Kind.MAPPING: dict[str, str],
    Kind.PATH: Annotated[str, AfterValidator(_resolve_path)],
    Kind.PATH_LIST: Annotated[TextList, AfterValidator(_resolve_paths)],
    Kind.QUERY: Annotated[str, AfterValidator(_resolve_query)],
    Kind.EDGES: Annotated[Any, PlainValidator(_validate_edges)],
}
# `name` is no setting: it is the key of a table in [comparisons].
_SETTING_KINDS = {"old": Kind.PATH, "new": Kind.PATH} | {
    field.name: field.option.kind for field in list_options(CompareOptions, ReportingOptions) if field.name != "name"
}
_FIELDS: dict[str, Any] = {name: (_TOML_TYPES[kind], None) for name, kind in _SETTING_KINDS.items()}
# A release has one pair of inputs and one report.
_RELEASE_SETTINGS = {"old", "new", "tables", *(field.name for field in list_options(ReportingOptions))}
_TABLE_FIELDS = {name: field for name, field in _FIELDS.items() if name not in _RELEASE_SETTINGS}

TableModel: Any = create_model("TableModel", __base__=TomlModel, **_TABLE_FIELDS)
ComparisonModel: Any = create_model("ComparisonModel", __base__=TomlModel, **_FIELDS, table=(dict[str, TableModel], {}))
ProjectModel: Any = create_model("ProjectModel", __base__=ComparisonModel, comparisons=(dict[str, ComparisonModel], {}))
