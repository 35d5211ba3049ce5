"""An indicator that a long table lost entirely: in wide format, a missing column."""

import shlex

import polars as pl

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.evidence import cite_rows
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.model.check import Findings, Judge, check
from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.pairing.keys import KeyColumn
from vintagecheck.pairing.periods import is_period_column
from vintagecheck.profile.long_format_inference import MAX_OTHER_COLUMNS, infer_long_format


@check("lost_indicator", "A table in long format, compared without `--names-from`, lost every row of an indicator.")
def detect_lost_indicators(comparison: Comparison, judge: Judge) -> Findings:
    identifiers, keys = comparison.schema.identifiers, comparison.pairing.keys
    is_narrow = len(keys) > 1 and len(comparison.old.names) - len(identifiers) <= MAX_OTHER_COLUMNS
    if not (is_narrow and len(comparison.index) and len(comparison.index.old.unpaired)):
        return
    lost_rows = {
        column.old_name: (key, rows)
        for key, column in zip(keys, identifiers, strict=False)
        if len(rows := _find_rows_of_lost_labels(key, comparison.index.old.unpaired))
    }
    long_format = infer_long_format(comparison.old, [column.old_name for column in identifiers]) if lost_rows else None
    if long_format is None or long_format.names_from not in lost_rows:
        return
    key, rows = lost_rows[long_format.names_from]
    labels = key.shown[OLD].gather(rows).unique().sort().to_list()
    options = shlex.join(["--names-from", long_format.names_from, "--values-from", long_format.values_from])
    yield judge.finding(
        f"Every row of {format_count(len(labels), 'value')} of {key.name} is missing "
        f"({format_count(len(rows), 'row')}). To compare each as a variable, add {options}.",
        value=len(labels),
        cause="group_lost",
        detail=f"{key.name}: {format_list(labels)}.",
        **cite_rows(comparison, OLD, rows),
    )


def _find_rows_of_lost_labels(key: KeyColumn, lost_rows: Ints) -> Ints:
    cells = key.joined[OLD].gather(lost_rows)
    labels = cells.drop_nulls().unique()
    if is_period_column(labels.cast(pl.String)):
        return lost_rows[:0]
    lost_labels = labels.filter(~labels.is_in(key.joined[NEW].unique().implode()))
    return lost_rows[cells.is_in(lost_labels.implode()).fill_null(False).to_numpy()]
