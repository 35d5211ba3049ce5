"""The status of each measure of each bucket of `reconcile`."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from vintagecheck.model.finding import Finding
from vintagecheck.model.outcome import IS_ROW_VALUE
from vintagecheck.readers.names import normalize_name

MISMATCHES = "mismatches"
"""With --key, the measure that fails for a bucket whose rows have errors although its count and sums agree."""


def assign_statuses(deltas: pl.DataFrame, findings: Sequence[Finding], has_key: bool) -> pl.DataFrame:
    """Replace the column `differs` with `status`. Every bucket that has an error gets a failed measure."""
    measures = {normalize_name(name): name for name in deltas["variable"].unique()}
    failed: set[tuple[str, str | None]] = set()
    other_errors: Counter[str | None] = Counter()
    for finding in findings:
        if finding.severity != "error":
            continue
        if finding.check == "bucket_delta":
            failed.add((str(finding.variable), finding.level))
        elif finding.check == "no_time":
            failed.update((measure, finding.level) for measure in measures.values())
        elif finding.check == "bad_cells" and (name := measures.get(normalize_name(f"sum:{finding.variable}"))):
            failed.update((name, level) for level in deltas["level"])
        else:
            other_errors[finding.level] += max(finding.count, 1)
    locations = deltas.select("variable", "level").rows()
    # An error that belongs to no bucket leaves every bucket unverified.
    error_counts = pl.Series([other_errors[level] + other_errors[None] for _, level in locations], dtype=pl.Float64)
    is_failed = pl.Series([location in failed for location in locations], dtype=pl.Boolean)
    if not has_key:
        is_failed |= error_counts > 0
    metrics = deltas.drop("differs").with_columns(
        status=pl.when(is_failed).then(pl.lit("fail")).otherwise(pl.lit("pass"))
    )
    mismatches = metrics.with_columns(
        pl.lit(False).alias(IS_ROW_VALUE), source=0.0, target=error_counts, delta=error_counts
    ).filter(pl.col("delta") > 0, (pl.col("status") == "pass").all().over("level"), variable="count")
    return pl.concat([metrics, mismatches.with_columns(variable=pl.lit(MISMATCHES), status=pl.lit("fail"))])
