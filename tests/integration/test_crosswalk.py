from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vintagecheck
from tests.support.districts import COUNTS, NEW, OLD, build_districts, list_errors, redraw_state
from tests.support.files import write_file
from tests.support.results import filter_findings
from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.readers.opening import open_table
from vintagecheck.readers.options import ReadOptions
from vintagecheck.workflows.reshaping import reshape_pair

SMALL = pl.DataFrame(
    {
        "code": ["01", "02", "03", "04"],
        "state": ["A", "A", "B", "B"],
        "population": [100, 300, 1001, 50],
        "rate": [1.0, 5.0, 2.5, 9.0],
    }
)


def carry(source, crosswalk, key="code", **options):
    """Return the old vintage on the new keys, as a frame."""
    crosswalk = write_file("crosswalk.csv", crosswalk) if isinstance(crosswalk, str) else crosswalk
    table = open_table(source, ReadOptions(identifiers=["code"]), "old")
    view = reshape_pair(table, table, CompareOptions(source, source, key, crosswalk=crosswalk, **options)).old
    return pl.DataFrame(
        {name: view.read_text(name) if name == "code" else view.read_column(name).values for name in view.names}
    )


@pytest.mark.parametrize(
    ("crosswalk", "options", "expected"),
    [
        pytest.param("old,new\n1,M\n2,M\n", {}, [("M", "A", 400, 4.0)], id="merge-without-padding"),
        pytest.param("old,new\n01,2\n", {}, [("02", "A", 400, 4.0)], id="merge-into-a-surviving-row"),
        pytest.param("old,new\n02,M\n04,M\n", {}, [("M", "A", 350, 5.6)], id="merge-across-states"),
        pytest.param(
            "old,new,weight\n03,X,.7\n03,Y,.3\n", {}, [("X", "B", 701, 2.5), ("Y", "B", 300, 2.5)], id="split"
        ),
        pytest.param(
            "old;new;weight\n01;X;0,6\n01;Y;0,4\n", {}, [("X", "A", 60, 1.0), ("Y", "A", 40, 1.0)], id="comma"
        ),
        pytest.param(
            "Old,New,Weight\n01,X,60%\n01,Y,40%\n", {}, [("X", "A", 60, 1.0), ("Y", "A", 40, 1.0)], id="percent"
        ),
        pytest.param("old,new\n01,02\n02,01\n", {}, [("02", "A", 100, 1.0), ("01", "A", 300, 5.0)], id="exchange"),
        pytest.param("old,new\n01,M\n02,M\n", {"carry": {"r*": "sum"}}, [("M", "A", 400, 6.0)], id="override-rate"),
        pytest.param(
            "old,new\n01,M\n02,M\n", {"carry": {"population": "mean"}}, [("M", "A", 200, 3.0)], id="override-size"
        ),
    ],
)
def test_carried_rows(crosswalk, options, expected):
    assert [row for row in carry(SMALL, crosswalk, **options).rows() if row not in SMALL.rows()] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("code;total\n01;1.000,125\n02;2,5\n03;7,25\n", [1002.625, 7.25], id="decimal-comma"),
        pytest.param("code,total\n01,10\n02,\n03,7\n", [None, 7], id="missing-part"),
        pytest.param("code,total\n01,10\n02,-999\n03,7\n", [None, 7], id="sentinel"),
    ],
)
def test_merged_cells_of_a_text_file(text, expected):
    assert carry(write_file("old.csv", text), "old,new\n01,M\n02,M\n")["total"].to_list() == expected


def test_other_key_columns_and_repeated_keys_stay_apart():
    panel = pl.concat([SMALL.with_columns(year=2020), SMALL.with_columns(year=2021), SMALL[0].with_columns(year=2021)])
    carried = carry(panel, "old,new\n01,M\n02,M\n", ["year", "code"]).filter(code="M")
    assert carried.select("year", "population").rows() == [(2020, 400), (2021, 400), (2021, 100)]


def test_compound_keys():
    carried = carry(SMALL, "old,new\nA | 1,B | 04\n", ["state", "code"])
    assert carried.select("state", "code", "population").rows()[0] == ("B", "04", 150)


LINKS = st.lists(st.tuples(st.integers(0, 30), st.integers(20, 40), st.floats(0.001, 1)), min_size=1, max_size=40)


@given(LINKS)
def test_a_crosswalk_conserves_totals(links):
    rows = [(f"D{old:03}", f"D{new:03}", weight) for old, new, weight in links]
    old = OLD.with_columns(sales=pl.col("population") / 7, net=pl.col("births") - 400)
    carried = carry(old, pl.DataFrame(rows, ["old", "new", "weight"], orient="row"))
    assert carried.select(*COUNTS, "net").sum().equals(old.select(*COUNTS, "net").sum())
    assert carried["sales"].sum() == pytest.approx(old["sales"].sum(), rel=1e-12)
    assert carried["jobless_rate"].is_between(old["jobless_rate"].min(), old["jobless_rate"].max()).all()


