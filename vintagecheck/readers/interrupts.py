"""Blocking calls that end on a timeout, Ctrl-C or SIGTERM, in any thread."""

import math
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

POLL_SECONDS = 0.05
"""The longest delay between a signal and the end of a blocked call."""


def raise_if_interrupted() -> None:
    """In a worker thread, raise KeyboardInterrupt if the main thread is unwinding from Ctrl-C or SIGTERM.

    Python delivers signals to the main thread only, and that thread then waits for its thread pools to shut down.
    Inspecting its active exception needs no signal handler, which a library must not install.
    """
    main_thread_id = threading.main_thread().ident
    if main_thread_id is None or main_thread_id == threading.get_ident():
        return
    if isinstance(sys._current_exceptions().get(main_thread_id), KeyboardInterrupt | SystemExit):
        raise KeyboardInterrupt


def sleep_interruptibly(seconds: float) -> None:
    _wait_for_event(threading.Event(), seconds)


def call_interruptibly[T](function: Callable[[], T], timeout: float = math.inf) -> T:
    """Return `function()`, or raise TimeoutError after `timeout` seconds.

    `function` runs in a daemon thread. On a timeout or an interrupt that thread is abandoned, and the caller must
    make it end, for example by closing its connection.
    """
    if sys.platform != "win32":
        # Importing polars sets SA_RESTART for SIGINT, with which a main thread that waits on a lock never wakes.
        signal.siginterrupt(signal.SIGINT, True)
    raise_if_interrupted()
    future: Future[T] = Future()
    finished = threading.Event()

    def run_function() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)
        finished.set()

    threading.Thread(target=run_function, daemon=True).start()
    if not _wait_for_event(finished, timeout):
        raise TimeoutError
    return future.result()


def _wait_for_event(event: threading.Event, timeout: float) -> bool:
    deadline = time.monotonic() + timeout
    while (remaining_seconds := deadline - time.monotonic()) > 0:
        if event.wait(min(remaining_seconds, POLL_SECONDS)):
            return True
        raise_if_interrupted()
    return False
