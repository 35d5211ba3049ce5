"""A text, date or true/false column that was never missing, and is in added rows."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.rows.periods import find_latest_old_rows, find_series_index
from vintagecheck.metrics.evidence import cite_rows, format_example_labels
from vintagecheck.metrics.series_index import NO_PERIOD
from vintagecheck.model.arrays import NEW, Mask
from vintagecheck.model.check import Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count


@dataclass(frozen=True)
class AddedNullParameters:
    min_old_count: int = 20  # Fewer filled rows do not show that the column is required.
    min_period_share: float = 0.5  # Of the rows that continue old series in one period.
    min_batch_size: int = 20  # A few new entities, such as aggregates, may lack a code or a region.
    min_batch_share: float = 0.9


@detector(
    "added_text_nulls",
    "A text, date or true/false column that was always filled is empty in added rows. A few are a warning.",
    Precedence.TEXT,
    AddedNullParameters(),
)
def detect_added_nulls(comparison: Comparison, judge: Judge, parameters: AddedNullParameters) -> Findings:
    added = comparison.index.new.unpaired
    if len(added) == 0 or comparison.old.height < parameters.min_old_count:
        return
    for name, summary in comparison.summaries.items():
        has_added_nulls = summary.new.missing_count > summary.new.missing_by_level.sum()
        if summary.old.kind not in ("text", "date", "boolean") or summary.old.missing_count or not has_added_nulls:
            continue
        is_missing = ~comparison.get_columns(name)[NEW].get_filled_mask()[added]
        if not is_missing.any():
            continue
        is_defect, evidence = (
            _is_systematic(comparison, parameters, is_missing),
            cite_rows(comparison, NEW, added[is_missing]),
        )
        yield judge.finding(
            f"{name} had a value in every old row, and has none in {format_count(evidence['count'], 'added row')}.",
            name,
            value=float(is_missing.mean()),
            severity="error" if is_defect else "warning",
            cause="values_missing" if is_defect else None,
            detail=format_example_labels(evidence),
            **evidence,
        )


def _is_systematic(comparison: Comparison, parameters: AddedNullParameters, is_missing: Mask) -> bool:
    added, entity_count = comparison.index.new.unpaired, int(is_missing.sum())
    if (series := find_series_index(comparison)) is not None:
        ranks = series.period_ranks[NEW][added]
        is_continued = (find_latest_old_rows(comparison, added) >= 0) & (ranks != NO_PERIOD)
        missing_counts = np.bincount(ranks[is_continued], is_missing[is_continued])
        if (missing_counts > parameters.min_period_share * np.bincount(ranks[is_continued])).any():
            return True
        if series.series_count > 1:
            entity_count = len(np.unique(series.series_ids[NEW][added[is_missing]]))
    return bool(entity_count >= parameters.min_batch_size and is_missing.mean() >= parameters.min_batch_share)
