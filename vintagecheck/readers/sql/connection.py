"""Read-only connections, from a database URL."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import sqlalchemy as sa

from vintagecheck.model.errors import InputError, summarize_error
from vintagecheck.model.redaction import redact_source_secrets, redact_url
from vintagecheck.readers.sql.dialects import MYSQL_DIALECTS
from vintagecheck.readers.sql.errors import describe_query_error

PASSWORD_VARIABLE = "VINTAGECHECK_DB_PASSWORD"
CONNECT_TIMEOUT_SECONDS = 10
_READ_ONLY = "SET TRANSACTION READ ONLY"
_SESSION_STATEMENTS = {
    "postgresql": [_READ_ONLY],
    "oracle": [_READ_ONLY],
    # A TIMESTAMP is returned in the session's time zone, without an offset.
    **{dialect: ["SET time_zone = '+00:00'", _READ_ONLY] for dialect in MYSQL_DIALECTS},
}
_DRIVER_REMEDIES = {"postgresql": "the postgres extra", "duckdb": "duckdb-engine"} | dict.fromkeys(
    MYSQL_DIALECTS, "pymysql"
)


@dataclass(frozen=True)
class Address:
    source: str
    """As the user wrote it, so it may hold a password."""
    url: sa.URL
    fragment: str
    """The text after `#`."""
    path: Path | None
    """The file of an embedded database."""

    @property
    def name(self) -> str:
        return redact_url(self.source)


def parse_address(source: str) -> Address:
    name = redact_url(source)
    text, _, fragment = source.rpartition("#")
    if not text or "@" in fragment:
        text, fragment = source, ""
    try:
        url = sa.make_url(re.sub("^postgres://", "postgresql://", text))
    except ValueError, sa.exc.ArgumentError:
        raise InputError("A database URL is malformed. Write it as scheme://user@host:port/database#table.") from None
    if url.get_backend_name() == "sqlite":
        path = _find_file(name, (url.database or "").removeprefix("file:"))
        url = url.set(database=path.resolve().as_uri(), query={"mode": "ro", "uri": "true"})
        return Address(source, url, fragment, path)
    if url.get_backend_name() == "duckdb":
        # A prefix such as `:memory:` or `md:` names no file. A drive letter has one character.
        is_file = url.database and not re.match(r":|\w{2,}:", url.database)
        return Address(source, url, fragment, _find_file(name, str(url.database)) if is_file else None)
    if name.endswith("://...") or "@" in (url.host or ""):
        # Part of the password would be taken for the host, and sent to a name server.
        raise InputError(f"A database URL has an @ in its password. Write it as %40, or set {PASSWORD_VARIABLE}.")
    url = _select_driver(url if url.password else url.set(password=os.environ.get(PASSWORD_VARIABLE)))
    return Address(source, url, fragment, None)


def _find_file(name: str, location: str) -> Path:
    if not (path := Path(location)).is_file():
        raise InputError(f"{name}: there is no database file {path}. An absolute path takes four slashes.")
    return path


def _select_driver(url: sa.URL) -> sa.URL:
    if url.drivername == "postgresql":
        query = {"connect_timeout": str(CONNECT_TIMEOUT_SECONDS), **url.query}
        return url.set(drivername="postgresql+psycopg", query=query)
    if url.drivername in MYSQL_DIALECTS and not find_spec("MySQLdb"):
        return url.set(drivername=f"{url.drivername}+pymysql")
    return url


@contextmanager
def connect_read_only(address: Address) -> Iterator[sa.Connection]:
    """A connection that cannot write. A database error on it becomes an InputError without secrets or cells."""
    backend, is_connected = address.url.get_backend_name(), False
    # By default DuckDB downloads and runs an extension whenever a file or query calls for one.
    duckdb_arguments = {"read_only": bool(address.path), "config": {"autoinstall_known_extensions": False}}
    arguments = duckdb_arguments if backend == "duckdb" else {}
    try:
        with sa.create_engine(address.url, poolclass=sa.NullPool, connect_args=arguments).connect() as connection:
            _configure_session(connection)
            is_connected = True
            yield connection
    except ImportError, sa.exc.NoSuchModuleError:
        remedy = _DRIVER_REMEDIES.get(backend, "its SQLAlchemy driver")
        raise InputError(f"{address.name} needs a database driver that is not installed. Install {remedy}.") from None
    except (sa.exc.SQLAlchemyError, UnicodeError) as error:
        driver_error = getattr(error, "orig", None) or error
        reason = describe_query_error(driver_error) if is_connected else summarize_error(driver_error)
        reason = redact_source_secrets(reason, address.source)
        reason = reason.replace(address.url.password, "***") if address.url.password else reason
        raise InputError(f"{address.name} could not be read: {reason}.") from None


def _configure_session(connection: sa.Connection) -> None:
    for statement in _SESSION_STATEMENTS.get(connection.dialect.name, ()):
        connection.exec_driver_sql(statement)
    if (connection.dialect.name, connection.dialect.driver) == ("postgresql", "psycopg"):
        from vintagecheck.readers.sql.postgres import register_date_loaders

        register_date_loaders(connection.connection.driver_connection)
