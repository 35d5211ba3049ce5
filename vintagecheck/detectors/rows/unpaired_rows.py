"""Rows that only one vintage has: how much the lost ones weigh, and what they have in common."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.rows.lost_amounts import find_largest_lost_amount
from vintagecheck.detectors.rows.periods import find_series_index, flag_later_rows
from vintagecheck.detectors.rows.rolling_window import flag_expired_rows
from vintagecheck.detectors.screening import has_many_levels
from vintagecheck.metrics.evidence import cite_rows, format_example_labels
from vintagecheck.metrics.groupings import iter_grouping_columns
from vintagecheck.metrics.parent_sums import link_parents
from vintagecheck.metrics.row_values import get_unpaired_values
from vintagecheck.metrics.series_index import NO_PERIOD
from vintagecheck.model.arrays import NEW, OLD, Ints, Mask
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.formatting import format_count, format_list, format_percent
from vintagecheck.profile.total_rows import get_total_labels

DEFAULT_LOST_SHARE = 0.05
LOST_ROWS = ThresholdSpec(
    "lost-rows",
    DEFAULT_LOST_SHARE,
    "The share of a level's old rows, and of an additive variable's total there, that may be lost.",
    high=1,
)


@dataclass(frozen=True)
class UnpairedRowParameters:
    max_growth: float = 10  # As many times the old rows suggest a join that multiplied them.
    min_pattern_share: float = 0.8  # Of the lost rows, for a tail or a group to describe them.
    max_group_labels: int = 3
    min_group_size: int = 2
    max_tail_probability: float = 0.02  # That scattered losses would include the file's last rows.
    min_total_coverage: float = 0.5  # Totals over a smaller share of the rows had leaked into the old vintage.


@dataclass(frozen=True)
class _LossPattern:
    cause: str | None = None
    predicate: str = "."
    """The end of the summary."""
    detail: str = ""


@detector(
    "unpaired_rows",
    "Rows are in one vintage only. Errors: a large share of the rows or of a variable's total, the newest periods, "
    "the file's tail, and ten times the rows. Small losses are warnings, and a rolling window is info.",
    Precedence.STRUCTURE,
    UnpairedRowParameters(),
    threshold=LOST_ROWS,
)
def detect_unpaired_rows(comparison: Comparison, judge: Judge, parameters: UnpairedRowParameters) -> Findings:
    index, old_height, new_height = comparison.index, comparison.old.height, comparison.new.height
    old_sizes = np.bincount(index.old.level_ids, minlength=len(comparison.levels))
    if len(lost := index.old.unpaired):
        is_expired = flag_expired_rows(comparison)
        material = lost[~is_expired & ~_flag_stray_rows(comparison, parameters)]
        truncation = _find_truncation(comparison, parameters, material)
        for level_index, rows in _split_by_level(comparison, OLD, lost[~is_expired]):
            share = len(rows) / old_sizes[level_index]
            yield _report_loss(comparison, judge, parameters, rows, share, material, truncation)
        for level_index, rows in _split_by_level(comparison, OLD, lost[is_expired]):
            predicate = "left a rolling window as newer ones arrived"
            yield _report_remark(comparison, judge, OLD, rows, len(rows) / old_sizes[level_index], predicate)
    for level_index, rows in _split_by_level(comparison, NEW, index.new.unpaired):
        yield _report_remark(
            comparison, judge, NEW, rows, len(rows) / old_sizes[level_index], "only in the new vintage"
        )
    if old_height and new_height >= parameters.max_growth * old_height:
        yield judge.finding(
            f"The new vintage has {new_height:,} rows against {old_height:,}: rows multiplied by a join?",
            value=new_height / old_height,
            threshold=parameters.max_growth,
            exceeds_limit=False,
            count=new_height - old_height,
        )


def _split_by_level(comparison: Comparison, side: int, rows: Ints) -> Iterator[tuple[int, Ints]]:
    level_ids = comparison.index.sides[side].level_ids[rows]
    return ((level_index, rows[level_ids == level_index]) for level_index in np.unique(level_ids).tolist())


def _flag_stray_rows(comparison: Comparison, parameters: UnpairedRowParameters) -> Mask:
    """Lost rows that hold no number or are totals that most groups lack. Removing those is a repair."""
    lost = comparison.index.old.unpaired
    is_stray = np.full(len(lost), bool(comparison.numeric_variables))
    for name in comparison.numeric_variables:
        if is_stray.any():
            is_stray &= np.isnan(get_unpaired_values(comparison, name, OLD))
    for total in get_total_labels(comparison.profile):
        links = link_parents(comparison, total, OLD)
        if np.mean(np.asarray(links.parent_indexes) >= 0) < parameters.min_total_coverage:
            is_stray |= np.isin(lost, links.parents)
    return is_stray


def _find_truncation(
    comparison: Comparison, parameters: UnpairedRowParameters, lost: Ints
) -> tuple[Ints, _LossPattern] | None:
    """The lost rows that are the newest periods or the file's tail, with their description."""
    index = comparison.index
    if len(index) == 0 or len(lost) == 0:
        return None
    if (series := find_series_index(comparison)) is not None:
        old_ranks, last_rank = series.period_ranks[OLD], series.period_ranks[NEW].max(initial=NO_PERIOD)
        rows = lost[old_ranks[lost] > last_rank]
        # Rows whose mistyped period was corrected come back as about as many added rows.
        is_redated = len(rows) <= len(index.new.unpaired) <= 2 * len(rows)
        if last_rank != NO_PERIOD and len(rows) and not is_redated:
            labels = series.period_labels
            detail = f"It ended with {labels[old_ranks.max()]}, and now ends with {labels[last_rank]}."
            return rows, _LossPattern("truncated", ": the newest periods are gone. Is the new vintage stale?", detail)
    tail = lost[lost > max(index.old.paired.max(), index.old.repeated.max(initial=-1))]
    scattered_share = (len(lost) - len(tail) + 1) / comparison.old.height
    if scattered_share ** len(tail) > parameters.max_tail_probability or _is_tail_replaced(comparison, len(tail)):
        return None
    return tail, _LossPattern("truncated", ": the old file's last rows are gone. Was the new one cut short?")


