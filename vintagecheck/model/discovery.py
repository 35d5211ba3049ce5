"""Collecting declarations from modules, so that adding one needs no registration."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType


def list_declarations[T](modules: Iterable[ModuleType], declaration_type: type[T]) -> list[T]:
    """The distinct module-level instances of `declaration_type`."""
    values = (value for module in modules for value in vars(module).values())
    return list({id(value): value for value in values if isinstance(value, declaration_type)}.values())


def discover_declarations[T](package: str, declaration_type: type[T]) -> list[T]:
    """The same for every module under `package`."""
    modules = pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
    return list_declarations((import_module(module.name) for module in modules), declaration_type)
