"""One table gives the same values in every format, compression and transport, or an error that names the cause."""

import bz2
import csv
import gzip
import io
import itertools
import json
import lzma
import random
import sqlite3
import sys
from compression import zstd
from contextlib import closing
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vintagecheck
from tests.support.file_server import serve_files
from tests.support.files import write_file
from tests.support.formats import build_zip, read_values, write_workbook
from vintagecheck.readers import limits
from vintagecheck.readers.listing import list_tables
from vintagecheck.readers.registry import COMPRESSIONS, FORMATS

SCHEMA = {"id": pl.String, "name": pl.String, "count": pl.Int64, "amount": pl.Float64}


def write_sheet(frame, name):
    write_workbook(name, {"Data": [frame.columns, *frame.rows()]})


def write_statistical(write, frame, name):
    write(frame.cast({"count": pl.Float64}).to_pandas(), name)


WRITERS = {
    ".csv": pl.DataFrame.write_csv,
    ".parquet": pl.DataFrame.write_parquet,
    ".feather": pl.DataFrame.write_ipc,
    ".arrows": pl.DataFrame.write_ipc_stream,
    ".json": pl.DataFrame.write_json,
    ".jsonl": pl.DataFrame.write_ndjson,
    **dict.fromkeys((".xlsx", ".xls", ".ods"), write_sheet),
    ".dta": partial(write_statistical, pyreadstat.write_dta),
    ".sav": partial(write_statistical, pyreadstat.write_sav),
    ".xpt": partial(write_statistical, pyreadstat.write_xport),
}
COMPRESSORS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstd.compress}
ROWS = st.lists(
    st.tuples(
        st.text("0123456789", min_size=1, max_size=22),
        st.text("abé€,;\"' =", max_size=8).map(lambda text: f"x{text}y"),
        st.none() | st.integers(-(10**12), 10**12),
        st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
    ),
    min_size=1,
    max_size=12,
    unique_by=lambda row: int(row[0]),
)
DIALECTS = st.tuples(
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.booleans(),
)


@pytest.fixture
def server(monkeypatch):
    with serve_files(monkeypatch) as running_server:
        yield running_server


def write_dialect(rows, delimiter, decimal, encoding, has_grouping):
    def format_cell(cell):
        if not isinstance(cell, float):
            return cell
        text = f"{cell:,.2f}" if has_grouping else f"{cell:.2f}"
        return text.translate(str.maketrans(".,", ",.")) if decimal == "," else text

    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([list(SCHEMA), *(map(format_cell, row) for row in rows)])
    return write_file("dialect.csv", text.getvalue().encode(encoding))


def write_database(rows):
    Path("t.db").unlink(missing_ok=True)
    with closing(sqlite3.connect("t.db")) as connection, connection:
        connection.execute("CREATE TABLE t (id TEXT, name TEXT, count INTEGER, amount NUMERIC(10,1))")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
    return "sqlite:///t.db#t"


def write_compressed_forms(name):
    content = Path(name).read_bytes()
    forms = {suffix: compress(content) for suffix, compress in COMPRESSORS.items()}
    forms[".zip"] = build_zip({name: content, "README.txt": "About"})
    return [name, *(str(write_file(name + suffix, form)) for suffix, form in forms.items())]


def test_writers_cover_the_registry():
    # pyreadstat cannot write SAS7BDAT.
    assert [entry.name for entry in FORMATS if WRITERS.keys().isdisjoint(entry.suffixes)] == ["sas"]
    assert [entry.suffixes[0] for entry in COMPRESSIONS] == list(COMPRESSORS)


@settings(max_examples=25)
@given(ROWS, DIALECTS)
def test_values_are_equal_in_every_format_and_dialect(rows, dialect):
    frame = pl.DataFrame(rows, SCHEMA, orient="row")
    for suffix, write in WRITERS.items():
        write(frame, f"t{suffix}")
    expected = frame.to_dict(as_series=False)
    for source in (write_database(rows), *(f"t{suffix}" for suffix in WRITERS)):
        assert read_values(source) == expected, source
    assert read_values(write_dialect(rows, *dialect)) == expected


