"""Findings about the file itself, the same for every command."""

from collections.abc import Sequence
from functools import partial
from typing import Protocol

import polars as pl

from vintagecheck.metrics.evidence import MAX_EXAMPLES
from vintagecheck.model.check import Findings, Judge, check
from vintagecheck.model.finding import Example, OffendingRows
from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.readers.table import MalformedRow, Table

MAX_EXAMPLE_LENGTH = 200
MAX_LISTED_LINES = 5
NON_DATA_REASONS = ("footnote",)


class HasTables(Protocol):
    @property
    def tables(self) -> Sequence[Table]:
        """The inputs. The last is the one under test."""


@check("bad_rows", "A line repeats the header, or has too few or too many fields. A warning in the old vintage.")
def check_malformed_rows(data: HasTables, judge: Judge) -> Findings:
    for table in data.tables:
        # A fault of the baseline cannot be fixed by the release under test.
        yield from _report_malformed_rows(table, judge, is_under_test=table is data.tables[-1])


def check_malformed_rows_everywhere(data: HasTables, judge: Judge) -> Findings:
    """For two inputs of which neither is a baseline."""
    for table in data.tables:
        yield from _report_malformed_rows(table, judge, is_under_test=True)


def _report_malformed_rows(table: Table, judge: Judge, is_under_test: bool) -> Findings:
    for reason in dict.fromkeys(row.reason for row in table.malformed_rows):
        rows = [row for row in table.malformed_rows if row.reason == reason]
        texts = [(",".join(row.cells)[:MAX_EXAMPLE_LENGTH], row.line) for row in rows[:MAX_EXAMPLES]]
        line_numbers = f"line{'s' * (len(rows) > 1)} {format_list([row.line for row in rows], MAX_LISTED_LINES)}"
        yield judge.finding(
            f"{table.name}, {line_numbers}: {reason}. {format_count(len(rows), 'row')} left out.",
            value=len(rows),
            severity="info" if reason in NON_DATA_REASONS else "error" if is_under_test else "warning",
            count=len(rows),
            examples=tuple(
                Example({}, new=text, line=line) if is_under_test else Example({}, old=text, line=line)
                for text, line in texts
            ),
            rows=partial(_collect_lines, rows, is_under_test),
        )


def _collect_lines(rows: list[MalformedRow], is_new: bool) -> OffendingRows:
    texts = pl.Series([",".join(row.cells) for row in rows])
    lines = pl.DataFrame({"k0": [f"line {row.line}" for row in rows]})
    return OffendingRows(lines, ["line"], None if is_new else texts, texts if is_new else None)


@check("duplicate_columns", "The header has a name twice. The second is compared as NAME (2).")
def check_duplicate_columns(data: HasTables, judge: Judge) -> Findings:
    for table in data.tables:
        for name in table.repeated_names:
            summary = f"{table.name} has several columns named {name}; they were matched by their order. Rename one."
            is_in_baseline = len(data.tables) > 1 and name in data.tables[0].repeated_names
            yield judge.finding(summary, name, severity="warning" if is_in_baseline else "error")
