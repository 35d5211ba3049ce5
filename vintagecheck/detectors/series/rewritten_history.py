"""A settled stretch or cell of a series that moved when the rest did not, and no longer fits its neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.series.revisions import cite_series, map_paired_series
from vintagecheck.metrics.paired_series import PairedSeries
from vintagecheck.metrics.series_grid import NOISE_UNITS
from vintagecheck.metrics.series_index import SeriesAxes
from vintagecheck.model.arrays import Floats, Ints, Mask
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count


@dataclass(frozen=True)
class HistoryParameters:
    """Moves and steps are differences of logarithms."""

    min_move: float = 0.1  # Of every value of a stretch.
    max_move_share_beside: float = 0.1  # Of the stretch's median move, for the values on either side of it.
    min_later_count: int = 3  # The latest values of a series are provisional. So many on each side must be unmoved.
    min_series_length: int = 12
    max_other_stretch_count: int = 2  # With more settled stretches that moved, the publisher revises its history.
    min_stretch_length: int = 4  # A shorter one is judged as single cells are.
    min_stretch_roughness_ratio: float = 2  # New over old, of the sum of squared steps in and around the stretch.
    min_stretch_step_multiple: float = 2  # The new step at each end, over the series' median old step.
    min_cell_move: float = 0.7  # A factor of 2.
    min_cell_roughness_ratio: float = 16  # So its steps grew fourfold.
    min_cell_step_multiple: float = 2  # The new step at each end, over the largest old step nearby...
    nearby_step_count: int = 12  # ...which is within this many periods.


@detector(
    "rewritten_history",
    "A settled stretch or cell of a series moved when the rest did not, and fits its neighbours in time worse.",
    Precedence.SINGLE_ROW,
    HistoryParameters(),
)
def detect_rewritten_history(comparison: Comparison, judge: Judge, parameters: HistoryParameters) -> Findings:
    statistics = comparison.statistics
    is_flagged = np.nansum(statistics.jump_count + statistics.tail_share, axis=1) > 0

    def select_moved_pairs(_: SeriesAxes, old: Floats, new: Floats) -> Mask:
        return np.abs(new - old) > parameters.min_move * np.abs(old)

    return map_paired_series(
        comparison, is_flagged, select_moved_pairs, partial(_examine_series, comparison, judge, parameters)
    )


def _examine_series(
    comparison: Comparison, judge: Judge, parameters: HistoryParameters, series: PairedSeries
) -> Iterator[Candidate]:
    # Values near zero or below it move by any ratio, so the floor keeps them from counting as moved.
    floor = 2 * NOISE_UNITS * series.resolution
    old, new = (np.log(np.maximum(values, floor)) for values in (series.old, series.new))
    starts, stops = _find_settled_stretches(series, np.nan_to_num(new - old), parameters)
    if len(starts) > parameters.max_other_stretch_count + 1:
        return
    is_cited = np.zeros(len(old), bool)
    for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
        span = series.get_span(int(series.series_ids[start]))
        stretch = slice(start - span.start, stop - span.start)
        if span.stop - span.start >= parameters.min_series_length and series.old[span].min() >= 0:
            is_cited[start:stop] = _is_misfit(old[span], new[span], stretch, parameters)
    if is_cited.any():
        summary = (
            f"{series.name} moved in {format_count(int(is_cited.sum()), 'settled row')} when the rest of the series "
            "did not, and now fits the periods around them worse."
        )
        yield judge.finding(
            summary, series.name, cause="history_rewritten", **cite_series(comparison, series, is_cited)
        )


def _find_settled_stretches(series: PairedSeries, moves: Floats, parameters: HistoryParameters) -> tuple[Ints, Ints]:
    """Return the bounds of the runs that moved in one direction, and that later periods of their series follow."""
    directions = np.sign(moves) * (np.abs(moves) > parameters.min_move)
    starts = np.flatnonzero(np.append(True, ~series.is_linked | (directions[1:] != directions[:-1]))[: len(moves)])
    stops = np.append(starts[1:], len(moves))[: len(starts)]
    later = stops + parameters.min_later_count - 1
    is_settled = (later < len(moves)) & (series.series_ids.take(later, mode="clip") == series.series_ids[starts])
    is_kept = is_settled & (directions[starts] != 0)
    return starts[is_kept], stops[is_kept]


def _is_misfit(old: Floats, new: Floats, stretch: slice, parameters: HistoryParameters) -> bool:
    """`old` and `new` are the logarithms of one series. Step i leads from value i to value i + 1."""
    moves, old_steps, new_steps = np.abs(new - old), np.abs(np.diff(old)), np.abs(np.diff(new))
    move = float(np.median(moves[stretch]))
    end_steps = [step for step in (stretch.start - 1, stretch.stop - 1) if step >= 0]
    margin = parameters.min_later_count
    beside = np.r_[max(stretch.start - margin, 0) : stretch.start, stretch.stop : stretch.stop + margin]
    around = slice(max(stretch.start - 1, 0), stretch.stop)
    roughness_ratio = np.square(new_steps[around]).sum() / np.square(old_steps[around]).sum()
    if not np.isfinite(move) or moves[beside].max() > parameters.max_move_share_beside * move:
        return False
    if stretch.stop - stretch.start >= parameters.min_stretch_length:
        min_steps = np.maximum(parameters.min_stretch_step_multiple * np.median(old_steps), old_steps[end_steps])
        return bool(
            roughness_ratio >= parameters.min_stretch_roughness_ratio and (new_steps[end_steps] > min_steps).all()
        )
    nearby = old_steps[
        max(stretch.start - parameters.nearby_step_count, 0) : stretch.stop + parameters.nearby_step_count
    ]
    return bool(
        move >= parameters.min_cell_move
        and roughness_ratio >= parameters.min_cell_roughness_ratio
        and new_steps[end_steps].min() >= parameters.min_cell_step_multiple * nearby.max()
    )
