"""Runs one function for each table: small tables in parallel, and the others one at a time."""

import gc
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import Context, copy_context
from dataclasses import dataclass
from itertools import chain

from vintagecheck.metrics.parallel import map_parallel
from vintagecheck.model.errors import InputError
from vintagecheck.model.run_cache import enable_run_cache
from vintagecheck.readers.opening import Source
from vintagecheck.workflows.input_paths import list_input_paths

MAX_SMALL_INPUT_BYTES = 4 * 2**20
"""A larger table keeps all threads busy by itself, and may need the whole memory budget."""
MAX_UNCOLLECTED_INPUT_BYTES = 32 * 2**20  # Comparing this much takes far longer than a garbage collection.


@dataclass(frozen=True)
class Task[R]:
    run: Callable[[], R]
    sources: Sequence[Source | None]


def run_tasks[R](tasks: Mapping[str, Task[R]]) -> Iterator[tuple[str, R | InputError]]:
    """Yield the name of each task with its return value, or with the InputError that it raised."""
    with enable_run_cache():
        # Each task registers its own secrets, so each needs its own context.
        contexts = {name: copy_context() for name in tasks}
    sizes = {name: _estimate_input_bytes(task.sources) for name, task in tasks.items()}
    small_names = [name for name in tasks if sizes[name] <= MAX_SMALL_INPUT_BYTES]
    large_names = [name for name in tasks if sizes[name] > MAX_SMALL_INPUT_BYTES]

    def run_named_task(name: str) -> tuple[str, R | InputError]:
        return name, _run_task(tasks[name], contexts.pop(name))

    uncollected_bytes = 0.0
    for name, result in chain(map_parallel(run_named_task, small_names), map(run_named_task, large_names)):
        yield name, result
        del result
        # The command line disables automatic collection, and a comparison's reference cycles hold its tables.
        uncollected_bytes += sizes[name]
        if uncollected_bytes > MAX_UNCOLLECTED_INPUT_BYTES:
            gc.collect()
            uncollected_bytes = 0


def _run_task[R](task: Task[R], context: Context) -> R | InputError:
    try:
        return context.run(task.run)
    except InputError as error:
        # A copy has no traceback, whose frames would keep the table in memory.
        return context.run(InputError, str(error))


def _estimate_input_bytes(sources: Sequence[Source | None]) -> float:
    """Return the size of the largest local file, or infinity without one. A sheet or a member counts as its file."""
    return max((path.stat().st_size for path in list_input_paths(sources)), default=math.inf)
