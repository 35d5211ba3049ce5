"""The settings that turn a command's measurements into a verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from vintagecheck.checks.selection import list_threshold_specs
from vintagecheck.config.accepted import Acceptance, read_acceptances
from vintagecheck.config.options.gating import GatingOptions
from vintagecheck.config.thresholds import Thresholds, read_thresholds
from vintagecheck.diagnostics.resolve import run_checks
from vintagecheck.model.check import Check
from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import Finding, Skipped
from vintagecheck.model.option import list_options
from vintagecheck.model.outcome import FailOn
from vintagecheck.model.redactor import get_run_redactor, register_run_secrets
from vintagecheck.model.run_cache import cache_within_run
from vintagecheck.model.timing import log_stage
from vintagecheck.store.database import Store
from vintagecheck.workflows.input_paths import list_input_paths


@dataclass(frozen=True)
class Gate:
    command: str
    name: str | None
    fail_on: FailOn
    checks: Sequence[Check]
    """The command's checks, then the user's."""
    thresholds: Thresholds
    acceptances: Sequence[Acceptance]
    meta: Mapping[str, object] | None
    store: Store | None
    settings_paths: Sequence[Path]
    """The settings files and the local sources, which no report may overwrite."""


def load_gate(
    command: str,
    options: GatingOptions,
    builtin_checks: Sequence[Check],
    settings_paths: Sequence[Path] = (),
    inactive_checks: Sequence[Check] = (),
) -> Gate:
    """Read the gate's files. The thresholds file may also name `inactive_checks`, which do not run."""
    register_run_secrets(vars(options))
    source_names = vars(options).keys() - {field.name for field in list_options(type(options))}
    source_paths = list_input_paths(getattr(options, name) for name in source_names)
    if options.fail_on not in get_args(FailOn):
        raise InputError(f"--fail-on {options.fail_on!r} must be error, warning or never.")
    checks = [*builtin_checks, *options.checks]
    known_checks = [*inactive_checks, *checks]
    check_names = list(dict.fromkeys(check.name for check in known_checks))
    thresholds = read_thresholds(options.thresholds, list_threshold_specs(known_checks), check_names)
    return Gate(
        command=command,
        name=options.name and get_run_redactor().redact_data(options.name),
        fail_on=options.fail_on,
        checks=checks,
        thresholds=thresholds,
        acceptances=cache_within_run(read_acceptances)(options.accepted),
        meta=options.meta,
        store=Store(options.store) if options.store else None,
        settings_paths=[*settings_paths, *thresholds.paths, *source_paths],
    )


def run_gate_checks(
    gate: Gate, data: Any, variables: Iterable[str | None], levels: Iterable[str | None] = ()
) -> tuple[list[Finding], list[Skipped]]:
    """Run the checks on `data`. The thresholds file's scopes are resolved against `variables` and `levels`."""
    thresholds = gate.thresholds
    if thresholds.rules:
        thresholds = thresholds.resolve_scopes(_list_distinct(variables), _list_distinct(levels))
    with log_stage("check"):
        return run_checks(gate.checks, data, thresholds)


def _list_distinct(names: Iterable[str | None]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name is not None]
