"""The store under concurrent, interrupted and foreign writers."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import vintagecheck
from tests.support.sales import build_sales, take_snapshot
from tests.support.store import query_store

SNAPSHOT_SCRIPT = """
import os, sys, vintagecheck
from vintagecheck.workflows import snapshot
if sys.argv[1] == "crash":
    record = snapshot.record_snapshot
    def record_and_exit(store, *arguments, **options):
        store.execute("PRAGMA cache_size = 1")  # so that half-written pages reach the file
        record(store, *arguments, **options)
        os._exit(9)
    snapshot.record_snapshot = record_and_exit
vintagecheck.snapshot("t.csv", name="t", by="g", store="s.db")
"""


def test_a_killed_run_and_eight_concurrent_runs_leave_the_store_intact():
    pl.DataFrame({"g": range(3000)}).write_csv("t.csv")
    jobs = [
        subprocess.Popen([sys.executable, "-c", SNAPSHOT_SCRIPT, mode])
        for mode in ["finish"] * 4 + ["crash"] + ["finish"] * 4
    ]
    assert sorted(job.wait() for job in jobs) == [0] * 8 + [9]
    assert subprocess.run([sys.executable, "-c", SNAPSHOT_SCRIPT, "crash"]).returncode == 9
    assert len(vintagecheck.history("s.db").runs) == 8
    assert query_store("PRAGMA integrity_check") == [("ok",)]
    assert query_store("SELECT count(*), count(DISTINCT run) FROM snapshot_values") == [(8 * 3000, 8)]


@pytest.mark.parametrize(
    ("statement", "cause"), [("PRAGMA user_version = 2", "newer"), ("PRAGMA application_id = 0", "another program")]
)
def test_a_newer_or_foreign_store_is_refused_untouched(statement, cause):
    take_snapshot(build_sales([1]))
    with closing(sqlite3.connect("s.db")) as store:
        store.execute(statement)
    before = Path("s.db").read_bytes()
    with pytest.raises(vintagecheck.InputError, match=cause):
        take_snapshot(build_sales([1]))
    assert Path("s.db").read_bytes() == before
