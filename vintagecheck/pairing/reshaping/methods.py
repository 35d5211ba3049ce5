"""How each column is carried through the merges and splits of a crosswalk."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from vintagecheck.model.errors import InputError, format_suggestion
from vintagecheck.model.formatting import format_list
from vintagecheck.pairing.reshaping.additivity import infer_additivity
from vintagecheck.pairing.reshaping.view import Note
from vintagecheck.readers.names import is_identifier_name, select_names
from vintagecheck.readers.table import Table

Method = Literal["sum", "mean", "copy"]

SAMPLE_ROWS = 1000
MAX_LISTED_COLUMNS = 10
_ZERO_PADDED = r"^0\d+$"


@dataclass(frozen=True)
class Methods:
    by_column: Mapping[str, Method]
    size_column: str | None
    """The weight of a row in a mean."""


def choose_methods(
    table: Table, identifiers: Sequence[str], overrides: Mapping[str, str], new_names: Mapping[str, str]
) -> Methods:
    """`overrides` maps globs to methods. They match a column by its name in `table`, or by its `new_names`."""
    samples, stride = {}, table.height // SAMPLE_ROWS + 1
    numeric_columns = set()
    for name, stored in table.iter_stored_columns():
        if name not in identifiers and (column := table.read_column(name, stored=stored)).kind == "number":
            numeric_columns.add(name)
            is_padded = not stored.dtype.is_numeric() and table.read_text(name).str.contains(_ZERO_PADDED).any()
            if not (is_identifier_name(name) or is_padded):
                samples[name] = column.to_floats()[::stride].copy()
    additivity = infer_additivity(samples)
    methods: dict[str, Method] = {
        name: "sum" if name in additivity.additive else "mean" if name in samples else "copy"
        for name in table.names
        if name not in identifiers
    }
    old_names = {new_names.get(name, name): name for name in methods} | {name: name for name in methods}
    for pattern, text in overrides.items():
        method, matches = _parse_method(pattern, text), select_names(pattern, list(old_names))
        if not matches:
            raise InputError(f"--carry {pattern!r} matches no variable. {format_suggestion(pattern, old_names)}")
        methods |= {old_names[name]: method for name in matches if old_names[name] in numeric_columns}
    size_column = additivity.size_column
    return Methods(methods, size_column if size_column and methods[size_column] == "sum" else None)


def _parse_method(pattern: str, text: str) -> Method:
    methods: tuple[Method, ...] = get_args(Method)
    if text not in methods:
        raise InputError(f"--carry {pattern}={text}: the method must be sum, mean or copy.")
    return methods[methods.index(text)]


def describe_methods(methods: Methods) -> Iterator[Note]:
    weighting = f"weighted by {methods.size_column}" if methods.size_column else "with equal weights"
    for method, description in (
        ("sum", "Summed in merges and apportioned in splits"),
        ("mean", f"Averaged in merges, {weighting}, and copied in splits"),
        ("copy", "Copied in splits, and from the largest row in merges"),
    ):
        if names := [name for name, chosen in methods.by_column.items() if chosen == method]:
            summary = f"{description}: {format_list(names, MAX_LISTED_COLUMNS)}. Override it with --carry."
            yield Note("info", summary)
