"""Parquet types, datasets, Delta tables and directories of partitions."""

import sys
import uuid
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import deltalake
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

import vintagecheck
from tests.support.file_server import serve_files
from tests.support.files import write_file
from tests.support.formats import read_values, write_workbook
from vintagecheck.readers.frames import build_series
from vintagecheck.readers.opening import open_table
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.partitions import read_partitions

WIDE_DECIMAL = Decimal("1" * 44 + ".50000")


@pytest.fixture(params=["", "s3://bucket/"], ids=["disk", "s3"])
def root(request, monkeypatch):
    with serve_files(monkeypatch):
        yield request.param


def read_stored_column(source):
    return open_table(source, ReadOptions()).get_stored_columns(["v"])[0]


def write_part(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(columns).write_parquet(path)


def test_int96_dates_outside_the_nanosecond_range():
    values = [datetime(1, 1, 1), datetime(9999, 12, 31), datetime(2020, 1, 1, 1, 2, 3, 4)]
    parquet.write_table(pa.table({"v": values}), "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_values("t.parquet")["v"] == values


@pytest.mark.parametrize("is_int96", [False, True])
def test_nanoseconds_are_kept(is_int96):
    table = pa.table({"v": pa.array([1_700_000_000_123_456_789], pa.timestamp("ns"))})
    parquet.write_table(table, "t.parquet", use_deprecated_int96_timestamps=is_int96, store_schema=False)
    for source in ("t.parquet", table.to_pandas()):
        assert read_stored_column(source).to_physical().to_list() == [1_700_000_000_123_456_789]


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])
@pytest.mark.parametrize(
    ("value", "arrow_type", "expected"),
    [
        (datetime(2024, 1, 1, 12, tzinfo=UTC), pa.timestamp("us", "+05:30"), datetime(2024, 1, 1, 12, tzinfo=UTC)),
        (Decimal("1" * 28 + ".0123456789"), pa.decimal128(38, 10), Decimal("1" * 28 + ".0123456789")),
        (WIDE_DECIMAL, pa.decimal256(50, 5), str(WIDE_DECIMAL)),
    ],
    ids=["offset-zone", "decimal128", "decimal256"],
)
def test_arrow_types_read_exactly(write, value, arrow_type, expected):
    write(pa.table({"v": pa.array([value, None], arrow_type)}), "t")
    assert read_stored_column("t").to_list() == [expected, None]


def test_wide_decimal_without_pyarrow_names_the_remedy(monkeypatch):
    parquet.write_table(pa.table({"v": pa.array([WIDE_DECIMAL], pa.decimal256(50, 5))}), "t", store_schema=False)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(vintagecheck.InputError, match="pip install pyarrow"):
        read_values("t")


def test_uuid_column_is_text_and_other_binary_is_not():
    value = uuid.UUID(int=2**100 + 5)
    columns = {"v": pa.array([value.bytes], pa.uuid()), "digest": pa.array([value.bytes], pa.binary(16))}
    parquet.write_table(pa.table(columns), "t.parquet", store_schema=False)
    assert read_values("t.parquet") == {"v": [str(value)], "digest": [value.hex]}


def test_extension_type_is_read_as_its_storage():
    months = pd.period_range("2024-01", periods=2, freq="M")
    pd.DataFrame({"id": ["a", "b"], "month": months}).to_parquet("t.parquet")
    assert read_values("t.parquet")["month"] == [month.ordinal for month in months]


@pytest.mark.parametrize(
    "texts",
    [["1.5", "2.25"], ["1" * 30, "0." + "1" * 20], ["1" * 45], ["1E+40", "1"], ["1E-45", "1"], ["1E+3"], ["9" * 38]],
)
def test_python_decimals_keep_their_value(texts):
    values = list(map(Decimal, texts))
    *converted, null = build_series([*values, None]).to_list()
    assert (list(map(Decimal, converted)), null) == (values, None)


