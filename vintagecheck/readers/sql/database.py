"""A table or query in a database, read through SQLAlchemy."""

import threading
from dataclasses import replace

import sqlalchemy as sa

from vintagecheck.model.errors import InputError, MultipleTablesError
from vintagecheck.readers.interrupts import call_interruptibly
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.sql.connection import connect_read_only, parse_address
from vintagecheck.readers.sql.dialects import DIALECTS
from vintagecheck.readers.sql.relations import (
    build_subquery,
    has_schema,
    list_relations,
    quote_identifier,
    resolve_table,
)
from vintagecheck.readers.sql.results import ResultReader
from vintagecheck.readers.table import Table


class Database:
    """One relation in a database: `URL#table`, or `URL` with a query."""

    def __init__(self, source: str, query: str | None) -> None:
        self._address, self._query = parse_address(source), query or ""
        self.name, self.dialect = self._address.name, self._address.url.get_backend_name()
        if not self._address.fragment and not query:
            raise MultipleTablesError(f"{self.name} names no table. Add #table to it, or give --query.")

    def read_query(self, columns: str, clauses: str, options: ReadOptions, max_row_count: int | None = None) -> Table:
        """SELECT `columns` FROM the relation, followed by `clauses`."""
        limit = f"LIMIT {max_row_count}" if max_row_count and self.dialect in DIALECTS else ""
        cancelled = threading.Event()

        def read_table() -> Table:
            with connect_read_only(self._address) as connection:
                self._sqlalchemy_dialect = connection.dialect
                statement = f"SELECT {columns} FROM {self._build_relation(connection)} {clauses} {limit}"
                return ResultReader(connection, statement, options, max_row_count, cancelled).read_table(self.name)

        try:
            table = call_interruptibly(read_table)
        finally:
            cancelled.set()
        return replace(table, paths=[self._address.path] if self._address.path else [])

    def quote_identifier(self, name: str) -> str:
        """Available after the first `read_query`, since a server's settings can decide the quote character."""
        return quote_identifier(self._sqlalchemy_dialect, name)

    def _build_relation(self, connection: sa.Connection) -> str:
        if self._address.fragment:
            return resolve_table(connection, self._address.fragment, self.name)
        return build_subquery(self._query, self.dialect)


def read_sql(source: str, options: ReadOptions) -> Table:
    return Database(source, options.query).read_query("*", "", options)


def list_database_tables(url: str) -> list[str]:
    """The sorted tables and views of the default schema, or of `URL#schema`. Each name is valid after `#`."""
    address = parse_address(url)
    schema = address.fragment

    def list_tables() -> list[str]:
        with connect_read_only(address) as connection:
            inspector = sa.inspect(connection)
            if schema and not has_schema(inspector, schema):
                raise InputError(f"{address.name}: the database has no schema {schema!r}.")
            return [f"{schema}.{name}" if schema else name for name in list_relations(inspector, schema)]

    return call_interruptibly(list_tables)
