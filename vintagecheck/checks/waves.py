"""The checks of `compare --unpaired` on the samples themselves, and the list of all its checks."""

from collections.abc import Iterable

from vintagecheck.checks import structure
from vintagecheck.checks.wave_scales import check_scale_changes
from vintagecheck.checks.wave_shifts import MIN_BASE, check_distribution_shifts, check_null_shifts, format_bases
from vintagecheck.metrics.line_evidence import cite_lines, format_line_numbers
from vintagecheck.metrics.waves.measurement import UnusableRows, Waves
from vintagecheck.model.arrays import NEW, OLD
from vintagecheck.model.check import NOTHING_COMPARED, Findings, Judge, ThresholdSpec, check
from vintagecheck.model.finding import Severity
from vintagecheck.model.formatting import format_count, format_location

MAX_DESIGN_EFFECT = 10
"""A base as a multiple of its effective size. Survey weights seldom give more than 4."""


@check(NOTHING_COMPARED, "A wave has no rows, or no variable could be tested.")
def check_anything_compared(data: Waves, judge: Judge) -> Findings:
    for variable in data.variables:
        if variable.untested_reason:
            yield judge.skip(f"{variable.untested_reason}, so only its null rate was compared", variable.name)
    if not any(cell.main_test for cell in data.cells):
        yield judge.finding("Nothing was compared: no variable has values to test in both waves.")


@check("type_change", "A column changed kind: number, text or date.")
def check_column_types(data: Waves, judge: Judge) -> Findings:
    for variable in data.variables:
        name, (old, new) = variable.name, variable.kinds
        if old != new and "empty" not in (old, new) and {old, new} != {"number", "boolean"}:
            yield judge.finding(f"{name} was of the kind {old} and is now of the kind {new}.", name, cause="retyped")


def _report_unusable_rows(
    data: Waves, judge: Judge, faults: Iterable[UnusableRows], old_severity: Severity
) -> Findings:
    for fault in faults:
        table, row_count = data.tables[fault.side], len(fault.rows)
        summary = (
            f"{fault.column} is {fault.reason} in {format_count(row_count, 'row')} of {table.name} "
            f"({format_line_numbers(table, fault.rows)}), left out."
        )
        evidence = cite_lines(table, [key.get_name(fault.side) for key in data.keys], fault.rows, fault.column)
        severity: Severity = "error" if fault.side == NEW else old_severity
        yield judge.finding(summary, fault.column, value=row_count, severity=severity, **evidence)


@check(
    "weights",
    "A weight is missing, zero or negative: its row is left out, and is never given a default. "
    "Or a few weights are so large that no test can detect a change.",
)
def check_weights(data: Waves, judge: Judge) -> Findings:
    yield from _report_unusable_rows(data, judge, data.bad_weights, "error")
    for table, wave in zip(data.tables, data.waves, strict=True):
        row_count, effective_size = len(wave.rows[None]), wave.effective_size
        if effective_size < min(MIN_BASE, row_count / MAX_DESIGN_EFFECT):
            summary = (
                f"A few weights dominate {table.name}: its {row_count:,} rows have an effective size of "
                f"{effective_size:.1f}, too small to detect a change."
            )
            yield judge.finding(summary, value=effective_size)


@check("bad_cells", "Cells of a number column are infinite or not numbers. A warning in the old wave.")
def check_bad_cells(data: Waves, judge: Judge) -> Findings:
    faults = (fault for variable in data.variables for fault in variable.bad_cells)
    return _report_unusable_rows(data, judge, faults, "warning")


@check(
    "small_base",
    "A figure rests on few rows. An error where a level that had enough is now empty.",
    "warning",
    ThresholdSpec("base", MIN_BASE, "The smallest unweighted base that is not flagged."),
)
def check_bases(data: Waves, judge: Judge) -> Findings:
    small_levels = set()
    for level in data.waves[OLD].rows | data.waves[NEW].rows:
        old_size, new_size = (len(wave.rows.get(level, ())) for wave in data.waves)
        if min(old_size, new_size) < (limit := judge.limit(None, level)):
            small_levels.add(level)
            summary = (
                f"{'The table' if level is None else f'Level {level}'} has a base of {old_size:,} old and "
                f"{new_size:,} new rows (limit {limit:g})."
            )
            severity: Severity | None = "error" if new_size == 0 and old_size >= limit else None
            yield judge.finding(summary, None, level, value=min(old_size, new_size), severity=severity)
    for cell in data.cells:
        if cell.level not in small_levels and cell.test and cell.min_base < judge.limit(cell.variable, cell.level):
            summary = f"{format_location(cell.variable, cell.level)} rests on few answers ({format_bases(cell)})."
            yield judge.finding(summary, cell.variable, cell.level, value=cell.min_base, count=cell.min_base)


WAVES = [
    check_anything_compared,
    structure.check_missing_columns,
    structure.check_added_columns,
    check_column_types,
    check_weights,
    check_bad_cells,
    check_scale_changes,
    check_null_shifts,
    check_distribution_shifts,
    check_bases,
]
