"""The SQL that follows FROM: a table's quoted name, or a user's query as a subquery."""

import re

import sqlalchemy as sa

from vintagecheck.model.errors import InputError, MultipleTablesError, format_suggestion
from vintagecheck.readers.names import match_names
from vintagecheck.readers.sql.dialects import MYSQL_DIALECTS

_STANDARD_TOKEN = re.compile(
    r"""(?sx)(?P<comment>--[^\n]*|/\*.*?\*/)
    |[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|`[^`]*`|(?P<tag>\$\w*\$).*?(?P=tag)|\w[\w$]*|\S"""
)
_MYSQL_TOKEN = re.compile(
    r"""(?sx)(?P<comment>(?:--(?!\S)|\#)[^\n]*|/\*.*?\*/)|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|\S"""
)


def quote_identifier(dialect: sa.Dialect, name: str) -> str:
    # Statements are sent without parameters, so the driver does not unescape a doubled percent sign.
    return dialect.identifier_preparer.quote_identifier(name).replace("%%", "%")


def build_subquery(query: str, dialect_name: str) -> str:
    """`query` without its terminating semicolon, as a subquery, which can only be a SELECT."""
    pattern = _MYSQL_TOKEN if dialect_name in MYSQL_DIALECTS else _STANDARD_TOKEN
    tokens = [token for token in pattern.finditer(query) if not token["comment"]]
    while tokens and tokens[-1][0] == ";":
        query = query[: tokens.pop().start()]
    if any(token[0] == ";" for token in tokens):
        raise InputError("The query holds several statements. Give one SELECT.")
    return f"(\n{query}\n) AS source"


def resolve_table(connection: sa.Connection, qualified_name: str, source_name: str) -> str:
    """The quoted name of `table` or `schema.table`, as the database spells it."""
    inspector = sa.inspect(connection)
    schema, _, table = qualified_name.rpartition(".")
    if schema and not has_schema(inspector, schema):
        schema, table = "", qualified_name
    if not inspector.has_table(table, schema or None):
        known_tables = list_relations(inspector, schema)
        if not (matches := match_names([table], known_tables)):
            if has_schema(inspector, qualified_name):
                raise MultipleTablesError(f"{source_name} names a schema. Add the table: #{qualified_name}.TABLE")
            suggestion = format_suggestion(table, known_tables)
            raise InputError(f"{source_name}: the database has no table {table!r}. {suggestion}")
        table = matches[table]
    return ".".join(quote_identifier(connection.dialect, part) for part in (schema, table) if part)


def has_schema(inspector: sa.Inspector, schema: str) -> bool:
    # DuckDB lists a schema as `catalog.schema`.
    return any(schema in (name, name.partition(".")[2]) for name in inspector.get_schema_names())


def list_relations(inspector: sa.Inspector, schema: str) -> list[str]:
    """The tables and views of `schema`, or of the default schema if it is empty."""
    return sorted({*inspector.get_table_names(schema or None), *inspector.get_view_names(schema or None)})
