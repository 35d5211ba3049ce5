"""Each defect is named with its cause, as one root finding; each sound change passes."""

import numpy as np
import polars as pl
import pytest

import vintagecheck
from benchmarks.defects import DEFECTS, Site
from benchmarks.releases import generated_releases
from tests.support.files import DEMO, write_file
from tests.support.vintages import LARGEST, NEW, OLD, PANEL, ROWS, add_totals


def list_root_errors(new, old=OLD, key="id", **options):
    return [
        finding for finding in vintagecheck.compare(old, new, key, **options).stories if finding.severity == "error"
    ]


@pytest.mark.parametrize("kind", [kind for kind in DEFECTS if not kind.startswith(("added", "level", "swapped"))])
def test_a_planted_defect_is_one_root_finding_with_its_cause(kind):
    plant, causes = DEFECTS[kind]
    site = Site(np.random.default_rng(1), NEW["a"].to_numpy(), None, np.zeros(ROWS, bool))
    damaged = plant(NEW["v"].to_numpy(), site)
    [root] = list_root_errors(NEW.with_columns(v=pl.Series(damaged, nan_to_null=True)))
    assert (root.variable, root.cause in causes) == ("v", True)
    assert root.count == root.rows().keys.height > 0
    assert root.examples[0].old == OLD.filter(id=root.examples[0].key["id"])["v"].item()


def test_a_unit_error_reads_as_a_sentence_and_ranks_first():
    result = vintagecheck.compare(OLD, NEW.with_columns(pl.col("c") * 1000, pl.col("a") * 1.3 + 3000), "id")
    assert result.findings[0].message == "c is 1,000 times its old value in all 300 rows: a unit change?"
    assert (result.ranking[0].variable, result.findings[0].factor) == ("c", 1000)
    assert {finding.explained_by for finding in result.findings[1:] if finding.variable == "c"} == {
        result.findings[0].id
    }


def test_the_demo_has_its_three_planted_defects_and_no_other():
    roots = list_root_errors(DEMO[1], DEMO[0], "CODE", level="GEO")
    assert [(finding.variable, finding.cause) for finding in roots] == [
        ("INCOME", "scaled"),
        ("IMMIG", "misaligned"),
        ("EMPLOYED", "scaled"),
    ]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"v": "a", "a": "v"}, {("v", "columns_swapped"), ("a", "columns_swapped")}),
        ({"region": pl.col("region").str.to_uppercase()}, {("region", "recoded")}),
        ({"region": pl.col("region").str.replace("é", "Ã©")}, {("region", "garbled")}),
        ({"region": pl.col("region").str.replace("é", "?")}, {("region", "garbled")}),
        ({"region": pl.col("region").shuffle(1)}, {("region", "misaligned")}),
        ({"region": pl.when(LARGEST).then(pl.lit("Région X")).otherwise("region")}, set()),
        ({name: pl.col(name) * pl.when(LARGEST).then(10).otherwise(1) for name in "vabc"}, {(None, "scaled")}),
        (
            {"region": pl.when(pl.col("v") % 5 == 0).then(pl.lit("NA")).otherwise("region")},
            {("region", "values_missing")},
        ),
        ({"v": pl.col("v") * 1.15}, set()),
        ({"v": (pl.col("v") * np.random.default_rng(2).lognormal(0.5, 0.4, ROWS)).round()}, set()),
    ],
)
def test_causes_and_sound_changes(change, expected):
    assert {(finding.variable, finding.cause) for finding in list_root_errors(NEW.with_columns(**change))} == expected


def test_release_stamps_and_notes_are_no_defects():
    old = OLD.with_columns(released=pl.lit("2024-01-31"), edition=1, note=pl.when(LARGEST).then(pl.lit("checked")))
    new = NEW.with_columns(released=pl.lit("2024-02-29"), edition=2, note=pl.when(LARGEST).then(pl.lit("revised")))
    assert list_root_errors(new, old) == []


def test_a_renamed_column_is_named_and_still_compared():
    result = vintagecheck.compare(OLD, NEW.rename({"v": "value"}), "id")
    assert (result.findings[0].cause, "--rename v=value" in result.findings[0].message) == ("renamed", True)
    assert result.metrics.filter(variable="value")["n"].item() == ROWS


def test_lost_rows_say_what_they_share():
    assert [finding.cause for finding in list_root_errors(NEW.head(250))] == ["truncated"]
    [lost] = list_root_errors(NEW.filter(pl.col("region") != "Région 4"))
    assert (lost.cause, lost.detail) == ("group_lost", "region: Région 4.")


