"""Added rows and added period columns whose values are unlike those of their series or level."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.series.added.anomaly import Anomaly, report_anomaly
from vintagecheck.detectors.series.added.cells import CellParameters, find_abnormal_cells
from vintagecheck.detectors.series.added.empty_periods import (
    EmptyPeriodParameters,
    find_empty_periods,
    find_first_missing_values,
    find_zero_periods,
)
from vintagecheck.detectors.series.added.levels import LevelParameters, RowAnomaly, find_level_anomaly, find_sentinel
from vintagecheck.detectors.series.added.moved_periods import (
    DEFAULT_SCALE_LIMIT,
    MovedPeriodParameters,
    find_negated_periods,
    find_scaled_periods,
    find_shuffled_periods,
)
from vintagecheck.detectors.series.added.quantities import (
    apply_screened_rule,
    find_moved_series,
    list_column_quantities,
    list_row_quantities,
    read_recent_grid,
    read_sample_grid,
)
from vintagecheck.detectors.series.added.resets import flag_reset_periods
from vintagecheck.metrics.evidence import cite_rows
from vintagecheck.metrics.row_values import get_unpaired_values
from vintagecheck.metrics.series_grid import Quantity, read_added_column
from vintagecheck.model.arrays import NEW, Floats, Ints
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.formatting import format_count
from vintagecheck.profile.roles import get_roles

ADDED_SCALE = ThresholdSpec(
    "added-scale",
    DEFAULT_SCALE_LIMIT,
    "The common factor from their series at which added rows fail; ten times it from their level.",
    low=1,
)


@dataclass(frozen=True)
class AddedValueParameters:
    levels: LevelParameters = field(default_factory=LevelParameters)
    empty_periods: EmptyPeriodParameters = field(default_factory=EmptyPeriodParameters)
    moved_periods: MovedPeriodParameters = field(default_factory=MovedPeriodParameters)
    cells: CellParameters = field(default_factory=CellParameters)


@detector(
    "added_rows",
    "Added rows are unlike the old rows of their series or level: another scale or sign, "
    "zeros, a sentinel, missing values, or other series' values.",
    Precedence.ADDED_CELL,
    AddedValueParameters(),
    threshold=ADDED_SCALE,
)
def detect_added_rows(comparison: Comparison, judge: Judge, parameters: AddedValueParameters) -> Findings:
    quantities = list_row_quantities(comparison)
    if len(comparison.index.new.unpaired):
        yield from _examine_rows(comparison, judge, parameters)
    yield from _examine_series(comparison, judge, parameters, quantities)


@detector(
    "period_column",
    "An added column that continues a family of periods, such as 2024 after 2023, is unlike the earlier ones, "
    "in any of the ways of added_rows.",
    Precedence.ADDED_CELL,
    AddedValueParameters(),
    threshold=ADDED_SCALE,
)
def detect_period_columns(comparison: Comparison, judge: Judge, parameters: AddedValueParameters) -> Findings:
    for quantities in list_column_quantities(comparison):
        for quantity in quantities:
            for name in quantity.columns[quantity.panel.history_length :]:
                values = read_added_column(comparison, name).values.cast(pl.Float64, strict=False).to_numpy()
                if anomaly := find_sentinel(comparison, quantity.old_variable, values, parameters.levels):
                    yield _report_rows(comparison, judge, name, np.arange(len(values)), values, anomaly)
        yield from _examine_series(comparison, judge, parameters, quantities)


def _examine_rows(comparison: Comparison, judge: Judge, parameters: AddedValueParameters) -> Iterator[Candidate]:
    added, roles = comparison.index.new.unpaired, get_roles(comparison.profile)

    def examine_variable(name: str) -> Iterator[tuple[str, Floats, RowAnomaly]]:
        values = get_unpaired_values(comparison, name, NEW)
        anomaly = find_sentinel(comparison, name, values, parameters.levels)
        if anomaly is None and roles[name] == "measure":
            anomaly = find_level_anomaly(comparison, name, values, parameters.levels, judge.limit(name))
        if anomaly:
            yield name, values, anomaly

    results = comparison.map_variables(examine_variable, comparison.numeric_variables)
    scaled_counts = sum(anomaly.is_flagged.astype(int) for *_, anomaly in results if anomaly.factor)
    for name, values, anomaly in results:
        # Rows of another size in several variables are larger or smaller entities, such as aggregates.
        is_entity_size = anomaly.factor and np.any(anomaly.is_flagged & (scaled_counts > 1))
        yield _report_rows(
            comparison, judge, name, added, values, replace(anomaly, cause=None) if is_entity_size else anomaly
        )


def _report_rows(
    comparison: Comparison, judge: Judge, name: str, rows: Ints, values: Floats, anomaly: RowAnomaly
) -> Candidate:
    flagged = np.flatnonzero(anomaly.is_flagged)
    flagged = flagged[np.argsort(-np.abs(np.nan_to_num(values[flagged])), kind="stable")]
    noun, reference = ("added row", "old rows") if name in comparison.variables else ("row", "earlier period columns")
    return judge.finding(
        f"{name} {anomaly.predicate} in {format_count(len(flagged), noun)}, unlike the {reference}.",
        name,
        value=anomaly.factor,
        severity="error" if anomaly.cause else "warning",
        exceeds_limit=anomaly.cause is not None,
        cause=anomaly.cause,
        factor=anomaly.factor,
        detail=anomaly.detail,
        **cite_rows(comparison, NEW, rows[flagged], pl.Series(values[flagged], nan_to_null=True)),
    )


def _examine_series(
    comparison: Comparison, judge: Judge, parameters: AddedValueParameters, quantities: list[Quantity]
) -> Iterator[Candidate]:
    candidates, flagged_rows = [], []
    for quantity in quantities:
        limit = judge.limit(quantity.columns[-1] if quantity.columns else quantity.name)
        if anomaly := _select_anomaly(_iter_anomalies(comparison, quantity, parameters, limit)):
            reported = list(report_anomaly(comparison, judge, quantity, anomaly))
            series, periods = np.nonzero(anomaly.cells)
            flagged_rows.append(quantity.panel.added_rows[anomaly.grid.series[series], periods])
            candidates.append((reported, anomaly.may_be_event))
    for index, (reported, may_be_event) in enumerate(candidates):
        other_rows = (rows for other, rows in enumerate(flagged_rows) if other != index)
        is_event = may_be_event and any(np.isin(flagged_rows[index], rows).all() for rows in other_rows)
        yield from map(_lower_to_warning, reported) if is_event else reported


def _lower_to_warning(candidate: Candidate) -> Candidate:
    summary = f"{candidate.finding.summary} Other variables moved in the same rows."
    finding = replace(candidate.finding, severity="warning", cause=None, summary=summary)
    return replace(candidate, finding=finding, exceeds_limit=False)


def _iter_anomalies(
    comparison: Comparison, quantity: Quantity, parameters: AddedValueParameters, limit: float
) -> Iterator[Anomaly | None]:
    """Yield the result of each rule, with the rules for a whole period first."""
    sample = read_sample_grid(quantity)
    for rule in (
        partial(find_empty_periods, parameters=parameters.empty_periods),
        partial(find_zero_periods, parameters=parameters.empty_periods),
        partial(find_scaled_periods, parameters=parameters.moved_periods, limit=limit),
        partial(find_negated_periods, parameters=parameters.moved_periods),
        partial(find_shuffled_periods, parameters=parameters.moved_periods),
    ):
        yield apply_screened_rule(rule, sample, quantity)
    yield find_first_missing_values(quantity, parameters.empty_periods)
    if len(moved := find_moved_series(comparison, quantity)):
        min_fold = limit if limit > DEFAULT_SCALE_LIMIT else 1
        cell_rule = partial(
            find_abnormal_cells,
            parameters=parameters.cells,
            min_fold=min_fold,
            variable_count=len(quantity.panel.quantities or comparison.numeric_variables),
        )
        yield apply_screened_rule(cell_rule, read_recent_grid(quantity, moved), quantity)


def _select_anomaly(anomalies: Iterator[Anomaly | None]) -> Anomaly | None:
    """Return the first error, or else the first warning. A running total that restarts is only a warning."""
    warning = None
    for anomaly in anomalies:
        if anomaly and anomaly.cause and (anomaly.cells & ~flag_reset_periods(anomaly.grid)).any():
            return anomaly
        warning = warning or (anomaly and replace(anomaly, cause=None))
    return warning
