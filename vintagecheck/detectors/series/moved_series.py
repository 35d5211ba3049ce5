"""A series whose values are intact, but shifted by a period, exchanged with another's, or multiplied."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.series.revisions import cite_series, map_paired_series
from vintagecheck.metrics.paired_series import PairedSeries, flag_early_pairs
from vintagecheck.metrics.series_index import SeriesAxes
from vintagecheck.model.arrays import Floats, Ints, Mask
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count
from vintagecheck.numerics.ratios import format_factor

MAX_FRACTIONAL_FOLD = 2  # Beyond it, only whole factors and their inverses are round.


@dataclass(frozen=True)
class MovedSeriesParameters:
    max_changed_share: float = 0.6  # Screens: an exact match needs pairs that were not revised...
    min_jump_count: int = 3  # ...or stands out from the revisions.
    min_matched_share: float = 0.6  # Of a series' changed values. Its latest ones may have been revised as well.
    min_distinct_count: int = 5  # Distinct changes. Small counts, counters and constants match by chance.
    factor_step: float = 0.25  # A factor or its inverse is a multiple of this. A rebasing takes any value.
    max_factor_chance: float = 0.01  # That any of the changed series lands on such a factor within its rounding.
    float_tolerance: float = 1e-9


@detector(
    "moved_series",
    "A series keeps its old values exactly, but one period earlier or later, under another series' key, "
    "or times a round factor.",
    Precedence.SERIES,
    MovedSeriesParameters(),
)
def detect_moved_series(comparison: Comparison, judge: Judge, parameters: MovedSeriesParameters) -> Findings:
    statistics = comparison.statistics
    changed, pair_counts = statistics.changed.sum(axis=1), statistics.n.sum(axis=1)
    is_flagged = (changed <= parameters.max_changed_share * pair_counts) | (
        np.nansum(statistics.jump_count + statistics.tail_share * statistics.n, axis=1) >= parameters.min_jump_count
    )
    examine = partial(_examine_series, comparison, judge, parameters)
    is_flagged &= changed >= parameters.min_distinct_count

    def select_early_changes(axes: SeriesAxes, old: Floats, new: Floats) -> Mask:
        return ((new > old) | (new < old)) & flag_early_pairs(comparison, axes)

    return map_paired_series(comparison, is_flagged, select_early_changes, examine)


def _examine_series(
    comparison: Comparison, judge: Judge, parameters: MovedSeriesParameters, series: PairedSeries
) -> Iterator[Candidate]:
    def report(is_cited: Mask, predicate: str, cause: str, factor: float | None = None) -> Candidate:
        extent = format_count(len(np.unique(series.series_ids[is_cited])), "series", "series")
        summary = f"{series.name} {predicate} in {extent}, {format_count(int(is_cited.sum()), 'row')} in all."
        evidence = cite_series(comparison, series, is_cited)
        return judge.finding(summary, series.name, value=factor, cause=cause, factor=factor, is_exact=True, **evidence)

    if len(series.old) == 0:
        return
    old, new, is_linked = series.old, series.new, series.is_linked
    for direction, is_equal in (
        ("later", np.append(False, is_linked & (new[1:] == old[:-1]))),
        ("earlier", np.append(is_linked & (new[:-1] == old[1:]), False)),
    ):
        is_cited = _flag_matched_series(series, is_equal, parameters)
        if is_cited.any() and not _is_rebuilt(comparison, series, int(is_cited.sum()), parameters):
            yield report(is_cited, f"has its old values one period {direction}", "series_shifted")
    is_rewritten = series.count_by_series(series.is_changed) > series.count_by_series(old != 0) / 2
    is_eligible = is_rewritten[series.series_ids] & series.is_changed
    if (is_cited := _flag_exchanged_series(series, is_eligible, parameters)).any():
        yield report(is_cited, "has another series' old values", "series_exchanged")
    for factor, is_cited in _find_round_factors(series, is_eligible, parameters):
        yield report(is_cited, f"is exactly {format_factor(factor)} its old value", "scaled", factor)


def _is_rebuilt(
    comparison: Comparison, series: PairedSeries, cited_count: int, parameters: MovedSeriesParameters
) -> bool:
    """Whether most other pairs changed too. A new lag in a formula then shifts a reference series exactly."""
    statistics, index = comparison.statistics, comparison.variable_indexes[series.name]
    other_count, changed_count = (
        float(counts[index].sum()) - cited_count for counts in (statistics.n, statistics.changed)
    )
    return changed_count > max(parameters.max_changed_share * other_count, cited_count)


def _flag_matched_series(series: PairedSeries, is_match: Mask, parameters: MovedSeriesParameters) -> Mask:
    """Flag the changed pairs of the series in which most of them, with enough distinct changes, are in `is_match`."""
    is_match = is_match & series.is_changed
    counts = series.count_by_series(is_match)
    is_common = counts >= np.maximum(
        parameters.min_matched_share * series.count_by_series(series.is_changed), parameters.min_distinct_count
    )
    if not is_common.any():
        return np.zeros(len(is_match), bool)
    is_match &= is_common[series.series_ids]
    changes = pl.Series((series.new - series.old)[is_match]).round_sig_figs(6)
    distinct = pl.DataFrame({"series": series.series_ids[is_match], "change": changes}).unique()
    is_common &= np.bincount(distinct["series"].to_numpy(), minlength=len(counts)) >= parameters.min_distinct_count
    return is_common[series.series_ids] & series.is_changed


def _flag_exchanged_series(series: PairedSeries, is_eligible: Mask, parameters: MovedSeriesParameters) -> Mask:
    """Match each series with the one whose old value it has in its period of largest magnitude."""
    cells = np.flatnonzero(is_eligible)
    is_match = np.zeros(len(is_eligible), bool)
    probes = _find_largest_cells(series, cells, np.abs(series.new[cells]))
    sources = cells[np.isin(series.old[cells], series.new[probes])] if len(probes) > 1 else probes[:0]
    if len(sources) == 0:
        return is_match
    source_by_cell = {(series.period_ranks[cell], series.old[cell]): series.series_ids[cell] for cell in sources}
    source_ids = np.full(series.index.series_count, -1)
    source_ids[series.series_ids[probes]] = [
        source_by_cell.get((series.period_ranks[cell], series.new[cell]), -1) for cell in probes
    ]
    cells = cells[source_ids[series.series_ids[cells]] >= 0]
    keys = series.series_ids * series.index.period_count + series.period_ranks
    source_keys = source_ids[series.series_ids[cells]] * series.index.period_count + series.period_ranks[cells]
    partners = np.searchsorted(keys, source_keys).clip(max=len(keys) - 1)
    is_match[cells] = (keys[partners] == source_keys) & (series.old[partners] == series.new[cells])
    return _flag_matched_series(series, is_match, parameters)


def _find_largest_cells(series: PairedSeries, cells: Ints, scores: Floats) -> Ints:
    """Return, for each series among the ascending `cells`, the one with the highest score in its older half."""
    series_ids = series.series_ids[cells]
    starts = np.flatnonzero(np.diff(series_ids, prepend=-1))
    if len(starts) == 0:
        return cells
    lengths = np.diff(starts, append=len(cells))
    scores = np.where(np.arange(len(cells)) <= np.repeat(starts + lengths // 2, lengths), scores, -1)
    best = np.flatnonzero(scores == np.repeat(np.maximum.reduceat(scores, starts), lengths))
    return cells[best[np.diff(series_ids[best], prepend=-1) > 0]]


def _find_round_factors(
    series: PairedSeries, is_eligible: Mask, parameters: MovedSeriesParameters
) -> Iterator[tuple[float, Mask]]:
    cells = np.flatnonzero(is_eligible & (series.old * series.new > 0))
    probes = _find_largest_cells(series, cells, np.abs(series.old[cells]))
    old, new = np.abs(series.old[probes]), np.abs(series.new[probes])
    factors, spacings = _round_factors(new / old, parameters.factor_step)
    errors = _compute_rounding_errors(series, factors, new, parameters) / new
    is_round = (factors != 1) & (np.abs(old * factors / new - 1) <= errors)
    # Every other rewritten series is a rebasing that might have landed on a round factor.
    is_round &= 2 * errors / spacings * (1 + (~is_round).sum()) <= parameters.max_factor_chance
    for factor in np.unique(factors[is_round]).tolist():
        is_member = np.zeros(series.index.series_count, bool)
        is_member[series.series_ids[probes[is_round & (factors == factor)]]] = True
        is_match = np.abs(series.old * factor - series.new) <= _compute_rounding_errors(
            series, factor, series.new, parameters
        )
        if (is_cited := _flag_matched_series(series, is_match & is_member[series.series_ids], parameters)).any():
            yield factor, is_cited


def _round_factors(ratios: Floats, step: float) -> tuple[Floats, Floats]:
    """Return the nearest round factors, and the relative distance between round factors there."""
    folds = np.maximum(ratios, 1 / ratios)
    whole_folds = np.rint(folds)
    whole = np.where(ratios > 1, whole_folds, 1 / whole_folds)
    fractional = np.maximum(np.rint(ratios / step), 1) * step
    is_whole = (np.abs(np.log(whole / ratios)) <= np.abs(np.log(fractional / ratios))) | (folds > MAX_FRACTIONAL_FOLD)
    return np.where(is_whole, whole, fractional), np.where(is_whole, 1 / whole_folds, step / fractional)


def _compute_rounding_errors(
    series: PairedSeries, factors: Floats | float, new: Floats, parameters: MovedSeriesParameters
) -> Floats:
    """A whole factor of rounded values is exact, and any other one is rounded again."""
    is_whole = np.mod(factors, 1) == 0
    return np.where(is_whole, 0, series.resolution / 2) + parameters.float_tolerance * np.abs(new)
