import tracemalloc

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vintagecheck
from tests.support.districts import COUNTS, NEW, OLD, build_districts, list_errors
from tests.support.files import write_file
from tests.support.results import filter_findings
from vintagecheck.pairing.reshaping.long_format import LongTable, pivot_table
from vintagecheck.readers.opening import open_table
from vintagecheck.readers.options import ReadOptions

LONG = {"names_from": "indicator", "values_from": "value"}
DEFECTS = {
    "none": lambda frame: frame,
    "scaled": lambda frame: frame.with_columns(pl.col("births") * 1000),
    "swapped": lambda frame: frame.with_columns(population="households", households="population"),
    "lost indicator": lambda frame: frame.drop("births"),
    "lost rows": lambda frame: frame.head(150),
    "repeated rows": lambda frame: pl.concat([frame, frame.tail(3)]),
    "missing values": lambda frame: frame.with_columns(pl.when(pl.col("state") != "State 2").then("births")),
    "one cell": lambda frame: frame.with_columns(frame["population"].clone().scatter(7, frame["population"][7] * 100)),
}


def to_long(frame):
    return frame.unpivot(index=["code", "name", "state"], variable_name="indicator").drop_nulls("value")


def compare_long(old, new, **options):
    return vintagecheck.compare(old, new, "code", **LONG, **options)


def describe_findings(result):
    return sorted(
        (finding.id, finding.severity, str(finding.cause), finding.count, [row.key for row in finding.examples[:1]])
        for finding in result.findings
    )


@settings(max_examples=24)
@given(st.integers(0, 1000), st.sampled_from(list(DEFECTS)), st.booleans())
def test_wide_and_long_give_the_same_findings(seed, defect, is_sorted_by_key):
    old, new = build_districts(seed)
    new = DEFECTS[defect](new)
    long_old, long_new = (
        to_long(frame).sort("code", maintain_order=True) if is_sorted_by_key else to_long(frame) for frame in (old, new)
    )
    wide, long = vintagecheck.compare(old, new, "code"), compare_long(long_old, long_new)
    assert wide.passed is (defect == "none")
    assert describe_findings(long) == describe_findings(wide)
    assert long.metrics.equals(wide.metrics)
    assert long.rows == wide.rows


CELLS = st.tuples(st.sampled_from(["a", " a", "b", None]), st.integers(-2, 2), st.sampled_from(["x", "y", "z"]))


@given(st.lists(CELLS, max_size=25))
def test_pivot_keeps_every_value_once(cells):
    schema = {"geo": pl.String, "year": pl.Int64, "indicator": pl.String}
    frame = pl.DataFrame(cells, schema, orient="row").with_row_index("value")
    view = pivot_table(LongTable(open_table(frame, ReadOptions(), "old"), ["geo", "year"], ["indicator"], "value"), [])
    keys = list(zip(view.read_text("geo"), view.get_stored_columns(["year"])[0], strict=True))
    actual = {
        value: (*key, name)
        for name in view.names[2:]
        for key, value in zip(keys, view.get_stored_columns([name])[0], strict=True)
        if value is not None
    }
    assert actual == {row: (geo and geo.strip(), year, name) for row, (geo, year, name) in enumerate(cells)}


def test_sparse_indicators_are_not_pivoted_at_once():
    row_count, indicator_count = 50_000, 5000
    rows = np.arange(row_count)
    frame = pl.DataFrame({"id": rows, "indicator": rows % indicator_count, "value": rows / 2})
    tracemalloc.start()
    view = pivot_table(LongTable(open_table(frame, ReadOptions(), "old"), ["id"], ["indicator"], "value"), [])
    [column] = view.get_stored_columns(["17"])
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert column.drop_nulls().to_list() == (rows[17::indicator_count] / 2).tolist()
    assert view.storage.values.estimated_size() + peak_bytes < 200 * row_count


def test_each_indicator_has_its_own_thresholds():
    thresholds = write_file("limits.csv", "variable,mre\nbirths,0.001\n")
    assert list_errors(compare_long(to_long(OLD), to_long(NEW), thresholds=thresholds)) == [("mre", "births")]


def test_examples_cite_the_line_of_their_cell(cli):
    new = to_long(NEW).cast({"value": pl.String})
    row = new.with_row_index().filter(code="D005", indicator="births")["index"].item()
    to_long(OLD).write_csv("old.csv")
    new.with_columns(new["value"].scatter(row, "oops")).write_csv("new.csv")
    options = ["--key", "code", "--names-from", "indicator", "--values-from", "value"]
    output = cli("compare", "old.csv", "new.csv", *options, "-o", "-")
    [finding] = [finding for finding in output.report["findings"] if finding["check"] == "bad_cells"]
    assert (output.code, finding["variable"], finding["examples"][0]["line"]) == (1, "births", row + 2)
    assert "new.csv (pivoted), row 6" in finding["summary"]
    assert output.report["manifest"]["inputs"]["new"]["rows"] == new.height
    assert "births" in cli("explain", "old.csv", "new.csv", "births", *options).out


def test_lost_rows_cite_no_line():
    [finding] = filter_findings(compare_long(to_long(OLD), to_long(NEW.head(150))), "unpaired_rows")
    assert {example.line for example in finding.examples} == {None}


