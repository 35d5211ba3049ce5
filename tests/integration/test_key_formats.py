"""Pairing of keys that the two vintages format differently."""

from datetime import date

import polars as pl
import pytest

import vintagecheck
from tests.support.results import filter_findings


@pytest.mark.parametrize(
    ("old", "new", "paired", "has_warning"),
    [
        (["01001", "02013"], ["1001.0", "2013.0"], 2, True),
        (["100000", "01001", "2002"], ["1e+05", '="01001"', "2,002"], 3, True),
        (["123456789012", "1"], ["1.23457E+11", "1"], 1, False),
        ([True, False], ["TRUE", "FALSE"], 2, True),
        ([bytes(range(16))], ["00010203-0405-0607-0809-0a0b0c0d0e0f"], 1, True),
        (["2024-01-15", "2024-02-01"], ["15JAN2024", "01FEB2024"], 2, False),
        (["01", "1"], ["1", "2"], 1, False),
        (["1.10", "1.1"], ["1.1", "3"], 1, False),
        (["a", "b"], ["A", "b"], 1, False),
        (["NA", "", " x"], ["", "x ", "NA"], 3, False),
        (["9007199254740993", "1"], ["9007199254740992", "1"], 1, False),
        (["2024-01-31", "2024-02-01"], ["1/31/2024", "2/1/2024"], 2, False),
        (["31.01.2024 00:00:00", "01.02.2024 00:00:00"], [date(2024, 1, 31), date(2024, 2, 1)], 2, False),
        (["2024-01-31", "2024-02-01"], [45322, 45323], 2, False),
        (["01/02/2024", "01/03/2024"], ["01/02/2024", "01/04/2024"], 1, False),
    ],
)
def test_keys_pair_across_formats(old, new, paired, has_warning):
    result = vintagecheck.compare(*(pl.DataFrame({"id": keys, "v": 1}) for keys in (old, new)), "id")
    assert (result.rows["paired"], bool(filter_findings(result, "key_format"))) == (paired, has_warning)


def test_ambiguous_date_keys_require_date_order():
    frames = [pl.DataFrame({"id": [key], "v": 1}) for key in ("2024-02-01", "01/02/2024")]
    with pytest.raises(vintagecheck.InputError, match="--date-order"):
        vintagecheck.compare(*frames, "id")
    assert vintagecheck.compare(*frames, "id", date_order="dmy").passed
