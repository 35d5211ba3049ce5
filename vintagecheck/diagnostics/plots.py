"""The points and quantiles that reports draw, from what measuring kept."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from vintagecheck.diagnostics.root_causes import assign_ids
from vintagecheck.metrics.features import Features, cite_level
from vintagecheck.metrics.level_statistics import QUANTILES
from vintagecheck.model.arrays import NEW
from vintagecheck.model.check import Candidate
from vintagecheck.readers.names import match_names

MAX_PLOTTED_VARIABLES = 1_000
MAX_LEVELS_WITH_ROWS = 8
WORST_ROWS_PER_LEVEL = 3


def build_plot_data(features: Features, candidates: Sequence[Candidate], requested: Sequence[str]) -> dict[str, Any]:
    """For the variables with errors or warnings, and those in `requested`."""
    findings = [candidate.finding for candidate in candidates]
    ids = assign_ids(findings)
    series = {
        key: candidate.series_plot for key, candidate in zip(ids, candidates, strict=True) if candidate.series_plot
    }
    plots: dict[str, Any] = {"series": series} if series else {}
    offending: dict[str | None, set[int]] = defaultdict(set)
    offending |= {name: set() for name in match_names(requested, features.numeric_variables).values()}
    for finding in sorted(findings, key=lambda finding: finding.severity != "error"):
        if finding.severity != "info":
            offending[finding.variable].update(finding.sampled)
    names = [str(name) for name in offending if name in features.variable_indexes][:MAX_PLOTTED_VARIABLES]
    if not names:
        return plots
    keys = features.pairing.get_keys(NEW, features.index.new.paired[features.index.sample])
    return plots | {
        "keys": [" | ".join(key) for key in keys.iter_rows()],
        "quantiles": QUANTILES.tolist(),
        "variables": {name: _build_variable_plot(features, name, offending[name]) for name in names},
    }


def _build_variable_plot(features: Features, name: str, offending: set[int]) -> dict[str, Any]:
    index, summary, statistics = features.variable_indexes[name], features.summaries[name], features.statistics
    largest_level = int(statistics.n[index].argmax())
    worst_levels = np.argsort(-np.nan_to_num(statistics.smape[index]), kind="stable")[:MAX_LEVELS_WITH_ROWS]
    return {
        "old": summary.old.sample,
        "new": summary.new.sample,
        "offending": sorted(offending),
        "level": features.levels[largest_level],
        "quantiles_old": statistics.old.quantiles[index, largest_level],
        "quantiles_new": statistics.new.quantiles[index, largest_level],
        "worst": [
            [example.label, example.level, example.old, example.new]
            for level_index in worst_levels.tolist()
            for example in cite_level(features, index, level_index)["examples"][:WORST_ROWS_PER_LEVEL]
        ],
    }
