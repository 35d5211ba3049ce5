"""What each command stores besides its run: buckets, snapshots and trend points."""

import json
from dataclasses import dataclass

import polars as pl

from vintagecheck.store.database import Store

_SNAPSHOT_VALUE_SCHEMA = pl.Schema({"labels": pl.String, "measure": pl.String, "value": pl.Float64})


@dataclass(frozen=True)
class Snapshot:
    by: list[str]
    detail: list[str]
    grains: dict[str, pl.DataFrame]
    """For `coarse` and, with `detail`, `fine`: the groups' labels as g0, g1..., then a column for each measure."""
    time: str = ""

    def get_columns(self, grain: str) -> list[str]:
        return self.by + self.detail if grain == "fine" else self.by


def list_checked_buckets(store: Store, name: str, every: str) -> list[str]:
    rows = store.execute("SELECT DISTINCT bucket_utc FROM validation WHERE name = ? AND every = ?", name, every)
    return [row[0] for row in rows]


def record_buckets(
    store: Store, run: int, name: str, every: str, buckets: pl.DataFrame, cleared_measure: str | None
) -> None:
    """Add an attempt, and update each bucket's status. `cleared_measure` has rows only while it fails."""
    rows = buckets.select(
        "level", "bucket_utc", pl.lit(every), "variable", "source", "target", "delta", "status", "partial"
    ).rows()
    store.insert("validation_attempts", ((run, name, *row) for row in rows))
    store.execute(
        """DELETE FROM validation WHERE (name, every, measure) = (?2, ?3, ?4) AND bucket_utc IN
        (SELECT bucket_utc FROM validation_attempts WHERE name = ?2 AND run = ?1 AND NOT partial)""",
        *(run, name, every, cleared_measure),
    )
    # A partial check may set status = 'fail', but never clears it.
    store.execute(
        """INSERT OR REPLACE INTO validation SELECT * FROM validation_attempts AS new WHERE name = ?2 AND run = ?1
        AND (status = 'fail' OR NOT partial OR NOT EXISTS (SELECT 1 FROM validation AS old
            WHERE (old.name, old.every, old.bucket_utc, old.measure, old.status)
                = (?2, ?3, new.bucket_utc, new.measure, 'fail')))""",
        *(run, name, every),
    )


def load_baseline_snapshot(store: Store, name: str) -> Snapshot | None:
    rows = store.execute(
        "SELECT snapshots.*, time FROM snapshots JOIN runs ON id = run WHERE snapshots.name = ? "
        "AND good ORDER BY run DESC LIMIT 1",
        name,
    )
    if not rows:
        return None
    run, by, detail = rows[0]["run"], json.loads(rows[0]["by_columns"]), json.loads(rows[0]["detail_columns"])
    label_counts = {"coarse": len(by)} | ({"fine": len(by) + len(detail)} if detail else {})
    grains = {grain: _load_grain(store, run, grain, label_count) for grain, label_count in label_counts.items()}
    return Snapshot(by, detail, grains, rows[0]["time"])


def _load_grain(store: Store, run: int, grain: str, label_count: int) -> pl.DataFrame:
    rows = store.execute("SELECT labels, measure, value FROM snapshot_values WHERE run = ? AND grain = ?", run, grain)
    values = pl.DataFrame(list(map(tuple, rows)), _SNAPSHOT_VALUE_SCHEMA, orient="row")
    encoded_labels, *measures = values.pivot("measure", index="labels", values="value").get_columns()
    labels = encoded_labels.str.json_decode(pl.List(pl.String))
    return pl.DataFrame([*(labels.list.get(index).alias(f"g{index}") for index in range(label_count)), *measures])


def record_snapshot(store: Store, run: int, name: str, snapshot: Snapshot, is_good: bool) -> None:
    store.insert("snapshots", [(run, name, is_good, json.dumps(snapshot.by), json.dumps(snapshot.detail))])
    for grain, frame in snapshot.grains.items():
        label_count = len(snapshot.get_columns(grain))
        labels = [json.dumps(row, ensure_ascii=False) for row in frame[:, :label_count].iter_rows()]
        for measure in frame.get_columns()[label_count:]:
            values = zip(labels, measure.cast(pl.Float64), strict=True)
            store.insert("snapshot_values", ((run, grain, label, measure.name, value) for label, value in values))


def record_trend(store: Store, run: int, name: str, points: pl.DataFrame) -> None:
    rows = points.select("variable", "level", "partition", "value", "mean", "lower", "upper", "status").iter_rows()
    store.insert("trend_points", ((run, name, *row) for row in rows))
