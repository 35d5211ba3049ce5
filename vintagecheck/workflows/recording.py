"""Records a run in the store."""

from contextlib import AbstractContextManager, nullcontext

from vintagecheck.model.redactor import get_run_redactor
from vintagecheck.model.timing import log_stage
from vintagecheck.store.database import Store
from vintagecheck.workflows.gate import Gate
from vintagecheck.workflows.inputs import Inputs
from vintagecheck.workflows.result import Result

QUERY_HASH_LENGTH = 8  # Part of the run names in existing stores, so it must not change.


def get_run_name(gate: Gate, inputs: Inputs) -> str:
    """The run's name in the store: --name, or else the names of the inputs and the hashes of their queries."""
    digests = dict.fromkeys(inputs.settings.get("query_hashes", ()))
    queries = "".join(f" (query {digest[:QUERY_HASH_LENGTH]})" for digest in digests)
    input_names = " -> ".join(table.name for table in inputs.tables.values())
    return gate.name or get_run_redactor().redact_data(input_names) + queries


def open_transaction(store: Store | None) -> AbstractContextManager[None]:
    """One transaction for all that a run reads from `store` and adds to it."""
    return store.transaction() if store else nullcontext()


def record_result(store: Store, run_name: str, result: Result) -> int:
    """Add `result` to `store`, and return its run number."""
    with log_stage("record"), store.transaction():
        return store.record_run(result, run_name)
