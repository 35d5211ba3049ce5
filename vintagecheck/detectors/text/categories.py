"""Changes of the labels in text, true/false and date columns."""

from collections.abc import Iterator

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.text.category_signatures import SIGNATURES, CategoryParameters, ChangedColumn
from vintagecheck.metrics.evidence import cite_pairs, cite_rows
from vintagecheck.metrics.text_changes import (
    TextChanges,
    format_transition,
    get_changed_positions,
    list_changed_labels,
    read_added_labels,
)
from vintagecheck.model.arrays import NEW, OLD
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.formatting import format_count, format_list, format_percent

CATEGORY_SHARE = ThresholdSpec("category-share", 0.05, "The share of rows that may be recoded or moved.", high=1)


@detector(
    "categories",
    "In a text, true/false or date column, values were recoded, merged or moved to other rows (errors), "
    "or are new, gone or changed in share (warnings). Notes and release stamps are info.",
    Precedence.TEXT,
    CategoryParameters(),
    "warning",
    CATEGORY_SHARE,
)
def detect_category_changes(comparison: Comparison, judge: Judge, parameters: CategoryParameters) -> Findings:
    def report_variable(name: str) -> list[Candidate]:
        changes = TextChanges.from_features(comparison, name)
        return [_report_changes(judge, ChangedColumn(comparison, name, changes, judge.limit(name), parameters))]

    changed_names = list_changed_labels(comparison)
    yield from comparison.map_variables(report_variable, changed_names)
    for name, summary in comparison.summaries.items() if len(comparison.index.new.unpaired) else ():
        if name not in changed_names and summary.old.kind == summary.new.kind == "text" and not summary.is_free_text:
            yield from _report_added_categories(comparison, judge, parameters, name)


def _is_release_stamp(column: ChangedColumn) -> bool:
    """A column with one value, such as a release name, or dates that all moved on to new ones."""
    changes = column.changes
    has_moved_on = column.later_count > column.parameters.min_agreement * changes.pair_count
    return len(changes.old_counts) == 1 or (has_moved_on and changes.old_counts.keys().isdisjoint(changes.new_counts))


def _report_changes(judge: Judge, column: ChangedColumn) -> Candidate:
    name, changes, share = column.name, column.changes, column.changes.changed_share
    evidence = cite_pairs(column.comparison, name, get_changed_positions(changes.changed))
    is_free_text, detail = column.comparison.summaries[name].is_free_text, format_transition(changes.transitions)
    if is_free_text or _is_release_stamp(column):
        summary = (
            f"{name} changed in {column.row_count_text}, as {'notes do' if is_free_text else 'a release stamp does'}."
        )
        return judge.finding(summary, name, value=share, severity="info", exceeds_limit=False, **evidence)
    for cause, match_signature in SIGNATURES:
        if predicate := match_signature(column):
            summary = f"{name} {predicate}"
            return judge.finding(summary, name, value=share, severity="error", cause=cause, detail=detail, **evidence)
    summary = f"{name} changed in {column.row_count_text} ({format_percent(share)})"
    if column.is_categorical:
        old_labels, new_labels = changes.old_counts.keys(), changes.new_counts.keys()
        added, removed = sorted(new_labels - old_labels), sorted(old_labels - new_labels)
        summary += (
            f"; its shares moved by {format_percent(changes.share_shift)}, "
            f"with {len(added)} new and {len(removed)} vanished categories"
        )
        detail += f" New: {format_list(added)}." * bool(added) + f" Vanished: {format_list(removed)}." * bool(removed)
    return judge.finding(
        f"{summary}.", name, value=share, exceeds_limit=share > column.limit, detail=detail, **evidence
    )


def _report_added_categories(
    comparison: Comparison, judge: Judge, parameters: CategoryParameters, name: str
) -> Iterator[Candidate]:
    old_labels = comparison.get_columns(name)[OLD].values.drop_nulls().unique()
    if (
        not 1
        < len(old_labels)
        <= min(parameters.max_category_count, comparison.old.height / parameters.min_rows_per_category)
    ):
        return
    cells = read_added_labels(comparison, name)
    is_unseen = (~cells.is_in(old_labels.implode())).fill_null(False)
    if is_unseen.any():
        rows, cells = comparison.index.new.unpaired[is_unseen.to_numpy()], cells.filter(is_unseen)
        labels = cells.unique().sort().to_list()
        yield judge.finding(
            f"{name} has {format_count(len(labels), 'new category', 'new categories')} in "
            f"{format_count(len(rows), 'added row')}.",
            name,
            exceeds_limit=False,
            detail=f"New: {format_list(labels)}.",
            **cite_rows(comparison, NEW, rows, cells),
        )
