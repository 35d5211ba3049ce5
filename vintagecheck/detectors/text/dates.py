"""Dates that moved by a century, or collapsed to the epoch of some software."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.metrics.row_values import cite_new_rows
from vintagecheck.model.arrays import Ints
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count


@dataclass(frozen=True)
class DateParameters:
    year_offsets: tuple[int, ...] = (100, 1900, 2000)  # A two-digit year given the wrong century, or none.
    # Zero in Unix time, also where seconds were read as a finer unit; zero in spreadsheets, and in .NET and Go.
    epoch_months: tuple[tuple[int, int], ...] = ((1970, 1), (1969, 12), (1900, 1), (1899, 12), (1, 1))
    min_epoch_gap_years: int = 5  # Between an epoch and the oldest old date. A nearer one may be a real date.
    max_years_ahead: int = 5  # Of the old dates, for an added date with its century restored.
    min_century_gap_years: int = 25  # Between such an added date and the old dates.
    min_added_share: float = 0.5  # Fewer added rows may be historical records.


@detector(
    "dates",
    "Dates moved by a century, or collapsed to 1970 or another epoch.",
    Precedence.TEXT,
    DateParameters(),
)
def detect_damaged_dates(comparison: Comparison, judge: Judge, parameters: DateParameters) -> Findings:
    names = [
        name
        for name, summary in comparison.summaries.items()
        if summary.old.kind == summary.new.kind == "date"
        and (summary.changed_count or len(comparison.index.new.unpaired))
    ]
    return comparison.map_variables(partial(_check_variable, comparison, judge, parameters), names)


def _check_variable(comparison: Comparison, judge: Judge, parameters: DateParameters, name: str) -> Iterator[Candidate]:
    index, (old, new) = comparison.index, (column.values for column in comparison.get_columns(name))
    first_year, last_year = pl.Series([old.min(), old.max()]).dt.year().to_list()
    pairs = pl.DataFrame({"row": index.new.paired, "old": index.old.gather(old), "new": index.new.gather(new)})
    added = pl.DataFrame({"row": index.new.unpaired, "new": new.gather(index.new.unpaired)})
    cells = pl.concat([pairs.filter(pl.col("old").ne_missing(pl.col("new"))), added], how="diagonal")
    year, month = pl.col("new").dt.year(), pl.col("new").dt.month()
    # A date that returns into the old range is a repair.
    cells = cells.filter(~year.is_between(first_year, last_year))
    is_epoch = pl.any_horizontal((year == epoch[0]) & (month == epoch[1]) for epoch in parameters.epoch_months)
    collapsed = cells.filter(is_epoch, year <= first_year - parameters.min_epoch_gap_years)
    shifted = _find_century_shifts(parameters, cells, added.height, first_year, last_year)
    # January 2000 less a century is also an epoch, so the larger group takes the rows that fit both.
    epochs = collapsed["row"].to_numpy()
    if len(shifted) > len(epochs):
        epochs = np.setdiff1d(epochs, shifted)
    for rows, cause, predicate in (
        (epochs, "epoch_dates", "collapsed to an epoch such as 1970 in {}: a zero or a wrong unit?"),
        (np.setdiff1d(shifted, epochs), "century_shift", "moved by a century or more in {}: two-digit years?"),
    ):
        if len(rows):
            summary = f"{name} {predicate.format(format_count(len(rows), 'row'))}"
            evidence = cite_new_rows(comparison, name, np.sort(rows))
            detail = f"Found {evidence['examples'][0].new}; the old years are {first_year} to {last_year}."
            yield judge.finding(summary, name, value=len(rows) / len(new), cause=cause, detail=detail, **evidence)


def _find_century_shifts(
    parameters: DateParameters, cells: pl.DataFrame, added_count: int, first_year: int, last_year: int
) -> Ints:
    """Pairs that kept day and month, and added rows whose year would fit the old ones with the offset undone."""
    old, new = pl.col("old").dt, pl.col("new").dt
    offsets = [sign * offset for offset in parameters.year_offsets for sign in (1, -1)]
    # February 29 may become the 28th, and the month suffices beside an exact offset.
    paired = cells.filter((new.year() - old.year()).is_in(offsets), new.month() == old.month())
    gap, latest_year = parameters.min_century_gap_years, last_year + parameters.max_years_ahead
    added = cells.filter(
        pl.col("old").is_null(),
        ~new.year().is_between(first_year - gap, last_year + gap),
        pl.any_horizontal((new.year() - offset).is_between(first_year, latest_year) for offset in offsets),
    )
    is_systematic = paired.height or added.height >= max(2, parameters.min_added_share * added_count)
    return (pl.concat([paired, added]) if is_systematic else paired)["row"].to_numpy()
