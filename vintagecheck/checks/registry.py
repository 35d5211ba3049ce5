"""Every built-in check, by command. No list's order changes a result."""

from functools import cache
from importlib import import_module
from pkgutil import resolve_name

from vintagecheck.model.check import Check, get_sort_key
from vintagecheck.model.discovery import discover_declarations, list_declarations

COMPARE, WAVES = "compare", "compare --unpaired"
COMMANDS = (COMPARE, WAVES, "validate", "reconcile", "snapshot", "trend")
_THRESHOLD_MODULES = ("structure", "cells", "statistical", "magnitude", "hierarchy", "tolerance")


@cache
def list_checks(command: str) -> list[Check]:
    """`command` is one of COMMANDS. Only its own modules are imported, since that is most of a small run."""
    if command == COMPARE:
        detectors = discover_declarations("vintagecheck.detectors", Check)
        return sorted([*_list_module_checks("reading", *_THRESHOLD_MODULES), *detectors], key=get_sort_key)
    if command == WAVES:
        first, *others = resolve_name("vintagecheck.checks.waves:WAVES")
        return [first, *_list_module_checks("reading"), *others]
    if command == "validate":
        return [*_list_module_checks("reading"), *resolve_name("vintagecheck.checks.contract:CONTRACT")]
    return resolve_name(f"vintagecheck.checks.{command}:{command.upper()}")


def _list_module_checks(*module_names: str) -> list[Check]:
    return list_declarations((import_module(f"vintagecheck.checks.{name}") for name in module_names), Check)
