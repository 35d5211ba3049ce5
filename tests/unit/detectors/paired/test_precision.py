import pytest

from tests.support.detection import V, compare_change
from tests.support.vintages import NEW, OLD


@pytest.mark.parametrize(
    ("divisor", "change", "expected"),
    [
        pytest.param(1, (V / 100).round() * 100, ["error"], id="hundreds"),
        pytest.param(1, V.round_sig_figs(2), ["error"], id="two-digits"),
        pytest.param(997, V.round(0), ["error"], id="cast-to-integer"),
        pytest.param(997, V.round(4), ["warning"], id="float-noise-dropped"),
        pytest.param(1, V + 1, [], id="same-resolution"),
    ],
)
def test_precision_loss(divisor, change, expected):
    old, new = (frame.with_columns(V / divisor) for frame in (OLD, NEW))
    assert [finding.severity for finding in compare_change(change, "precision_lost", old, new).findings] == expected
