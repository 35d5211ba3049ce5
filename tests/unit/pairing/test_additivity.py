import numpy as np
import pytest

from vintagecheck.pairing.reshaping.additivity import infer_additivity

random = np.random.default_rng(0)
SIZE = random.lognormal(9, 1.2, 300).round()


@pytest.mark.parametrize(
    ("name", "values", "is_additive"),
    [
        ("births", random.poisson(SIZE / 100), True),
        ("hospitals", random.poisson(0.3, 300), True),
        ("migration", random.normal(0, SIZE / 100).round(), True),
        ("emissions", SIZE * random.uniform(4, 6, 300), True),
        ("area_km2", random.uniform(1, 900, 300), True),
        ("income", random.normal(50_000, 5000, 300).round(), False),
        ("RBIRTH", random.uniform(8, 14, 300), False),
        ("gdpPerCapita", SIZE * 2, False),
        ("total %", SIZE, False),
    ],
)
def test_infer_additivity(name, values, is_additive):
    additivity = infer_additivity({name: values.astype(float), "adults": SIZE})
    assert (name in additivity.additive, additivity.size_column) == (is_additive, "adults")
