"""Status flags, top codes and bottom codes."""

import pytest

from tests.support.text_files import read_cells

RENTS = [str(rent) for rent in range(300, 1100, 100)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["61.2 p", "70.5 ", ": c", ": ", "-3 bep", "4 e@C", ": @C"], [61.2, 70.5, None, None, -3, 4, None]),
        (["1.5 p", "2.5 p"], [1.5, 2.5]),
        (["61,2 p", "1.070,5 e"], [61.2, 1070.5]),
        (["1.5(P)", "2 [r]", "3*", "4†", "5 E", "6% p", "7ᵖ"], [1.5, 2, 3, 4, 5, 6, 7]),
        (["40598", "250,000+", "2,500-", "-"], [40598, 250000, 2500, None]),
        (["40598", "31670", "2,500-"], [40598, 31670, 2500]),
        (["40,598", "2,000,000+", "10,000-"], [40598, 2000000, 10000]),
        (["45", "1,234", "3,500+", "100-"], [45, 1234, 3500, 100]),
        ([*RENTS, "100-"], [*map(int, RENTS), 100]),
        (["83", "84", "85+"], [83, 84, 85]),
        (["500", "300", "5-"], [500, 300, -5]),
        (["1,000,500", "2,500-", "70-"], [1000500, -2500, -70]),
    ],
)
def test_annotated_numbers_keep_their_values(cells, expected):
    column = read_cells(cells)
    assert (column.values.to_list(), column.bad_rows.tolist()) == (expected, [])


@pytest.mark.parametrize("cell", ["100-", "5 k", "5 m", "5 bn", "5 cr", "5b", "10³", "1234¹"])
def test_ambiguous_suffix_is_bad_cell(cell):
    column = read_cells(["500", "30", cell])
    assert (column.values.to_list(), column.bad_rows.tolist()) == ([500, 30, None], [2])


@pytest.mark.parametrize(
    "cells",
    [
        ["1 a", "1 b", "2 b", "2 c"],
        ["300 m", "1.2 b", "1.4 b"],
        ["0-64", "65+"],
        ["<65", "65+"],
        ["0", "1-4", "5+"],
        [*(f"{age}-{age + 9}" for age in range(10, 90, 10)), "90+", "0"],
    ],
)
def test_codes_and_bands_stay_text(cells):
    assert read_cells(cells).values.to_list() == cells
