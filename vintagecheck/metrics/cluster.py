"""Running the measuring function on a dask.distributed cluster."""

import logging
import pickle
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import polars as pl

from vintagecheck.metrics.batch import BatchResult, measure_batch
from vintagecheck.model.errors import InputError, summarize_error
from vintagecheck.model.redaction import redact_url
from vintagecheck.pairing.reshaping.view import View
from vintagecheck.pairing.row_index import RowIndex
from vintagecheck.pairing.schema import Variable
from vintagecheck.readers.blocks import Blocks
from vintagecheck.readers.formats.columnar import Scanned
from vintagecheck.readers.table import Table

CONNECT_SECONDS = 5
IDLE_SECONDS = 60
"""How long a cluster may be without a worker."""


@contextmanager
def connect_cluster(address: str | None) -> Iterator[Any]:
    """A client for the scheduler, or None without an address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs the cluster extra: pip install ".[cluster]".') from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError, TypeError:
        raise InputError(
            f"The scheduler {redact_url(address)} cannot be reached. Write it as tcp://host:8786."
        ) from None
    with client:
        yield client


def measure_on_cluster(
    client: Any, old: Table, new: Table, index: RowIndex, batches: Sequence[Sequence[Variable]]
) -> Iterator[BatchResult]:
    from distributed import KilledWorker
    from distributed.client import FutureCancelledError

    tables = _move_to_shared_storage(old), _move_to_shared_storage(new)
    # A task and not scattered data: the scheduler can run it again when the worker that held it dies.
    with warnings.catch_warnings(action="ignore"):
        shared_inputs = client.submit(pickle.loads, pickle.dumps((*tables, index)), pure=False)
    futures = [client.submit(_measure_batch, shared_inputs, _OpaqueBatch(batch), pure=False) for batch in batches]
    try:
        for future in futures:
            yield _wait_for_result(client, future)
    except (KilledWorker, FutureCancelledError, OSError) as error:
        raise InputError(f"The cluster failed before all columns were measured: {summarize_error(error)}.") from None


class _OpaqueBatch:
    """Keeps dask from taking a list of variables apart."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = variables


def _measure_batch(shared_inputs: tuple[Table, Table, RowIndex], batch: _OpaqueBatch) -> BatchResult:
    return measure_batch(*shared_inputs, batch.variables)


def _wait_for_result(client: Any, future: Any) -> Any:
    last_worker_time = time.monotonic()
    while True:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            last_worker_time = time.monotonic() if client.nthreads() else last_worker_time
            if time.monotonic() - last_worker_time > IDLE_SECONDS:
                raise InputError(f"The cluster has had no worker for {IDLE_SECONDS} seconds. Start some.") from None


def _move_to_shared_storage(table: Table) -> Table:
    """A table that holds only the location of its columns: Parquet as it is, the rest in a temporary file."""
    if isinstance(table.storage, View):
        return replace(table, storage=replace(table.storage, base=_move_to_shared_storage(table.storage.base)))
    if isinstance(table.storage, Blocks) or (isinstance(table.storage, Scanned) and table.paths):
        return table
    blocks = Blocks(0, shared=True)
    blocks.append(
        pl.DataFrame({f"c{index}": cells for index, cells in enumerate(table.get_stored_columns(table.names))})
    )
    blocks.finish(list(range(len(table.names))))
    return replace(table, storage=blocks)
