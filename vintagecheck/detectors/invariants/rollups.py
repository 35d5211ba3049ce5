"""Parent rows that equalled the sum of their children in the old vintage, and no longer do."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.screening import flag_large_changes
from vintagecheck.metrics.evidence import MAX_EXAMPLES, Evidence, build_example, collect_rows
from vintagecheck.metrics.parent_sums import (
    DeclaredTotal,
    Edge,
    LevelEdge,
    ParentSums,
    TotalLabel,
    link_parents,
    sum_children,
)
from vintagecheck.metrics.row_values import read_values
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, ThresholdSpec
from vintagecheck.model.formatting import format_count, format_list, format_number, format_percent
from vintagecheck.profile.total_rows import get_total_labels, is_total_label

SUM_TOLERANCE = ThresholdSpec(
    "sum-tolerance", 1e-6, "How far a total may be from its parts, as a share of it, beyond rounding.", high=1
)


@dataclass(frozen=True)
class RollupParameters:
    max_implicit_level_count: int = 12  # More levels without a hierarchy are groups, not nested levels.
    max_level_residual: float = 1e-3  # Screens for variables whose old level totals agree.
    exact_tolerance: float = 1e-11  # Relative; sums that agree to this are exact.
    screening_tolerance: float = 1e-12
    min_total_steps: int = 100  # Inferred totals must sum to this many rounding errors, or they agree by chance.
    min_total_residual: float = 0.005  # An inferred total that is off by less may include unassigned cases.


@detector(
    "rollup",
    "A level added up to its parent level, or rows to their total row, in the old vintage but not in the new one.",
    Precedence.INVARIANT,
    RollupParameters(),
    threshold=SUM_TOLERANCE,
)
def detect_broken_rollups(comparison: Comparison, judge: Judge, parameters: RollupParameters) -> Findings:
    indexes = {level: index for index, level in enumerate(comparison.levels)}
    edges = []
    for parent, child in comparison.pairing.hierarchy.edges:
        if parent in indexes and child in indexes:
            edges.append(LevelEdge(indexes[parent], indexes[child]))
    if not edges and len(indexes) > parameters.max_implicit_level_count:
        yield judge.skip(f"over {parameters.max_implicit_level_count} levels are summed only along a --hierarchy")
    elif not edges:
        edges = [LevelEdge(*pair) for pair in pairwise(range(len(indexes)))]
    for edge in edges:
        yield from _check_level_edge(comparison, judge, parameters, edge)
    for total in get_total_labels(comparison.profile):
        yield from _check_total_rows(comparison, judge, parameters, total)


def _check_level_edge(comparison: Comparison, judge: Judge, parameters: RollupParameters, edge: LevelEdge) -> Findings:
    level_indexes = [edge.parent_index, edge.child_index]
    parent, child = (comparison.levels[index] for index in level_indexes)
    (old_parents, old_children), (new_parents, new_children) = (
        side.total[:, level_indexes].T for side in comparison.statistics.sides
    )
    is_additive = np.abs(old_parents - old_children) <= parameters.max_level_residual * np.abs(old_parents)
    is_additive &= old_parents != 0
    if not is_additive.any():
        yield judge.skip(f"no variable added up to {parent} in the old vintage", level=child)
    # Children that moved between parents leave the level totals equal.
    is_suspect = np.abs(new_parents - new_children) > parameters.screening_tolerance * np.abs(new_parents)
    is_suspect |= flag_large_changes(comparison)
    candidates = []
    for index in np.flatnonzero(is_additive & is_suspect).tolist():
        name = comparison.numeric_variables[index]
        if (results := _check_variable(comparison, judge, parameters, edge, name)) is None:
            yield judge.skip(f"it did not add up to {parent} within rounding in the old vintage", name, child)
        candidates += results or []
    if (is_additive & is_suspect).any() and link_parents(comparison, edge, OLD).parent_indexes is None:
        yield judge.skip(
            f"no key or column names a row's parent at {parent}; only level totals were compared", level=child
        )
    has_unpaired_rows = any(
        np.isin(side.level_ids[side.excluded], level_indexes).any() for side in comparison.index.sides
    )
    yield from _merge_candidates(judge, candidates, int(is_additive.sum())) if has_unpaired_rows else candidates


def _check_total_rows(
    comparison: Comparison, judge: Judge, parameters: RollupParameters, total: TotalLabel
) -> Findings:
    results = comparison.map_variables(
        lambda name: [_check_variable(comparison, judge, parameters, total, name)], comparison.numeric_variables
    )
    additive = [candidates for candidates in results if candidates is not None]
    if not additive and is_total_label(total.label):
        yield judge.skip(f"no variable added up to the total rows of {total.column} in the old vintage")
    candidates = [candidate for candidates in additive for candidate in candidates]
    has_unpaired_rows = any(len(side.excluded) for side in comparison.index.sides)
    yield from _merge_candidates(judge, candidates, len(additive)) if has_unpaired_rows else candidates


def _merge_candidates(judge: Judge, candidates: list[Candidate], additive_count: int) -> Iterator[Candidate]:
    """Lost or added rows break most variables at once, which is one finding."""
    errors = [candidate.finding for candidate in candidates if candidate.finding.severity == "error"]
    if len(errors) <= max(1, additive_count / 2):
        yield from candidates
        return
    first, variables = errors[0], tuple(str(candidate.finding.variable) for candidate in candidates)
    subject = (
        f"{first.level} no longer adds up to {first.parent_level}"
        if first.level
        else "Rows no longer add up to their totals"
    )
    yield judge.finding(
        f"{subject} in {len(variables):,} variables ({format_list(variables)}): "
        "rows were lost or added there, and the totals were not rebuilt.",
        level=first.level,
        cause="broken_rollup",
        related=variables,
        **{name: getattr(first, name) for name in ("detail", "count", "examples", "rows", "parent_level")},
    )


def _sum_variable(comparison: Comparison, edge: Edge, name: str, side: int, by_parent: bool) -> ParentSums:
    """Between levels a missing value counts as zero. Under a total row it leaves that total unchecked."""
    values, links = read_values(comparison, name, side), link_parents(comparison, edge, side)
    if isinstance(edge, LevelEdge):
        return sum_children(np.nan_to_num(values, posinf=0, neginf=0), links, by_parent)
    sums = sum_children(values, links)
    sums.child_sums[(sums.child_counts == 0) | np.isinf(sums.residuals)] = np.nan
    return sums


def _check_variable(
    comparison: Comparison, judge: Judge, parameters: RollupParameters, edge: Edge, name: str
) -> list[Candidate] | None:
    """None if `name` did not add up along `edge` in the old vintage."""
    summary, is_level_edge = comparison.summaries[name], isinstance(edge, LevelEdge)
    resolution = max(side.resolution for side in summary.sides)
    for by_parent in (True, False) if is_level_edge else (True,):
        old = _sum_variable(comparison, edge, name, OLD, by_parent)
        if not (old.residuals > old.compute_rounding_errors(resolution)).any():
            break
    else:
        return None
    # Integers that added up exactly are counts. Any other variable may be off by its rounding.
    is_count = summary.is_integer and not (old.residuals > parameters.exact_tolerance * np.abs(old.totals)).any()
    verified_sum = np.abs(old.totals[np.isfinite(old.residuals)]).sum()
    if not is_level_edge and verified_sum <= parameters.min_total_steps * resolution:
        return None
    new = _sum_variable(comparison, edge, name, NEW, by_parent)
    parent, child = (
        (comparison.levels[edge.parent_index], comparison.levels[edge.child_index])
        if isinstance(edge, LevelEdge)
        else (None, None)
    )
    rounding = 0 if is_count else new.compute_rounding_errors(resolution)
    broken = np.flatnonzero(new.residuals > np.maximum(rounding, judge.limit(name, child) * np.abs(new.totals)))
    if len(broken) == 0:
        return []
    broken = broken[np.argsort(-new.residuals[broken], kind="stable")]
    share = float((new.residuals / np.maximum(np.abs(new.totals), np.abs(new.child_sums)))[broken].max())
    is_defect = isinstance(edge, LevelEdge | DeclaredTotal) or share > parameters.min_total_residual
    subject = (
        f"{name} added up to the total rows of {edge.column}"
        if isinstance(edge, TotalLabel)
        else f"{name} at {child} added up to {parent}"
    )
    scope = f" under {format_count(len(broken), 'parent')}" if len(new.rows) else ""
    return [
        judge.finding(
            f"{subject} and no longer does{scope} (off by up to {format_percent(share)}).",
            name,
            child,
            value=share,
            severity="error" if is_defect else "warning",
            cause="broken_rollup" if is_defect else None,
            parent_level=parent,
            **_cite_parents(comparison, new, broken),
        )
    ]


def _cite_parents(comparison: Comparison, sums: ParentSums, broken: Ints) -> Evidence:
    """Each example has its children's sum as `old`, and its own value as `new`."""
    totals, child_sums = sums.totals[broken], sums.child_sums[broken]
    amounts = f"total is {format_number(totals[0])}, and its parts add up to {format_number(child_sums[0])}."
    if len(sums.rows) == 0:
        return {"count": int(sums.child_counts[broken].sum()), "detail": f"The {amounts}"}
    rows = sums.rows[broken]
    cells = zip(*(values[:MAX_EXAMPLES].tolist() for values in (rows, child_sums, totals)), strict=True)
    examples = tuple(build_example(comparison, NEW, *example) for example in cells)
    return {
        "count": len(rows),
        "examples": examples,
        "detail": f"Under {examples[0].label} the {amounts}",
        "rows": lambda: collect_rows(comparison, NEW, rows, pl.Series(child_sums), pl.Series(totals)),
    }
