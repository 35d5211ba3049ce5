"""Reading a database: tables, queries, errors and streaming."""

from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_series_equal

from tests.support.databases import PASSWORD, create_table, execute_sql, get_backend
from tests.support.files import write_file
from vintagecheck.model.errors import InputError
from vintagecheck.readers.frames import build_series
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.sql import results
from vintagecheck.readers.sql.batches import BatchWriter
from vintagecheck.readers.sql.database import list_database_tables, read_sql


@pytest.fixture
def url(database_url):
    rows = [("01", "2024-01-31", 1), ("02", "2024-02-01", 1.239), ("03", "2024-02-01", None)]
    create_table(database_url, "sales", "id TEXT, day DATE, amount NUMERIC(12,3)", rows)
    write_file("old.csv", "id,day,amount\n01,31/01/2024,1\n02,01/02/2024,1.239\n03,01/02/2024,\n")
    return database_url


def test_table_and_query_match_file(cli, url):
    write_file("q.sql", "-- all of it\nSELECT * FROM sales WHERE id LIKE '0%' AND id <> ':x';\n")
    for source in ([f"{url}#Sales"], [url, "--query", "q.sql"]):
        output = cli("compare", "old.csv", *source, "--key", "id", "--key", "day", "-o", "-")
        assert (output.code, output.report["rows"]["paired"], output.report["metrics"][0]["mae"]) == (0, 3, 0)
        assert PASSWORD not in output.out


def test_query_may_end_with_semicolon_and_comment(url):
    endings = ["", " -- no; semicolon", "; -- it's done", ";\n/* a;\nb */ ; -- c\n", " /* ; */;"]
    for ending in endings + ["; # done"] * (get_backend(url) == "mariadb"):
        table = read_sql(url, ReadOptions(query=f"SELECT 'it''s; -- text' AS v{ending}"))
        assert table.read_text("v").to_list() == ["it's; -- text"]


def test_query_cannot_write(url):
    for query in (
        "DROP TABLE sales",
        "SELECT 1) AS a; COMMIT; DROP TABLE sales; SELECT * FROM (SELECT 1",
        "WITH deleted AS (DELETE FROM sales RETURNING *) SELECT * FROM deleted",
    ):
        with pytest.raises(InputError):
            read_sql(url, ReadOptions(query=query))
    assert read_sql(f"{url}#sales", ReadOptions()).height == 3


@pytest.mark.parametrize("database_url", ["duckdb", "postgresql", "mariadb"], indirect=True)
def test_connection_is_read_only(database_url):
    execute_sql(database_url, "CREATE SEQUENCE counter")
    argument = "counter" if get_backend(database_url) == "mariadb" else "'counter'"
    with pytest.raises(InputError, match="could not be read"):
        read_sql(database_url, ReadOptions(query=f"SELECT nextval({argument}) AS v"))
    execute_sql(database_url, "DROP SEQUENCE counter")


@pytest.mark.parametrize("database_url", ["duckdb"], indirect=True)
def test_duckdb_installs_no_extension(url):
    table = read_sql(url, ReadOptions(query="SELECT current_setting('autoinstall_known_extensions') AS v"))
    assert table.get_stored_columns(["v"])[0].to_list() == [False]


@pytest.mark.parametrize("scheme", ["sqlite", "duckdb"])
def test_mistyped_path_creates_no_database(cli, scheme):
    assert cli("compare", f"{scheme}:///none.db#t", f"{scheme}:///none.db#t", "--key", "id").code == 2
    assert not Path("none.db").exists()


@pytest.mark.parametrize("database_url", ["postgresql", "mariadb"], indirect=True)
def test_password_comes_from_environment_and_is_never_shown(cli, url, monkeypatch):
    bare_url = url.replace(f":{PASSWORD}", "")
    for invalid_url in (
        url.replace(PASSWORD, "hunter22"),
        f"{bare_url}?password=hunter22",
        "postgresql://u:hunter22/db",
        f"{bare_url}?password=x@hunter22",
    ):
        output = cli("compare", "old.csv", f"{invalid_url}#sales", "--key", "id")
        assert (output.code, "hunter22" in output.err) == (2, False)
    monkeypatch.setenv("VINTAGECHECK_DB_PASSWORD", PASSWORD)
    assert cli("compare", "old.csv", f"{bare_url}#sales", "--key", "id").code == 0


