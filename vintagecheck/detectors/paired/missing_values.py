"""Paired rows that had a value and now have none."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.screening import has_many_levels
from vintagecheck.metrics.evidence import cite_pairs
from vintagecheck.model.arrays import OLD, Mask
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.formatting import format_location, format_percent


@dataclass(frozen=True)
class MissingValueParameters:
    min_emptied_level_size: int = 2  # Among many levels, one of a single row is emptied by chance.


@detector(
    "nulls",
    "Values went missing in paired rows. A rise within the limit is a warning, and free-text notes are info.",
    Precedence.MISSING_VALUES,
    MissingValueParameters(),
    threshold=ThresholdSpec("null-rise", 0.02, "The share of a variable's paired rows that may go missing.", high=1),
)
def detect_missing_values(comparison: Comparison, judge: Judge, parameters: MissingValueParameters) -> Findings:
    sizes = np.diff(comparison.index.bounds)
    can_be_emptied = (sizes >= parameters.min_emptied_level_size) | (not has_many_levels(comparison))
    for name, summary in comparison.summaries.items():
        if (
            not (summary.old.missing_count or summary.new.missing_count)
            or summary.old.kind == summary.new.kind == "empty"
        ):
            continue
        old, new = summary.old.missing_by_level, summary.new.missing_by_level
        is_partly_filled = summary.new.kind != "empty" and len(sizes) > 1 and not summary.is_free_text
        # A level with nothing left in it, or with a limit of its own, is judged apart from the rest.
        is_separate = (new == sizes) & (old < sizes) & can_be_emptied & is_partly_filled
        is_separate |= judge.get_limits([name], comparison.levels)[0] != judge.limit(name)
        for level_index in np.flatnonzero(is_separate & (new > old)).tolist():
            is_included = np.arange(len(sizes)) == level_index
            yield _report_rise(comparison, judge, name, is_included, comparison.levels[level_index])
        if new[~is_separate].sum() > old[~is_separate].sum():
            yield _report_rise(comparison, judge, name, ~is_separate, None)
        elif not (new > old)[is_separate].any():
            old_count, new_count = summary.old.missing_count, summary.new.missing_count
            text = f"{name} is missing in {new_count:,} new and {old_count:,} old rows."
            yield judge.finding(text, name, value=0, severity="info", exceeds_limit=False, count=new_count)


def _report_rise(comparison: Comparison, judge: Judge, name: str, is_included: Mask, level: str | None) -> Candidate:
    """`is_included` flags the levels to count."""
    index, columns, sizes = comparison.index, comparison.get_columns(name), np.diff(comparison.index.bounds)
    old_count, new_count = (int(side.missing_by_level[is_included].sum()) for side in comparison.summaries[name].sides)
    row_count = int(sizes[is_included].sum())
    was_filled, is_filled = (
        side.take(column.get_filled_mask()) for column, side in zip(columns, index.sides, strict=True)
    )
    lost = np.flatnonzero(was_filled & ~is_filled & np.repeat(is_included, sizes))
    scores = np.abs(columns[OLD].gather_floats(index.old.paired[lost])) if columns[OLD].numeric else None
    rise, limit, is_emptied = (new_count - old_count) / row_count, judge.limit(name, level), new_count == row_count
    exceeds_limit = rise > limit or (is_emptied and limit < 1)
    state = (
        "every value is now missing"
        if is_emptied
        else f"values went missing in {format_percent(rise)} more of the rows"
    )
    return judge.finding(
        f"{format_location(name, level)}: {state} "
        f"({old_count:,} missing before, {new_count:,} now; limit {format_percent(limit)}).",
        name,
        level,
        value=rise,
        severity="error" if exceeds_limit else "warning",
        exceeds_limit=exceeds_limit,
        cause="values_missing" if exceeds_limit else None,
        **cite_pairs(comparison, name, lost, scores, columns),
    )
