import numpy as np
import polars as pl
import pytest

import vintagecheck
from tests.support.detection import ROW, V, compare_change, draw_noise, list_error_causes, replace_where


@pytest.mark.parametrize(
    ("change", "question"),
    [
        pytest.param(V.shuffle(1), "sorted or joined", id="shuffled"),
        pytest.param(V.shift(1).fill_null(V.last()), "shifted down by 1 row", id="down"),
        pytest.param(V.shift(-2).fill_null(V.first()), "shifted up by 2 rows", id="up"),
        pytest.param(replace_where(ROW < 60, V.shuffle(1).over(ROW < 60)), "among themselves", id="block"),
        pytest.param(V * draw_noise(1, 0.3), None, id="revised"),
    ],
)
def test_misalignment(change, question):
    findings = compare_change(change, "misaligned").findings
    assert [question in finding.summary for finding in findings] == [True] * bool(question)


def test_a_shuffle_is_told_from_an_independent_draw():
    random = np.random.default_rng(3)
    old, redrawn = (pl.DataFrame({"id": range(3000), "v": random.normal(0, 30, 3000).round()}) for _ in range(2))
    assert compare_change(V, old=old, new=redrawn).passed
    assert list_error_causes(compare_change(V.shuffle(1) + (ROW % 50 == 0), old=old, new=old)) == ["misaligned"]


@pytest.mark.parametrize("change", [V.shuffle(1), V.shift(1).fill_null(V.last())], ids=["shuffled", "shifted"])
def test_one_level_of_noisy_counts_is_misaligned_while_the_other_holds(change):
    random, level = np.random.default_rng(5), np.repeat(["district", "block"], [1500, 2500])
    size = random.lognormal(np.where(level == "block", 3, 7), 0.8)
    old, new = (
        pl.DataFrame({"id": range(4000), "level": level} | {name: random.poisson(size) for name in "vab"})
        for _ in range(2)
    )
    result = compare_change(
        replace_where(pl.col("level") == "block", change.over("level")), (), old, new, level="level"
    )
    assert [(finding.cause, finding.level) for finding in result.stories if finding.severity == "error"] == [
        ("misaligned", "block")
    ]


def test_an_entrant_shifts_the_ranks_below_it():
    old = pl.DataFrame({"id": [f"model {row}" for row in range(80)]}).with_row_index("rank", 1)
    new = pl.concat([old.head(20), pl.DataFrame({"id": ["entrant"]}), old.slice(20)], how="diagonal")
    assert vintagecheck.compare(old, new.drop("rank").with_row_index("rank", 1), "id").passed
