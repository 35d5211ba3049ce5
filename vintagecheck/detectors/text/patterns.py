"""Text in paired and added rows that breaks its column's pattern, is an error code, or became a date."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.rows.periods import find_latest_old_rows
from vintagecheck.detectors.text.categories import CATEGORY_SHARE
from vintagecheck.metrics.row_values import cite_new_rows
from vintagecheck.metrics.text_changes import MAX_QUOTED_LENGTH, TextChanges, get_changed_positions, read_added_labels
from vintagecheck.model.arrays import OLD
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.profile.text_patterns import (
    DATE_LIKE_CODE_PATTERN,
    ERROR_CODE_PATTERN,
    SPREADSHEET_DATE_PATTERN,
    propose_text_pattern,
)
from vintagecheck.readers.column import has_match
from vintagecheck.readers.dates import DATE_PATTERN


@dataclass(frozen=True)
class TextPatternParameters:
    min_paired_count: int = 3  # Fewer values off the pattern are exceptions that someone entered.
    min_added_share: float = 0.9  # Of the added rows...
    min_added_label_count: int = 20  # ...with this many labels, unless they continue old series.


@detector(
    "text_pattern",
    "Text is an error code such as #REF!, is a code that a spreadsheet turned into a date, or lacks the pattern of "
    "every old value. A few exceptions to a pattern are a warning.",
    Precedence.TEXT,
    TextPatternParameters(),
    threshold=CATEGORY_SHARE,
)
def detect_broken_patterns(comparison: Comparison, judge: Judge, parameters: TextPatternParameters) -> Findings:
    names = [
        name
        for name, summary in comparison.summaries.items()
        if summary.old.kind == summary.new.kind == "text"
        and (summary.changed_count or len(comparison.index.new.unpaired))
    ]
    return comparison.map_variables(partial(_check_variable, comparison, judge, parameters), names)


def _collect_new_cells(comparison: Comparison, name: str) -> pl.DataFrame:
    """The columns `row`, `old` and `new` for changed pairs and for added rows, whose `old` is null."""
    index = comparison.index
    cells = pl.DataFrame({"row": index.new.unpaired, "new": read_added_labels(comparison, name)})
    cells = cells.with_columns(old=pl.lit(None, pl.String))
    if not comparison.summaries[name].changed_count:
        return cells
    changed = TextChanges.from_features(comparison, name).changed
    rows = pl.Series(index.new.paired[get_changed_positions(changed)])
    return pl.concat([changed.select(row=rows, new="new", old="old"), cells])


def _check_variable(
    comparison: Comparison, judge: Judge, parameters: TextPatternParameters, name: str
) -> Iterator[Candidate]:
    cells, old_cells = _collect_new_cells(comparison, name), comparison.get_columns(name)[OLD].values
    old, new = pl.col("old"), pl.col("new")
    report = partial(_report_cells, comparison, judge, name)
    error_codes = cells.filter(new.str.contains(ERROR_CODE_PATTERN))
    if error_codes.height and not has_match(old_cells, ERROR_CODE_PATTERN):
        yield report(error_codes, "holds an error code", "error_code")
    # A code of any other form may have been replaced by a real date.
    is_converted = old.str.contains(DATE_LIKE_CODE_PATTERN) & new.str.contains(DATE_PATTERN)
    dates = cells.filter(new.str.contains(SPREADSHEET_DATE_PATTERN) | is_converted)
    if dates.height and not has_match(old_cells, SPREADSHEET_DATE_PATTERN):
        yield report(dates, "has codes that a spreadsheet turned into dates", "became_dates")
    if comparison.summaries[name].is_free_text or (pattern := propose_text_pattern(old_cells)) is None:
        return
    violations = cells.filter(pattern.flag_violations(cells["new"]))
    if violations.height and not pattern.flag_violations(old_cells.unique()).any():
        is_defect = _is_systematic(comparison, parameters, violations, judge.limit(name))
        yield report(violations, "lacks the pattern of every old value", "broken_pattern" if is_defect else None)


def _is_systematic(
    comparison: Comparison, parameters: TextPatternParameters, violations: pl.DataFrame, limit: float
) -> bool:
    paired_count, added = violations["old"].count(), violations.filter(pl.col("old").is_null())
    if paired_count >= parameters.min_paired_count and paired_count > limit * len(comparison.index):
        return True
    if added.height < max(parameters.min_paired_count, parameters.min_added_share * len(comparison.index.new.unpaired)):
        return False
    # A few new series, such as aggregates, may have codes of another kind.
    continues_series = (find_latest_old_rows(comparison, added["row"].to_numpy()) >= 0).any()
    return bool(continues_series or added["new"].n_unique() >= parameters.min_added_label_count)


def _report_cells(
    comparison: Comparison, judge: Judge, name: str, cells: pl.DataFrame, predicate: str, cause: str | None
) -> Candidate:
    labels = cells["new"].unique().sort()
    quoted = [repr(label[:MAX_QUOTED_LENGTH]) for label in labels.head(3)]
    return judge.finding(
        f"{name} {predicate} in {format_count(cells.height, 'row')}.",
        name,
        value=cells.height / comparison.new.height,
        severity="error" if cause else "warning",
        exceeds_limit=False,
        cause=cause,
        detail=f"Found {format_list(quoted, total_count=len(labels))}.",
        **cite_new_rows(comparison, name, np.sort(cells["row"].to_numpy())),
    )
