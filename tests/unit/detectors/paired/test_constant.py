import polars as pl
import pytest

from tests.support.detection import ROW, V, compare_change, list_error_causes
from tests.support.vintages import OLD


@pytest.mark.parametrize(
    ("old_values", "new_values", "expected"),
    [
        pytest.param(V, pl.lit(7), ["constant"], id="overwritten"),
        pytest.param(pl.lit(0), V, ["was_zero"], id="was-zero"),
        pytest.param(2019 + ROW % 3, pl.lit(2022), [], id="reference-year-caught-up"),
        pytest.param(pl.lit(1), pl.lit(2), [], id="release-stamp"),
    ],
)
def test_constant(old_values, new_values, expected):
    assert list_error_causes(compare_change(new_values, "constant", OLD.with_columns(v=old_values))) == expected
