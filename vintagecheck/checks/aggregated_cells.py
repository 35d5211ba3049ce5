"""The check of aggregated columns that `reconcile`, `snapshot` and `trend` share."""

from collections.abc import Sequence
from typing import Protocol

from vintagecheck.metrics.line_evidence import cite_lines, format_line_numbers
from vintagecheck.metrics.loads.aggregates import Aggregated
from vintagecheck.model.check import Findings, Judge, check
from vintagecheck.model.formatting import format_count


class HasAggregates(Protocol):
    @property
    def aggregates(self) -> Sequence[Aggregated]: ...


@check("bad_cells", "A column that is aggregated has cells that are infinite or not numbers.")
def check_aggregated_cells(data: HasAggregates, judge: Judge) -> Findings:
    for aggregated in data.aggregates:
        table = aggregated.table
        for name, rows in aggregated.bad_cells.items():
            summary = (
                f"{name} is not a usable number in {format_count(len(rows), 'row')} of {table.name} "
                f"({format_line_numbers(table, rows)})."
            )
            yield judge.finding(summary, name, value=len(rows), **cite_lines(table, [], rows, name))
