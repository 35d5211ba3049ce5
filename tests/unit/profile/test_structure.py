import polars as pl
import pytest

from tests.support.panels import capture_comparison
from vintagecheck.metrics.series_index import NO_PERIOD, get_series_index
from vintagecheck.model.errors import InputError
from vintagecheck.pairing.period_names import find_column_families
from vintagecheck.profile.structure import get_structure

ASCENDING_PERIODS = {
    "year": {"t": [1999, 2000, 2001]},
    "iso-date": {"t": ["2023-12-31", "2024-01-09", "2024-01-10"]},
    "day-first": {"t": ["31-12-2023", "09-01-2024", "10-01-2024"]},
    "ambiguous-month-first": {"t": ["3/9/23", "3/10/23", "4/1/23"]},
    "month-name": {"t": ["Dec-19", "Jan-20", "Feb-20"]},
    "compact-month": {"t": [202312, 202401, 202402]},
    "iso-week": {"t": ["2020-W53", "2021-W09", "2021-W10"]},
    "quarter": {"t": ["Q4 2019", "Q1 2020", "Q2 2020"]},
    "half-year": {"t": ["2019H2", "2020H1", "2020H2"]},
    "season": {"t": ["2010/11", "2011/12", "2012/13"]},
    "counter": {"wave": ["w9", "w10", "w11"]},
    "year-week": {"year": [2020, 2021, 2021], "week": [53, 9, 10]},
    "year-quarter": {"year": [2020, 2021, 2021], "quarter": ["Q4", "Q1", "Q2"]},
    "year-german-month": {"jahr": [2020, 2020, 2021], "m": ["März", "Dezember", "Januar"]},
    "year-month-day": {"year": [2020, 2021, 2021], "month": [12, 1, 1], "day_endofweek": [26, 2, 10]},
    "date-hour": {"date": ["2024-01-01", "2024-01-01", "2024-01-02"], "hour": [9, 10, 0]},
}


def build_panel(periods):
    return pl.DataFrame({"area": ["a", "b"]}).join(pl.DataFrame(periods), how="cross").with_columns(value=1.5)


@pytest.mark.parametrize("periods", ASCENDING_PERIODS.values(), ids=ASCENDING_PERIODS)
def test_periods_are_inferred_and_ranked_on_a_shared_scale(periods):
    panel = build_panel(periods)
    comparison = capture_comparison(panel.head(5), panel.reverse(), key=[*reversed(periods), "area"])
    axes = get_structure(comparison.profile).axes
    assert (axes.period_columns, axes.series_columns) == (tuple(periods), ("area",))
    index = get_series_index(comparison, axes)
    assert [ranks.tolist() for ranks in index.period_ranks] == [[0, 1, 2, 0, 1], [2, 1, 0, 2, 1, 0]]
    assert [ids.tolist() for ids in index.series_ids] == [[0, 0, 0, 1, 1], [1, 1, 1, 0, 0, 0]]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        pytest.param({"id": [1001, 1801, 2003]}, None, id="four-digit-codes"),
        pytest.param({"id": [100101, 100102, 100103]}, None, id="six-digit-codes"),
        pytest.param({"name": ["Jan", "Mara", "Otto"]}, None, id="names"),
        pytest.param({"id": [1, 2], "day": pl.Series([None, None], dtype=pl.String)}, None, id="empty-column"),
        pytest.param({"label": ["Jan 30", "Jan 31", "Feb 01"]}, None, id="days-without-a-year"),
        pytest.param({"year": [2001, 2002, 2003]}, (("year",), ()), id="single-series"),
        pytest.param({"year": [2001, 2001, 2002], "state": [1, 2, 1]}, (("year",), ("state",)), id="small-codes"),
        pytest.param(
            {"year": [2001, 2001, 2002], "date": ["2001-01-01", "2001-07-01", "2002-01-01"]},
            (("date",), ()),
            id="year-beside-date",
        ),
        pytest.param(
            {"date": ["2001-01-01", "2001-01-01", "2001-07-01"], "week": [1, 2, 1]},
            (("date",), ("week",)),
            id="forecast-horizon",
        ),
    ],
)
def test_axes(keys, expected):
    table = pl.DataFrame(keys).with_columns(value=1.5)
    axes = get_structure(capture_comparison(table, table, key=list(keys)).profile).axes
    assert (axes and (axes.period_columns, axes.series_columns)) == expected


@pytest.mark.parametrize("period", [(), ["seen"]], ids=["inferred", "option"])
def test_period_outside_the_key(period):
    table = pl.DataFrame({"id": [7, 3, 5], "seen": ["2024-01-01", "2024-01-02", "2024-01-03"], "value": 1.5})
    comparison = capture_comparison(table, table, key="id", period=period)
    axes = get_structure(comparison.profile).axes
    assert (axes.period_columns, axes.series_columns, axes.is_period_in_key) == (("seen",), (), False)
    assert get_series_index(comparison, axes).period_ranks[1].tolist() == [0, 1, 2]


def test_malformed_label_has_no_period():
    old, new = (build_panel({"t": ["2024-01-01", "2024-01-02", last]}) for last in ("2024-01-03", "on"))
    comparison = capture_comparison(old, new, key=["area", "t"])
    index = get_series_index(comparison, get_structure(comparison.profile).axes)
    assert index.period_ranks[1].tolist() == [0, 1, NO_PERIOD] * 2


@pytest.mark.parametrize(
    ("period", "message"), [("yaer", "no column 'yaer' for --period"), ("area", "cannot put its values")]
)
def test_unusable_period_option(period, message):
    panel = build_panel({"year": [2001, 2002]})
    with pytest.raises(InputError, match=message):
        get_structure(capture_comparison(panel, panel, key=["area", "year"], period=period).profile)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["2023", "2021", "total"], {"*": ("2021", "2023")}),
        (["3/10/23", "3/9/23", "3/11/23"], {"*": ("3/9/23", "3/10/23", "3/11/23")}),
        (["POP2024", "POP2023", "BASE2020"], {"POP*": ("POP2023", "POP2024")}),
        (["gdp_2020Q1", "gdp_2019Q4"], {"gdp_*": ("gdp_2019Q4", "gdp_2020Q1")}),
        (["Jan 2020", "Dec 2019"], {"*": ("Dec 2019", "Jan 2020")}),
        (["B19001_001", "B19013_001", "age10", "age20"], {}),
    ],
)
def test_column_families(names, expected):
    families = find_column_families(names, None)
    assert {family.template: family.columns for family in families} == expected
