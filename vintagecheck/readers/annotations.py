"""Annotations that statistical offices append to numbers: status flags, top codes and bottom codes."""

import polars as pl

from vintagecheck.readers.numbers import parse_numbers

# Eurostat writes combined flags in alphabetical order, and a confidentiality status after @.
# Letters that also abbreviate a magnitude (k, m, bn) or a sign (cr, dr) are not flags.
_LETTER_FLAGS = r"(?:b?c?d?e?f?i?p?s?u?z?|[nrEPR])(?:@[A-Z])?"
FLAG = rf"\s{_LETTER_FLAGS}|\s?(?:\([bepruEPR]\)|\[[bcefprux]\]|[*†‡]{{1,3}}|[ᵉᵖʳᴱ])"
"""A regular expression for a status flag with the space before it."""
ANNOTATION = rf"(?:{FLAG}|\+)$"
"""A regular expression for the part of a cell that `strip_annotations` removes without a change of value."""

MAX_UNKNOWN_SUFFIX_SHARE = 0.1
"""If more of a column's letter suffixes are not flags, all of them are units or parts of codes, as in `12 a`."""
CENSUS_BOTTOM_CODES = ("2,500-", "2500-", "10,000-", "10000-", "100-", "200-", "1939-", "10.0-")
"""The US Census Bureau's notation for a median in the lowest interval. Any other trailing minus is a sign."""
MIN_VALUES_ABOVE_BOTTOM_CODE = 8
"""With fewer values, a ledger's only negative amount is too often also its smallest."""
_DECIMAL_POINT_SUFFIX = ".0"  # Appended to a grouped bound, so that it votes for the decimal point.


def strip_annotations(text: pl.Series) -> pl.Series:
    """Reduce `61.2 p`, `250,000+` and `2,500-` to their numbers. An ambiguous cell is made unparsable."""
    annotated_rows = text.str.contains(r"[^0-9%]$").arg_true()
    if annotated_rows.is_empty():
        return text
    cells = _strip_flags(text.gather(annotated_rows))
    # The commas of a round bound group thousands, even in a column whose other cells are not grouped.
    is_grouped_bound = cells.str.contains(r"^[1-9]\d{0,2}(?:,\d{3})*,\d00\+$")
    cells = cells.str.replace(r"\+$", _DECIMAL_POINT_SUFFIX).zip_with(is_grouped_bound, cells)
    has_top_code = bool(is_grouped_bound.any())
    if cells.str.ends_with("+").any() and not _has_bands(text):
        cells = cells.str.replace(r"(\d)\+$", "${1}")
    stripped = text.clone().scatter(annotated_rows, cells)
    return _resolve_bottom_codes(stripped, cells.filter(cells.str.contains(r"\d-$")), has_top_code)


def _has_bands(text: pl.Series) -> bool:
    """Return whether `65+` is a category in this column, as it is beside `18-64` or without any plain number."""
    return text.str.contains(r"^\d+ ?(?:[-–]|to) ?\d+$").any() or not text.str.contains(r"^[\d.,]+$").any()


def _strip_flags(cells: pl.Series) -> pl.Series:
    stripped = cells.str.replace(rf"([\d%])(?:{FLAG})$", "${1}")
    suffix_count, unknown_count = (
        int(series.str.contains(r"^[^\pL]*\d \pL{1,3}$").sum()) for series in (cells, stripped)
    )
    return cells if unknown_count > suffix_count * MAX_UNKNOWN_SUFFIX_SHARE else stripped


def _resolve_bottom_codes(text: pl.Series, trailing_minus_cells: pl.Series, has_top_code: bool) -> pl.Series:
    codes = trailing_minus_cells.unique().to_list()
    if not codes or not set(codes) <= set(CENSUS_BOTTOM_CODES):
        return text
    other_values = parse_numbers(text, ".").drop_nulls()
    replacements = {}
    for code in codes:
        number = code.removesuffix("-") + (_DECIMAL_POINT_SUFFIX if "," in code else "")
        is_minimum = not (other_values < float(number.replace(",", ""))).any()
        has_evidence = "," in code or len(other_values) >= MIN_VALUES_ABOVE_BOTTOM_CODE
        replacements[code] = number if has_top_code or (is_minimum and has_evidence) else f"{code}?"
    return text.replace(replacements)
