"""The wider limits of rows whose old values a crosswalk estimated by splitting another row."""

from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.model.arrays import Floats, Ints, Mask
from vintagecheck.model.check import Candidate
from vintagecheck.pairing.reshaping.crosswalk import CarriedRows
from vintagecheck.pairing.reshaping.view import find_view


@dataclass(frozen=True)
class SplitParameters:
    max_row_factor: float = 5  # One weight serves all variables, and a subgroup is spread far less evenly.
    max_total_change: float = 0.25  # The total over the parts of a split is no estimate.
    max_tiny_count: int = 20  # A smaller difference in a count is within any limit.


PARAMETERS = SplitParameters()


@suppression_rule(
    "split_estimate",
    "A finding only about rows that `--crosswalk` split, where each is within 5 times its estimate and their total "
    "is within 25%.",
)
def explain_split_estimate(candidate: Candidate, comparison: Comparison) -> str | None:
    view, name = find_view(comparison.old, CarriedRows), candidate.finding.variable
    if view is None or not view.is_estimate.any() or name not in comparison.variable_indexes:
        return None
    if candidate.finding.side or candidate.finding.parent_level or candidate.get_new_rows is None:
        return None
    index = comparison.index
    rows = index.old.paired[np.isin(index.new.paired, candidate.get_new_rows())]
    if len(rows) == 0 or rows.max() >= len(view.is_estimate) or not view.is_estimate[rows].all():
        return None
    old = comparison.get_columns(name)[0].to_floats()
    new = np.full(len(old), np.nan)
    new[index.old.paired] = comparison.get_paired_values(name)[1]
    slack = PARAMETERS.max_tiny_count * comparison.summaries[name].is_integer
    is_additive = view.methods.by_column.get(comparison.variables[name].old_name) == "sum"
    if is_additive and not _keeps_totals(view, rows, old, new, slack):
        return None
    # Equal shares say nothing about the size of a part, so then only the total is tested.
    is_unweighted = np.isin(rows, view.links.targets.ids[view.links.is_unweighted]) & is_additive
    is_within_limit = _flag_within_factor(old[rows], new[rows], slack) | (is_unweighted & np.isfinite(new[rows]))
    return "The old values are estimates from a split." if is_within_limit.all() else None


def _flag_within_factor(old: Floats, new: Floats, slack: float) -> Mask:
    smaller, larger = np.sort(np.abs([old, new]), axis=0)
    return (larger <= PARAMETERS.max_row_factor * smaller) | (np.abs(new - old) <= slack)


def _keeps_totals(view: CarriedRows, rows: Ints, old: Floats, new: Floats, slack: float) -> bool:
    """Test each connected set of splits and merges that holds one of `rows`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links, row_count = view.links, len(view.is_estimate)
    node_count = row_count + view.base.height
    graph = coo_array((links.weights, (links.targets.ids, links.sources + row_count)), shape=(node_count, node_count))
    components = connected_components(graph, directed=False)[1][:row_count]
    changes = np.nan_to_num(new - old)[:row_count]
    gaps, totals = (np.bincount(components, values) for values in (changes, np.nan_to_num(np.abs(old[:row_count]))))
    return bool((np.abs(gaps) <= np.maximum(PARAMETERS.max_total_change * totals, slack))[components[rows]].all())
