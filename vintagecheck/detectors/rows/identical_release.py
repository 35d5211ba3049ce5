"""A new vintage that repeats the old one."""

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.model.check import Findings, Judge, check


@check("identical", "The new vintage has the same rows and cells as the old one.", "info")
def detect_identical_release(comparison: Comparison, judge: Judge) -> Findings:
    index, schema = comparison.index, comparison.schema
    has_same_rows = 0 < len(index) == comparison.old.height == comparison.new.height
    if not has_same_rows or schema.added or schema.missing or comparison.statistics.changed.any():
        return
    if any(summary.changed_count for summary in comparison.summaries.values()):
        return
    old_hash, new_hash = (table.metadata.get("hash") for table in comparison.tables)
    is_same_input = old_hash is not None and old_hash == new_hash and comparison.old.options == comparison.new.options
    if is_same_input or all(_has_same_cells(comparison, name) for name in comparison.variables):
        yield judge.finding(
            "The new vintage is identical to the old one in every compared column: published again by mistake?",
            count=len(index),
        )


def _has_same_cells(comparison: Comparison, name: str) -> bool:
    """The statistics do not count a change to or from a missing value, or a change of spelling."""
    old, new = (
        rows.gather(table.get_stored_columns([comparison.variables[name].get_name(side)])[0])
        for side, (table, rows) in enumerate(zip(comparison.tables, comparison.index.sides, strict=True))
    )
    return old.equals(new)
