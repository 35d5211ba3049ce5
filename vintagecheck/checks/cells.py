"""Checks on cells that hold no usable value."""

from collections.abc import Callable

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.evidence import cite_rows
from vintagecheck.metrics.line_evidence import format_line_numbers
from vintagecheck.metrics.summary import SideSummary
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.model.check import Findings, Judge, check
from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.profile.text_patterns import ERROR_CODE_PATTERN
from vintagecheck.readers.column import has_match

MIN_HABITUAL_COUNT = 5
MAX_HABITUAL_GROWTH = 1.5
"""A marker that the old vintage used this often, and that grew no more, is the publisher's convention.
So are remarks in as many different wordings."""
MAX_QUOTED_LENGTH = 40


@check("non_finite", "Values are infinite. Those that the old vintage already had are warnings.")
def check_infinite_cells(comparison: Comparison, judge: Judge) -> Findings:
    return _report_unusable_cells(comparison, judge, lambda side: side.infinite_rows, "with an infinite value")


@check("bad_cells", "Cells of a number, date or true/false column hold something else. Old ones are warnings.")
def check_bad_cells(comparison: Comparison, judge: Judge) -> Findings:
    return _report_unusable_cells(comparison, judge, lambda side: side.bad_rows, "that cannot be read like the rest")


def _report_unusable_cells(
    comparison: Comparison, judge: Judge, get_rows: Callable[[SideSummary], Ints], description: str
) -> Findings:
    """Cells that are unusable now and were not before are errors. The others are warnings."""
    index = comparison.index
    for name, summary in comparison.summaries.items():
        old_rows, new_rows, variable = get_rows(summary.old), get_rows(summary.new), comparison.variables[name]
        if not (len(old_rows) or len(new_rows)):
            continue
        fresh_rows = np.setdiff1d(new_rows, index.new.paired[np.isin(index.old.paired, old_rows)])
        side, rows = (NEW, fresh_rows if len(fresh_rows) else new_rows) if len(new_rows) else (OLD, old_rows)
        table = comparison.tables[side]
        cells = table.read_text(variable.get_name(side)).gather(rows)
        old_cells = comparison.old.read_text(variable.old_name).gather(old_rows)
        is_habitual = len(old_rows) >= MIN_HABITUAL_COUNT and len(new_rows) <= MAX_HABITUAL_GROWTH * len(old_rows)
        has_remarks = old_cells.n_unique() >= MIN_HABITUAL_COUNT and not has_match(cells, ERROR_CODE_PATTERN)
        is_habitual = is_habitual and (has_remarks or cells.is_in(old_cells.implode()).all())
        quoted = [repr(cell[:MAX_QUOTED_LENGTH]) for cell in cells.drop_nulls().unique(maintain_order=True).head(3)]
        yield judge.finding(
            f"{name} has {format_count(len(new_rows), 'cell')} {description} ({len(old_rows):,} in the old vintage): "
            f"{table.name}, {format_line_numbers(table, rows)}.",
            name,
            value=len(new_rows),
            severity="error" if len(fresh_rows) and not is_habitual else "warning",
            detail=f"Found {format_list(quoted)}.",
            **cite_rows(comparison, side, rows, cells),
        )
