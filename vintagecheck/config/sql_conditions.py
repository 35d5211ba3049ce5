"""Parses the SQL condition of a contract's rule or quota."""

import re

import polars as pl

from vintagecheck.model.errors import InputError, summarize_error

_QUOTED_TEXT = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*\"""")
_DATE_LITERAL = re.compile(r"(?i)(?:\b(?:date|timestamp)\s*)?('\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d)?')")
_SUBQUERY_OR_COMMENT = re.compile(r"(?i)\bselect\b|\(\s*(?:from|with|table|values)\b|--|/\*|;|\$\$")
_FILE_FUNCTION = re.compile(r"(?i)read_\w+[\"`']?\s*\(")


def parse_condition(sql: str, location: str) -> tuple[pl.Expr, pl.Expr]:
    """Return `sql` as written, and with each literal such as '2024-01-31' typed as a date."""
    if not sql.strip():
        raise InputError(f"{location} is empty. Give a SQL condition on the columns.")
    if _SUBQUERY_OR_COMMENT.search(_QUOTED_TEXT.sub("''", sql)) or _FILE_FUNCTION.search(sql):
        raise InputError(f"{location} may only be a condition on this table's columns: no subquery, file or comment.")
    try:
        # The parentheses make trailing tokens a syntax error.
        return pl.sql_expr(f"({sql})"), pl.sql_expr(f"({_DATE_LITERAL.sub(_format_typed_literal, sql)})")
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{location} is not a SQL condition: {summarize_error(error)}.") from None


def _format_typed_literal(match: re.Match[str]) -> str:
    return f"{'TIMESTAMP' if match[2] else 'DATE'} {match[1]}"
