"""The thread pool that all column work runs on."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

MAX_THREAD_COUNT = 8
THREAD_COUNT = min(pl.thread_pool_size(), os.process_cpu_count() or 1, MAX_THREAD_COUNT)
_thread_state = threading.local()


def map_parallel[T, R](function: Callable[[T], R], items: Iterable[T], thread_count: int = THREAD_COUNT) -> Iterator[R]:
    """Yield `function(item)` in the order of `items`. Floating-point warnings are off, since NaN means undefined."""
    quiet_function = np.errstate(all="ignore")(function)
    # In a nested call, the outer pool occupies the cores already.
    if thread_count == 1 or getattr(_thread_state, "is_worker", False):
        yield from map(quiet_function, items)
        return
    with ThreadPoolExecutor(thread_count, initializer=lambda: setattr(_thread_state, "is_worker", True)) as pool:
        try:
            yield from pool.map(quiet_function, items)
        finally:
            pool.shutdown(cancel_futures=True)
