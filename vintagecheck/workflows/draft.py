"""`init --contract`: a first contract from a table that is known to be good."""

from pathlib import Path
from typing import Any

import polars as pl

from vintagecheck.config.options.init import DraftOptions
from vintagecheck.config.toml import FORMAT
from vintagecheck.metrics.violations import REPLAY_COLUMNS
from vintagecheck.model.errors import InputError
from vintagecheck.model.option import to_list
from vintagecheck.model.redactor import register_run_secrets
from vintagecheck.profile.key_inference import infer_key
from vintagecheck.readers.column import Column, to_text
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.table import Table
from vintagecheck.reports import files
from vintagecheck.workflows.inputs import open_inputs
from vintagecheck.workflows.signature import workflow

_HEADER_COMMENT = """# Drafted from one table, so it describes only that table. Review it, then add
# null_codes, on_fail = "quarantine" and [[rules]] where they apply.
"""
MAX_CATEGORY_COUNT = 20  # More distinct values are unlikely to be a closed list.
MIN_ROWS_PER_CATEGORY = 5  # With fewer, the table has probably not shown every category.
MAX_SCALE_RANGE = 10  # Rating scales run from 0 to 10 at most.
# The null rate may grow by this factor plus this margin before the next table fails.
NULL_RATE_FACTOR = 1.5
NULL_RATE_MARGIN = 0.05


@workflow(DraftOptions)
def draft_contract(options: DraftOptions) -> dict[str, Any]:
    """Write a contract that the table meets, and return its terms. Overwrites nothing."""
    import tomlkit

    register_run_secrets(vars(options))
    path, key = Path(options.path), to_list(options.key)
    files.require_new_file(path)
    table = open_inputs({"table": options.table}, options, ReadOptions(identifiers=key, all_text=True)).tables["table"]
    if table.height == 0:
        raise InputError(f"Cannot draft a contract: {table.describe_missing_rows()}.")
    key = [table.find_column(name, "--key") for name in key] or _infer_strict_key(table)
    columns = {
        name: _draft_column_terms(table.read_column(name, stored=stored), to_text(stored), name in key)
        for name, stored in table.iter_stored_columns()
        if name not in REPLAY_COLUMNS
    }
    terms = {"format": FORMAT, "key": key, "extra_columns": "forbid", "columns": columns}
    files.write_atomically(path, (_HEADER_COMMENT + tomlkit.dumps(terms)).encode())
    return terms


def _infer_strict_key(table: Table) -> list[str]:
    """Return the inferred key if it is unique and never empty, as a contract requires. Otherwise return no key."""
    key = infer_key(table, table).columns
    cells = pl.DataFrame({f"k{index}": table.read_text(name) for index, name in enumerate(key)})
    return key if key and cells.drop_nulls().n_unique() == table.height else []


def _draft_column_terms(column: Column, text: pl.Series, is_key: bool) -> dict[str, Any]:
    values, kind = column.values, column.kind
    is_code = kind == "number" and (is_key or text.str.contains(r"^0\d").any())
    if is_code or len(column.bad_rows) or kind in ("empty", "nested"):
        values, kind = text, "text"
    present = values.drop_nulls().drop_nans()
    is_categorical = 1 < present.n_unique() <= min(MAX_CATEGORY_COUNT, len(present) / MIN_ROWS_PER_CATEGORY)
    terms: dict[str, Any] = {"type": kind}
    if kind == "number":
        is_integer = values.dtype.is_integer() or not text.str.contains("[.,eEn]").any()
        terms = {"type": "integer" if is_integer else "number"} | _draft_bounds(present, is_integer and is_categorical)
    elif kind == "date" and (present != present.dt.truncate("1d")).any():
        terms["type"] = "datetime"
    elif kind == "text" and is_categorical and not is_key:
        terms["allowed"] = present.unique().sort().to_list()
    null_rate = 1 - len(present) / len(values)
    max_null_rate = min(round(NULL_RATE_FACTOR * null_rate + NULL_RATE_MARGIN, 2), 1) if null_rate else 0
    return terms | {"max_null_rate": max_null_rate}


def _draft_bounds(values: pl.Series, may_be_scale: bool) -> dict[str, int]:
    """The next table will extend a measure's range but keep its sign. A rating scale keeps its whole range."""
    if values.is_empty():
        return {}
    numbers = values.cast(pl.Float64).to_numpy()
    minimum, maximum = float(numbers.min()), float(numbers.max())
    if may_be_scale and maximum - minimum <= MAX_SCALE_RANGE:
        return {"min": int(minimum), "max": int(maximum)}
    return {"min": 0} if minimum >= 0 else {}
