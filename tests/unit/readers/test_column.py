"""Type inference and parsing of text cells."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

from tests.support.text_files import read_cells
from vintagecheck.readers.column import Column, infer_column
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.table import InMemory, Table


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1,234", "2,5"], {}, [1.234, 2.5]),
        (["1,234", "1,234,567"], {}, [1234, 1234567]),
        (["1,234", "0,125"], {}, [1.234, 0.125]),
        (["12,500", "980"], {}, [12500, 980]),
        (["1,234", "1500"], {}, [1.234, 1500]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["1.234"], {}, [1.234]),
        (["1.234"], {"decimal": ","}, [1234]),
        (["1'234.5", "12,34,567"], {}, [1234.5, 1234567]),
        (["1", "NA", "-", "..", "#N/A", "n/a", " 2 "], {}, [1, None, None, None, None, None, 2]),
        (["1", "(X)", "**", "***", "*****", "N", "(D)", "[c]"], {}, [1, *[None] * 7]),
        (["1", "-9", "-9.0", "x"], {"null": ["-9", "x"]}, [1, None, None, None]),
        (["NA", "RM"], {}, ["NA", "RM"]),
        (["N", "N"], {}, ["N", "N"]),
        (["Y", "N"], {}, ["Y", "N"]),
        (["TRUE", "false", "NA"], {}, [True, False, None]),
        (["31/01/2024", "01/02/2024 1:30 PM"], {}, [datetime(2024, 1, 31), datetime(2024, 2, 1, 13, 30)]),
        (["2024-01-31T01:00:00+02:00", "5 Mar 2024"], {}, [datetime(2024, 1, 30, 23), datetime(2024, 3, 5)]),
    ],
)
def test_cells_parse_without_bad_rows(cells, options, expected):
    column = read_cells(cells, **options)
    assert (column.values.to_list(), column.bad_rows.tolist()) == (expected, [])


def test_binary_column_of_digits_is_text():
    column = infer_column(pl.Series([b"\x01\x02", b"\x1e\x10"]), ReadOptions(), lambda _: ".")
    assert (column.kind, column.values.to_list()) == ("text", ["0102", "1e10"])


@pytest.mark.parametrize(("length", "chunk_count"), [(50, 1), (50, 5), (40_000, 2), (40_000, 50), (150_000, 3)])
@pytest.mark.parametrize("dtype", [pl.Int32, pl.Float64])
@pytest.mark.parametrize("null_step", [3, None])
def test_floats_do_not_depend_on_length_or_chunks(length, chunk_count, dtype, null_step):
    expected = np.arange(length, dtype=float)
    if null_step:
        expected[::null_step] = np.nan
    chunks = [pl.Series(part, nan_to_null=True).cast(dtype) for part in np.array_split(expected, chunk_count)]
    column, rows = Column("number", pl.concat(chunks, rechunk=False)), np.array([length - 1, 0, 4, 4])
    np.testing.assert_array_equal(column.to_floats(), expected)
    np.testing.assert_array_equal(column.gather_floats(rows), expected[rows])


@pytest.mark.parametrize(
    ("labels", "null", "expected_kind", "expected_cells"),
    [
        (["north", "south"], (), "text", ["north", "south"]),
        (["north ", "", "south"], (), "text", ["north", None, "south"]),
        (["north", "unknown"], ("unknown",), "text", ["north", None]),
        (["unknown"], ("unknown",), "empty", [None]),
        (["TRUE ", "false"], (), "boolean", [True, False]),
    ],
)
def test_repeated_labels_are_read_alike_each_time(labels, null, expected_kind, expected_cells):
    repeat_count = 3000
    stored = InMemory([pl.Series(labels * repeat_count)])
    table = Table("table", ["v"], len(labels) * repeat_count, stored, ReadOptions(null=null), {})
    for column in (table.read_column("v"), table.read_column("v")):
        assert (column.kind, column.values.to_list()) == (expected_kind, expected_cells * repeat_count)
