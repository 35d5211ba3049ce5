import warnings
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import special, stats

import vintagecheck
from benchmarks.census import EDGES, census_pair
from tests.support.results import to_approx
from vintagecheck.numerics.kolmogorov import compute_asymptotic_p_value

SHAPES = {
    "ties": lambda random, n: random.integers(-2, 3, n).astype(float),
    "counts": lambda random, n: np.rint(random.lognormal(5, 2, n)),
    "rates": lambda random, n: np.round(random.uniform(0, 1, n), 2),
    "floats": lambda random, n: random.normal(0, 1, n),
    "constant": lambda random, n: np.full(n, 0.1),
    "zeros": lambda random, n: random.choice([0.0, -0.0, 1.5], n),
    "large offset": lambda random, n: 1e12 + random.normal(0, 1, n),
    "whole with offset": lambda random, n: 1e12 + random.integers(0, 9, n),
    "huge": lambda random, n: random.normal(0, 1e200, n),
    "gaps": lambda random, n: np.where(
        random.random(n) < 0.3, random.choice([np.nan, np.inf], n), random.integers(0, 50, n)
    ),
}


def expected(old, new):
    finite = np.isfinite(old) & np.isfinite(new)
    old, new = old[finite], new[finite]
    n = len(old)
    if n == 0:
        return {"n": 0, "sum_old": None, "mre": None, "pearson": None, "ks_p_value": None}
    row = {"n": n, "mae": np.abs(old - new).mean(), "changed": (old != new).sum()}
    row["mre"] = np.mean(np.abs(old - new)[old != 0] / np.abs(old[old != 0])) if old.any() else None
    for side, values in (("old", old), ("new", new)):
        row |= {f"{name}_{side}": getattr(np, name)(values) for name in ("sum", "min", "max", "mean", "median")}
    varies = np.ptp(old) > 0 and np.ptp(new) > 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        row["pearson"] = stats.pearsonr(old, new)[0] if varies else None
        row["spearman"] = stats.spearmanr(old, new)[0] if varies else None
        ks = stats.ks_2samp(old, new, method="exact" if n < 100 else "asymp")
    row["ks_statistic"] = ks.statistic
    row["ks_p_value"] = ks.pvalue if n < 100 else special.kolmogorov(np.sqrt(n / 2) * ks.statistic)
    return row


def check_against_scipy(seed, sizes, shapes):
    random, rows = np.random.default_rng(seed), sum(sizes)
    levels = random.permutation(np.repeat([f"L{level}" for level in range(len(sizes))], sizes))
    old, new = (
        pl.DataFrame(
            {"id": range(rows), "level": levels}
            | {f"v{at}": SHAPES[pair[side]](random, rows) for at, pair in enumerate(shapes)}
        )
        for side in (0, 1)
    )
    metrics = vintagecheck.compare(old, new.sample(fraction=1, shuffle=True, seed=1), "id", "level").metrics
    for row in metrics.to_dicts():
        expected_row = expected(*(frame[row["variable"]].to_numpy()[levels == row["level"]] for frame in (old, new)))
        # At an offset of 1e12, the mean itself is only good to 1e-4.
        assert {"pearson": row["pearson"]} == to_approx({"pearson": expected_row.pop("pearson")}, abs=1e-6)
        assert {name: row[name] for name in expected_row} == to_approx(expected_row, rel=1e-9, abs=1e-11)
    assert metrics.height == len(sizes) * len(shapes)


shape = st.sampled_from(list(SHAPES))


@given(
    st.integers(0, 999),
    st.lists(st.sampled_from([1, 2, 3, 17, 99, 100, 400]), min_size=1, max_size=4),
    st.lists(st.tuples(shape, shape), min_size=1, max_size=3),
)
def test_statistics_match_numpy_and_scipy(seed, sizes, shapes):
    check_against_scipy(seed, sizes, shapes)


def test_large_levels_match_too():
    check_against_scipy(1, [70_000, 5], [(name, name) for name in SHAPES])


def test_limiting_distribution_matches_scipy():
    x = np.linspace(0, 12, 2000)
    assert compute_asymptotic_p_value(x) == pytest.approx(special.kolmogorov(x), rel=1e-12)


@pytest.mark.parametrize("rows", [600, 20_000])
def test_row_order_column_order_and_batch_size_change_nothing(rows):
    old, new = census_pair(rows, 8, seed=3)
    new = new.with_columns(pl.col("COUNT1") * 1000)

    def run_compare(old, new, **options):
        result = vintagecheck.compare(old, new, "CODE", "GEO", hierarchy=EDGES, **options)
        findings = [
            (finding.id, finding.severity, finding.count, [example.key for example in finding.examples])
            for finding in result.findings
        ]
        return result.metrics.sort("variable", "level"), findings, result.ranking

    metrics, *verdicts = run_compare(old, new)
    assert verdicts[0]
    for other in (
        run_compare(old, new, batch_size=1),
        run_compare(old, new, batch_size=3),
        run_compare(old, new[new.columns[::-1]]),
    ):
        assert_frame_equal(other[0], metrics, check_exact=True)
        assert list(other[1:]) == verdicts
    shuffled = run_compare(old.sample(fraction=1, shuffle=True, seed=1), new.sample(fraction=1, shuffle=True, seed=2))
    assert_frame_equal(shuffled[0], metrics, rel_tol=1e-12)
    assert list(shuffled[1:]) == verdicts


@pytest.mark.parametrize(
    ("dtype", "old", "new", "total", "mae"),
    [
        (pl.Int32, [2_000_000_000] * 2, [2_000_000_000, 2_000_000_002], 4_000_000_002, 1),
        (pl.UInt32, [2, 5], [1, 4], 5, 1),
        (pl.UInt64, [2**63 + 1, 1], [2**63 + 3, 1], float(2**63 + 4), 1),
        (pl.Int64, [2**60, -(2**60)], [2**60 + 2, -(2**60)], 2, 1),
        (pl.Decimal(10, 2), [Decimal("0.1"), Decimal("0.18")], [Decimal("0.1"), Decimal("0.2")], 0.3, 0.01),
        (pl.Boolean, [True, False], [True, True], 2, 0.5),
        (pl.Categorical, ["1", "2"], ["1", "4"], 5, 1),
    ],
)
def test_parquet_types_give_exact_sums_and_differences(dtype, old, new, total, mae):
    for name, values in (("old", old), ("new", new)):
        pl.DataFrame({"id": ["a", "b"], "v": pl.Series(values, dtype=dtype)}).write_parquet(f"{name}.parquet")
    row = vintagecheck.compare("old.parquet", "new.parquet", "id").metrics.row(0, named=True)
    assert (row["sum_new"], row["mae"]) == (total, mae)
