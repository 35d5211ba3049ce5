"""What the detectors of paired series share: their screen, and the evidence that they cite."""

from collections.abc import Callable, Iterable

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.detectors.series.plots import build_series_plot, format_series_name, get_series_axes
from vintagecheck.metrics.evidence import MAX_LISTED_LABELS, Evidence, cite_pairs
from vintagecheck.metrics.paired_series import PairedSeries, read_paired_series
from vintagecheck.metrics.series_index import SeriesAxes
from vintagecheck.model.arrays import Floats, Mask
from vintagecheck.model.check import Candidate
from vintagecheck.model.formatting import format_list
from vintagecheck.profile.roles import get_roles

MAX_PLOTTED_PERIODS = 400


def map_paired_series(
    comparison: Comparison,
    is_flagged: Mask,
    select_pairs: Callable[[SeriesAxes, Floats, Floats], Mask],
    examine: Callable[[PairedSeries], Iterable[Candidate]],
) -> list[Candidate]:
    """For each flagged measure, examine the series in which `select_pairs(axes, old, new)` selects a pair."""
    axes, roles = get_series_axes(comparison), get_roles(comparison.profile)
    if axes is None:
        return []

    def examine_variable(name: str) -> Iterable[Candidate]:
        is_selected = select_pairs(axes, *comparison.get_paired_values(name))
        return examine(read_paired_series(comparison, axes, name, is_selected)) if is_selected.any() else ()

    names = (comparison.numeric_variables[index] for index in np.flatnonzero(is_flagged).tolist())
    return comparison.map_variables(examine_variable, [name for name in names if roles[name] == "measure"])


def cite_series(comparison: Comparison, series: PairedSeries, is_cited: Mask) -> Evidence:
    """Cite the flagged pairs, name their series in `detail`, and plot the one with the largest change."""
    cited = np.flatnonzero(is_cited)
    changes = np.abs(series.new[cited] - series.old[cited])
    rows = comparison.index.new.paired[series.positions[cited]]
    first_rows = rows[np.unique(series.series_ids[cited], return_index=True)[1]]
    names = [format_series_name(comparison, row) for row in first_rows[:MAX_LISTED_LABELS].tolist()]
    worst = int(cited[changes.argmax()])
    span = series.get_span(int(series.series_ids[worst]))
    span = slice(max(span.start, worst - MAX_PLOTTED_PERIODS // 2), min(span.stop, worst + MAX_PLOTTED_PERIODS // 2))
    labels = [series.index.period_labels[rank] for rank in series.period_ranks[span].tolist()]
    name = format_series_name(comparison, int(rows[changes.argmax()])) or series.name
    ranks = series.period_ranks[cited]
    periods = " to ".join(dict.fromkeys(series.index.period_labels[int(rank)] for rank in (ranks.min(), ranks.max())))
    listed = format_list([f"({label})" for label in names], MAX_LISTED_LABELS, len(first_rows))
    return cite_pairs(comparison, series.name, series.positions[cited], changes) | {
        "detail": f"Series {listed}, in {periods}." if names[0] else f"In {periods}.",
        "series_plot": build_series_plot(name, labels, series.old[span], series.new[span]),
    }
