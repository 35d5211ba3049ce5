"""Describing a failed query without quoting a cell.

A database's message for a runtime error may hold the value that caused it. So a message is shown only if the error is
of a kind that is raised while the statement is compiled, or that concerns the connection.
"""

import re

from vintagecheck.model.errors import summarize_error

_SAFE_SQLSTATES = ("0A000", "25006", "42501", "57014")
"""PostgreSQL: unsupported feature, read-only transaction, insufficient privilege, statement timeout."""
_SAFE_MYSQL_CODES = (1044, 1049, 1052, 1054, 1060, 1064, 1142, 1143, 1146, 1305, 1792, 2006, 2013)
"""Access denied, unknown or ambiguous names, syntax, read-only transaction, lost connection."""
_SAFE_DUCKDB_CLASSES = ("ParserException", "BinderException", "CatalogException")
_SAFE_SQLITE_MESSAGE = re.compile(
    r"no such (table|column|function)|near \"|unrecognized token|incomplete input|ambiguous column|wrong number of"
    r"|misuse of|database (is locked|disk image)|file is not a database|unable to open|integer overflow|malformed JSON"
)


def describe_query_error(error: BaseException) -> str:
    """The message of a driver's error if it is safe, and otherwise its class and code."""
    mysql_code = error.args[0] if error.args and isinstance(error.args[0], int) else None
    sqlstate = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)
    # PostgreSQL gives a position only for an error in the text of the statement.
    has_position = getattr(getattr(error, "diag", None), "statement_position", None)
    if (
        has_position
        or (mysql_code in _SAFE_MYSQL_CODES if mysql_code else sqlstate in _SAFE_SQLSTATES)
        or type(error).__name__ in _SAFE_DUCKDB_CLASSES
        or (type(error).__module__ == "sqlite3" and _SAFE_SQLITE_MESSAGE.match(str(error)))
    ):
        return summarize_error(error)
    code = f" (error {mysql_code})" if mysql_code else f" (SQLSTATE {sqlstate})" if sqlstate else ""
    return (
        f"{type(error).__name__}{code}. The database's message is omitted because it may quote a cell; "
        "run the query in the database's own client to see it"
    )
