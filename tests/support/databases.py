"""Real database servers on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy

PASSWORD = "s3cret-word"
BACKENDS = ["sqlite", "postgresql", "mariadb", "duckdb"]
STARTUP_TIMEOUT_SECONDS = 60


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def create_server_directory(service_user):
    """Yields a directory and the `subprocess` arguments to run a server in it. Servers refuse to run as root."""
    owner = {"user": service_user} if hasattr(os, "geteuid") and os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as directory:
        if owner:
            shutil.chown(directory, **owner)
        yield Path(directory), {"cwd": directory, "stdout": subprocess.DEVNULL, **owner}


@pytest.fixture(scope="session")
def postgres():
    """The URL of a PostgreSQL server whose user has a password."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    if initdb is None:
        pytest.skip("PostgreSQL is not installed")
    port = find_free_port()
    with create_server_directory("postgres") as (directory, process_arguments):

        def run_program(name, *arguments):
            command = [Path(initdb).with_name(name), "-D", directory / "data", *arguments]
            subprocess.run(command, check=True, **process_arguments)

        (directory / "password").write_text(PASSWORD)
        authentication = ["-U", "tester", "-A", "scram-sha-256", "--pwfile", directory / "password"]
        run_program("initdb", *authentication, "-E", "UTF8", "--locale=C", "-N")
        run_program("pg_ctl", "-w", "-l", directory / "log", "-o", f"-h 127.0.0.1 -p {port} -k {directory} -F", "start")
        yield f"postgresql://tester:{PASSWORD}@127.0.0.1:{port}/postgres"
        run_program("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def mariadb():
    """The URL of a MariaDB server with a case-insensitive collation and a time zone of +05:30."""
    pytest.importorskip("pymysql")
    server, installer = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin"), "mariadb-install-db"
    if server is None or shutil.which(installer) is None:
        pytest.skip("MariaDB is not installed")
    port = find_free_port()
    with create_server_directory("mysql") as (directory, process_arguments):
        storage = ["--no-defaults", f"--datadir={directory / 'data'}", "--innodb-log-file-size=4M"]
        subprocess.run([installer, *storage, "--skip-test-db"], check=True, **process_arguments)
        (directory / "init.sql").write_text(
            "CREATE DATABASE tests CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci;\n"
            f"GRANT ALL ON *.* TO tester@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        )
        network = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={directory / 's'}", "--skip-name-resolve"]
        settings = [f"--init-file={directory / 'init.sql'}", "--default-time-zone=+05:30", "--log-error=error.log"]
        url = f"mariadb://tester:{PASSWORD}@127.0.0.1:{port}/tests"
        with subprocess.Popen([server, *storage, *network, *settings], **process_arguments) as process:
            try:
                wait_until_ready(url, process)
                yield url
            finally:
                process.kill()


def wait_until_ready(url, process):
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while True:
        try:
            return execute_sql(url, "SELECT 1")
        except sqlalchemy.exc.OperationalError:
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.1)


@pytest.fixture(params=BACKENDS)
def database_url(request):
    """The URL of each tested database in turn."""
    if request.param == "duckdb":
        pytest.importorskip("duckdb_engine")
    if request.param in ("sqlite", "duckdb"):
        return f"{request.param}:///my data.{request.param}"
    return request.getfixturevalue("postgres" if request.param == "postgresql" else request.param)


def get_backend(url):
    return url.partition(":")[0]


def execute_sql(url, *statements):
    """Run `statements` in one transaction. Double quotes delimit identifiers in every database."""
    driver_url = url.replace("postgresql:", "postgresql+psycopg:").replace("mariadb:", "mariadb+pymysql:")
    setup = ["SET sql_mode = 'ANSI_QUOTES', time_zone = '+00:00'"] if get_backend(url) == "mariadb" else []
    with sqlalchemy.create_engine(driver_url, poolclass=sqlalchemy.NullPool).begin() as connection:
        for statement in (*setup, *statements):
            connection.execution_options(no_parameters=True).exec_driver_sql(statement)


def create_table(url, name, column_definitions, rows):
    """Replace the table `name`. A cell of `rows` is None, a number, or text for a quoted literal."""

    def format_literal(cell):
        return "NULL" if cell is None else "'" + cell.replace("'", "''") + "'" if isinstance(cell, str) else repr(cell)

    values = ", ".join(f"({', '.join(map(format_literal, row))})" for row in rows)
    execute_sql(
        url,
        f'DROP TABLE IF EXISTS "{name}"',
        f'CREATE TABLE "{name}" ({column_definitions})',
        f'INSERT INTO "{name}" VALUES {values}',
    )
