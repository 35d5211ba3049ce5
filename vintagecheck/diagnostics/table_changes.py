"""The periods, columns and areas that one table gained or lost."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.diagnostics.revised_values import measure_revisions, select_largest_revisions
from vintagecheck.metrics.evidence import build_example
from vintagecheck.metrics.series_index import NO_PERIOD, get_series_index
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.model.changes import Difference, Listing, TableChanges
from vintagecheck.pairing.period_names import find_column_families
from vintagecheck.profile.structure import get_structure

MAX_LISTED_AREAS = 1000
"""A table without periods may gain millions of rows."""


def describe_table_changes(comparison: Comparison) -> TableChanges:
    """`name` and `rows` are left for the caller."""
    schema, variables = comparison.schema, measure_revisions(comparison)
    changed = [variable for variable in variables if variable.revised or variable.filled or variable.withdrawn]
    renamed = {column.old_name: column.name for column in (*schema.identifiers, *schema.variables)} | schema.renamed
    added = [name for name in schema.added if name not in renamed.values()]
    removed = [name for name in schema.missing if name not in renamed]
    return TableChanges(
        name=None,
        rows={},
        periods=_find_period_changes(comparison),
        columns=Difference(_build_listing(added), _build_listing(removed)),
        renamed_columns={old_name: name for old_name, name in renamed.items() if old_name != name},
        areas=Difference(_list_exclusive_areas(comparison, NEW), _list_exclusive_areas(comparison, OLD)),
        compared=sum(variable.compared for variable in variables),
        variables=sorted(changed, key=lambda variable: -variable.revised),
        largest_revisions=select_largest_revisions(changed),
    )


def _build_listing(names: Sequence[str]) -> Listing:
    return Listing(len(names), list(names))


def _find_period_changes(comparison: Comparison) -> Difference:
    old, new = (_list_periods(comparison, side) for side in (OLD, NEW))
    added, removed = [label for label in new if label not in old], [label for label in old if label not in new]
    return Difference(_build_listing(added), _build_listing(removed))


def _list_periods(comparison: Comparison, side: int) -> dict[str, None]:
    """An ordered set of the periods of one vintage: those of its rows, then those in its columns' names."""
    labels, schema = [], comparison.schema
    if axes := get_structure(comparison.profile).axes:
        series = get_series_index(comparison, axes)
        ranks = np.unique(series.period_ranks[side]).tolist()
        labels = [series.period_labels[rank] for rank in ranks if rank != NO_PERIOD]
    old_names = [*(variable.old_name for variable in schema.variables), *schema.missing]
    new_names = [*comparison.variables, *schema.added]
    names = set(new_names if side == NEW else old_names)
    # Families are found in both vintages together, since one column alone is no family.
    for family in find_column_families([*old_names, *new_names], comparison.new.options.date_order):
        prefix, _, suffix = family.template.rpartition("*")
        labels += [name.removeprefix(prefix).removesuffix(suffix) for name in family.columns if name in names]
    return dict.fromkeys(labels)


def _list_exclusive_areas(comparison: Comparison, side: int) -> Listing:
    """The areas that only `side` has."""
    rows, axes = comparison.index.sides[side].unpaired, get_structure(comparison.profile).axes
    key_names: Sequence[str] = comparison.pairing.key_names
    if axes and axes.is_period_in_key:
        if not axes.series_columns:
            return Listing()
        series_ids = get_series_index(comparison, axes).series_ids
        rows, key_names = _find_exclusive_series(series_ids[side], series_ids[NEW - side]), axes.series_columns
    examples = (build_example(comparison, side, row) for row in rows[:MAX_LISTED_AREAS].tolist())
    labels = [replace(example, key={name: example.key[name] for name in key_names}).label for example in examples]
    return Listing(len(rows), labels)


def _find_exclusive_series(series_ids: Ints, other_series_ids: Ints) -> Ints:
    """The first row of each series that is not among `other_series_ids`."""
    distinct_ids, first_rows = np.unique(series_ids, return_index=True)
    return np.sort(first_rows[~np.isin(distinct_ids, other_series_ids)])
