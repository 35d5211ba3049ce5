"""Rows and values that come and go in far greater numbers than in earlier releases."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.history.usual import MIN_LONG_HISTORY, get_usual_values, has_written_limit, with_history
from vintagecheck.detectors.rows.rolling_window import flag_expired_rows
from vintagecheck.detectors.rows.unpaired_rows import DEFAULT_LOST_SHARE
from vintagecheck.metrics.evidence import cite_pairs, cite_rows, format_example_labels
from vintagecheck.metrics.step_statistics import compute_unpaired_shares, get_step_statistics
from vintagecheck.model.arrays import NEW, OLD
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count, format_percent
from vintagecheck.profile.history.model import History


@dataclass(frozen=True)
class ChurnParameters:
    margin: float = 5.0
    """The multiple of the usual share that is unusual. Churn comes in bursts, so it is wider than that of revisions."""
    min_count: int = 10
    """Fewer rows or cells may be withdrawn in any table."""
    min_share: float = 0.01
    """Of a level's rows, or of a variable's values there."""
    min_added_share: float = 0.25
    """A smaller backfill is no news."""


@detector(
    "unusual_churn",
    "With history: far more rows or values were lost than in earlier releases. A warning for far more added rows.",
    Precedence.INVARIANT,
    ChurnParameters(),
)
@with_history
def detect_unusual_churn(
    comparison: Comparison, history: History, judge: Judge, parameters: ChurnParameters
) -> Findings:
    yield from _find_row_churn(comparison, history, judge, parameters)
    shares, usual = get_step_statistics(comparison).nulled_share, get_usual_values(comparison, "nulled_share")
    for row, level_index in np.argwhere(shares > np.maximum(parameters.min_share, parameters.margin * usual)).tolist():
        name, level = comparison.numeric_variables[row], comparison.levels[level_index]
        start, stop = comparison.index.bounds[level_index : level_index + 2]
        old, new = (values[start:stop] for values in comparison.get_paired_values(name))
        positions = np.flatnonzero(np.isfinite(old) & np.isnan(new)) + start
        if len(positions) >= parameters.min_count and not has_written_limit(judge, "nulls", "null-rise", name, level):
            evidence = cite_pairs(comparison, name, positions)
            change = f"{format_count(len(positions), 'value')} of {name}{_format_level(level)} went missing"
            summary = _format_summary(change, shares[row, level_index], usual[row, level_index], history)
            detail = format_example_labels(evidence)
            grade = _get_grade(history.step_count >= MIN_LONG_HISTORY, "values_missing")
            yield judge.finding(summary, name, level, detail=detail, **grade, **evidence)


def _find_row_churn(
    comparison: Comparison, history: History, judge: Judge, parameters: ChurnParameters
) -> Iterator[Candidate]:
    lost_shares, added_shares = compute_unpaired_shares(comparison)
    scopes = [(None, level) for level in comparison.levels]
    for side, verb, shares, min_share in (
        (OLD, "lost", lost_shares, parameters.min_share),
        (NEW, "added", added_shares, parameters.min_added_share),
    ):
        usual, side_rows = history.get_values(f"{verb}_share", scopes), comparison.index.sides[side]
        for level_index in np.flatnonzero(shares > np.maximum(min_share, parameters.margin * usual)).tolist():
            level = comparison.levels[level_index]
            rows = side_rows.unpaired[~flag_expired_rows(comparison)] if side == OLD else side_rows.unpaired
            rows = rows[side_rows.level_ids[rows] == level_index]
            if len(rows) < parameters.min_count or (
                side == OLD and _has_other_limit(judge, level, shares[level_index])
            ):
                continue
            # Rows that were replaced by as many others had their keys respelled.
            is_net_loss = side == OLD and lost_shares[level_index] - added_shares[level_index] > min_share
            evidence = cite_rows(comparison, side, rows)
            change = f"{format_count(len(rows), 'row')}{_format_level(level)} were {verb}"
            yield judge.finding(
                _format_summary(change, shares[level_index], usual[level_index], history),
                level=level,
                value=shares[level_index],
                **_get_grade(is_net_loss and history.step_count >= MIN_LONG_HISTORY, "rows_lost"),
                detail=format_example_labels(evidence),
                **evidence,
            )


def _has_other_limit(judge: Judge, level: str | None, lost_share: float) -> bool:
    """Whether `unpaired_rows` judges the loss: by a limit that the user wrote, or as beyond its default."""
    return lost_share > DEFAULT_LOST_SHARE or has_written_limit(judge, "unpaired_rows", "lost-rows", None, level)


def _get_grade(is_broken: bool, cause: str) -> dict[str, Any]:
    return {"severity": "error", "cause": cause} if is_broken else {"severity": "warning"}


def _format_level(level: str | None) -> str:
    return "" if level is None else f" at {level}"


def _format_summary(change: str, share: float, usual_share: float, history: History) -> str:
    usual = f"at most {format_percent(usual_share)}" if usual_share else "0%"
    return f"{change} ({format_percent(share)}); the usual share in {history.step_count} earlier releases is {usual}."
