"""Aggregates computed in a database equal those of its export."""

import random
from datetime import datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import vintagecheck
from tests.support.databases import create_table, get_backend
from vintagecheck.metrics.loads.aggregates import COUNT, Measure, aggregate_table
from vintagecheck.metrics.loads.pushdown import aggregate_in_database
from vintagecheck.readers.opening import open_table
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.sql.database import Database

SAMPLE_ROW_COUNT = 3
"""Fewer than the table has, so that unusual cells lie beyond the sample."""
TEXT_TYPES = {
    "sqlite": ["TEXT COLLATE NOCASE", "TEXT COLLATE RTRIM"],
    "postgresql": ["CHAR(6)", "TEXT"],
    "mariadb": ["VARCHAR(6)", "TEXT"],
    "duckdb": ["TEXT COLLATE NOCASE", "TEXT"],
}
FLOAT_TYPES = {"sqlite": "REAL", "postgresql": "REAL", "mariadb": "FLOAT", "duckdb": "FLOAT"}
INSTANT_TYPES = {"sqlite": "TEXT", "postgresql": "TIMESTAMPTZ", "mariadb": "TIMESTAMP(6) NULL"}
NAIVE_TYPES = {"sqlite": "TEXT", "postgresql": "TIMESTAMP", "mariadb": "DATETIME(6)"}
INVALID_NUMBERS = {"sqlite": ["", "n/a"], "postgresql": ["Infinity", "NaN"], "mariadb": [None], "duckdb": ["Infinity"]}
INVALID_TIMES = {"sqlite": "2024-02-30 00:00:00", "postgresql": "infinity", "mariadb": "0000-00-00 00:00:00"}
MEASURES = [
    COUNT,
    *(Measure(kind, "word") for kind in ("count", "nulls", "distinct")),
    *(Measure(kind, name) for kind in ("sum", "size", "mean", "min", "max") for name in ("rate", "units", "price")),
]


def generate_rows(generator, backend):
    """Rows that any database can aggregate, and for some seeds one cell that SQL would misread."""
    words = ["ab", "AB", "Ab", "é", "e", None]
    rows = [
        [
            generator.choice(words if index else words[:-1]),
            generator.choice(words),
            generator.choice([0.1, 1.1, -2.7, 1234.56]),
            generator.choice([1, 2, -7]),
            generator.choice([0.01, 19.99, None] if index else [5.25]),
        ]
        for index in range(30)
    ]
    unusual_cells = [(0, "ab "), (0, ""), (1, "ab "), (1, " ab"), (1, ""), (1, "\t"), (1, "e\u0301")]
    position, cell = generator.choice([*unusual_cells, *((2, cell) for cell in INVALID_NUMBERS[backend])])
    is_clean = generator.random() < 0.3
    if not is_clean:
        rows[-1][position] = cell
    return rows, is_clean


def test_aggregates_equal_those_of_export(database_url):
    backend, pushdown_count = get_backend(database_url), 0
    for seed in range(20):
        generator = random.Random(seed)
        rows, is_clean = generate_rows(generator, backend)
        text_type = generator.choice(TEXT_TYPES[backend])
        numbers = f"rate {FLOAT_TYPES[backend]}, units INTEGER, price DECIMAL(9,2)"
        create_table(database_url, "facts", f"label {text_type}, word {text_type}, {numbers}", rows)
        cells = [[None if cell is None else str(cell) for cell in row] for row in rows]
        schema = dict.fromkeys(["label", "word", "rate", "units", "price"], pl.String)
        pl.DataFrame(cells, schema, orient="row").write_csv("export.csv")
        expected = aggregate_table(open_table("export.csv", ReadOptions()), ["label"], MEASURES)

        database = Database(f"{database_url}#facts", None)
        sample = database.read_query("*", "", ReadOptions(), SAMPLE_ROW_COUNT)
        actual = aggregate_in_database(database, sample, ["label"], MEASURES)
        assert actual or not is_clean
        pushdown_count += actual is not None
        actual = actual or aggregate_table(database.read_query("*", "", ReadOptions()), ["label"], MEASURES)
        assert_frame_equal(actual.frame, expected.frame, check_dtypes=False, rel_tol=1e-12, abs_tol=1e-10)
        assert actual.bad_cells.keys() == expected.bad_cells.keys()
    assert pushdown_count >= 5


@pytest.mark.parametrize(
    ("rows", "options"), [([1, 2, -999], ReadOptions(null=["-999"])), ([2**62, 2**62, 2**62], ReadOptions())]
)
def test_null_code_and_integer_overflow_are_not_summed_in_sql(rows, options):
    create_table("sqlite:///t.db", "t", "label TEXT, v INTEGER", [("a", value) for value in rows])
    database = Database("sqlite:///t.db#t", None)
    assert (
        aggregate_in_database(database, database.read_query("*", "", options), ["label"], [Measure("sum", "v")]) is None
    )


def reconcile_with_export(url, column_type, stored_times, exported_times, **options):
    """Whether the database was aggregated in SQL, after asserting that each bucket equals that of the export."""
    create_table(url, "moments", f"at {column_type}", [(time,) for time in stored_times])
    pl.DataFrame({"at": exported_times}).write_csv("export.csv")
    result = vintagecheck.reconcile("export.csv", f"{url}#moments", time="at", **options)
    assert result.metrics["source"].sum() > 0
    assert result.metrics["target"].to_list() == result.metrics["source"].to_list()
    return result.manifest["inputs"]["target"].get("aggregated_in_database", False)


# Every 20 minutes, across the end of daylight saving time in Europe.
TIMES = [f"{datetime(2024, 10, 25) + timedelta(minutes=20 * index)}.999900" for index in range(300)]
WINDOW = {"start": "2024-10-26", "stop": "2024-10-28"}
SERVERS_AND_SQLITE = pytest.mark.parametrize("database_url", list(NAIVE_TYPES), indirect=True)


@SERVERS_AND_SQLITE
@pytest.mark.parametrize(
    ("zone", "data_zone"),
    [("UTC", "UTC"), ("Europe/Rome", "Europe/Rome"), ("Asia/Kolkata", "UTC"), ("UTC", "America/Los_Angeles")],
)
def test_buckets_equal_those_of_export(database_url, zone, data_zone):
    backend, instants = get_backend(database_url), [f"{time}+00:00" for time in TIMES]
    dates = [time[:10] for time in TIMES]
    zones, is_utc = {"timezone": zone, "data_timezone": data_zone}, zone == data_zone == "UTC"
    for options in ({"every": "1h", **zones}, {"every": "1d", **zones, **WINDOW}):
        stored_instants = TIMES if backend == "mariadb" else instants
        assert reconcile_with_export(database_url, INSTANT_TYPES[backend], stored_instants, instants, **options)
        assert reconcile_with_export(database_url, NAIVE_TYPES[backend], TIMES, TIMES, **options) or not is_utc
        assert reconcile_with_export(database_url, "DATE", dates, dates, **options) or not is_utc


@SERVERS_AND_SQLITE
@pytest.mark.parametrize("options", [{}, WINDOW, {"key": "at", **WINDOW}, {"start": "2024-10-26T00:00:00.5"}])
def test_invalid_time_beyond_sample_belongs_to_no_bucket(database_url, options):
    backend = get_backend(database_url)
    times = [*TIMES, INVALID_TIMES[backend], "1969-12-31 23:59:59.5"]
    reconcile_with_export(database_url, NAIVE_TYPES[backend], times, times, **options)
