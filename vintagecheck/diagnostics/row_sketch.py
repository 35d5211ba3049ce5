"""A digest of a finding's rows, by which an acceptance recognizes the same rows with the same values."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from vintagecheck.diagnostics.root_causes import MARK_LENGTH, assign_ids
from vintagecheck.model.finding import Finding
from vintagecheck.model.outcome import ROW_DIGESTS
from vintagecheck.readers.column import to_text

MAX_ROW_DIGEST_COUNT = 20
"""Up to this many rows get a digest each, so that an acceptance outlasts the repair of some of them."""


def get_sketch_key(finding_id: str) -> str:
    """The key of a finding's sketch in `Outcome.sketches`, whose other keys are variables."""
    return f"finding:{finding_id}"


def sketch_findings(findings: Sequence[Finding], describe: Callable[[Finding], pl.DataFrame | None]) -> dict[str, Any]:
    """Sketch each error and warning. `describe` gives the rows that must recur, in any order, or None."""
    return {
        get_sketch_key(finding_id): _compute_row_sketch(rows)
        for finding, finding_id in zip(findings, assign_ids(findings), strict=True)
        if finding.severity != "info" and (rows := describe(finding)) is not None
    }


def describe_cells(finding: Finding) -> pl.DataFrame | None:
    """The keys and new values of a finding's rows. The baseline's hash already fixes their old values."""
    if finding.rows is None:
        return None
    rows = finding.rows()
    return rows.keys if rows.new is None else rows.keys.with_columns(new=to_text(rows.new))


def _compute_row_sketch(rows: pl.DataFrame) -> dict[str, Any]:
    text = rows.cast(pl.String).sort(rows.columns).write_csv(include_header=False)
    sketch: dict[str, Any] = {"digest": _compute_digest(text)}
    if rows.height <= MAX_ROW_DIGEST_COUNT:
        sketch[ROW_DIGESTS] = sorted(_compute_digest(repr(row)) for row in rows.cast(pl.String).iter_rows())
    return sketch


def _compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:MARK_LENGTH]


def is_same_rows(accepted: dict[str, Any], current: dict[str, Any]) -> bool:
    """Whether the current rows are the accepted ones, or some of them."""
    is_subset = ROW_DIGESTS in current and set(current[ROW_DIGESTS]) <= set(accepted.get(ROW_DIGESTS, ()))
    return is_subset or accepted["digest"] == current["digest"]
