"""The differences between the two sides of a load, by bucket."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from vintagecheck.metrics.loads.aggregates import Aggregated
from vintagecheck.metrics.loads.buckets import TimeBucketSpec
from vintagecheck.metrics.loads.tolerance import Tolerance
from vintagecheck.model.arrays import Floats
from vintagecheck.model.outcome import IS_ROW_VALUE

BUCKET_UTC_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
BASE_ERROR_EPSILONS = 4
ERROR_EPSILONS_PER_ROW = 0.25
"""With the base, bounds what the order of addition changes in a float sum, relative to the sum of magnitudes."""


def compute_bucket_deltas(
    sides: Sequence[Aggregated], sums: list[str], spec: TimeBucketSpec, tolerance: Tolerance, stored_buckets: list[str]
) -> pl.DataFrame:
    """A row for each measure and bucket. `stored_buckets` are those that earlier runs checked."""
    buckets = _list_buckets(sides, spec, stored_buckets)
    source, target = (
        buckets.join(side.frame, on="bucket", how="left", nulls_equal=True, maintain_order="left") for side in sides
    )
    labels = buckets.select(
        level=spec.format_label(pl.col("bucket")),
        bucket_utc=pl.col("bucket").dt.to_string(BUCKET_UTC_FORMAT),
        partial=spec.is_partial(pl.col("bucket")),
    )
    is_one_sided = (source["count"].is_null() != target["count"].is_null()).to_numpy()
    has_one_row = ((source["count"] == 1) | (target["count"] == 1)).fill_null(False)
    parts = []
    for name in ["count", *(f"sum:{column}" for column in dict.fromkeys(sums))]:
        old, new = (side[name].fill_null(0).cast(pl.Float64) for side in (source, target))
        delta, rounding_error = _compute_delta(source, target, name)
        differs = tolerance.is_exceeded(delta, old.to_numpy(), rounding_error) | (is_one_sided & (name == "count"))
        columns = {
            "variable": pl.Series([name] * buckets.height, dtype=pl.String),
            **labels.to_dict(),
            "source": old,
            "target": new,
            "delta": np.where(np.abs(delta) <= rounding_error, 0, delta),
            "differs": differs,
            IS_ROW_VALUE: has_one_row & (name != "count"),
        }
        parts.append(pl.DataFrame(columns))
    return pl.concat(parts)


def _list_buckets(sides: Sequence[Aggregated], spec: TimeBucketSpec, stored_buckets: list[str]) -> pl.DataFrame:
    """The buckets with rows, and the stored ones in their range, which a repair may have emptied on both sides."""
    filled, bucket = pl.concat([side.frame["bucket"] for side in sides]), pl.col("bucket")
    stored = (
        pl.Series("bucket", stored_buckets, pl.String).str.to_datetime(BUCKET_UTC_FORMAT, time_unit="us").to_frame()
    )
    span = replace(spec, start=spec.start or filled.min(), stop=spec.stop or filled.max())  # type: ignore[arg-type]
    stored = stored.filter(span.is_inside(bucket) & (len(filled) > 0), spec.to_bucket_start(bucket) == bucket)
    return pl.concat([filled, stored["bucket"]]).unique().sort().to_frame()


def _compute_delta(source: pl.DataFrame, target: pl.DataFrame, name: str) -> tuple[Floats, Floats | float]:
    """The measure in `target` minus that in `source`, and a bound on its rounding error."""
    old, new = source[name].fill_null(0), target[name].fill_null(0)
    if old.dtype.is_integer() and new.dtype.is_integer():
        return (new.cast(pl.Int128) - old.cast(pl.Int128)).cast(pl.Float64).to_numpy(), 0
    magnitudes = source[name.replace("sum:", "size:", 1)].fill_null(0).cast(pl.Float64).to_numpy()
    epsilons = BASE_ERROR_EPSILONS + ERROR_EPSILONS_PER_ROW * source["count"].fill_null(0).to_numpy()
    return (new.cast(pl.Float64) - old.cast(pl.Float64)).to_numpy(), np.finfo(float).eps * magnitudes * epsilons
