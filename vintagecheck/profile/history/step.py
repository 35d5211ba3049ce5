"""Reducing one step, from a release to the next, to a record that holds none of its rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vintagecheck.metrics.features import Features
from vintagecheck.metrics.paired_column import PairedColumn, map_paired_columns
from vintagecheck.metrics.revision_sizes import (
    AGE_BOUNDS,
    MOVE_STATISTICS,
    compute_column_moves,
    compute_move_statistics,
    get_age_groups,
    has_newer_period,
)
from vintagecheck.metrics.series_index import SeriesAxes
from vintagecheck.metrics.step_changes import Change, measure_label_change, measure_number_change, measure_row_change
from vintagecheck.metrics.step_statistics import (
    compute_unpaired_shares,
    count_date_directions,
    get_step_statistics,
    has_same_cells,
)
from vintagecheck.model.arrays import NEW, Floats
from vintagecheck.model.finding import Finding
from vintagecheck.profile.history.model import SHARE_FIELDS, FindingKind, Scope

_MOVE_SHAPE = len(AGE_BOUNDS), len(MOVE_STATISTICS)


@dataclass(frozen=True)
class StepRecord:
    release: str
    identifiers: Sequence[str]
    is_identical: bool
    has_newer_period: bool
    scopes: Sequence[Scope]
    shares: Floats
    """By scope and SHARE_FIELDS."""
    moves: Floats
    """By scope, AGE_BOUNDS and MOVE_STATISTICS. NaN where the scope has no cell of that age."""
    changes: Mapping[str | None, Change]
    """By variable, and for None, of the row count."""
    findings: Mapping[FindingKind, float]
    """What the gate reports on the two releases alone, with the share of the rows that each finding has."""


def record_step(features: Features, axes: SeriesAxes | None, findings: Iterable[Finding]) -> StepRecord:
    numeric_scopes: list[Scope] = [(name, level) for name in features.numeric_variables for level in features.levels]
    with np.errstate(all="ignore"):
        numeric_shares, numeric_moves, number_changes = _measure_numeric_scopes(features, axes)
        labels = [name for name, summary in features.summaries.items() if not summary.is_numeric]
        label_changes = {name: measure_label_change(features, name) for name in labels}
        other_shares = _measure_other_scopes(features)
    other_rows = [[shares.get(field, np.nan) for field in SHARE_FIELDS] for shares in other_shares.values()]
    row_shares: dict[FindingKind, float] = {}
    for finding in findings:
        kind = get_finding_kind(features, finding, NEW)
        row_shares[kind] = max(row_shares.get(kind, 0), compute_row_share(features, finding))
    return StepRecord(
        release=features.new.name,
        identifiers=[column.name for column in features.schema.identifiers],
        is_identical=has_same_cells(features),
        has_newer_period=axes is not None and has_newer_period(features, axes),
        scopes=[*numeric_scopes, *other_shares],
        shares=np.concatenate([numeric_shares, other_rows]),
        moves=np.concatenate([numeric_moves, np.full((len(other_rows), *_MOVE_SHAPE), np.nan)]),
        changes=dict([(None, measure_row_change(features)), *number_changes.items(), *label_changes.items()]),
        findings=row_shares,
    )


def get_finding_kind(features: Features, finding: Finding, side: int) -> FindingKind:
    """The variable goes by its name on `side`. Columns of one vintage that differ only in digits are one kind."""
    name = finding.variable or ""
    name = features.variables[name].get_name(side) if name in features.variables else re.sub(r"\d+", "#", name)
    return FindingKind(
        name, finding.level or "", finding.check, finding.cause or "", finding.side or "", finding.severity
    )


def compute_row_share(features: Features, finding: Finding) -> float:
    return finding.count / max(features.old.height, 1)


def _measure_numeric_scopes(features: Features, axes: SeriesAxes | None) -> tuple[Floats, Floats, dict[str, Change]]:
    counts, level_count = features.statistics.n, len(features.levels)
    groups, group_count = get_age_groups(features, axes), level_count * len(AGE_BOUNDS)
    fields = dict(vars(get_step_statistics(features)))
    fields |= {name: np.where(counts > 0, 0.0, np.nan) for name in ("zeroed_share", "risen_share", "fallen_share")}
    has_cells = (np.bincount(groups, minlength=group_count) > 0).reshape(level_count, -1, 1)
    moves = np.where(has_cells & (counts > 0)[..., None, None], np.zeros(_MOVE_SHAPE), np.nan)

    def measure_column(column: PairedColumn) -> list[tuple[str, Change]]:
        """Fill the variable's rows of `moves` and `fields`."""
        row, column_groups = column.variable_index, groups[column.positions]
        with np.errstate(all="ignore"):
            statistics = compute_move_statistics(compute_column_moves(column), column_groups, group_count)
            change = measure_number_change(features, column.name, column)
        moves[row] = statistics.reshape(level_count, *_MOVE_SHAPE)
        for name, is_counted in (
            ("zeroed_share", (column.new == 0) & (column.old != 0)),
            ("risen_share", column.new > column.old),
            ("fallen_share", column.new < column.old),
        ):
            with np.errstate(invalid="ignore"):
                fields[name][row] = np.diff(np.searchsorted(np.flatnonzero(is_counted), column.level_bounds))
                fields[name][row] /= counts[row]
        return [(column.name, change)]

    changes = {name: measure_number_change(features, name, None) for name in features.numeric_variables}
    changes.update(map_paired_columns(features, np.ones(len(counts), bool), measure_column))
    shares = np.stack([fields.get(name, np.full(counts.shape, np.nan)) for name in SHARE_FIELDS], axis=-1)
    return shares.reshape(-1, len(SHARE_FIELDS)), moves.reshape(-1, *_MOVE_SHAPE), changes


def _measure_other_scopes(features: Features) -> dict[Scope, dict[str, float]]:
    """The rows of each level, and the variables that are not numeric."""
    shares: dict[Scope, dict[str, float]] = {
        (None, level): {"lost_share": lost, "added_share": added}
        for level, lost, added in zip(features.levels, *compute_unpaired_shares(features), strict=True)
    }
    pair_count = len(features.index)
    for name, summary in features.summaries.items():
        if pair_count and summary.is_comparable and not summary.is_numeric:
            shares[name, None] = {"changed_share": summary.changed_count / pair_count}
            if summary.old.kind == "date":
                risen, fallen = count_date_directions(features, name) if summary.changed_count else (0, 0)
                shares[name, None] |= {"risen_share": risen / pair_count, "fallen_share": fallen / pair_count}
    return shares