@pytest.mark.parametrize("source", ["t", "t/", "t/**/*", "t/id=*/*"])
def test_dataset_has_every_part_and_no_temporary_file(root, source):
    for directory, file_name in (("01", "part.parquet"), ("02", "000000_0"), ("a%2Fb", "part.snappy")):
        write_part(f"t/id={directory}/{file_name}", **{"*": [len(file_name)], "^a$": [0.5]})
    write_part("t/id=__HIVE_DEFAULT_PARTITION__/p.pq", **{"*": [4], "^a$": [0.5]})
    write_part("t/_temporary/0/id=01/part.parquet", **{"*": [0], "^a$": [0.0]})
    for file_name in ("_SUCCESS", "id=01/.part.parquet.crc", "README.md"):
        write_file(f"t/{file_name}", "")
    assert read_values(root + source) == {"*": [12, 8, 4, 11], "^a$": [0.5] * 4, "id": ["01", "02", None, "a/b"]}


@pytest.mark.parametrize(
    ("file_name", "cause"),
    [("part-1.csv", "part-1.csv is not Parquet"), ("part-1.parquet", "truncated"), (".hoodie/1.commit", "Hudi")],
)
def test_dataset_with_an_unreadable_part_is_refused(root, file_name, cause):
    write_part("t/part-0.parquet", id=[1])
    Path("t", file_name).parent.mkdir(exist_ok=True)
    write_file(f"t/{file_name}", "id\n2\n")
    with pytest.raises(vintagecheck.InputError, match=cause):
        read_values(root + "t")


def test_linked_partition_is_read_once():
    write_part("t/id=1/part.parquet", v=[1])
    write_part("elsewhere/part.parquet", v=[2])
    Path("t/id=2").symlink_to("../elsewhere")
    Path("t/latest").symlink_to("id=1")
    assert read_values("t") == {"v": [1, 2], "id": ["1", "2"]}


def write_delta_table():
    table = pa.table({"id": ["a", "b", "c"], "state": ["01", "01", "02"]})
    deltalake.write_deltalake("delta", table, partition_by=["state"])
    deltalake.DeltaTable("delta").delete("id = 'b'")


def test_delta_table_omits_deleted_rows(root):
    write_delta_table()
    values = read_values(root + "delta", ["id", "state"])
    assert sorted(zip(values["id"], values["state"], strict=True)) == [("a", "01"), ("c", "02")]


@pytest.mark.parametrize("source", ["delta/*/*.parquet", "delta/state=01", ""])
def test_delta_files_are_never_read_without_the_log(root, source):
    write_delta_table()
    with pytest.raises(vintagecheck.InputError, match="deleted rows"):
        read_values(root + source or ".")


def test_delta_table_without_the_extra_is_refused(monkeypatch):
    write_delta_table()
    assert read_partitions(Path("delta"), "state", [], ReadOptions())[0].height == 2
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(vintagecheck.InputError, match=r"\[delta\]"):
        read_values("delta")


def test_partitions_in_every_format():
    frame = pl.DataFrame({"v": [1, 2]})
    write_part("parts/day=2024%2D01%2D01/000000_0", v=[1, 2])
    frame.write_ipc("parts/2024-01-02.feather")
    frame.write_csv("parts/2024-01-03.csv.zst", compression="zstd")
    frame.to_pandas().to_stata("parts/2024-01-04.dta")
    write_workbook("parts/2024-01-05.ods", {"Data": [["v"], [1], [2]]})
    for file_name in ("_SUCCESS", ".DS_Store", "~$2024-01-05.xlsx"):
        write_file(f"parts/{file_name}", "")
    table, _ = read_partitions(Path("parts"), "day", ["v"], ReadOptions())
    assert sorted(table.read_text("day")) == [f"2024-01-0{day}" for day in range(1, 6) for _ in range(2)]
    assert table.read_column("v").values.sum() == 15


@pytest.mark.parametrize("file_name", ["2024-01-02.csv.part", "2024-01-02.orc", "notes.txt"])
def test_unread_partition_file_is_refused_by_name(file_name):
    write_part("parts/2024-01-01.parquet", v=[1])
    write_file(f"parts/{file_name}", "v\n1\n")
    with pytest.raises(vintagecheck.InputError, match=file_name):
        read_partitions(Path("parts"), "day", [], ReadOptions())
