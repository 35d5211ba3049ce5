"""A merged or split row has a name of its own, which differs from the one that a crosswalk copied."""

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.diagnostics.suppression import suppression_rule
from vintagecheck.model.check import Candidate, Precedence
from vintagecheck.pairing.reshaping.crosswalk import CarriedRows
from vintagecheck.pairing.reshaping.view import find_view


@suppression_rule(
    "carried_label", "A label or code that changed only in rows that `--crosswalk` merged or split.", "info"
)
def explain_carried_label(candidate: Candidate, comparison: Comparison) -> str | None:
    view, variable = find_view(comparison.old, CarriedRows), comparison.variables.get(candidate.finding.variable or "")
    if view is None or variable is None or view.methods.by_column.get(variable.old_name) != "copy":
        return None
    # Missing and garbled cells are faults in any row.
    is_fault = candidate.check.precedence in (Precedence.STRUCTURE, Precedence.MISSING_VALUES, Precedence.TEXT_ENCODING)
    if is_fault or candidate.get_new_rows is None:
        return None
    index = comparison.index
    computed_rows = index.new.paired[np.isin(index.old.paired, np.flatnonzero(view.is_computed))]
    return "These rows were merged or split." if np.isin(candidate.get_new_rows(), computed_rows).all() else None
