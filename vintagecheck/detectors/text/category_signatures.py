"""The shapes that tell a damaged text, true/false or date column from an edited one."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.text_changes import TextChanges, count_labels, read_added_labels
from vintagecheck.model.arrays import NEW, OLD
from vintagecheck.model.formatting import format_count
from vintagecheck.readers.column import Kind

PLACEHOLDER = re.compile(r"(?i)#\w+[!?]|\W+|unknown|undefined|error|none|1970-01-01|1900-01-01|1899-12-3[01]")


@dataclass(frozen=True)
class CategoryParameters:
    max_category_count: int = 100  # A column with more labels holds names, not categories.
    min_rows_per_category: int = 5  # In the old vintage, before a new label in added rows is worth a warning.
    min_agreement: float = 0.9  # The share of rows that a signature must explain; the others may be edits.
    min_recoded_share: float = 0.95  # Of a category's rows, or of a true/false column.
    min_respelled_share: float = 0.3  # Of all rows, changed in case or punctuation alone.
    min_count: int = 3  # Of rows or labels. Fewer show any signature by chance.
    bulk_multiple: float = 4  # Of the limit, for a pile on a label that is not a known placeholder.
    min_pile_growth: float = 5  # The label was at most a fifth as frequent.
    min_shuffled_count: int = 6
    min_shuffled_share: float = 0.8  # Of the rows that a random permutation would change.
    max_lost_label_share: float = 0.1  # Of the changed rows, whose old label is nowhere in the new column...
    max_lost_category_share: float = 0.001  # ...or of all rows for categories, whose shares are stable by nature.
    max_shuffled_shift: float = 0.35  # Of the changed rows. A status that rolls forward shifts the shares by more.


@dataclass(frozen=True)
class ChangedColumn:
    comparison: Comparison
    name: str
    changes: TextChanges
    limit: float
    parameters: CategoryParameters

    @property
    def kind(self) -> Kind:
        return self.comparison.summaries[self.name].old.kind

    @property
    def is_categorical(self) -> bool:
        return len(self.changes.old_counts) <= min(self.parameters.max_category_count, self.changes.pair_count / 2)

    @property
    def later_count(self) -> int:
        """The number of dates that moved forward."""
        changed = self.changes.changed
        return int((changed["new"] > changed["old"]).sum()) if self.kind == "date" else 0

    @property
    def row_count_text(self) -> str:
        return format_count(self.changes.changed.height, "row")


def _match_constant(column: ChangedColumn) -> str | None:
    changes = column.changes
    is_constant = len(changes.new_counts) == 1 and changes.changed_share > column.limit
    if is_constant and column.later_count < changes.changed.height:
        return f"varied and now has one value; {column.row_count_text} changed."
    return None


def _match_swapped_day_and_month(column: ChangedColumn) -> str | None:
    changed = column.changes.changed
    if column.kind != "date" or changed.height < column.parameters.min_count:
        return None
    is_swapped = changed["old"].str.replace(r"^(\d{4})-(\d\d)-(\d\d)", "${1}-${3}-${2}") == changed["new"]
    return f"has day and month swapped in {column.row_count_text}." if 2 * is_swapped.sum() > changed.height else None


def _match_other_column(column: ChangedColumn) -> str | None:
    """Another column of the same kind, also changed, had the values that this one has now."""
    comparison, index = column.comparison, column.comparison.index
    if 2 * column.changes.changed_share <= 1:
        return None
    new = comparison.get_columns(column.name)[NEW].values.gather(index.new.paired[index.sample])
    for name, summary in comparison.summaries.items():
        if name != column.name and 2 * summary.changed_count > len(index) and summary.old.kind == column.kind:
            old = comparison.get_columns(name)[OLD].values.gather(index.old.paired[index.sample])
            if (old == new).sum() > column.parameters.min_agreement * new.count():
                return f"holds the values that {name} had: were the columns swapped or shifted?"
    return None


def _match_pile(column: ChangedColumn) -> str | None:
    """Rows went from several labels to one that was rare: a placeholder, or any text in bulk."""
    changes, parameters = column.changes, column.parameters
    targets = changes.transitions.group_by("new").agg(pl.col("len").sum(), source_count=pl.len())
    label, count, source_count = targets.sort("len", "new").row(-1)
    is_placeholder = PLACEHOLDER.fullmatch(label) is not None
    min_share = column.limit * (1 if is_placeholder else parameters.bulk_multiple)
    is_pile = count > min_share * changes.pair_count and source_count >= parameters.min_count
    if (
        is_pile
        and (is_placeholder or column.kind != "date")
        and changes.old_counts[label] * parameters.min_pile_growth <= count
    ):
        return f"became one value in {format_count(count, 'row')}: a default, or a failed lookup?"
    return None


def _match_truncation(column: ChangedColumn) -> str | None:
    changes, parameters = column.changes, column.parameters
    if column.kind != "text" or changes.changed_share <= column.limit:
        return None
    # Trimming removes a space at the cut.
    has_full_width = pl.col("new").str.len_chars() >= max(map(len, changes.new_counts)) - 1
    truncated = changes.transitions.filter(pl.col("old").str.starts_with(pl.col("new")), has_full_width)
    if truncated.height >= max(parameters.min_count, parameters.min_agreement * changes.transitions.height):
        return f"is cut off at one length in {column.row_count_text}: a field that is too narrow?"
    return None


def _match_inversion(column: ChangedColumn) -> str | None:
    is_inverted = column.kind == "boolean" and column.changes.changed_share > column.parameters.min_recoded_share
    return f"is inverted in {column.row_count_text}." if is_inverted else None


def _match_recoding(column: ChangedColumn) -> str | None:
    """All rows of a category went to one other label, or labels changed in case or punctuation alone."""
    changes, parameters = column.changes, column.parameters
    if column.kind != "text":
        return None
    counts = [
        count
        for old, _, count in (changes.transitions.iter_rows() if column.is_categorical else ())
        if old not in changes.new_counts and count >= parameters.min_recoded_share * changes.old_counts[old]
    ]
    old, new = (pl.col(side).str.to_lowercase().str.replace_all(r"\W|_", "") for side in ("old", "new"))
    respelled_share = changes.transitions.filter(old == new)["len"].sum() / changes.pair_count
    is_recoded = sum(counts) / changes.pair_count > column.limit and max(counts) > 1
    if is_recoded or respelled_share > max(column.limit, parameters.min_respelled_share):
        return f"was recoded in {column.row_count_text}: code that looks for the old values will miss them."
    return None


def _match_shuffle(column: ChangedColumn) -> str | None:
    """About as many rows changed as a permutation would change, and the old labels are still in the column."""
    changes, parameters = column.changes, column.parameters
    share, old_counts = changes.changed_share, changes.old_counts
    if (
        changes.changed.height < parameters.min_shuffled_count
        or changes.share_shift > parameters.max_shuffled_shift * share
    ):
        return None
    # A shuffle of the whole column moves some labels into the added rows.
    new_counts = changes.new_counts + count_labels(read_added_labels(column.comparison, column.name))
    match_count = sum(count * new_counts[label] for label, count in old_counts.items())
    random_share = 1 - match_count / (changes.pair_count * new_counts.total())
    lost_share = (old_counts - new_counts).total() / changes.pair_count
    max_lost_share = (
        parameters.max_lost_category_share if column.is_categorical else parameters.max_lost_label_share * share
    )
    if share > max(column.limit, parameters.min_shuffled_share * random_share) and lost_share <= max_lost_share:
        return f"has its values on the wrong rows, in {column.row_count_text}: sorted or joined apart from the key?"
    return None


SIGNATURES: tuple[tuple[str, Callable[[ChangedColumn], str | None]], ...] = (
    ("constant", _match_constant),
    ("recoded", _match_swapped_day_and_month),
    ("columns_swapped", _match_other_column),
    ("piled_up", _match_pile),
    ("cut_short", _match_truncation),
    ("recoded", _match_inversion),
    ("recoded", _match_recoding),
    ("misaligned", _match_shuffle),
)
"""Each cause, and a function that returns the predicate of the summary if it applies. Most specific first."""
