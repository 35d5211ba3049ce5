import polars as pl
import pytest

from tests.support.districts import OLD
from vintagecheck.profile.long_format_inference import LongFormat, infer_long_format
from vintagecheck.profile.parent_inference import infer_parent_columns
from vintagecheck.readers.opening import open_table
from vintagecheck.readers.options import ReadOptions

LONG = OLD.drop("name", "state").unpivot(index="code", variable_name="indicator")
UNIT = pl.when(pl.col("topic") == "births").then(pl.lit("births")).otherwise(pl.lit("other"))
REGIONS = OLD.with_columns(
    zone=pl.when(pl.col("state") < "State 5").then(pl.lit("North")).otherwise(pl.lit("South")),
    kind=pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.lit("urban")).otherwise(pl.lit("rural")),
)


@pytest.mark.parametrize(
    ("frame", "key", "expected"),
    [
        pytest.param(LONG, ["code", "indicator"], LongFormat("indicator", "value", ["code"]), id="named"),
        pytest.param(
            LONG.rename({"indicator": "topic", "value": "x"}).with_columns(unit=UNIT),
            ["code", "topic"],
            LongFormat("topic", "x", ["code"]),
            id="by-unit",
        ),
        pytest.param(LONG.rename({"indicator": "sex"}), ["code", "sex"], None, id="dimension"),
        pytest.param(
            LONG.rename({"value": "low"}).with_columns(high="low"), ["code", "indicator"], None, id="two-values"
        ),
        pytest.param(OLD, ["code"], None, id="wide"),
    ],
)
def test_infer_long_format(frame, key, expected):
    assert infer_long_format(open_table(frame, ReadOptions(), "old"), key) == expected


@pytest.mark.parametrize(
    ("frame", "key", "expected"),
    [
        pytest.param(OLD, ["code"], ["state"], id="one"),
        pytest.param(REGIONS, ["code"], ["zone", "state"], id="nested"),
        pytest.param(REGIONS.with_columns(copy="state"), ["code"], ["zone", "state"], id="two-spellings"),
        pytest.param(REGIONS.drop("state", "zone"), ["code"], [], id="category"),
        pytest.param(
            pl.concat(OLD.with_columns(year=year) for year in (2020, 2021)), ["code", "year"], ["state"], id="panel"
        ),
    ],
)
def test_infer_parent_columns(frame, key, expected):
    assert infer_parent_columns(open_table(frame, ReadOptions(), "old"), key) == expected
