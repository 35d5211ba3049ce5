"""Keys of added rows that are malformed, or repeat another row's key in another letter case."""

from collections.abc import Iterator

import polars as pl

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.rows.periods import get_period_columns
from vintagecheck.metrics.evidence import cite_rows, format_example_labels
from vintagecheck.metrics.unseen_labels import flag_unseen_labels
from vintagecheck.model.arrays import NEW, OLD, Ints, Mask
from vintagecheck.model.check import Candidate, Findings, Judge, check
from vintagecheck.model.formatting import format_count
from vintagecheck.pairing.keys import KeyColumn
from vintagecheck.profile.text_patterns import (
    ERROR_CODE_PATTERN,
    MOJIBAKE_PATTERN,
    SPREADSHEET_DATE_PATTERN,
    compute_shapes,
    propose_text_pattern,
)
from vintagecheck.profile.total_rows import TOTAL_LABEL_PATTERN
from vintagecheck.readers.column import has_match

PREFIX_LENGTH = 2
_DAMAGE_PATTERN = f"(?:{ERROR_CODE_PATTERN})|(?:{SPREADSHEET_DATE_PATTERN})|{MOJIBAKE_PATTERN}"
_ISO_DATE_PATTERN = r"^\d{4}-\d\d-\d\d$"


@check(
    "malformed_key",
    "An added row's key is an error code, garbled, a code turned into a date, or no valid date or period. "
    "Any other key that lacks the pattern of the old ones is a warning.",
)
def detect_malformed_keys(comparison: Comparison, judge: Judge) -> Findings:
    added = comparison.index.new.unpaired
    if len(added) == 0 or len(comparison.index) == 0:
        return
    for key in comparison.pairing.keys:
        old, cells = key.joined[OLD], key.joined[NEW].gather(added).cast(pl.String)
        is_malformed = cells.str.contains(_DAMAGE_PATTERN).fill_null(False).to_numpy()
        if is_malformed.any() and has_match(old.cast(pl.String), _DAMAGE_PATTERN):
            is_malformed = cells.str.contains(ERROR_CODE_PATTERN).fill_null(False).to_numpy()
        if (is_invalid := _flag_invalid_dates(cells)).any() and not _flag_invalid_dates(old.cast(pl.String)).any():
            is_malformed = is_malformed | (is_invalid & has_match(old.cast(pl.String), _ISO_DATE_PATTERN))
        if key.name in get_period_columns(comparison):
            is_malformed = is_malformed | _flag_non_periods(old.unique().cast(pl.String), cells)
        if is_malformed.any() and (is_malformed := is_malformed & flag_unseen_labels(comparison, key.name)).any():
            yield _report_keys(comparison, judge, key, added[is_malformed], "is malformed", "malformed_key")
        elif old.dtype == pl.String and (pattern := propose_text_pattern(old)):
            is_unusual = pattern.flag_violations(cells).to_numpy()
            if is_unusual.any() and not pattern.flag_violations(old.unique()).any():
                yield _report_keys(
                    comparison, judge, key, added[is_unusual], "lacks the pattern of every old key", None
                )


def _flag_invalid_dates(cells: pl.Series) -> Mask:
    """Cells such as 2025-27-10, which are spelled as dates and are not in the calendar."""
    is_date_like = cells.str.contains(_ISO_DATE_PATTERN).fill_null(False)
    if not is_date_like.any():
        return is_date_like.to_numpy()
    return (is_date_like & cells.str.to_date("%Y-%m-%d", strict=False).is_null()).to_numpy()


def _flag_non_periods(old_labels: pl.Series, cells: pl.Series) -> Mask:
    """A label may add a suffix, such as a flag for provisional data, or a time of day, but not lack a part."""
    labels, shapes = cells.drop_nulls().unique(), compute_shapes(old_labels.drop_nulls()).unique()
    # Midnight is written without a time, so the date alone is a shape too.
    prefixes = "|".join(map(pl.escape_regex, shapes.str.replace(r"a9:9.*$", "").unique()))
    is_valid = compute_shapes(labels).str.contains(f"^(?:{prefixes})") | labels.str.contains(TOTAL_LABEL_PATTERN)
    if old_labels.str.contains(r"\d{4}").all():
        is_valid &= labels.str.contains(rf"\d{{4}}|{TOTAL_LABEL_PATTERN}")
    return (~cells.is_in(labels.filter(is_valid).implode())).fill_null(True).to_numpy()


def _report_keys(
    comparison: Comparison, judge: Judge, key: KeyColumn, rows: Ints, predicate: str, cause: str | None
) -> Candidate:
    evidence = cite_rows(comparison, NEW, rows)
    return judge.finding(
        f"The key {key.name} {predicate} in {format_count(len(rows), 'added row')}.",
        severity="error" if cause else "warning",
        cause=cause,
        detail=format_example_labels(evidence),
        **evidence,
    )


@check("case_duplicates", "Added rows repeat the key of another row, in another letter case or spacing.")
def detect_case_duplicates(comparison: Comparison, judge: Judge) -> Findings:
    added = comparison.index.new.unpaired
    if len(added) == 0 or not any(_iter_case_collisions(comparison)):
        return
    # Keys that already differ in case alone are case-sensitive.
    if _flag_folded_duplicates(comparison, OLD).any():
        return
    if len(rows := added[_flag_folded_duplicates(comparison, NEW)[added]]):
        evidence = cite_rows(comparison, NEW, rows)
        yield judge.finding(
            f"The key of {format_count(len(rows), 'added row')} repeats another in a different letter case or spacing.",
            value=len(rows),
            cause="repeated_rows",
            detail=format_example_labels(evidence),
            **evidence,
        )


def _fold_case(cells: pl.Series) -> pl.Series:
    """Lower case, without the spaces and abbreviation points after a letter: `W.P. Labuan` and `W.P Labuan` agree."""
    if cells.dtype != pl.String:
        return cells
    return cells.str.to_lowercase().str.replace_all(r"(\pL)\.?\s+", "$1").str.replace_all(r"\s{2,}|[^\S ]", " ")


def _iter_case_collisions(comparison: Comparison) -> Iterator[bool]:
    """For each text key that has new labels with letters, whether two of its labels fold to one."""
    added = comparison.index.new.unpaired
    for key in comparison.pairing.keys:
        cells = key.joined[NEW]
        has_letters = cells.dtype == pl.String and has_match(cells.gather(added), r"\pL")
        if has_letters and flag_unseen_labels(comparison, key.name).any():
            # Folding is slow, so it is applied only to the labels that start like an added one.
            prefixes = cells.str.head(PREFIX_LENGTH).str.to_lowercase()
            labels = cells.filter(prefixes.is_in(prefixes.gather(added).unique().implode())).unique()
            yield _fold_case(labels).n_unique() < len(labels)


def _flag_folded_duplicates(comparison: Comparison, side: int) -> Mask:
    """The rows whose key equals another row's only after folding."""
    columns = {f"k{index}": key.joined[side] for index, key in enumerate(comparison.pairing.keys)}
    keys = pl.DataFrame(columns | {"level": pl.Series(comparison.index.sides[side].level_ids)})
    folded = pl.DataFrame([_fold_case(column) for column in keys.iter_columns()])
    return (folded.is_duplicated() & ~keys.is_duplicated()).to_numpy()
