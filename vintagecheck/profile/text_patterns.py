"""The pattern that every old value of a text or key column follows, and the spellings that signal damaged text."""

from dataclasses import dataclass

import polars as pl

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
ERROR_CODE_PATTERN = (
    r"^(?:#(?:REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!|ERROR!|N/A)|#{4,}|undefined|NaT|Invalid Date"
    r"|\[object \w+\]|<.+ at 0x[0-9a-fA-F]+>|System\.[\w.]+\[\]|\{\{.+\}\})$"
)
"""What a spreadsheet, a script or a template writes in place of a value that it failed to compute."""
SPREADSHEET_DATE_PATTERN = rf"(?i)^(?:\d\d?-{_MONTH}(?:-\d\d)?|{_MONTH}-\d\d)$"
"""How a spreadsheet shows a code that it took for a date."""
MOJIBAKE_PATTERN = "[ÃÂÐÑÄÅ][\u0080-¿ŒœŠšŸŽžƒˆ˜–-›€™]|â€|ï¿½|\ufffd|‚Ä|\\pL√[^\\x00-\\x7f]"
"""UTF-8 decoded as Windows-1252 or Mac Roman, or the replacement character."""
DATE_LIKE_CODE_PATTERN = rf"(?i)^(?:{_MONTH}[a-z]{{0,6}}-?\d\d?|\d\d?[-/]\d\d?)$"
"""The codes that a spreadsheet takes for dates, such as SEPT4 and 10-19."""


@dataclass(frozen=True)
class PatternParameters:
    sample_size: int = 500  # Values from which a pattern is proposed, before it is confirmed on all.
    min_distinct_count: int = 30  # With fewer, the next value breaks a chance pattern too often.
    max_shape_count: int = 3
    min_values_per_shape: int = 5  # A rare shape predicts further ones that have not been seen.
    separators: str = "@:/"  # Addresses and URLs have many shapes, but all of them have one of these.


PARAMETERS = PatternParameters()


@dataclass(frozen=True)
class TextPattern:
    shapes: tuple[str, ...] = ()
    """Values of `compute_shapes`. Empty if any shape is allowed."""
    separators: str = ""
    """Characters that every value contains."""

    def flag_violations(self, cells: pl.Series) -> pl.Series:
        is_valid = compute_shapes(cells).is_in(self.shapes) if self.shapes else cells.is_not_null()
        for separator in self.separators:
            is_valid &= cells.str.contains(separator, literal=True)
        return cells.is_not_null() & ~is_valid.fill_null(False)


def compute_shapes(cells: pl.Series) -> pl.Series:
    """Replace each run of letters by `a` and each run of digits by `9`, so that AB-123 becomes a-9."""
    return cells.str.replace_all(r"\pL+", "a").str.replace_all(r"\d+", "9")


def propose_text_pattern(old_cells: pl.Series) -> TextPattern | None:
    """A pattern of a sample of `old_cells`. A caller confirms it on all of them before it reports a violation."""
    cells = old_cells.drop_nulls()
    is_long = len(cells) > PARAMETERS.sample_size
    labels = (cells.sample(PARAMETERS.sample_size, with_replacement=True, seed=0) if is_long else cells).unique()
    if len(labels) < PARAMETERS.min_distinct_count:
        return None
    shapes = compute_shapes(labels).alias("shape").value_counts()
    # Names consist of words alone, and the next one may have any number of them.
    is_structured = shapes["shape"].str.contains("9").all()
    if (
        is_structured
        and shapes.height <= PARAMETERS.max_shape_count
        and (shapes["count"] >= PARAMETERS.min_values_per_shape).all()
    ):
        return TextPattern(shapes=tuple(sorted(shapes["shape"])))
    separators = "".join(char for char in PARAMETERS.separators if labels.str.contains(char, literal=True).all())
    return TextPattern(separators=separators) if separators else None
