"""Evaluates a contract's rule or quota on each row of a table."""

from collections.abc import Mapping

import polars as pl

from vintagecheck.config.contract import Condition, Contract
from vintagecheck.model.errors import InputError, format_suggestion, summarize_error
from vintagecheck.readers.column import Column
from vintagecheck.readers.names import match_names
from vintagecheck.readers.table import Table


def evaluate_condition(
    condition: Condition, contract: Contract, table: Table, columns: Mapping[str, Column]
) -> pl.Series | None:
    """Return a Boolean for each row, or None if a contract column that it uses is not in `columns`."""
    location = f"{contract.path}: {condition.name!r}"
    used_names = condition.expression.meta.root_names()
    known_names = [*contract.columns, *(name for name in table.names if name not in table.declared)]
    matches, operands = match_names(used_names, known_names), {}
    for used_name in used_names:
        if (name := matches.get(used_name)) is None:
            suggestion = format_suggestion(used_name, known_names)
            raise InputError(f"{location} uses {used_name!r}, which is not a column. {suggestion}")
        if name not in contract.columns:
            operands[used_name] = _prepare_operand(table.read_column(name).values, None)
        elif name in columns:
            operands[used_name] = _prepare_operand(columns[name].values, contract.columns[name].type)
        else:
            return None
    frame = pl.DataFrame(operands) if operands else pl.DataFrame(height=table.height)
    has_dates = any(dtype.is_temporal() for dtype in frame.dtypes)
    try:
        result = frame.select(condition.date_expression if has_dates else condition.expression).to_series()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{location} cannot be evaluated: {summarize_error(error)}.") from None
    if result.dtype not in (pl.Boolean, pl.Null):
        raise InputError(f"{location} returns a value, not true or false. Add a comparison.")
    result = result.cast(pl.Boolean).alias("")
    return result if len(result) == table.height else result.new_from_index(0, table.height)


def _prepare_operand(values: pl.Series, declared_type: str | None) -> pl.Series:
    if declared_type == "date":
        return values.cast(pl.Date)
    if values.dtype.is_integer():
        # A narrow or unsigned integer would overflow in the condition's arithmetic.
        return values.cast(pl.Int128 if values.dtype in (pl.UInt64, pl.Int128) else pl.Int64)
    return values.fill_nan(None) if values.dtype.is_float() else values
