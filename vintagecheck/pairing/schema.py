"""Which old column goes with which new column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vintagecheck.model.arrays import NEW, Ints
from vintagecheck.model.errors import InputError, format_suggestion
from vintagecheck.readers.names import match_names, select_names
from vintagecheck.readers.table import Table


@dataclass(frozen=True)
class Variable:
    """A column in both vintages. It goes by its new name."""

    name: str
    old_name: str
    missing_codes: tuple[float, ...] = ()
    """Numbers that are read as missing values in both vintages."""
    new_divisor: float = 1
    """An accepted factor, which is undone when the new values are read."""
    new_decimals: int | None = None
    """The decimals to round to after that."""
    masked_rows: tuple[Ints, Ints] | None = field(default=None, compare=False)
    """Old and new rows that are read as missing."""

    def get_name(self, side: int) -> str:
        return self.name if side == NEW else self.old_name


@dataclass(frozen=True)
class Schema:
    identifiers: list[Variable]
    """The key columns, then the level column."""
    variables: list[Variable]
    missing: list[str]
    added: list[str]
    known: list[str]
    """Every name that a setting may refer to, selected or not."""
    row_labels: list[str]
    """Unnamed columns that only number the rows, and were left out."""
    renamed: dict[str, str] = field(default_factory=dict)
    """Missing columns whose values turned up under an added name."""


def match_columns(
    old: Table,
    new: Table,
    identifiers: Sequence[tuple[str, str]],
    rename: Mapping[str, str],
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> Schema:
    """`identifiers` are (name, option) pairs. A name may be given as either vintage spells it."""
    renamed = {
        old.find_column(old_name, "--rename"): new.find_column(new_name, "--rename")
        for old_name, new_name in rename.items()
    }
    if len(set(renamed.values())) < len(renamed):
        raise InputError("--rename gives two columns the same new name. Give each its own.")
    other_old_names = [name for name in old.names if name not in renamed]
    new_names = match_names(other_old_names, set(new.names) - set(renamed.values())) | renamed
    old_names = {new_name: old_name for old_name, new_name in new_names.items()}
    identifier_columns = [_match_identifier(old, new, name, option, renamed, old_names) for name, option in identifiers]
    names = [column.name for column in identifier_columns]
    if len(set(names)) < len(names):
        raise InputError(f"A column is given twice as key or level ({', '.join(names)}). Give each once.")
    missing = [name for name in old.names if name not in new_names]
    known = [name for name in new.names if name not in names] + missing
    selected = _select_variables("--include", include, known, renamed, names) if include else set(known)
    selected -= _select_variables("--exclude", exclude, known, renamed, names)
    labels = sorted({*old.find_row_label_columns(), *new.find_row_label_columns()} & selected)
    selected -= set(labels)
    present = [name for name in new.names if name in selected]
    variables = [Variable(name, old_names[name]) for name in present if name in old_names]
    added = [name for name in present if name not in old_names]
    return Schema(identifier_columns, variables, [name for name in missing if name in selected], added, known, labels)


def _match_identifier(
    old: Table, new: Table, name: str, option: str, renamed: dict[str, str], old_names: dict[str, str]
) -> Variable:
    if not match_names([name], new.names) and (old_name := match_names([name], renamed)):
        name = renamed[old_name[name]]
    if match_names([name], old.names) or match_names([name], new.names):
        try:
            new_name = new.find_column(name, option)
            return Variable(new_name, old.find_column(old_names.get(new_name, name), option))
        except InputError as error:
            raise InputError(f"{error} If it was renamed, add --rename OLD=NEW.") from None
    return Variable(new.find_column(name, option), name)


def _select_variables(
    option: str, patterns: Sequence[str], known: list[str], renamed: dict[str, str], identifier_columns: list[str]
) -> set[str]:
    selected = set()
    for pattern in patterns:
        matches = select_names(pattern, known + identifier_columns) or [
            renamed[name] for name in select_names(pattern, list(renamed))
        ]
        if not matches and option == "--include":
            raise InputError(f"{option} {pattern!r} matches no variable. {format_suggestion(pattern, known)}")
        selected.update(matches)
    return selected - set(identifier_columns)
