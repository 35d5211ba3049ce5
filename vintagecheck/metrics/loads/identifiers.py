"""Whether a column that parses as numbers holds identifiers, whose spelling carries meaning."""

import re
from collections.abc import Sequence

import polars as pl

from vintagecheck.model.arrays import Mask

_IDENTIFIER_NOUNS = frozenset(
    {"id", "key", "code", "sku", "ref", "reference", "serial", "version", "ver", "phone", "telephone", "tel"}
    | {"msisdn", "zip", "postcode", "iban", "isbn", "ean", "upc", "gtin"}
)
_QUANTITY_NOUNS = frozenset(
    {"amount", "amt", "price", "cost", "total", "balance", "fee", "rate", "ratio", "share", "percent", "pct"}
    | {"quantity", "qty", "count", "weight", "score", "change", "delta", "mean", "sum"}
)
_NUMBER_SUFFIXES = ("number", "num", "no", "nr")
"""As in phone_number, where the word before it is the noun."""
PADDED_FRACTION = r"\.\d*[1-9]0+$"
"""A fraction that loses a digit as a float, such as that of 1.10."""
_MARKED_SPELLING = rf"^\+|\d[eE]\d|{PADDED_FRACTION}"


def is_identifier_column(name: str, sides: Sequence[pl.Series], is_declared_quantity: bool = False) -> bool:
    """Decide by the last noun of `name`, or else by spellings that no number formatter writes.

    `sides` are the column's cells in each table. `is_declared_quantity` turns the evidence of spellings off.
    """
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    noun = next((word for word in reversed(words) if word not in _NUMBER_SUFFIXES), "")
    if noun in _IDENTIFIER_NOUNS:
        return True
    if is_declared_quantity or noun in _QUANTITY_NOUNS:
        return False
    texts = (cells for cells in sides if cells.dtype == pl.String and cells.str.contains(_MARKED_SPELLING).any())
    return any(_has_identifier_spelling(text.filter(text.str.contains(r"\d")).str.strip_chars()) for text in texts)


def _has_identifier_spelling(text: pl.Series) -> bool:
    # Signed changes include negative, short or fractional numbers.
    is_phone_number = text.str.starts_with("+").any() and text.str.contains(r"^\+?\d[\d ()-]{3,}$").all()
    # Number formatters write an exponent with a sign or a decimal point.
    is_alphanumeric = text.str.contains(r"^\d+[eE]\d+$").any() and text.str.contains(r"^[\w-]+$").all()
    return is_phone_number or is_alphanumeric or _is_version_column(text)


def _is_version_column(text: pl.Series) -> bool:
    """A formatter pads to a fixed count of decimals or digits, so it never writes both 1.10 and 2.1."""
    if not (text.str.contains(PADDED_FRACTION).any() and text.str.contains(r"^\d+(?:\.\d\d?){0,3}$").all()):
        return False
    return text.str.contains(r"\.\d(?:\.|$)").any() and text.str.len_bytes().n_unique() > 1


def flag_respelled_identifiers(old: pl.Series, new: pl.Series) -> Mask:
    """Flag the identifiers, as text, that differ by more than leading zeros or the suffix .0 of a float."""
    old, new = (text.str.replace(r"^0*(\d+)(?:\.0+)?$", "${1}") for text in (old, new))
    return (old != new).fill_null(False).to_numpy()
