"""Values that the comparisons of one run compute once, such as the git state."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Any


@dataclass(frozen=True)
class _RunCache:
    values: dict[Hashable, Any] = field(default_factory=dict)
    lock: threading.RLock = field(default_factory=threading.RLock)


_run_cache = ContextVar[_RunCache | None]("run_cache", default=None)


@contextmanager
def enable_run_cache() -> Iterator[None]:
    """Enable `cache_within_run` in this context and its copies. A nested block shares the outer block's cache."""
    token = _run_cache.set(_run_cache.get() or _RunCache())
    try:
        yield
    finally:
        _run_cache.reset(token)


def cache_within_run[*A, R](function: Callable[[*A], R]) -> Callable[[*A], R]:
    """Cache `function` by its hashable positional arguments, inside `enable_run_cache` only."""

    @wraps(function)
    def get_value(*arguments: *A) -> R:
        if (cache := _run_cache.get()) is None:
            return function(*arguments)
        key = function, arguments
        with cache.lock:
            if key not in cache.values:
                cache.values[key] = function(*arguments)
            return cache.values[key]

    return get_value