def test_a_broken_rollup_names_the_parent():
    new = add_totals(NEW).with_columns(pl.col("v") + 7 * (pl.col("id") == "1305"))
    [root] = list_root_errors(new, add_totals(OLD), level="level")
    assert (root.cause, root.variable, root.examples[0].key) == ("broken_rollup", "v", {"id": "13"})


def test_a_broken_identity_names_the_column_at_fault():
    old, new = (frame.with_columns(total=pl.col("v") + pl.col("c")) for frame in (OLD, NEW))
    assert list_root_errors(new, old) == []
    [root] = list_root_errors(new.with_columns((pl.col("c") * 1.2).round()), old)
    assert (root.cause, root.variable, root.related) == ("broken_identity", "c", ("total", "v"))


def test_parent_builds_an_upper_level():
    result = vintagecheck.compare(OLD, NEW, "id", parent="region")
    rows = result.metrics.filter(variable="v").select("level", "n", "sum_new").rows()
    assert rows == [("region", 10, NEW["v"].sum()), ("id", ROWS, NEW["v"].sum())]
    assert (result.passed, result.rows["paired"], result.rows["new"]) == (True, ROWS, ROWS)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (pl.col("v"), None),
        (pl.col("v") * 1000, "scaled"),
        (0.0, "zero_filled"),
        (-999.0, "sentinel"),
        (None, "values_missing"),
    ],
)
def test_the_newest_period_is_held_to_its_series(value, cause):
    old = pl.concat(OLD.with_columns(year=year) for year in (2021, 2022))
    new = pl.concat([old, NEW.with_columns(v=value, year=2023)], how="vertical_relaxed")
    assert [
        (finding.variable, finding.cause, finding.count) for finding in list_root_errors(new, old, ["id", "year"])
    ] == [("v", cause, ROWS)] * bool(cause)


def test_defect_thresholds_and_severities_come_from_the_file():
    new = NEW.with_columns(pl.col("v") * 2)
    assert list_root_errors(new, thresholds=write_file("t.csv", "scale\n3\n")) == []
    assert list_root_errors(new, thresholds=write_file("t.csv", "variable,check,severity\nv,scaled,warning\n")) == []


def test_generated_sound_releases_pass():
    for release in generated_releases(0):
        assert list_root_errors(release.new, release.old, release.key, **release.options) == [], release.name


@pytest.mark.parametrize(
    ("change", "causes"),
    [
        (pl.date(1970, 1, 1), ["constant"]),
        (pl.date(2025, 1, 1), []),
        (pl.date(pl.col("day").dt.year(), pl.col("day").dt.day(), pl.col("day").dt.month()), ["recoded"]),
    ],
)
def test_dates(change, causes):
    row = pl.int_range(ROWS)
    old = OLD.with_columns(day=pl.date(1990 + row % 20, row % 12 + 1, row % 11 + 1))
    assert [finding.cause for finding in list_root_errors(old.with_columns(day=change), old)] == causes


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (pl.col("v") * 1.05, None),
        (pl.col("v") * 2, "scaled"),
        (-pl.col("v"), "sign_flipped"),
        (pl.col("v").shuffle(1), "misaligned"),
        (pl.col("v") * pl.when(LARGEST).then(10).otherwise(1), "scaled"),
        (pl.col("v") * ~LARGEST, "zero_filled"),
    ],
)
def test_the_newest_period_of_steady_series(change, cause):
    old, newest = PANEL.filter(pl.col("year") < 2019), PANEL.filter(year=2019)
    roots = list_root_errors(pl.concat([old, newest.with_columns(v=change)]), old, ["id", "year"])
    assert [(finding.variable, finding.cause) for finding in roots] == [("v", cause)] * bool(cause)


def test_a_large_new_series_is_no_unit_error():
    world = pl.concat([OLD.head(1).with_columns(pl.col(*"vabc") * 1000, id=pl.lit(f"world {at}")) for at in range(12)])
    assert list_root_errors(pl.concat([NEW, world])) == []


@pytest.mark.parametrize(
    ("change", "causes"),
    [
        ({"name": "region", "region": "name"}, ["columns_swapped"] * 2),
        ({"name": pl.when(pl.col("v") % 4 == 0).then(pl.lit("#REF!")).otherwise("name")}, ["piled_up"]),
        ({"name": pl.col("name").str.head(8)}, ["cut_short"]),
        ({"name": pl.when(LARGEST).then(pl.lit("Unknown")).otherwise("name")}, []),
    ],
)
def test_names(change, causes):
    old = OLD.with_columns(name=pl.col("id") + " upon Thames")
    assert [finding.cause for finding in list_root_errors(old.with_columns(**change), old)] == causes
