"""The queries behind `history`."""

from typing import Any

from vintagecheck.store.database import Store

type HistoryRecords = dict[str, list[dict[str, Any]]]

_LATEST_RUNS = "SELECT id FROM runs WHERE ?1 IS NULL OR name = ?1 ORDER BY id DESC LIMIT ?2"
_QUERIES = {
    "runs": "SELECT id, command, name, time, verdict, errors, warnings FROM runs WHERE id IN latest ORDER BY id",
    "totals": "SELECT count(*) AS run_count FROM runs WHERE ?1 IS NULL OR name = ?1",
    "findings": "SELECT run, severity, level, summary, accepted FROM findings WHERE run IN latest ORDER BY rowid",
    "buckets": """SELECT name, every, bucket, bucket_utc, min(status) AS status
        FROM validation WHERE run IN latest GROUP BY 1, 2, 4 ORDER BY 1, 2, 4""",
    "attempts": """SELECT run, name, every, bucket_utc, measure, source, target, delta, status
        FROM validation_attempts WHERE run IN latest ORDER BY rowid""",
    # SQLite takes the bare columns from the row that has max(run).
    "trends": """SELECT name, measure, labels, "partition", value, lower, upper, status, max(run) AS run
        FROM trend_points WHERE run IN latest GROUP BY 1, 2, 3, 4""",
    "snapshots": """SELECT run, name, measure, sum(value) AS value FROM snapshot_values JOIN snapshots USING (run)
        WHERE grain = 'coarse' AND run IN latest GROUP BY 1, 3""",
}


def read_history(store: Store, name: str | None, max_runs: int) -> HistoryRecords:
    """Return the latest `max_runs` runs, with their findings, bucket attempts, trend points and snapshot totals."""
    with store.transaction(write=False):
        return {
            part: [dict(row) for row in store.execute(f"WITH latest AS ({_LATEST_RUNS}) {query}", name, max_runs)]
            for part, query in _QUERIES.items()
        }
