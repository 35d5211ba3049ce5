"""A seeded floor on detection: a lost catch or a new false alarm on small generated pairs fails."""

import pytest

import vintagecheck
from benchmarks.census import census_pair
from benchmarks.column_defects import COLUMN_DEFECTS
from benchmarks.planting import score_pair
from benchmarks.releases import generated_releases
from benchmarks.structured_releases import generate_structured_releases

SEED = 11
# For each pair, the number of kinds that apply, and exactly the kinds that version 0.1.0 missed. Only remove misses.
FLOOR = {
    "flat 21": (26, {"shuffled"}),
    "flat 50": (26, {"sign", "rows exchanged"}),
    "flat 200": (26, {"block x2", "rows exchanged"}),
    "panel 10x30": (29, set()),
    "census 400": (26, set()),
}
MAX_ROW_COUNT = 2000


@pytest.mark.parametrize("name", FLOOR)
def test_planted_defects_are_caught(name):
    expected_trial_count, allowed_misses = FLOOR[name]
    release = next(release for release in generated_releases(SEED) if release.name == name)
    score = score_pair(release, COLUMN_DEFECTS, SEED)
    assert len(score.trials) == expected_trial_count
    misses = {trial.kind: trial.messages for trial in score.trials if not trial.caught}
    assert {kind: messages for kind, messages in misses.items() if kind not in allowed_misses} == {}


@pytest.mark.parametrize("seed", range(SEED, SEED + 4))
def test_sound_pairs_pass(seed):
    releases = [*generated_releases(seed), *generate_structured_releases(seed)]
    scores = [score_pair(release, (), seed) for release in releases if release.new.height <= MAX_ROW_COUNT]
    assert len(scores) == 11
    assert {score.name: score.false_alarms for score in scores if score.false_alarms} == {}


@pytest.mark.parametrize("seed", range(4))
def test_rates_of_tiny_counts_pass(seed):
    result = vintagecheck.compare(*census_pair(1000, 100, seed), "CODE", "GEO")
    assert [finding.message for finding in result.findings if finding.severity == "error"] == []
