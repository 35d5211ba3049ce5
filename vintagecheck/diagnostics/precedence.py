"""Dropping a candidate whose rows are already explained by a more specific one."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from vintagecheck.model.check import Candidate, Precedence
from vintagecheck.model.finding import is_graver

MIN_EXPLAINED_SHARE = 0.5
"""The share of a candidate's rows that stronger candidates must cover to hide it."""
MIN_COLUMN_WIDE_SHARE = 0.5
"""A cause that covers this share of the pairs is a fault of the whole column, so it explains added rows too."""


def remove_hidden_candidates(candidates: Iterable[Candidate], pair_count: int) -> list[Candidate]:
    """`candidates` are in the order of precedence. One is never hidden by a milder one, or by one about other rows."""
    visible: list[Candidate] = []
    causes: dict[str | None, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        finding = candidate.finding
        stronger = [
            cause for cause in causes[finding.variable] if not is_graver(finding.severity, cause.finding.severity)
        ]
        if stronger and _is_explained(candidate, stronger, pair_count):
            continue
        visible.append(candidate)
        if finding.cause and finding.variable is not None and candidate.get_new_rows:
            causes[finding.variable].append(candidate)
    return visible


def _is_explained(candidate: Candidate, causes: list[Candidate], pair_count: int) -> bool:
    # Statistics stay in the report, linked to their root cause.
    if candidate.get_new_rows is None or candidate.check.precedence in (Precedence.STRUCTURE, Precedence.STATISTIC):
        return False
    if any(_is_column_wide(cause, pair_count) for cause in causes):
        return True
    rows = candidate.get_new_rows()
    explained_rows = np.concatenate([cause.get_new_rows() for cause in causes if cause.get_new_rows])
    return bool(np.isin(rows, explained_rows).sum() >= MIN_EXPLAINED_SHARE * len(rows))


def _is_column_wide(cause: Candidate, pair_count: int) -> bool:
    finding = cause.finding
    # Missing values leave the others to be judged, and added rows say nothing about the pairs.
    is_about_values = cause.check.precedence != Precedence.MISSING_VALUES and finding.side is None
    return is_about_values and finding.level is None and finding.count >= MIN_COLUMN_WIDE_SHARE * pair_count > 0
