"""Values and evidence by row of the new vintage, for rules that treat paired and added rows alike."""

import numpy as np
import polars as pl

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.evidence import Evidence, cite_pairs, cite_rows
from vintagecheck.metrics.features import Features
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints


def read_values(features: Features, name: str, side: int) -> Floats:
    """A numeric variable in all rows of one vintage, with NaN for a missing value."""
    return features.get_columns(name)[side].to_floats()


def get_unpaired_values(features: Features, name: str, side: int) -> Floats:
    """A numeric variable in the lost (OLD) or added (NEW) rows. The column is read only if those are many."""
    values = features.summaries[name].sides[side].unpaired_values
    return read_values(features, name, side)[features.index.sides[side].unpaired] if values is None else values


def get_screening_values(features: Features, name: str) -> Floats:
    """The new values in the sampled pairs and in all added rows."""
    sample = features.summaries[name].new.sample
    assert sample is not None, f"{name} is not numeric"
    return np.concatenate([sample, get_unpaired_values(features, name, NEW)])


@cache_feature
def get_positions(features: Features) -> Ints:
    """The position of each new row among the pairs, or -1."""
    positions = np.full(features.new.height, -1, np.intp)
    positions[features.index.new.paired] = np.arange(len(features.index))
    return positions


def read_old_values(features: Features, name: str, rows: Ints) -> Floats:
    """The old value of each of the new `rows`, or NaN for a row that has no partner."""
    positions = get_positions(features)[rows]
    values = np.full(len(rows), np.nan)
    values[positions >= 0] = read_values(features, name, OLD)[features.index.old.paired[positions[positions >= 0]]]
    return values


def cite_new_rows(
    features: Features, name: str, rows: Ints, scores: Floats | None = None, expected: Floats | None = None
) -> Evidence:
    """Evidence from new `rows`, highest `scores` first: with old values if all are paired, else with `expected`."""
    positions = get_positions(features)[rows]
    if (positions >= 0).all():
        return cite_pairs(features, name, positions, scores)
    order = np.arange(len(rows)) if scores is None else np.argsort(-scores, kind="stable")
    cells = features.get_columns(name)[NEW].values.gather(rows[order])
    return cite_rows(features, NEW, rows[order], cells, None if expected is None else pl.Series(expected[order]))
