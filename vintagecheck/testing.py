"""For use in test suites."""

from typing import Any

from vintagecheck.config.project import DEFAULT_PROJECT_PATH
from vintagecheck.workflows.release.dispatch import compare
from vintagecheck.workflows.result import Result


def assert_vintage(*arguments: Any, **options: Any) -> Result:
    """Fail the calling test with the ranked summary unless the gate passes. Takes the arguments of `compare`.

    Like the command line, it reads vintagecheck.toml in the working directory. `config=None` prevents that.
    """
    __tracebackhide__ = True
    if DEFAULT_PROJECT_PATH.exists():
        options.setdefault("config", DEFAULT_PROJECT_PATH)
    result = compare(*arguments, **options)
    if not result.passed:
        raise AssertionError(repr(result))
    return result
