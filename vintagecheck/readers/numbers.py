"""Parsing of formatted numbers: separators, signs, currency and percent."""

import math

import polars as pl

CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|R|A|C)?\p{Sc}"
    r"|\b(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|CZK|HUF|zł|Kč|Ft|lei)\b|\bkr\b\.?"
)
GROUP_SEPARATORS = {".": ",", ",": "."}
"""The thousands separator that goes with each decimal separator."""
_GROUPING_SPACE = r"(\d)[ '’](\d{3})"
_SCRIPT_DIGITS = "[⁰¹²³⁴-⁹₀-₉①-⑳]"


def parse_share(value: str | float) -> float:
    """Parse `5%`, `0.05` or `0,05` as 0.05. Return NaN, which fails any range check, if `value` is not a number."""
    text = str(value).strip()
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return math.nan
    return number / 100 if text.endswith("%") else number


def strip_formatting(text: pl.Series) -> pl.Series:
    """Reduce each cell to its digits, separators and leading sign."""
    # The replacements are slow, so they run only on the cells that need them.
    formatted_rows = text.str.contains(r"[^0-9.,\-]|.-").arg_true()
    if formatted_rows.is_empty():
        return text
    stripped = (
        text.gather(formatted_rows)
        # NFKC would turn an exponent or a footnote reference into a further digit.
        .str.replace_all(_SCRIPT_DIGITS, "^")
        .str.normalize("NFKC")
        .str.replace_all(rf"{CURRENCY}|%\s*$|^'", "")
        .str.replace_all("[−–]", "-")
        .str.strip_chars()
        .str.replace(r"^\(\s*([\d., ']+?)\s*%?\)$|^([\d., ']+)-$", "-${1}${2}")
        .str.replace(r"^([-+])\s+", "${1}")
        # Twice, because consecutive matches share a digit.
        .str.replace_all(_GROUPING_SPACE, "${1}${2}")
        .str.replace_all(_GROUPING_SPACE, "${1}${2}")
    )
    return text.clone().scatter(formatted_rows, stripped)


def build_number_pattern(decimal_separator: str) -> str:
    """Return a regular expression for a number with this separator, and no, Western or Indian digit grouping."""
    decimal, group = f"[{decimal_separator}]", f"[{GROUP_SEPARATORS[decimal_separator]}]"
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return rf"^[-+]?(?:(?:\d+|{grouped})(?:{decimal}\d*)?|{decimal}\d+)(?:[eE][-+]?\d+)?$"


def parse_numbers(cells: pl.Series, decimal_separator: str) -> pl.Series:
    """Parse the output of `strip_formatting` as Float64. A cell that is not a valid number becomes null."""
    group_separator = GROUP_SEPARATORS[decimal_separator]
    is_grouped = cells.str.contains(group_separator, literal=True)
    if is_grouped.any():
        is_invalid = is_grouped & ~cells.str.contains(build_number_pattern(decimal_separator))
        cells = cells.set(is_invalid.fill_null(False), None).str.replace_all(group_separator, "", literal=True)
    if decimal_separator == ",":
        cells = cells.str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)
