import polars as pl
import pytest

from tests.support.invariants import NEW_PANEL, OLD_PANEL, PANEL_KEY, TOWNS, list_outcomes

MALFORMED = [("error", None, "malformed_key")]


@pytest.mark.parametrize(
    ("name", "label", "expected"),
    [
        ("year", "2013", []),
        ("year", "2013 (provisional)", []),
        ("year", "201", MALFORMED),
        ("year", "on", MALFORMED),
        ("year", None, MALFORMED),
        ("id", "T999", []),
        ("id", "World", [("warning", None, None)]),
        ("id", "#VALUE!", MALFORMED),
        ("id", "Oct-19", MALFORMED),
    ],
)
def test_key_of_added_row(name, label, expected):
    old, new = (frame.cast({"year": pl.String}) for frame in (OLD_PANEL, NEW_PANEL))
    row = new.tail(1).with_columns(pl.lit(label, pl.String).alias(name))
    assert list_outcomes("malformed_key", old, pl.concat([new, row]), PANEL_KEY) == expected


def append_lower_case(frame, offset):
    return pl.concat([frame, frame.slice(offset, 3).with_columns(pl.col("id").str.to_lowercase())])


@pytest.mark.parametrize(
    ("old", "new", "is_reported"),
    [
        pytest.param(TOWNS, append_lower_case(TOWNS, 0), True, id="repeated"),
        pytest.param(TOWNS, append_lower_case(TOWNS, 0).slice(3), False, id="renamed"),
        pytest.param(
            append_lower_case(TOWNS, 9), append_lower_case(append_lower_case(TOWNS, 9), 0), False, id="case-sensitive"
        ),
    ],
)
def test_rows_repeated_in_other_case(old, new, is_reported):
    assert list_outcomes("case_duplicates", old, new) == [("error", None, "repeated_rows")] * is_reported


@pytest.mark.parametrize(
    ("label", "is_reported"),
    [("St Helens", True), ("Nor folk", True), ("St.  Helens", True), ("St. Helena", False), ("Ward 1 2", False)],
)
def test_rows_repeated_in_other_spacing(label, is_reported):
    old = pl.DataFrame({"id": ["St. Helens", "Norfolk", "Ward 12"], "people": [180, 900, 15]})
    new = pl.concat([old, pl.DataFrame({"id": [label], "people": [100]})])
    assert list_outcomes("case_duplicates", old, new) == [("error", None, "repeated_rows")] * is_reported


@pytest.mark.parametrize(
    ("town", "day", "expected"),
    [
        ("Örebro", "2025-10-27", []),
        ("Ã–rebro", "2025-10-27", MALFORMED),
        ("Malm√∂", "2025-10-27", MALFORMED),
        ("Örebro", "2025-27-10", MALFORMED),
    ],
)
def test_garbled_key_and_invalid_date(town, day, expected):
    days = [f"2025-09-{number:02}" for number in range(1, 21)]
    old = pl.DataFrame({"town": "Lund", "start": days, "end": "2025-10-01", "votes": range(20)})
    new = pl.concat([old, pl.DataFrame({"town": town, "start": "2025-09-21", "end": day, "votes": [7]})])
    assert list_outcomes("malformed_key", old, new, ["town", "start", "end"]) == expected
