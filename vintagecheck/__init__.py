"""Compare two releases of a table, find the broken variables, and gate CI."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vintagecheck.model.errors import InputError as InputError
from vintagecheck.model.version import __version__ as __version__

if TYPE_CHECKING:
    from vintagecheck.model.check import Check as Check
    from vintagecheck.model.check import Judge as Judge
    from vintagecheck.model.check import check as check
    from vintagecheck.model.finding import Finding as Finding
    from vintagecheck.workflows.accept import accept as accept
    from vintagecheck.workflows.backtest import backtest as backtest
    from vintagecheck.workflows.calibrate import calibrate as calibrate
    from vintagecheck.workflows.changes import changes as changes
    from vintagecheck.workflows.diff_runs import diff_runs as diff_runs
    from vintagecheck.workflows.draft import draft_contract as draft_contract
    from vintagecheck.workflows.history import history as history
    from vintagecheck.workflows.init import init as init
    from vintagecheck.workflows.reconcile import reconcile as reconcile
    from vintagecheck.workflows.release.dispatch import compare as compare
    from vintagecheck.workflows.result import Result as Result
    from vintagecheck.workflows.result import load as load
    from vintagecheck.workflows.snapshot import snapshot as snapshot
    from vintagecheck.workflows.trend import trend as trend
    from vintagecheck.workflows.validate import validate as validate

# Loaded on first use, so that --help does not wait for polars.
_MODULE_BY_EXPORT = {
    "Check": "model.check",
    "Judge": "model.check",
    "check": "model.check",
    "Finding": "model.finding",
    "Result": "workflows.result",
    "load": "workflows.result",
    "accept": "workflows.accept",
    "backtest": "workflows.backtest",
    "calibrate": "workflows.calibrate",
    "changes": "workflows.changes",
    "compare": "workflows.release.dispatch",
    "diff_runs": "workflows.diff_runs",
    "draft_contract": "workflows.draft",
    "init": "workflows.init",
    "history": "workflows.history",
    "reconcile": "workflows.reconcile",
    "snapshot": "workflows.snapshot",
    "trend": "workflows.trend",
    "validate": "workflows.validate",
}
__all__ = ["InputError", "__version__", *_MODULE_BY_EXPORT]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_EXPORT:
        raise AttributeError(f"module 'vintagecheck' has no attribute {name!r}")
    return getattr(import_module(f"vintagecheck.{_MODULE_BY_EXPORT[name]}"), name)
