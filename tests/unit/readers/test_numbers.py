import math

import pytest

from vintagecheck.readers.numbers import parse_share


@pytest.mark.parametrize("value", ["5%", " 5 % ", "0.05", "0,05", "5,0%", "5e-2", 0.05])
def test_parse_share(value):
    assert parse_share(value) == 0.05


@pytest.mark.parametrize("value", ["", "%", "five", "5%%", "1,000.5"])
def test_parse_share_returns_nan_for_invalid_text(value):
    assert math.isnan(parse_share(value))
