"""Logging of pipeline stages and their times, which `--verbose` shows."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger("vintagecheck")


@contextmanager
def log_stage(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    logger.info("%s: %.3f s", name, time.perf_counter() - start)
