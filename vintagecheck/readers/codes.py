"""Normalization of codes that a spreadsheet stripped of leading zeros or converted to floats."""

from decimal import Decimal

import polars as pl

from vintagecheck.readers.names import match_names, normalize_name

_EXCEL_FORMATTED_PATTERN = r'^(?:=".*"|[0-9]{1,3}(?:,[0-9]{3})+|[0-9](?:\.[0-9]+)?[eE]\+[01]?[0-9])$'


def normalize_codes(codes: pl.Series) -> pl.Series:
    """Normalize 01001, 1001.0, ="1001" and 1,001 to 1001, as text so that no digit is lost."""
    if codes.str.contains(r'[,"]|[eE]\+').any():
        formatted = codes.filter(codes.str.contains(_EXCEL_FORMATTED_PATTERN)).unique()
        codes = codes.replace(
            formatted, pl.Series([_strip_excel_formatting(code) for code in formatted], dtype=pl.String)
        )
    return (
        codes.str.replace(r"^(-?)0+([0-9]+(?:\.[0-9]*)?)$", "${1}${2}")
        .str.replace(r"^(-?[0-9]+\.[0-9]*?)0+$", "${1}")
        .str.replace(r"^(-?[0-9]+)\.$", "${1}")
    )


def _strip_excel_formatting(code: str) -> str:
    return code[2:-1] if code.startswith("=") else f"{Decimal(code.replace(',', '')):f}"


def match_levels(requested: list[str], available: list[str]) -> dict[str, str]:
    """Match level names, ignoring letter case and code formatting where that is unambiguous."""
    names = [*requested, *available]
    normalized = dict(
        zip(names, normalize_codes(pl.Series(list(map(normalize_name, names)), dtype=pl.String)), strict=True)
    )
    return match_names(requested, available, normalized.__getitem__)
