"""Inference of the decimal separator of a text column, from its own cells and then from the table's other columns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import polars as pl

from vintagecheck.readers.numbers import GROUP_SEPARATORS, build_number_pattern, strip_formatting

MIN_VOTE_RATIO = 20
"""One separator needs this many times the votes of the other. Below that, the table mixes conventions."""
_UNFORMATTED_NUMBER = r"^[-+]?[\d.,]+$"


@dataclass(frozen=True)
class SeparatorVotes:
    """Counts of cells that parse only with a decimal point, only with a decimal comma, or with either."""

    point: int = 0
    comma: int = 0
    ambiguous: int = 0

    def __add__(self, other: SeparatorVotes) -> SeparatorVotes:
        return SeparatorVotes(self.point + other.point, self.comma + other.comma, self.ambiguous + other.ambiguous)

    @property
    def majority(self) -> str:
        return "," if self.comma > self.point else "."

    @property
    def is_conclusive(self) -> bool:
        return min(self.point, self.comma) * MIN_VOTE_RATIO < max(self.point, self.comma)


class AmbiguousSeparatorError(Exception):
    """The separator in `cells[row]` may mark thousands or decimals."""

    def __init__(self, cells: pl.Series, cause: str) -> None:
        self.row = int(cells.str.contains(r"[.,]\d{3}(?:$|[eE])").arg_true()[0])
        super().__init__(
            f"{cells[self.row]} is ambiguous, as {cause} whether its separator marks thousands or decimals. "
            "Set the decimal separator: --decimal . or --decimal ,"
        )


def count_separator_votes(cells: pl.Series) -> SeparatorVotes:
    """Count the votes of one column, given as the output of `strip_formatting`."""
    separated = cells.filter(cells.str.contains("[.,]"))
    point, comma = (separated.str.contains(build_number_pattern(separator)) for separator in ".,")
    return SeparatorVotes(int((point & ~comma).sum()), int((comma & ~point).sum()), int((point & comma).sum()))


def count_table_votes(columns: Iterable[pl.Series], is_delimited: bool) -> SeparatorVotes:
    """Sum the votes of stored columns. In a delimited file, a column stored as floats had decimal points."""
    votes = SeparatorVotes()
    for column in columns:
        if column.dtype.is_float() and is_delimited:
            votes += SeparatorVotes(point=int((column != column.round()).sum()))
        elif (cells := _extract_number_cells(column)) is not None:
            votes += count_separator_votes(cells)
    return votes


def infer_decimal_separator(
    cells: pl.Series, get_table_votes: Callable[[], SeparatorVotes], delimiter: str | None
) -> str:
    """Return the separator of one column. `get_table_votes` is called only if `cells` are inconclusive."""
    votes = count_separator_votes(cells)
    if not votes.ambiguous or votes.point != votes.comma:
        return votes.majority
    table_votes, style_separator = get_table_votes(), _infer_from_style(cells)
    if table_votes.is_conclusive:
        if style_separator not in (None, table_votes.majority):
            raise AmbiguousSeparatorError(cells, "the file's columns disagree on")
        return table_votes.majority
    # Semicolons are the delimiter of locales in which 1.234 is an integer.
    if delimiter != ";" and not cells.str.contains(r"^[-+]?\d+,\d{3}$").any():
        return "."
    if style_separator is None:
        raise AmbiguousSeparatorError(cells, "nothing in the file shows")
    return style_separator


def infer_prevailing_separator(text_columns: Iterable[pl.Series]) -> str:
    """Return the separator that the manifest records: a comma if any of `text_columns` has decimal commas."""
    for column in text_columns:
        if column.str.contains(r"\d,\d").any() and (cells := _extract_number_cells(column)) is not None:
            votes = count_separator_votes(cells)
            if (votes.majority if votes.point != votes.comma else _infer_from_style(cells)) == ",":
                return ","
    return "."


def _extract_number_cells(column: pl.Series) -> pl.Series | None:
    """Return the non-null cells without formatting, or None unless `column` is text and at least half numbers."""
    if column.dtype != pl.String:
        return None
    cells = strip_formatting(column.drop_nulls())
    return cells if cells.str.contains(_UNFORMATTED_NUMBER).sum() * 2 >= len(cells) else None


def _infer_from_style(cells: pl.Series) -> str | None:
    """Infer the separator from the column's integers, where three digits follow every separator."""
    separated = cells.filter(cells.str.contains(r"^[-+]?\d+[.,]\d{3}$"))
    separators = set(separated.str.slice(-4, 1))
    if len(separators) != 1:
        return None
    separator: str = separators.pop()
    # A fixed number of decimals would not give 980, and trimmed decimals would not give 12,500.
    if cells.str.contains(r"^[-+]?[1-9]\d{0,2}$").any() and separated.str.ends_with("0").any():
        return GROUP_SEPARATORS[separator]
    # A column that writes 1500 does not group digits, unless it is mostly integers that were typed both ways.
    is_mostly_separated = 2 * len(separated) >= cells.count()
    return separator if is_mostly_separated and cells.str.contains(r"^[-+]?[1-9]\d{3,}$").any() else None
