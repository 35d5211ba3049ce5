"""Quantiles are the same whether they come from a sort or from a partition."""

import numpy as np
import pytest

from vintagecheck.numerics.quantiles import compute_quantile, compute_robust_scale


@pytest.mark.parametrize("length", [1, 11, 999, 1001, 20_001])
@pytest.mark.parametrize("tied_share", [0, 0.3, 0.8])
def test_quantiles_match_numpy(length, tied_share):
    random = np.random.default_rng(length)
    values = np.where(random.random(length) < tied_share, 0, random.normal(size=length))
    original = values.copy()
    for probability in (0, 0.1, 0.5, 0.9, 1):
        assert compute_quantile(values, probability) == np.quantile(values, probability, method="nearest")
    assert np.array_equal(values, original)
    deviations = np.abs(values - np.median(values))
    scale = 1.4826 * np.median(deviations) or 1.2533 * deviations.mean()
    assert compute_robust_scale(values) == pytest.approx((np.median(original), scale), rel=1e-12)
