"""A page of each kind, with long names."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

import vintagecheck
from tests.support.reports import make_finding, make_result
from vintagecheck.model.finding import Example

VARIABLE = "consumption_emissions_per_capita_including_land_use_change_adjusted"
LEVELS = [f"Metropolitan_statistical_subdivision_tier_{tier}" for tier in range(5)]
GROUPS = [f"Northern_distribution_warehouse_district_{number}" for number in range(4)]
BUCKET_COUNT, FAILING_BUCKET_INDEX = 300, 290
START = datetime(2024, 3, 1)
FAILING_BUCKET = f"{(START + timedelta(hours=FAILING_BUCKET_INDEX)).isoformat()}Z"
CONTRACT = f"""
max_reject_rate = 0.5
[columns.{VARIABLE}]
type = "number"
max = 5
on_fail = "quarantine"
[columns.weight]
type = "number"
[[rules]]
name = "weights are small"
holds = "weight < 9"
on_fail = "warn"
[[rules]]
name = "weights are positive"
holds = "weight > 0"
"""


def build_compare_result(directory):
    """VARIABLE is scaled at the last level, and is null at the first."""
    random = np.random.default_rng(0)
    columns = {name: random.lognormal(8, 1, 750).round(2) for name in (VARIABLE, f"{VARIABLE}_2", "population")}
    old = pl.DataFrame(
        {"id": [f"administrative_area_code_{row}" for row in range(750)], "level": LEVELS * 150} | columns
    )
    old = old.with_columns(pl.when(pl.col("level") != LEVELS[0]).then(VARIABLE))
    new = old.with_columns(pl.col(VARIABLE) * pl.when(level=LEVELS[-1]).then(1000).otherwise(1))
    return vintagecheck.compare(old, new, "id", "level", store=directory / "runs.db")


def build_series_result(directory):
    values = [4000.0 + 17 * year for year in range(20)]
    series = {
        "name": f"{VARIABLE} for Loving County (STATE=48, COUNTY=301)",
        "periods": [str(year) for year in range(2000, 2021)],
        "old": [*values, None],
        "new": [*values, 5343.15],
        "lower": [None] * 20 + [4200.0],
        "upper": [None] * 20 + [4500.0],
    }
    examples = (
        Example({"STATE": "48", "year": "2020"}, None, 5343.15, expected=4343.06, name="Loving County"),
        Example({"STATE": "48", "year": "2019"}, 4343.06, 4343.15),
        Example({"STATE": "48", "year": "2018"}, 2019, 2020),
    )
    finding = make_finding("step", variable=VARIABLE, count=3, examples=examples)
    return make_result(finding, plots={"series": {"step": series}})


def build_waves_result(directory):
    random = np.random.default_rng(0)
    old, new = (
        pl.DataFrame(
            {
                "level": GROUPS * 100,
                VARIABLE: random.normal(mean, 1, 400),
                "answer": random.choice(GROUPS, 400, p=shares),
            }
        )
        for mean, shares in ((10, [0.25] * 4), (13, [0.7, 0.1, 0.1, 0.1]))
    )
    return vintagecheck.compare(old, new, level="level", unpaired=True)


def build_validate_result(directory):
    (directory / "contract.toml").write_text(CONTRACT)
    table = pl.DataFrame({VARIABLE: [1, 2, 3, 4, 55], "weight": [1, 1, 10, 1, 1]})
    return vintagecheck.validate(table, directory / "contract.toml", quarantine=directory / "rejected.csv")


def build_reconcile_result(directory):
    times = [START + timedelta(hours=hour) for hour in range(BUCKET_COUNT)]
    source = pl.DataFrame(
        {"id": range(BUCKET_COUNT), "at": times, VARIABLE: [50.0 + hour % 24 for hour in range(BUCKET_COUNT)]}
    )
    target = source.filter(pl.col("id") != FAILING_BUCKET_INDEX)
    return vintagecheck.reconcile(
        source, target, key="id", time="at", every="1h", sum=VARIABLE, store=directory / "runs.db"
    )


def build_trend_result(directory):
    """An earlier partition is an outlier, and the newest is not."""
    values = [100, 102, 99, 101, 100, 300, 101, 100, 102, 99, 101, 100]
    days = [START.date() + timedelta(days=day) for day in range(len(values))]
    table = pl.DataFrame({"day": days, VARIABLE: values}).join(pl.DataFrame({"shop": GROUPS[:2]}), how="cross")
    return vintagecheck.trend(table, "day", measure=f"sum:{VARIABLE}", by="shop", store=directory / "runs.db")


def build_snapshot_result(directory):
    options = {"name": VARIABLE, "by": "shop", "sum": VARIABLE, "store": directory / "runs.db"}
    vintagecheck.snapshot(pl.DataFrame({"shop": GROUPS, VARIABLE: [10, 20, 30, 40]}), **options)
    return vintagecheck.snapshot(pl.DataFrame({"shop": GROUPS, VARIABLE: [10, 20, 30, 400]}), **options)


def build_diff_runs_result(directory):
    result = build_waves_result(directory)
    result.write(directory / "first.json")
    replace(result, findings=[]).write(directory / "second.json")
    return vintagecheck.diff_runs(directory / "first.json", directory / "second.json")


def build_history(directory):
    return vintagecheck.history(directory / "runs.db")


PAGE_BUILDERS = {
    "compare": build_compare_result,
    "series": build_series_result,
    "waves": build_waves_result,
    "validate": build_validate_result,
    "reconcile": build_reconcile_result,
    "trend": build_trend_result,
    "snapshot": build_snapshot_result,
    "diff-runs": build_diff_runs_result,
    # Last, because it reads the runs that the others stored.
    "history": build_history,
}


def write_pages(directory):
    for name, build in PAGE_BUILDERS.items():
        build(directory).write(directory / f"{name}.html")
