import numpy as np
import pytest

from vintagecheck.metrics.revision_sizes import compute_move_statistics, compute_moves


@pytest.mark.parametrize(("old", "new", "expected"), [(100, 300, 2), (300, 100, 2), (-100, 100, 2), (0, 5, 0.5)])
def test_a_move_is_relative_to_the_smaller_magnitude_or_the_floor(old, new, expected):
    assert compute_moves(np.array(old), np.array(new), 10) == expected


def test_move_statistics_equal_those_of_each_sorted_group():
    random = np.random.default_rng(0)
    groups = random.permutation(np.repeat([0, 1, 3, 4], [101, 4, 5, 1]))
    moves = random.lognormal(-2, 3, len(groups)) * (random.random(len(groups)) < 0.8)
    statistics = compute_move_statistics(moves, groups, 5)
    assert np.isnan(statistics[2]).all()
    for group in (0, 1, 3, 4):
        descending = sorted(moves[groups == group], reverse=True)
        expected = [descending[0], descending[4] if len(descending) >= 5 else 0, descending[len(descending) // 2]]
        assert statistics[group] == pytest.approx(expected)
