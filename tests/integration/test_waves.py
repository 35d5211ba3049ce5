"""`compare --unpaired`."""

import numpy as np
import polars as pl
import pytest
from scipy import special, stats
from statsmodels.stats.weightstats import DescrStatsW

import vintagecheck
from fixtures.make_survey import generate_wave
from tests.support.results import filter_findings


def generate_waves(seed, rows=600):
    random = np.random.default_rng(seed)
    return [generate_wave(number, random, rows).with_columns(pl.col("score").replace(-9, None)) for number in (1, 2)]


def get_cell(result, name):
    return result.metrics.filter(pl.col("level").is_null(), variable=name).row(0, named=True)


@pytest.mark.parametrize(("n", "m"), [(2, 3), (7, 31), (40, 40), (99, 60), (3, 2000)])
def test_small_waves_get_the_exact_p_value(n, m):
    random = np.random.default_rng(n)
    old, new = random.normal(0, 1, n), random.normal(0.5, 1, m)
    result = vintagecheck.compare(pl.DataFrame({"x": old}), pl.DataFrame({"x": new}), unpaired=True)
    assert get_cell(result, "x")["p_value"] == pytest.approx(stats.ks_2samp(old, new, method="exact").pvalue, rel=1e-9)


def test_unweighted_statistics_match_scipy():
    old, new = generate_waves(0)
    result = vintagecheck.compare(old, new[:500], unpaired=True)
    pair = {name: (old[name].drop_nulls().to_numpy(), new[:500][name].drop_nulls().to_numpy()) for name in old.columns}
    ks = stats.ks_2samp(*pair["share_online"]).statistic
    expected = {
        "score": stats.mannwhitneyu(*pair["score"], method="asymptotic"),
        "country": stats.chi2_contingency(
            [np.unique(side, return_counts=True)[1] for side in pair["country"]], correction=False
        ),
        "share_online": (ks, special.kolmogorov(np.sqrt(600 * 500 / 1100) * ks)),
    }
    for name, reference in expected.items():
        assert (get_cell(result, name)["statistic"], get_cell(result, name)["p_value"]) == pytest.approx(
            tuple(reference)[:2], rel=1e-9
        )
    assert get_cell(result, "weight")["median_old"] == old["weight"].median()


def test_weighted_figures_match_statsmodels_and_carry_their_base():
    old, new = generate_waves(1)
    row, weights = (
        get_cell(vintagecheck.compare(old, new, unpaired=True, weight="weight"), "share_online"),
        old["weight"].to_numpy(),
    )
    reference = DescrStatsW(old["share_online"].to_numpy(), weights)
    assert [row["mean_old"], row["p25_old"], row["median_old"]] == pytest.approx(
        [reference.mean, *reference.quantile([0.25, 0.5])]
    )
    assert (row["n_old"], row["effective_n_old"]) == (600, pytest.approx(weights.sum() ** 2 / (weights**2).sum()))


def test_at_most_2_percent_of_waves_from_one_population_fail():
    pairs = (generate_waves(seed, [60, 300, 1500][seed % 3]) for seed in range(200))
    assert (
        sum(not vintagecheck.compare(*pair, level="country", unpaired=True, weight="weight").passed for pair in pairs)
        <= 4
    )


@pytest.mark.parametrize(
    ("change", "check", "words"),
    [
        ({"score": ((pl.col("score") - 1) * 2.5).round()}, "scale_change", "1-5 became 0-10"),
        ({"share_online": pl.col("share_online") * 100}, "scale_change", "100 times"),
        ({"score": pl.col("score").fill_null(-9)}, "scale_change", "missing-value code"),
        ({"score": 6 - pl.col("score")}, "wave_shift", "Mann-Whitney"),
        ({"country": pl.col("country").replace("GB", "UK")}, "wave_shift", "chi-square"),
        ({"share_online": pl.when(pl.col("weight") > 0.8).then("share_online")}, "null_shift", "is missing for"),
        ({"weight": pl.when(pl.col("id") == "2-0003").then(0).otherwise("weight")}, "weights", "zero in 1 row"),
    ],
)
def test_defect_is_diagnosed(change, check, words):
    old, new = generate_waves(2)
    [finding] = vintagecheck.compare(old, new.with_columns(**change), unpaired=True, weight="weight").stories
    assert (finding.check, finding.severity, words in finding.message) == (check, "error", True)


