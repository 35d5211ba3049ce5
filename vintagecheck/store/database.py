"""Opening the store, and recording a run in one transaction."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from vintagecheck.model.errors import InputError, summarize_error
from vintagecheck.model.finding import Finding
from vintagecheck.model.outcome import Outcome
from vintagecheck.model.redaction import URL_PATTERN

VERSION = 1
APPLICATION_ID = int.from_bytes(b"vchk")
LOCK_TIMEOUT_SECONDS = 600


class Store:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        """Raise InputError if `path` cannot be used as a store. Creates nothing."""
        if URL_PATTERN.match(os.fspath(path)):
            raise InputError("--store takes the path of a SQLite file, not a URL.")
        self.path = Path(path)
        self._connection: sqlite3.Connection | None = None
        if self.path.exists():
            with self.transaction(write=False):
                pass
        elif not self.path.parent.is_dir():
            raise InputError(f"{path} cannot be created: the directory {self.path.parent} does not exist.")

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """A writer blocks until it has the lock. A nested transaction is part of the outer one."""
        if self._connection is not None:
            yield
            return
        try:
            with closing(
                sqlite3.connect(self.path, timeout=LOCK_TIMEOUT_SECONDS, isolation_level=None)
            ) as self._connection:
                self._connection.row_factory = sqlite3.Row
                self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                self._prepare_schema(self._connection, write)
                yield
                self._connection.execute("COMMIT")
        except sqlite3.Error as error:
            raise InputError(f"The store {self.path} cannot be used: {summarize_error(error)}.") from None
        finally:
            self._connection = None

    def _prepare_schema(self, connection: sqlite3.Connection, write: bool) -> None:
        version, application = (
            connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("user_version", "application_id")
        )
        self.has_tables = bool(connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0])
        if self.has_tables and application != APPLICATION_ID:
            raise InputError(
                f"{self.path} is another program's database, and was left as it is. Give --store a file of its own."
            )
        if version > VERSION:
            raise InputError(
                f"{self.path} is a store of version {version}, newer than this release's {VERSION}, and was "
                "left as it is. Upgrade vintagecheck."
            )
        if write and not self.has_tables:
            # One statement at a time, because executescript would commit.
            for statement in files(__package__).joinpath("schema.sql").read_text(encoding="utf-8").split(";"):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {VERSION}")
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            self.has_tables = True

    def execute(self, statement: str, *parameters: Any) -> list[sqlite3.Row]:
        assert self._connection is not None, "needs a transaction"
        return self._connection.execute(statement, parameters).fetchall() if self.has_tables else []

    def insert(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        assert self._connection is not None, "needs a transaction"
        if rows := list(rows):
            self._connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def record_run(self, outcome: Outcome, name: str) -> int:
        """Add a run with its findings' summaries, which hold no row's key or values. Return the run number."""
        manifest = outcome.manifest
        identity = (None, manifest["run_id"], outcome.command, name, manifest["time"], outcome.verdict)
        counts = (outcome.count_root_findings("error"), outcome.count_root_findings("warning"))
        self.insert("runs", [(*identity, *counts, json.dumps(manifest, default=str))])
        run_number = int(self.execute("SELECT last_insert_rowid()")[0][0])
        findings = (finding for finding in outcome.ungrouped_roots if finding.severity != "info")
        self.insert("findings", ((run_number, *_list_finding_values(finding)) for finding in findings))
        return run_number

    def list_manifests(self, command: str, name: str, max_count: int) -> list[dict[str, Any]]:
        """Return the manifests of the latest runs, newest first."""
        query = "SELECT manifest FROM runs WHERE command = ? AND name = ? ORDER BY id DESC LIMIT ?"
        return [json.loads(row[0]) for row in self.execute(query, command, name, max_count)]


def _list_finding_values(finding: Finding) -> tuple[Any, ...]:
    scope = (finding.check, finding.severity, finding.variable, finding.level)
    return (*scope, int(finding.count), finding.summary, finding.accepted)