@settings(max_examples=15)
@given(st.integers(0, 1000), st.permutations(range(250)), st.booleans())
def test_renumbering_with_its_crosswalk_changes_no_metric(seed, numbers, is_integer):
    old, new = build_districts(seed)
    codes = (
        pl.Series("code", numbers[:200])
        if is_integer
        else pl.Series("code", [f"D{number:03}" for number in numbers[:200]])
    )
    old, new = (frame.with_columns(code=pl.int_range(200)) if is_integer else frame for frame in (old, new))
    crosswalk = pl.DataFrame({"old": old["code"], "new": codes})
    result = vintagecheck.compare(old, new.with_columns(codes), "code", crosswalk=crosswalk)
    expected = vintagecheck.compare(old, new, "code")
    assert result.metrics.equals(expected.metrics)
    assert (result.rows, filter_findings(result, "crosswalk")) == (expected.rows, [])


@pytest.mark.parametrize(
    ("crosswalk", "expected"),
    [
        ("old,new,weight\n01,01,0.33\n01,02,0.33\n01,03,0.33\n", None),
        ("old,new,weight\n01,01,0.5\n01,02,0.4\n", "1 old key whose weights do not sum to 1"),
        ("old,new\n01,01\n01,02\n", "1 old key split without weights"),
        ("old,new\n01,01\n77,02\n", "1 old key that the old vintage does not have. Keys: 77"),
        ("old,new\n01,88\n", "1 new key that the new vintage does not have. Keys: 88"),
    ],
)
def test_faults_of_the_crosswalk_are_reported(crosswalk, expected):
    result = vintagecheck.compare(SMALL, SMALL, "code", crosswalk=write_file("crosswalk.csv", crosswalk))
    messages = [finding.message for finding in filter_findings(result, "crosswalk", "warning")]
    assert [expected in message for message in messages] == ([True] if expected else [])


def test_the_methods_are_reported():
    result = vintagecheck.compare(SMALL, SMALL, "code", crosswalk=write_file("crosswalk.csv", "old,new\n01,02\n"))
    assert result.manifest["settings"]["carry"] == {"state": "copy", "population": "sum", "rate": "mean"}
    assert any("weighted by population" in finding.summary for finding in filter_findings(result, "crosswalk", "info"))
    with pytest.raises(vintagecheck.InputError, match="is an input"):
        result.write("crosswalk.csv")


@pytest.mark.parametrize(
    ("crosswalk", "options", "message"),
    [
        ("from,to\n01,02\n", {}, "no column 'Old'"),
        ("old,new\n01,\n", {}, "line 2: each row needs"),
        ("old,new,weight\n01,02,-1\n", {}, "line 2: the weight is '-1'"),
        ("old,new,weight\n01,02,0\n", {}, "all 0"),
        ("old,new,weight\n01,02,0.5\n01,03,\n", {}, "some are empty"),
        ("old,new\nX,Y\n", {}, "names no row"),
        ("old,new\n01,02\n", {"carry": {"rate": "median"}}, "sum, mean or copy"),
        ("old,new\n01,02\n", {"carry": {"rat": "sum"}}, "matches no variable"),
    ],
)
def test_invalid_crosswalks(crosswalk, options, message):
    with pytest.raises(vintagecheck.InputError, match=message):
        carry(SMALL, crosswalk, **options)


@pytest.mark.parametrize(
    ("shares", "weights", "passes"),
    [
        pytest.param((0.5, 0.5), "0.5", True, id="as-estimated"),
        pytest.param((0.875, 0.125), "0.5", True, id="uneven"),
        pytest.param((0.99, 0.01), "", True, id="uneven-without-weights"),
        pytest.param((0.995, 0.005), "0.5", False, id="beyond-the-wider-limit"),
        pytest.param((0.5, 5), "0.5", False, id="total-changed"),
        pytest.param((0.5, 5), "", False, id="total-changed-without-weights"),
    ],
)
def test_split_rows_have_wider_limits(shares, weights, passes):
    largest = NEW.top_k(1, by="population")
    code, counts = largest["code"].item(), pl.col(COUNTS)
    parts = [
        largest.with_columns((counts * share).cast(pl.Int64), code=pl.lit(part))
        for part, share in zip("XY", (0.5, 0.5), strict=True)
    ]
    parts = [
        part.with_columns((pl.col("births") * 2 * share).cast(pl.Int64))
        for part, share in zip(parts, shares, strict=True)
    ]
    new = pl.concat([NEW.filter(pl.col("code") != code), *parts])
    crosswalk = write_file("crosswalk.csv", f"old,new,weight\n{code},X,{weights}\n{code},Y,{weights}\n")
    result = vintagecheck.compare(OLD, new, "code", crosswalk=crosswalk)
    assert result.passed is passes, list_errors(result)


@pytest.mark.parametrize(
    "options", [{"crosswalk": pl.DataFrame({"old": ["D001"], "new": ["D001"]})}, {"write_crosswalk": "new.csv"}]
)
def test_a_crosswalk_does_not_apply_to_earlier_steps(options):
    earlier = OLD.with_columns(pl.col("code").replace("D001", "D901"))
    result = vintagecheck.compare(OLD, NEW, "code", history=[earlier], **options)
    assert (result.passed, filter_findings(result, "unusable_history")) == (True, [])
    assert not Path("new.csv").exists()


def test_the_new_names_of_redrawn_rows_are_expected():
    new = redraw_state(NEW)
    vintagecheck.compare(OLD, new, "code", write_crosswalk="crosswalk.csv")
    result = vintagecheck.compare(OLD, new, "code", crosswalk="crosswalk.csv")
    findings = [finding for finding in result.findings if finding.variable == "name"]
    assert {(finding.severity, finding.suppressed_by) for finding in findings} == {("info", "carried_label")}