def test_a_significant_but_tiny_shift_passes_and_a_small_base_is_flagged():
    old, new = generate_waves(3, 60_000)
    result = vintagecheck.compare(old, new.with_columns(pl.col("share_online") + 0.01), unpaired=True)
    assert (result.passed, get_cell(result, "share_online")["p_value"] < 1e-9) == (True, True)
    assert filter_findings(vintagecheck.compare(old[:29], new[:99], unpaired=True), "small_base", "warning")


def test_a_measure_that_became_text_is_a_type_change():
    old, new = generate_waves(4)
    assert filter_findings(
        vintagecheck.compare(old, new.with_columns(weight=pl.col("country")), unpaired=True), "type_change"
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (np.linspace(40, 60, 1000), np.linspace(40, 60, 1000) * np.where(np.arange(1000) % 13, 1, 1000)),
        (np.tile([1, 2, 3, 4, 5], 100), np.tile([1, 5], 250)),
    ],
    ids=["few extreme rows", "moved to both ends"],
)
def test_changes_that_ranks_miss(old, new):
    result = vintagecheck.compare(pl.DataFrame({"v": old}), pl.DataFrame({"v": new}), unpaired=True)
    assert [(finding.check, finding.severity) for finding in result.findings] == [("wave_shift", "error")]


def draw_categories(random, row_count):
    frequencies = 1 / np.arange(1, 61)
    return pl.DataFrame(
        {"c": [f"k{index}" for index in random.choice(60, row_count, p=frequencies / frequencies.sum())]}
    )


@pytest.mark.parametrize("sizes", [(2000, 50), (200, 2000)])
def test_unbalanced_waves_with_rare_categories_keep_the_significance_level(sizes):
    random = np.random.default_rng(0)
    old, new = (
        pl.DataFrame({f"c{index}": draw_categories(random, size)["c"] for index in range(300)}) for size in sizes
    )
    p_values = vintagecheck.compare(old, new, unpaired=True).metrics["p_value"]
    assert p_values.count() == 300
    assert (p_values < 0.01).sum() <= 6


@pytest.mark.parametrize("label", ["other", "k59", None])
def test_rare_category_that_becomes_common_is_found_in_a_small_wave(label):
    random = np.random.default_rng(1)
    old, new = draw_categories(random, 2000), draw_categories(random, 40)
    new = pl.concat([new, pl.DataFrame({"c": [label] * 10}, {"c": pl.String})])
    assert not vintagecheck.compare(old, new, unpaired=True).passed


@pytest.mark.parametrize("factor", [1e308, 1e-320])
def test_scale_of_the_weights_changes_nothing(factor):
    weighted = [wave.with_columns(weight=factor) for wave in generate_waves(5)]
    actual = vintagecheck.compare(*weighted, unpaired=True, weight="weight").metrics
    assert actual.equals(vintagecheck.compare(*weighted, unpaired=True, exclude="weight").metrics)


@pytest.mark.parametrize(("weight", "expected"), [(1e308, ["weights"]), (1e-320, [])])
def test_one_extreme_weight_fails_only_if_it_dominates(weight, expected):
    old, new = generate_waves(6)
    new = new.with_columns(new["weight"].scatter(3, weight))
    result = vintagecheck.compare(old, new, unpaired=True, weight="weight", level="country")
    assert [finding.check for finding in filter_findings(result, severity="error")] == expected