def test_tab_delimiter_is_detected_among_grouped_numbers_and_quotes():
    rows = [("2", "x''é€€\",\"y", 699, -2525.64), ("954742993", "x,, y", -643064082, -28154.68)]
    rows += [
        ("8", "xay", None, -2.3),
        ("14013736", "xy", None, -40.78),
        ("9124219837733332", 'x" "y', -20442, -524088.08),
    ]
    assert list(read_values(write_dialect(rows, "\t", ".", "utf-8", True))) == list(SCHEMA)


@pytest.mark.parametrize("suffix", WRITERS)
def test_metrics_are_equal_in_every_format_compression_and_transport(server, suffix):
    generator = random.Random(suffix)
    rows = [
        (f"{key:022}", generator.choice(["é", "a,b", "NA"]), generator.choice([None, key % 997]), key % 10**7 / 100)
        for key in generator.sample(range(10**18), 20)
    ]
    new = pl.DataFrame(rows, SCHEMA, orient="row")
    old = new.with_columns(pl.col("amount") * 1.01, pl.col("count") + 1)
    expected = vintagecheck.compare(old, new, "id").metrics
    assert expected.filter(variable="amount")["changed"].item() == 20
    WRITERS[suffix](new, f"t{suffix}")
    for name, root in itertools.product(write_compressed_forms(f"t{suffix}"), ("", "s3://bucket/", f"{server.url}/")):
        assert vintagecheck.compare(old, root + name, "id").metrics.equals(expected), root + name


def test_declared_missing_values_are_null():
    frame = pd.DataFrame({"id": ["a", "b", "c"], "v": [1.5, -9, 97]})
    pyreadstat.write_sav(frame, "t.sav", missing_ranges={"v": [-9, {"lo": 90, "hi": 99}]})
    pyreadstat.write_dta(frame.assign(v=[1.5, "a", None]), "t.dta", missing_user_values={"v": ["a"]})
    assert read_values("t.sav")["v"] == read_values("t.dta")["v"] == [1.5, None, None]


@pytest.mark.parametrize("version", [114, 118])
def test_stata_single_precision_reads_as_entered(version):
    pd.DataFrame({"v": [1.1, None]}, dtype="float32").to_stata("t", version=version, write_index=False)
    assert read_values("t") == {"v": [1.1, None]}


def test_statistical_file_without_the_extra_is_refused(monkeypatch):
    pd.DataFrame({"v": [1]}).to_stata("t.dta")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(vintagecheck.InputError, match=r"\[stat\]"):
        read_values("t.dta")


