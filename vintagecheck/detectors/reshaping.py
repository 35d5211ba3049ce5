"""What the reshape stage noted about a long table or a crosswalk."""

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.model.check import Findings, Judge, check
from vintagecheck.pairing.reshaping.crosswalk import CarriedRows
from vintagecheck.pairing.reshaping.long_format import Pivot
from vintagecheck.pairing.reshaping.view import View, find_view


@check(
    "long_attributes",
    "With `--names-from`, a column that describes an indicator or a row, such as a unit, changed. "
    "An error if it is missing.",
    "warning",
)
def check_long_attributes(comparison: Comparison, judge: Judge) -> Findings:
    return _report_notes(find_view(comparison.new, Pivot), judge)


@check(
    "crosswalk",
    "The crosswalk has unknown keys, or weights that do not sum to 1. How each variable was carried is info.",
    "warning",
)
def check_crosswalk(comparison: Comparison, judge: Judge) -> Findings:
    return _report_notes(find_view(comparison.old, CarriedRows), judge)


def _report_notes(view: View | None, judge: Judge) -> Findings:
    for note in view.notes if view else ():
        if note.severity is None:
            yield judge.skip(note.summary, note.variable)
        else:
            yield judge.finding(
                note.summary, note.variable, severity=note.severity, detail=note.detail, count=note.count
            )
