import numpy as np

from vintagecheck.numerics.sentinels import is_sentinel, select_sentinels


def test_selection_agrees_with_the_scalar_test():
    nines = [10.0**digits - offset for digits in range(2, 16) for offset in (1, 2, 3, 0.1, 0.01, 4)]
    values = np.array([*range(-1100, 1100), *nines, *np.negative(nines), 32767, 65535, 2147483647, 65536], float)
    expected = [value for value in values.tolist() if is_sentinel(value)]
    assert {-1, -999, 99, 9999.9, 65535} <= set(expected)
    assert select_sentinels(values) == expected
