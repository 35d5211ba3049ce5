"""The checks of `validate`. A column's `on_fail` sets the severity: stop is an error, the others are warnings."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.config.contract import OnFail
from vintagecheck.metrics.evidence import Evidence
from vintagecheck.metrics.line_evidence import cite_lines, format_line_numbers
from vintagecheck.metrics.violations import REPLAY_COLUMNS, Inspection
from vintagecheck.model.arrays import Ints
from vintagecheck.model.check import Check, Findings, Judge, check
from vintagecheck.model.errors import find_nearest_name
from vintagecheck.model.finding import Severity
from vintagecheck.model.formatting import format_count, format_number, format_percent

MIN_TYPE_CHANGE_ROWS = 3  # Fewer unparsable cells are reported as bad cells, even in a tiny table.
BOUND_TOLERANCE = 1e-13  # Relative. Absorbs the rounding error of a floating-point sum or mean.


@dataclass(frozen=True)
class _BoundedTotal:
    description: str
    variable: str | None
    value: float | None
    minimum: float | None
    maximum: float | None
    on_fail: OnFail


def _cite_rows(data: Inspection, rows: Ints, column: str | None = None) -> Evidence:
    keys = [data.names[name] for name in data.contract.key if name in data.names]
    return cite_lines(data.table, keys, rows, column and data.names[column])


def _format_rows(data: Inspection, rows: Ints) -> str:
    return f"{format_count(len(rows), 'row')} ({format_line_numbers(data.table, rows)})"


def _get_table_severity(on_fail: OnFail) -> Severity:
    """A rate or a total has no rows to quarantine, so quarantine is an error as stop is."""
    return "warning" if on_fail == "warn" else "error"


def _has_type_change(data: Inspection, name: str) -> bool:
    summary = data.summaries[name]
    return summary.bad_count >= MIN_TYPE_CHANGE_ROWS and summary.bad_count > summary.parsed_count


def _list_unexpected_columns(data: Inspection) -> list[str]:
    expected = {*data.names.values(), *REPLAY_COLUMNS}
    return [name for name in data.table.names if name not in expected]


def _report_violations(data: Inspection, judge: Judge) -> Findings:
    for violation in data.violations:
        name, rows = violation.column, violation.rows
        if violation.check != judge.check.name or (
            violation.check == "bad_cells" and _has_type_change(data, str(name))
        ):
            continue
        reason = violation.reason if name else violation.reason[0].upper() + violation.reason[1:]
        summary = (
            f"{reason} in {_format_rows(data, rows)}{': quarantined' if violation.on_fail == 'quarantine' else ''}."
        )
        severity: Severity = "error" if violation.on_fail == "stop" else "warning"
        yield judge.finding(summary, name, value=len(rows), severity=severity, **_cite_rows(data, rows, name))


@check("nothing_compared", "The table has no rows.")
def check_no_rows(data: Inspection, judge: Judge) -> Findings:
    if data.table.height == 0:
        yield judge.finding(f"Nothing was checked: {data.table.describe_missing_rows()}.")


@check("missing_column", "A column of the contract is not in the table.")
def check_missing_columns(data: Inspection, judge: Judge) -> Findings:
    missing, extra = [name for name in data.contract.columns if name not in data.names], _list_unexpected_columns(data)
    for name in missing:
        if new_name := find_nearest_name(name, extra) or (extra[0] if len(missing) == len(extra) == 1 else None):
            summary = f"{name} is missing. Was it renamed to {new_name}?"
            yield judge.finding(summary, name, cause="renamed", related=(new_name,))
        else:
            yield judge.finding(f"{name} is missing.", name)


@check("unexpected_column", 'A column is not in the contract. Info under `extra_columns = "allow"`.')
def check_unexpected_columns(data: Inspection, judge: Judge) -> Findings:
    severity: Severity = "info" if data.contract.extra_columns == "allow" else "error"
    for name in _list_unexpected_columns(data):
        yield judge.finding(f"{name} is not in the contract.", name, severity=severity)


@check("type_change", "Most of a column's cells are not of its type.")
def check_type_changes(data: Inspection, judge: Judge) -> Findings:
    for name in data.columns:
        if _has_type_change(data, name):
            terms, rows = data.contract.columns[name], data.columns[name].bad_rows
            summary = f"{name} should be of the type {terms.type}, and is not in {_format_rows(data, rows)}."
            severity = _get_table_severity(terms.on_fail)
            yield judge.finding(summary, name, severity=severity, **_cite_rows(data, rows, name))


@check("null_rate", "More of a column is missing than `max_null_rate` allows. Null codes count as missing.")
def check_null_rates(data: Inspection, judge: Judge) -> Findings:
    for name in data.columns:
        terms, rate = data.contract.columns[name], data.summaries[name].missing_count / max(data.table.height, 1)
        if (limit := terms.max_null_rate) and rate > limit:
            summary = f"{name} is missing in {format_percent(rate)} of the rows (limit {format_percent(limit)})."
            evidence = _cite_rows(data, np.flatnonzero(~data.columns[name].get_filled_mask()), name)
            severity = _get_table_severity(terms.on_fail)
            yield judge.finding(summary, name, value=rate, threshold=limit, severity=severity, **evidence)


@check("null_codes", "How often each null code occurs, under its meaning.", "info")
def report_null_codes(data: Inspection, judge: Judge) -> Findings:
    for name, column_summary in data.summaries.items():
        for meaning, count in column_summary.null_code_counts.items():
            if count:
                summary = f'{name} is "{meaning}" in {format_count(count, "row")}.'
                yield judge.finding(summary, name, value=count, count=count)


@check("rule_unknown", "A rule gave NULL for some rows, so it neither held nor failed there.", "warning")
def check_unevaluated_rules(data: Inspection, judge: Judge) -> Findings:
    for name, rows in data.unevaluated_rules:
        if rows is None:
            yield judge.skip(f'the rule "{name}" needs a column that is missing')
        else:
            summary = f'The rule "{name}" is NULL, so neither true nor false, in {_format_rows(data, rows)}.'
            yield judge.finding(summary, value=len(rows), **_cite_rows(data, rows))


@check(
    "table_bound", "The row count, a column's mean or sum, or a quota is out of bounds, among the rows that are kept."
)
def check_table_bounds(data: Inspection, judge: Judge) -> Findings:
    for quota, count in data.quota_counts:
        if count is None:
            yield judge.skip(f'the quota "{quota.name}" needs a column that is missing')
    for total in _list_bounded_totals(data):
        value, severity = total.value, _get_table_severity(total.on_fail)
        for limit, relation, sign in ((total.minimum, "at least", 1), (total.maximum, "at most", -1)):
            if limit is None or (value is not None and sign * (value - limit) >= -BOUND_TOLERANCE * abs(limit)):
                continue
            value_text = "undefined" if value is None else format_number(value)
            summary = f"{total.description} is {value_text}, and must be {relation} {format_number(limit)}."
            yield judge.finding(summary, total.variable, value=value, threshold=limit, severity=severity)


def _list_bounded_totals(data: Inspection) -> Iterator[_BoundedTotal]:
    contract, row_count = data.contract, data.table.height - len(data.rejected)
    yield _BoundedTotal("The number of rows", None, row_count, contract.min_rows, contract.max_rows, contract.on_fail)
    for name, summary in data.summaries.items():
        terms = contract.columns[name]
        for statistic, value in (("mean", summary.mean), ("sum", summary.sum)):
            minimum, maximum = terms.totals.get(f"min_{statistic}"), terms.totals.get(f"max_{statistic}")
            yield _BoundedTotal(f"The {statistic} of {name}", name, value, minimum, maximum, terms.on_fail)
    for quota, count in data.quota_counts:
        if count is not None:
            description = f'The number of rows in the quota "{quota.name}"'
            yield _BoundedTotal(description, None, count, quota.min_rows, quota.max_rows, quota.on_fail)


@check("reject_rate", "More rows were set aside than `max_reject_rate` allows.")
def check_reject_rate(data: Inspection, judge: Judge) -> Findings:
    count, limit = len(data.rejected), data.contract.max_reject_rate
    has_quarantine = any(violation.on_fail == "quarantine" for violation in data.violations)
    if has_quarantine and (rate := count / data.table.height) > limit:
        summary = f"{format_percent(rate)} of the rows were rejected ({count:,}; limit {format_percent(limit)})."
        yield judge.finding(summary, value=rate, threshold=limit, count=count)


_ROW_CHECK_DESCRIPTIONS = {
    "duplicate_keys": "The key is repeated.",
    "required": "A key, or a column with `max_null_rate = 0`, is empty.",
    "bad_cells": "A cell is not of its column's type, or is infinite.",
    "range": "A value breaks `min`, `max`, `above` or `below`.",
    "allowed": "A value is not among those `allowed`.",
    "pattern": "A value does not match the `pattern` as a whole.",
    "rule": "A rule is false for a row.",
}
CONTRACT = [
    check_no_rows,
    check_missing_columns,
    check_unexpected_columns,
    check_type_changes,
    *(Check(name, description, _report_violations) for name, description in _ROW_CHECK_DESCRIPTIONS.items()),
    check_unevaluated_rules,
    check_null_rates,
    report_null_codes,
    check_table_bounds,
    check_reject_rate,
]
