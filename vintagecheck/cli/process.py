"""Settings of the whole process, which the command line may change and a library call may not."""

import ctypes
import gc
import os
import sys

# The parameter numbers of glibc's mallopt.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_MALLOC_SETTINGS = {_ARENA_MAX: 1, _MMAP_THRESHOLD: 32 * 2**20, _TRIM_THRESHOLD: 128 * 2**20}
"""By default glibc returns a column's freed arrays to the kernel, which then clears the pages for the next column."""


def configure_process() -> None:
    """Call before numpy is imported and before any thread starts."""
    # The few matrix products are small, and idle BLAS threads spin on the cores that measuring needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A run is short, and a workflow that opens many tables collects their cycles itself.
    gc.disable()
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "gnu_get_libc_version"):
        for parameter, value in _MALLOC_SETTINGS.items():
            libc.mallopt(parameter, value)


def freeze_imported_objects() -> None:
    """After `configure_process`, exempt the existing objects from later collections, whose time they would dominate."""
    if not gc.isenabled():
        gc.freeze()