@pytest.mark.parametrize("suffix", [*list(WRITERS)[1:], *(f".csv{suffix}" for suffix in (*COMPRESSORS, ".zip"))])
def test_truncated_file_is_refused(suffix):
    frame = pl.DataFrame([(str(index), "x", index, index / 7) for index in range(500)], SCHEMA, orient="row")
    format_suffix = Path(f"t{suffix}").suffixes[0]
    WRITERS[format_suffix](frame, f"t{format_suffix}")
    write_compressed_forms(f"t{format_suffix}")
    content = Path(f"t{suffix}").read_bytes()
    with pytest.raises(vintagecheck.InputError, match="truncated"):
        read_values(write_file(f"t{suffix}", content[: len(content) * 2 // 3 - 1]))


def build_sparse_json():
    return json.dumps([{f"field{index}": 1} for index in range(20_000)])


@pytest.mark.parametrize(
    ("name", "build_content", "cause"),
    [
        ("t.db", lambda: b"SQLite format 3\0" + bytes(50), "sqlite:///"),
        ("t.csv", lambda: bytes(range(256)) * 9, "unsupported binary format"),
        ("t.avro", lambda: b"Obj\x01" + bytes(50), "Avro"),
        ("t.tar.gz", lambda: gzip.compress(bytes(257) + b"ustar\x0000"), "archive"),
        ("t.xlsb", lambda: build_zip({"[Content_Types].xml": "", "xl/workbook.bin": ""}), "XLSB"),
        ("t.docx", lambda: build_zip({"[Content_Types].xml": ""}), "not a workbook"),
        ("t.sas7bdat", lambda: bytes(12) + b"\xc2\xea\x81\x60" + bytes(99), "damaged"),
        ("t.zip", lambda: build_zip({"a.csv": "a", "b.csv": "b"}), "t.zip#a.csv"),
        ("t.zip", lambda: build_zip({}), "no table"),
        ("t.xlsx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("t.json", lambda: "[" * 100_000, "nested"),
        ("t.json", lambda: "[" + '{"a":' * 60 + "1" + "}" * 60 + "]", "nested"),
        ("t.json", build_sparse_json, "100 cells per value"),
        ("t.csv.gz", lambda: gzip.compress(b"1,1\n" * 2**22) * 500, "ratio"),
        ("t.csv.zst", lambda: zstd.compress(b"\n" * 2**24) * 500, "ratio"),
        ("t.zip", lambda: build_zip({"t.csv": bytes(limits.RATIO_EXEMPT_BYTES + 1)}), "ratio"),
        ("t.xlsx", lambda: build_zip({"xl/sheet1.xml": bytes(limits.RATIO_EXEMPT_BYTES + 1)}), "ratio"),
    ],
)
def test_unusable_file_is_refused_with_the_cause(name, build_content, cause):
    with pytest.raises(vintagecheck.InputError, match=cause) as error:
        read_values(write_file(name, build_content()))
    assert "--encoding" not in str(error.value)


@pytest.mark.parametrize("header", ["PARENT", "PAR1", "ARROW1", "BZh1", "ORCID", "PK"])
def test_header_that_starts_like_a_signature_is_text(header):
    assert read_values(write_file("t", f"{header},v\na,1\n")) == {header: ["a"], "v": [1]}


def test_tables_of_a_directory_an_archive_and_a_workbook():
    sheets = {"a": [["id"], ["a"]], "b": [["id"], ["b"]], "empty": [], "draft": [["id"], ["c"]]}
    write_workbook("r.xlsx", sheets, hidden=["draft"])
    members = {"a.csv": b"id\na\n", "b.csv.gz": gzip.compress(b"id\nb\n"), "notes.txt": b"Notes", "~$a.xlsx": b"x"}
    write_file("r.zip", build_zip({f"2024/{name}": content for name, content in members.items()}))
    Path("r").mkdir()
    for name, content in members.items():
        write_file(f"r/{name}", content)
    for source in ("r", "r.zip", Path("r.xlsx")):
        tables = {entry.name: read_values(entry.source) for entry in list_tables(source)}
        assert tables == {"a": {"id": ["a"]}, "b": {"id": ["b"]}}


def test_parquet_dataset_is_listed_as_one_table():
    pl.DataFrame({"id": ["a", "b"]}).write_parquet("r/sales", partition_by="id", mkdir=True)
    write_file("r/stores.csv", "id\na\n")
    assert [(entry.name, entry.source) for entry in list_tables("r")] == [
        ("sales", "r/sales"),
        ("stores", "r/stores.csv"),
    ]
    assert [entry.name for source in ("r/sales", "r/stores.csv") for entry in list_tables(source)] == [
        "sales",
        "stores",
    ]


def test_timestamps_that_differ_by_nanoseconds_are_distinct_keys_and_cells():
    times = pl.Series([1_700_000_000_000_000_001, 1_700_000_000_000_000_002]).cast(pl.Datetime("ns"))
    source = pl.DataFrame({"at": times, "seen": times})
    result = vintagecheck.reconcile(source, source.with_columns(seen=times.reverse()), "at")
    assert [(finding.check, finding.count) for finding in result.findings] == [("changed_rows", 2)]