def add_attributes(frame):
    unit = pl.when(pl.col("indicator") == "jobless_rate").then(pl.lit("%")).otherwise(pl.lit("number"))
    return to_long(frame).with_columns(unit=unit, flag=pl.when(pl.int_range(pl.len()) % 7 == 0).then(pl.lit("p")))


def replace_cells(frame, column, condition, value):
    return frame.with_columns(pl.when(condition).then(pl.lit(value)).otherwise(column).alias(column))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        pytest.param(lambda frame: frame, [], id="unchanged"),
        pytest.param(
            lambda frame: replace_cells(frame, "unit", pl.col("indicator") == "births", "thousands"),
            [("warning", "births")],
            id="unit-changed",
        ),
        pytest.param(
            lambda frame: replace_cells(frame, "unit", pl.col("code") == "D005", "thousands"),
            [("warning", "unit")],
            id="units-mixed",
        ),
        pytest.param(
            lambda frame: replace_cells(frame, "name", pl.col("indicator") == "births", "unknown"),
            [("warning", "name")],
            id="names-mixed",
        ),
        pytest.param(lambda frame: frame.drop("unit"), [("error", "unit")], id="unit-missing"),
    ],
)
def test_other_columns(change, expected):
    result = compare_long(add_attributes(OLD), change(add_attributes(NEW)))
    assert [(finding.severity, finding.variable) for finding in filter_findings(result, "long_attributes")] == expected
    assert [item.variable for item in result.skipped if item.check == "long_attributes"] == ["flag"]
    assert result.manifest["settings"]["variables"] == ["name", "state", *COUNTS, "jobless_rate"]


def test_several_name_columns_renames_and_parents():
    new = add_attributes(NEW).rename({"value": "OBS_VALUE", "code": "geo"})
    result = vintagecheck.compare(
        add_attributes(OLD),
        new,
        ["code", "indicator"],
        names_from=["indicator", "unit"],
        values_from="value",
        rename={"value": "OBS_VALUE", "code": "geo"},
        parent="state",
    )
    rows = result.metrics.filter(variable="births_number").select("level", "n", "sum_new").rows()
    assert (result.passed, rows) == (True, [("state", 10, NEW["births"].sum()), ("geo", 200, NEW["births"].sum())])


def test_an_indicator_may_have_the_name_of_a_column():
    old = replace_cells(to_long(OLD), "indicator", pl.col("indicator") == "births", "code")
    assert "indicator=code" in compare_long(old, old).metrics["variable"]


def test_an_indicator_can_be_renamed():
    new = replace_cells(to_long(NEW), "indicator", pl.col("indicator") == "births", "live_births")
    result = compare_long(to_long(OLD), new, rename={"births": "live_births"}, history=[to_long(OLD)] * 3)
    assert (result.passed, filter_findings(result, "unusable_history")) == (True, [])


@pytest.mark.parametrize(
    ("is_lost", "expected"),
    [
        pytest.param(pl.col("indicator") == "births 7", [("lost_indicator", None)], id="indicator"),
        pytest.param((pl.col("indicator") == "births 7") & (pl.col("code") != "D005"), [], id="one-row-remains"),
        pytest.param(pl.col("code") == "D005", [], id="district"),
    ],
)
def test_a_lost_indicator_fails_without_the_options(is_lost, expected):
    old, new = (
        pl.concat(to_long(frame).with_columns(pl.col("indicator") + f" {copy}") for copy in range(10))
        for frame in (OLD, NEW)
    )
    assert list_errors(vintagecheck.compare(old, new.filter(~is_lost), ["code", "indicator"])) == expected


def test_an_empty_vintage_fails():
    assert ("nothing_compared", None) in list_errors(compare_long(to_long(OLD), to_long(NEW).clear()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names_from": "indicator"}, "Give both"),
        (LONG | {"names_from": "indicatr"}, "no column 'indicatr' for --names-from"),
        (LONG | {"values_from": "code"}, "given twice"),
        (LONG | {"names_from": "code"}, "--key has only"),
        (LONG | {"unpaired": True}, "Remove --unpaired"),
    ],
)
def test_invalid_options(options, message):
    with pytest.raises(vintagecheck.InputError, match=message):
        vintagecheck.compare(to_long(OLD), to_long(NEW), "code", **options)


@pytest.mark.parametrize("memory", ["2GB", "1MB"])
def test_a_long_csv_read_in_blocks_gives_the_result_of_its_frame(monkeypatch, memory):
    monkeypatch.setattr("vintagecheck.readers.stream.BLOCK_BYTES", 20_000)
    random = np.random.default_rng(0)
    old = pl.DataFrame({"code": [f"{row:05}" for row in range(6000)]})
    old = old.with_columns(**{name: random.integers(100, 9000, old.height) for name in ("a", "b", "c", "d")})
    frames = [
        frame.unpivot(index="code", variable_name="indicator").sample(fraction=1, shuffle=True, seed=1)
        for frame in (old, old.with_columns(pl.col("b") * 1000).head(5990))
    ]
    for name, frame in zip(("old.csv", "new.csv"), frames, strict=True):
        frame.write_csv(name)
    result, expected = compare_long("old.csv", "new.csv", memory=memory), compare_long(*frames)
    assert (result.ranking[0].variable, result.ranking[0].cause, result.rows["only_old"]) == ("b", "scaled", 10)
    assert describe_findings(result) == describe_findings(expected)
    assert result.metrics.equals(expected.metrics)
