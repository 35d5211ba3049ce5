"""Bounded memory and the cluster change nothing in the result."""

import errno
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import distributed
import pytest

import vintagecheck
from benchmarks.census import EDGES, census_pair
from vintagecheck.metrics import cluster
from vintagecheck.readers import spill, stream


@pytest.fixture
def pair(monkeypatch):
    old, new = census_pair(6000, 24, seed=4)
    new = new.with_columns(new["COUNT1"] * 1000, new["RATE3"].shuffle(1))[:-9]
    for name, frame in (("old", old), ("new", new)):
        frame.write_csv(f"{name}.csv")
        frame.write_parquet(f"{name}.parquet")
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("scratch").resolve()))
    return old, new


def run_compare(old, new, **options):
    result = vintagecheck.compare(old, new, "CODE", "GEO", hierarchy=EDGES, **options)
    assert not result.passed
    return result.metrics.rows(), result.findings


def test_a_csv_that_does_not_fit_gives_the_same_result_and_leaves_no_file(pair, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 50_000)
    bounded = run_compare("old.csv", "new.csv", memory="1MB")
    assert bounded == run_compare("old.csv", "new.csv")
    assert bounded[0] == run_compare(*pair)[0]
    assert list(Path("scratch").iterdir()) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_gets_a_clear_message(pair, monkeypatch):
    monkeypatch.setattr(spill.tempfile, "TemporaryFile", lambda buffering: Path("/dev/full").open("r+b", buffering))  # noqa: SIM115
    with pytest.raises(vintagecheck.InputError, match=f"{os.strerror(errno.ENOSPC)}.*TMPDIR"):
        run_compare("old.csv", "new.csv", memory="1MB")


@pytest.mark.parametrize("report", ["rows.csv", "rows.parquet", "report.json"])
def test_a_report_that_does_not_fit_the_disk_leaves_the_last_one(pair, report):
    resource = pytest.importorskip("resource")
    result = vintagecheck.compare(*pair, "CODE", "GEO")
    path = Path("scratch", report)
    path.write_text("the last one")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(vintagecheck.InputError, match=f"cannot be written: ({os.strerror(errno.EFBIG)}|the disk)"):
            result.write(path, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [(file, file.read_text()) for file in path.parent.iterdir()] == [(path, "the last one")]


def test_thousands_of_levels_raise_no_error_by_chance():
    old, new = (frame.with_columns(GEO=frame["CODE"].hash() % 1000) for frame in census_pair(20_000, 12, seed=5))
    assert [
        finding.message for finding in vintagecheck.compare(old, new, "CODE", "GEO").findings if finding.cause
    ] == []


def test_a_cluster_gives_the_local_result_even_when_a_worker_is_killed(pair):
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as local:
        address, expected, killed = local.scheduler_address, run_compare(*pair), []
        for inputs in (pair, ("old.csv", "new.csv")):
            assert run_compare(*inputs, scheduler=address) == run_compare(*inputs)

        def kill_a_worker(stage, done, total):
            if stage == "Measuring" and not killed:
                killed.append(done)
                os.kill(local.workers[0].pid, 9)

        assert (
            run_compare("old.parquet", "new.parquet", scheduler=address, batch_size=1, progress=kill_a_worker)
            == expected
        )
        assert killed == [1]
        command = ["compare", "old.csv", "new.csv", "--key", "CODE", "--scheduler", address]
        Path("shared").mkdir()
        process = subprocess.run(
            [sys.executable, "-m", "vintagecheck", *command], capture_output=True, env=os.environ | {"TMPDIR": "shared"}
        )
        assert (process.returncode, process.stderr, list(Path("shared").iterdir())) == (1, b"", [])


def test_an_unreachable_scheduler_exits_2(cli, pair, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        process = cli(
            "compare",
            "old.csv",
            "new.csv",
            "--key",
            "CODE",
            "--scheduler",
            f"tcp://127.0.0.1:{unused.getsockname()[1]}",
        )
    assert (process.code, "cannot be reached" in process.err) == (2, True)