def _is_tail_replaced(comparison: Comparison, tail_count: int) -> bool:
    """Whether the new file ends in added rows, or is a ranking in which added rows displaced the last ones."""
    old, new = comparison.index.sides
    is_reordered = (np.diff(old.paired[np.argsort(new.paired)]) < 0).any()
    is_ranking = is_reordered and (~flag_later_rows(comparison, new.unpaired)).sum() >= tail_count
    return bool(is_ranking or new.unpaired.max(initial=-1) == comparison.new.height - 1)


def _report_loss(
    comparison: Comparison,
    judge: Judge,
    parameters: UnpairedRowParameters,
    rows: Ints,
    share: float,
    material_rows: Ints,
    truncation: tuple[Ints, _LossPattern] | None,
) -> Candidate:
    level_index = int(comparison.index.old.level_ids[rows[0]])
    level, evidence = comparison.levels[level_index], cite_rows(comparison, OLD, rows)
    limit, pattern = judge.limit(None, level), _describe_loss(comparison, parameters, rows, level_index)
    size, exceeds_limit = format_percent(share), share > limit
    # A raised limit allows any loss within it.
    if truncation and not exceeds_limit and limit <= DEFAULT_LOST_SHARE and np.isin(rows, truncation[0]).any():
        exceeds_limit, pattern = True, truncation[1]
    else:
        counted = np.intersect1d(rows, material_rows)
        if not exceeds_limit and (amount := find_largest_lost_amount(comparison, counted, level_index, limit)):
            size = f"{size} of the rows and {format_percent(amount.share)} of {amount.variable}"
            exceeds_limit = True
        size += f", limit {format_percent(limit)}"
    return judge.finding(
        f"{format_count(len(rows), 'old row')}{_format_level(level)} lost ({size}){pattern.predicate}",
        level=level,
        value=share,
        severity="error" if exceeds_limit else "warning",
        exceeds_limit=exceeds_limit,
        cause=pattern.cause,
        detail=pattern.detail or format_example_labels(evidence),
        **evidence,
    )


def _report_remark(
    comparison: Comparison, judge: Judge, side: int, rows: Ints, share: float, predicate: str
) -> Candidate:
    level = comparison.levels[comparison.index.sides[side].level_ids[rows[0]]]
    return judge.finding(
        f"{format_count(len(rows), 'row')}{_format_level(level)} {predicate}.",
        level=level,
        value=share,
        severity="info",
        exceeds_limit=side == OLD and share > judge.limit(None, level),
        **cite_rows(comparison, side, rows),
    )


def _format_level(level: str | None) -> str:
    return "" if level is None else f" at {level}"


def _describe_loss(
    comparison: Comparison, parameters: UnpairedRowParameters, rows: Ints, level_index: int
) -> _LossPattern:
    index = comparison.index
    if len(index) == 0:
        return _LossPattern()
    is_tail = np.mean(rows > index.old.paired.max()) >= parameters.min_pattern_share
    if len(comparison.levels) > 1 and index.bounds[level_index] == index.bounds[level_index + 1]:
        return _LossPattern("truncated" if is_tail else "level_lost", ": the whole level is gone.")
    if len(rows) == 1:
        return _LossPattern()
    # Naming a group reads more columns, which is too slow for each of many levels.
    group = (
        _LossPattern() if has_many_levels(comparison) else _find_lost_group(comparison, parameters, rows, level_index)
    )
    if is_tail:
        return _LossPattern("truncated", ": they are the end of the old file. Was the new one cut short?", group.detail)
    return group


def _find_lost_group(
    comparison: Comparison, parameters: UnpairedRowParameters, rows: Ints, level_index: int
) -> _LossPattern:
    """A column with a few values that the lost rows have and the level's other rows lack."""
    is_kept = comparison.index.old.level_ids == level_index
    is_kept[rows] = False
    for name, labels in iter_grouping_columns(comparison, OLD):
        counts = labels.gather(rows).alias("label").value_counts(sort=True).head(parameters.max_group_labels)
        groups = counts.filter(~pl.col("label").is_in(labels.filter(is_kept).unique().implode(), nulls_equal=True))
        min_count = max(parameters.min_pattern_share * len(rows), parameters.min_group_size * groups.height)
        if groups["count"].sum() >= min_count:
            return _LossPattern(
                "group_lost",
                f": every row with {'one value' if groups.height == 1 else 'certain values'} of {name}.",
                f"{name}: {format_list(sorted(map(str, groups['label'])))}.",
            )
    return _LossPattern()
