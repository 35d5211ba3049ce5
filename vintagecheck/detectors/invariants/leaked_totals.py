"""Added rows that are the total of other rows, in a key column that had no such label."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.rows.periods import get_period_columns
from vintagecheck.metrics.evidence import cite_rows, format_example_labels
from vintagecheck.metrics.parent_sums import sum_children
from vintagecheck.metrics.row_values import get_unpaired_values, read_values
from vintagecheck.metrics.unseen_labels import flag_unseen_labels
from vintagecheck.model.arrays import NEW, Ints, Mask
from vintagecheck.model.check import Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.pairing.parents import ParentLinks, link_total_rows
from vintagecheck.profile.total_rows import TOTAL_LABEL_PATTERN


@dataclass(frozen=True)
class LeakedTotalParameters:
    max_variable_count: int = 8
    max_labelled_misfit: float = 0.15  # A row that is named as a total may cover rows that the table omits.
    max_unlabelled_misfit: float = 1e-4  # Any other row must equal the sum, but for rounding...
    min_unlabelled_steps: int = 1000  # ...in so many units of the last digit that it cannot do so by chance.
    min_part_count: int = 2
    max_column_sets: int = 4  # Each set of key columns with unseen labels costs a join.


@detector(
    "leaked_total",
    "Added rows are the total of other rows, so a sum over the table counts those twice.",
    Precedence.STRUCTURE,
    LeakedTotalParameters(),
)
def detect_leaked_totals(comparison: Comparison, judge: Judge, parameters: LeakedTotalParameters) -> Findings:
    added, keys = comparison.index.new.unpaired, comparison.pairing.keys
    if len(added) == 0 or len(comparison.index) == 0 or len(comparison.levels) > 1:
        return
    names = _select_variables(comparison, parameters)
    is_labelled = np.array([_flag_total_labels(key.shown[NEW].gather(added)) for key in keys])
    is_candidate = is_labelled.any(axis=0) | _flag_new_maxima(comparison, names)
    if not is_candidate.any():
        return
    is_period = np.array([[key.name in get_period_columns(comparison)] for key in keys])
    is_summed = np.array([flag_unseen_labels(comparison, key.name) for key in keys]) & (is_labelled | ~is_period)
    is_candidate &= is_summed.any(axis=0)
    leaked = [added[:0]]
    for column_set in np.unique(is_summed[:, is_candidate], axis=1).T[: parameters.max_column_sets]:
        is_member = is_candidate & (is_summed == column_set[:, None]).all(axis=0)
        is_total = np.zeros(comparison.new.height, bool)
        is_total[added[is_member]] = True
        links = link_total_rows(
            [key.joined[NEW] for key, flag in zip(keys, column_set, strict=True) if not flag], is_total
        )
        has_label = np.isin(links.parents, added[is_labelled[column_set].any(axis=0)])
        leaked.append(_confirm_totals(comparison, parameters, names, links, has_label))
    if len(rows := np.sort(np.concatenate(leaked))):
        evidence = cite_rows(comparison, NEW, rows)
        columns = [key.name for key, flags in zip(keys, is_summed, strict=True) if flags[np.isin(added, rows)].any()]
        yield judge.finding(
            f"A total over {format_list(columns)} appears in {format_count(len(rows), 'added row')}, "
            "so a sum over the table counts its parts twice.",
            cause="leaked_total",
            detail=format_example_labels(evidence),
            **evidence,
        )


def _select_variables(comparison: Comparison, parameters: LeakedTotalParameters) -> list[str]:
    """The variables with the largest values, which are the likeliest to be additive."""
    maxima = np.nan_to_num(comparison.statistics.old.max[:, 0])
    indexes = np.argsort(-maxima, kind="stable")[: parameters.max_variable_count]
    return [comparison.numeric_variables[index] for index in indexes]


def _flag_total_labels(cells: pl.Series) -> Mask:
    if cells.dtype != pl.String:
        return np.zeros(len(cells), bool)
    return cells.str.contains(TOTAL_LABEL_PATTERN).fill_null(False).to_numpy()


def _flag_new_maxima(comparison: Comparison, names: list[str]) -> Mask:
    """The added rows that exceed every paired row in half of the variables `names`."""
    counts = np.zeros(len(comparison.index.new.unpaired))
    for name in names:
        maximum = comparison.statistics.new.max[comparison.variable_indexes[name], 0]
        counts += get_unpaired_values(comparison, name, NEW) > maximum
    return 2 * counts >= max(len(names), 1)


def _confirm_totals(
    comparison: Comparison, parameters: LeakedTotalParameters, names: list[str], links: ParentLinks, has_label: Mask
) -> Ints:
    is_total = np.zeros(len(links.parents), bool)
    for name in names:
        values = np.nan_to_num(read_values(comparison, name, NEW))
        sums, part_counts = sum_children(values, links), sum_children((values != 0).astype(float), links).child_sums
        misfits = sums.residuals / np.abs(sums.totals)
        is_precise = np.abs(sums.totals) >= parameters.min_unlabelled_steps * comparison.summaries[name].new.resolution
        is_match = np.where(
            has_label,
            misfits <= parameters.max_labelled_misfit,
            is_precise & (misfits <= parameters.max_unlabelled_misfit),
        )
        is_total |= is_match & (part_counts >= parameters.min_part_count)
    return links.parents[is_total]
