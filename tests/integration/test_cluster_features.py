"""Each feature of `compare` is measured on the cluster, and gives exactly the local result."""

from functools import partial
from pathlib import Path

import distributed
import polars as pl
import pytest

import vintagecheck
from benchmarks import structured_inputs

PANEL_KEY = ["area", "date"]


@pytest.fixture(scope="module")
def scheduler():
    settings = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(host="127.0.0.1", n_workers=1, threads_per_worker=2, **settings) as cluster:
        yield cluster.scheduler_address


def write_regions():
    sources = structured_inputs.write_crosswalk(200, 4)
    for source in sources:
        pl.read_csv(source).with_columns(region="R" + pl.col("code").str.tail(1)).write_csv(source)
    return sources


FEATURES = {
    "parent": (write_regions, {"key": "code", "parent": "region"}, "item1"),
    "long format": (
        partial(structured_inputs.write_long_format, 3_000),
        {"key": "code", "names_from": "indicator", "values_from": "value"},
        "value",
    ),
    "crosswalk": (
        partial(structured_inputs.write_crosswalk, 200, 4),
        {"key": "code", "crosswalk": "crosswalk.csv"},
        "item1",
    ),
    "history": (partial(structured_inputs.write_releases, 5), {"key": PANEL_KEY, "history": ["releases"]}, "measure_a"),
    "release": (partial(structured_inputs.write_tables, 3), {"key": "code"}, "item1"),
}


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
@pytest.mark.parametrize(("write_inputs", "options", "damaged_column"), FEATURES.values(), ids=FEATURES)
def test_cluster_result_equals_local_result(scheduler, write_inputs, options, damaged_column, file_format):
    old, new = write_inputs()
    for path in Path(new).glob("*.csv") if Path(new).is_dir() else [new]:
        pl.read_csv(path).with_columns(pl.col(damaged_column) * 1000).write_csv(path)
    if file_format == "parquet":
        for path in [path for path in Path().rglob("*.csv") if path.name != "crosswalk.csv"]:
            pl.read_csv(path).write_parquet(path.with_suffix(".parquet"))
            path.unlink()
        old, new = (source.replace(".csv", ".parquet") for source in (old, new))
    local = vintagecheck.compare(old, new, **options)
    with distributed.Client(scheduler, set_as_default=False) as client, distributed.get_task_stream(client) as tasks:
        remote = vintagecheck.compare(old, new, scheduler=scheduler, **options)
    assert any("measure_batch" in task["key"] for task in tasks.data)
    assert not local.passed
    assert (remote.findings, remote.skipped, remote.rows) == (local.findings, local.skipped, local.rows)
    assert remote.metrics.equals(local.metrics)
