"""The published RESTORE report on the Canadian census is the independent answer."""

import fastexcel
import pytest

import vintagecheck
from tests.support.results import filter_findings, to_approx

COLUMNS = {"n": "row_cnt", "mae": "mean_abs_err", "mre": "mean_rel_err", "pearson": "pearson", "spearman": "spearman"}
COLUMNS |= {f"{name}_{side}": f"{name}_{side}" for name in ("sum", "min", "max", "mean") for side in ("old", "new")}
SHEETS = {
    "magnitude": "Magnitude",
    "mre": "MRE",
    "spearman": "Spearman",
    "pearson": "Pearson",
    "distribution": "Distribution",
    "hybrid": "Hybrid",
}


@pytest.fixture
def census(data):
    directory = data / "canada-census"
    result = vintagecheck.compare(
        directory / "old.csv",
        directory / "new.csv",
        key="CODE",
        level="GEO",
        hierarchy=directory / "geo_pairs.csv",
        level_order=directory / "geo_hierarchies.csv",
        thresholds=directory / "thresholds.csv",
    )
    book = fastexcel.read_excel(directory / "restore_report.xlsx")
    return result, lambda sheet: book.load_sheet(sheet).to_polars().to_dicts()


def test_every_statistic_agrees(census):
    result, sheet = census
    ours = {(row["variable"], row["level"]): row for row in result.metrics.to_dicts()}
    published = sheet("Joined Metrics")
    assert result.rows["paired"] == 15_797
    assert len(ours) == len(published) == 60
    for theirs in published:
        row = ours[theirs["var_name"], theirs["GEO"]]
        assert {name: row[name] for name in COLUMNS} == to_approx(
            {name: theirs[column] for name, column in COLUMNS.items()}, rel=1e-9
        )
        assert row["ks_p_value"] == pytest.approx(theirs["ks_test_p_value"], abs=1e-5)


def test_every_alert_and_ranking_count_agrees(census):
    result, sheet = census
    for check, title in SHEETS.items():
        ours = sorted((finding.variable, finding.level) for finding in filter_findings(result, check))
        assert ours == sorted((row["var_name"], row["GEO"]) for row in sheet(f"{title} Alerts"))
    edges = filter_findings(result, "spearman_diff")
    assert len(edges) == 5
    levels = {(edge.variable, level) for edge in edges for level in (edge.level, edge.parent_level)}
    assert levels == {(row["var_name"], row["GEO"]) for row in sheet("Spearman Difference")}
    alerts = {rank.variable: rank.alerts for rank in result.ranking if rank.alerts}
    assert alerts == {row["var_name"]: row["sum_appear"] for row in sheet("Ranking")}
    assert [rank.variable for rank in result.ranking[:3]] == ["MTMULT", "VISMIN", "IMMIG"]
    assert not result.passed
