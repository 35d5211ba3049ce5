import numpy as np
import pytest

from vintagecheck.metrics.statistics import compute_segment_statistics
from vintagecheck.metrics.unchanged import compute_unchanged_statistics
from vintagecheck.numerics.segments import Segments

RANDOM = np.random.default_rng(1)


@pytest.mark.parametrize(
    "values", [RANDOM.normal(0, 9, 500), RANDOM.poisson(1, 500) * 1.0, np.zeros(500), np.full(500, 0.1)]
)
def test_unchanged_statistics_equal_those_of_the_general_path(values):
    segments = Segments(np.array([1, 2, 97, 400]))
    with np.errstate(all="ignore"):
        expected = compute_segment_statistics(values, values.copy(), np.ones(500), segments, None)
    actual = compute_unchanged_statistics(values, segments)
    assert (expected.pop("worst_positions") == -1).all()
    assert actual.keys() == expected.keys()
    for name in ("frequency_gain", "edge_frequency_gain"):
        assert (expected.pop(name) <= actual[name]).all()
    for name, array in expected.items():
        np.testing.assert_allclose(actual[name], array, rtol=1e-15, err_msg=name)
