"""Time zones in `reconcile`."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

import vintagecheck

NEW_YORK = "America/New_York"


def list_buckets(cells, **options):
    table = pl.DataFrame({"at": cells})
    return vintagecheck.reconcile(table, table, time="at", **options).metrics.select("level", "source").rows()


@pytest.mark.parametrize("cell", [date(2024, 3, 4), "2024-03-04", "4 Mar 2024", 20240304, 45355])
@pytest.mark.parametrize("data_zone", [None, "UTC", "Asia/Tokyo"])
def test_date_is_a_calendar_day_in_the_bucket_zone(cell, data_zone):
    options = {"timezone": NEW_YORK, "data_timezone": data_zone, "start": "2024-03-04", "stop": "2024-03-05"}
    assert list_buckets([cell], every="1d", **options) == [("2024-03-04T00:00:00-05:00", 1)]


@pytest.mark.parametrize(
    "cell", [datetime(2024, 3, 4, 9), "2024-03-04 09:00", "4-Mar-2024 9:00 AM", 2024030409, 45355.375]
)
@pytest.mark.parametrize(("data_zone", "hour"), [(None, "09"), ("UTC", "04"), ("Europe/Rome", "03")])
def test_naive_timestamp_is_local_to_the_data_zone(cell, data_zone, hour):
    assert list_buckets([cell], timezone=NEW_YORK, data_timezone=data_zone) == [(f"2024-03-04T{hour}:00:00-05:00", 1)]


@pytest.mark.parametrize(
    "cell",
    [datetime(2024, 3, 4, 9, tzinfo=UTC), "2024-03-04T09:00Z", "2024-03-04 10:00:00+01", 1709542800, 2460373.875],
)
def test_instant_ignores_the_data_zone(cell):
    assert list_buckets([cell], timezone=NEW_YORK, data_timezone="Asia/Tokyo") == [("2024-03-04T04:00:00-05:00", 1)]


def test_column_may_mix_text_with_and_without_offsets():
    cells = ["2024-03-04 09:10", "2024-03-04T14:20:00Z", "2024-03-04T06:30:00-08:00"]
    assert list_buckets(cells, timezone=NEW_YORK) == [("2024-03-04T09:00:00-05:00", 3)]


@pytest.mark.parametrize(
    ("cells", "zone", "every", "expected"),
    [
        (["2024-03-10 02:30"], NEW_YORK, "1h", "2024-03-10T03:00:00-04:00"),
        (["2024-11-03 01:30"], NEW_YORK, "1h", "2024-11-03T01:00:00-04:00"),
        (["2024-09-08", "2024-09-08 12:00"], "America/Santiago", "1d", "2024-09-08T01:00:00-03:00"),
        (["2024-11-03T04:30Z", "2024-11-03T05:30Z"], "America/Havana", "1d", "2024-11-03T00:00:00-04:00"),
    ],
    ids=["nonexistent", "ambiguous", "nonexistent midnight", "ambiguous midnight"],
)
def test_daylight_saving_leaves_no_row_without_a_bucket(cells, zone, every, expected):
    assert list_buckets(cells, timezone=zone, every=every) == [(expected, len(cells))]


def test_unknown_data_zone_is_refused():
    with pytest.raises(vintagecheck.InputError, match="--data-timezone 'Rome'"):
        list_buckets(["2024-03-04"], data_timezone="Rome")


@pytest.mark.parametrize("options", [{}, {"every": "15m"}, {"key": "id"}, {"timezone": "UTC"}])
def test_naive_side_agrees_with_instants_across_the_repeated_hour(options):
    instants = [datetime(2024, 11, 3, 3, tzinfo=UTC) + timedelta(minutes=20 * step) for step in range(18)]
    local = [instant.astimezone(ZoneInfo(NEW_YORK)).replace(tzinfo=None) for instant in instants]
    source, target = (pl.DataFrame({"id": range(18), "at": times}) for times in (instants, local))
    options = {"time": "at", "timezone": NEW_YORK, "data_timezone": NEW_YORK} | options
    assert vintagecheck.reconcile(source, target, **options).passed
    assert not vintagecheck.reconcile(source, target.filter(pl.col("id") != 10), **options).passed