@pytest.mark.parametrize(
    ("database_url", "expression", "error_class"),
    [
        ("postgresql", "CAST(v AS INTEGER)", "InvalidTextRepresentation (SQLSTATE 22P02)"),
        ("postgresql", "CAST(v AS REGCLASS)", "UndefinedTable"),
        ("duckdb", "CAST(v AS INTEGER)", "ConversionException"),
        ("sqlite", "json_extract('{}', v)", "OperationalError"),
        ("sqlite", "v || CAST(x'ff' AS TEXT)", "OperationalError"),
        ("mariadb", "EXTRACTVALUE('<a/>', CONCAT('!', (SELECT v FROM patients)))", "OperationalError (error 1105)"),
    ],
    indirect=["database_url"],
)
def test_error_names_its_class_and_no_cell(database_url, expression, error_class):
    create_table(database_url, "patients", "v TEXT", [("confidential",)])
    with pytest.raises(InputError) as raised:
        read_sql(database_url, ReadOptions(query=f"SELECT {expression} AS v FROM patients"))
    assert (error_class in str(raised.value), "confidential" in str(raised.value)) == (True, False)


def test_error_in_query_text_is_shown(url):
    with pytest.raises(InputError, match="amuont"):
        read_sql(url, ReadOptions(query="SELECT amuont FROM sales"))


def test_listed_tables_can_be_read(url):
    execute_sql(url, "CREATE VIEW recent AS SELECT 1 AS v")
    schema = {"postgresql": "public", "mariadb": "tests"}.get(get_backend(url), "main")
    assert {"recent", "sales"} <= set(list_database_tables(url))
    assert f"{schema}.sales" in list_database_tables(f"{url}#{schema}")
    assert read_sql(f"{url}#{schema}.sales", ReadOptions()).height == 3
    with pytest.raises(InputError, match="no schema"):
        list_database_tables(f"{url}#absent")
    execute_sql(url, "DROP VIEW recent")


VALUE_STRATEGIES = [
    st.none(),
    st.integers(-9, 9) | st.sampled_from([2**53, -(2**63), 2**63]),
    st.sampled_from([0.5, 2.0, 1e22, float("inf")]),
    st.sampled_from(["1", "1.50", "0.001", "NaN"]).map(Decimal),
    st.sampled_from(["", " a", "1"]),
    st.dates(),
    st.booleans(),
]


@given(
    st.lists(st.one_of(st.lists(values | st.none(), min_size=1, max_size=3) for values in VALUE_STRATEGIES), max_size=3)
)
def test_batches_get_type_of_whole_column(batches):
    def write_batches(text_positions):
        writer = BatchWriter(1, 0, False, text_positions)
        for batch in batches:
            writer.append([batch])
        return writer

    [column] = write_batches(write_batches(set()).late_text_positions).finish().fetch([0])
    assert_series_equal(column, build_series([value for batch in batches for value in batch]), check_exact=True)


def create_changing_table(url):
    """Each column but the first changes its type after 600 rows."""
    rows = [(row, None, row, row + 0.5 if row % 2 else row) for row in range(600)]
    create_table(url, "t", "id INTEGER, late TEXT, widened NUMERIC, mixed NUMERIC", [*rows, (600, "é ", 0.25, "n/a")])


@pytest.mark.parametrize("batch_bytes", [10_000, results.BATCH_BYTES])
def test_hash_is_that_of_version_0_1_0(monkeypatch, batch_bytes):
    """Accepted findings are pinned to the hash of their baseline."""
    monkeypatch.setattr(results, "BATCH_BYTES", batch_bytes)
    monkeypatch.setattr(results, "HASH_SLICE_ROW_COUNT", batch_bytes // 100)
    create_changing_table("sqlite:///t.db")
    table = read_sql("sqlite:///t.db#t", ReadOptions())
    assert table.metadata["hash"] == "6d9ab2f427f0f8bce253d9e038e26e419397a6585ea72186533d45a54439c1e5"
    assert [column.dtype for column in table.get_stored_columns(table.names)] == [
        pl.Int64,
        pl.String,
        pl.Float64,
        pl.String,
    ]
    assert table.read_text("mixed").head(2).to_list() == ["0", "1.5"]


def test_verbatim_read_keeps_types_of_mixed_column():
    create_changing_table("sqlite:///t.db")
    records = read_sql("sqlite:///t.db#t", ReadOptions(verbatim=True)).records
    assert [records[row]["mixed"] for row in (0, 1, 600)] == [0, 1.5, "n/a"]
