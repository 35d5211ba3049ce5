"""Options of `calibrate` and `backtest`: those of `compare` that apply to every step alike."""

from dataclasses import KW_ONLY, dataclass, fields, make_dataclass
from typing import Annotated, Any

from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.config.options.gating import GatingOptions
from vintagecheck.config.options.history import MAX_STEP_COUNT, Releases
from vintagecheck.config.options.matching import Key
from vintagecheck.config.options.two_inputs import OneSidedOptions
from vintagecheck.config.options.types import FilePath
from vintagecheck.model.option import Group, Kind, Option

_COMPARE_FIELDS = {field.name: field for field in fields(CompareOptions)}
_OMITTED_NAMES = {
    *("old", "new", "key", "level"),  # Positional.
    *("against", "history", "profile", "rename", "unpaired", "weight", "store", "limit", "plot", "tables"),
    *("tables", "crosswalk", "carry", "write_crosswalk"),
    *(field.name for field in fields(OneSidedOptions)),
}
_GATE_NAMES = {"check", "skip_check", "label", *(field.name for field in fields(GatingOptions))}


def _select_compare_options(class_name: str, names: set[str]) -> Any:
    selected = [(name, field.type, field.default) for name, field in _COMPARE_FIELDS.items() if name in names]
    return make_dataclass(class_name, selected, frozen=True, kw_only=True, eq=False, repr=False)


_StepOptions: Any = _select_compare_options("_StepOptions", _COMPARE_FIELDS.keys() - _OMITTED_NAMES - _GATE_NAMES)
_GateOptions: Any = _select_compare_options("_GateOptions", _GATE_NAMES - _OMITTED_NAMES)


@dataclass(frozen=True, eq=False, repr=False)
class ReplayOptions(_StepOptions):  # type: ignore[misc]
    releases: Releases
    key: Key = None
    level: Annotated[str | None, Option(Group.LEVELS, "COL", "The column with each row's level.")] = None

    def to_compare_options(self) -> CompareOptions:
        """The options of a step, without its two releases."""
        return CompareOptions(**{name: value for name, value in vars(self).items() if name in _COMPARE_FIELDS})


@dataclass(frozen=True, eq=False, repr=False)
class CalibrateOptions(ReplayOptions):
    _: KW_ONLY
    output: Annotated[
        FilePath | None, Option(Group.COMMAND, "FILE", "Save the profile as JSON.", Kind.PATH, ("--output", "-o"))
    ] = None


@dataclass(frozen=True, eq=False, repr=False)
class BacktestOptions(ReplayOptions, _GateOptions):  # type: ignore[misc]
    _: KW_ONLY
    history_steps: Annotated[
        int, Option(Group.HISTORY, "N", "Learn from the last N steps; 0 judges each pair alone.", Kind.INTEGER)
    ] = MAX_STEP_COUNT
