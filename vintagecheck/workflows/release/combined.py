"""Combines the results of several tables into one, which every report format reads like that of a single table."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from vintagecheck.diagnostics.ranking import get_status_sort_key
from vintagecheck.model.finding import Finding, Skipped, qualify_name
from vintagecheck.model.outcome import FailOn
from vintagecheck.reports.table_overview import get_table_sort_key
from vintagecheck.workflows.manifest import build_manifest
from vintagecheck.workflows.result import Result

_STRICTEST_FIRST: tuple[FailOn, ...] = ("warning", "error", "never")
_DERIVED_SETTINGS = ("variables", "levels", "checks", "default_thresholds")
"""Long lists, which only each table's own manifest keeps."""


def combine_results(
    results: Mapping[str, Result], input_names: Mapping[str, str], name: str | None, meta: Mapping[str, object] | None
) -> Result:
    """`input_names` are the inputs of the manifest, by role. A result that has tables contributes each of them."""
    tables = dict(sorted(_flatten_results(results), key=lambda item: get_table_sort_key(*item)))
    findings = [_qualify_finding(table, finding) for table, result in tables.items() for finding in result.findings]
    settings = {
        table: {key: value for key, value in result.manifest["settings"].items() if key not in _DERIVED_SETTINGS}
        for table, result in tables.items()
    }
    inputs = {role: _combine_inputs(tables, role, input_name) for role, input_name in input_names.items()}
    return Result(
        command="compare",
        fail_on=_select_fail_on(list(tables.values())),
        rows=_sum_counts(result.rows for result in tables.values()),
        metrics=_combine_metrics(tables),
        # The sort is stable, so ties keep the order of the tables, and that of the findings in each.
        findings=sorted(findings, key=get_status_sort_key),
        ranking=[
            replace(rank, variable=qualify_name(table, rank.variable))
            for table, result in tables.items()
            for rank in result.ranking
        ],
        skipped=[_qualify_skip(table, skip) for table, result in tables.items() for skip in result.skipped],
        manifest=build_manifest({}, {"table": settings}, {}, meta) | {"name": name, "inputs": inputs},
        plots=_combine_plots(tables),
        tables=tables,
        error_messages=[f"{table}: {text}" for table, result in tables.items() for text in result.error_messages],
        input_paths=list(dict.fromkeys(path for result in results.values() for path in result.input_paths)),
    )


def _flatten_results(results: Mapping[str, Result]) -> Iterable[tuple[str, Result]]:
    for name, result in results.items():
        yield from [(f"{name}/{table}", child) for table, child in result.tables.items()] or [(name, result)]


def _qualify_finding(table: str, finding: Finding) -> Finding:
    return replace(
        finding,
        table=table,
        id=qualify_name(table, finding.id),
        variable=None if finding.variable is None else qualify_name(table, finding.variable),
        related=tuple(qualify_name(table, name) for name in finding.related),
        explained_by=finding.explained_by and qualify_name(table, finding.explained_by),
        summary=f"{table}: {finding.summary}",
    )


def _qualify_skip(table: str, skip: Skipped) -> Skipped:
    if skip.variable is None:
        return replace(skip, reason=f"{table}: {skip.reason}")
    return replace(skip, variable=qualify_name(table, skip.variable))


def _select_fail_on(results: list[Result]) -> FailOn:
    """Each table keeps its own gate. Return the one that explains the verdict."""
    if failed_gates := [result.fail_on for result in results if not result.passed]:
        return min(failed_gates, key=_STRICTEST_FIRST.index)
    return max((result.fail_on for result in results), key=_STRICTEST_FIRST.index)


def _sum_counts(mappings: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Sum nested mappings of counts by key."""
    values_by_key: dict[str, list[Any]] = {}
    # The longest first, so that its keys give the order.
    for mapping in sorted(mappings, key=len, reverse=True):
        for key, value in mapping.items():
            values_by_key.setdefault(key, []).append(value)
    return {
        key: _sum_counts(values) if isinstance(values[0], Mapping) else sum(values)
        for key, values in values_by_key.items()
    }


def _combine_inputs(tables: Mapping[str, Result], role: str, input_name: str) -> dict[str, Any]:
    """A role that no table has, such as `settings`, stands for the inputs of every role."""
    sources = [
        source
        for _, result in sorted(tables.items())
        for side, source in result.manifest["inputs"].items()
        if role == side or role not in ("old", "new")
    ]
    digest = hashlib.sha256("".join(source["hash"] for source in sources).encode()).hexdigest()
    return {"name": input_name, "rows": sum(source["rows"] for source in sources), "hash": digest}


def _combine_metrics(tables: Mapping[str, Result]) -> pl.DataFrame:
    frames = {table: result.metrics for table, result in tables.items() if result.metrics.height}
    if not frames:
        return pl.DataFrame()
    metrics = pl.concat(frames.values(), how="diagonal_relaxed")
    table_names = [table for table, frame in frames.items() for _ in range(frame.height)]
    variables = [qualify_name(*pair) for pair in zip(table_names, metrics["variable"], strict=True)]
    return metrics.with_columns(variable=pl.Series(variables), table=pl.Series(table_names))


def _combine_plots(tables: Mapping[str, Result]) -> dict[str, Any]:
    """The sampled keys of all tables form one list. `key_offset` is the index in it of a variable's first key."""
    plots: dict[str, Any] = {"keys": [], "quantiles": [], "variables": {}, "series": {}}
    for table, result in tables.items():
        for variable, plot in result.plots.get("variables", {}).items():
            plots["variables"][qualify_name(table, variable)] = plot | {"key_offset": len(plots["keys"])}
        for finding_id, series in result.plots.get("series", {}).items():
            plots["series"][qualify_name(table, finding_id)] = series
        plots["keys"] += result.plots.get("keys", [])
        plots["quantiles"] = result.plots.get("quantiles", plots["quantiles"])
    return plots
