import pytest

from vintagecheck.model.formatting import format_list, format_value


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (4343.06, "4343.06"),
        (2019.0, "2019"),
        (52330, "52,330"),
        (1234567.125, "1,234,567.125"),
        (0.1 + 0.2, "0.3"),
        (-0.0, "0"),
        (12345678901234567, "12,345,678,901,234,567"),
        (float("nan"), "nan"),
        ("007", "007"),
        (None, "null"),
    ],
)
def test_format_value(value, expected):
    assert format_value(value) == expected


@pytest.mark.parametrize(
    ("items", "total_count", "expected"),
    [
        ("abc", None, "a, b, c"),
        ("abcde", None, "a, b, c and 2 more"),
        ("abcde", 160, "a, b, c and 157 more"),
        (["x=1, y=2", "x=3, y=4"], None, "x=1, y=2; x=3, y=4"),
        ("ab", 160, "a, b and 158 more"),
    ],
)
def test_format_list_counts_add_up(items, total_count, expected):
    assert format_list(items, total_count=total_count) == expected
