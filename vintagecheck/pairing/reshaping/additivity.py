"""Which numeric columns can be summed over rows, judged by their names and a sample of their values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vintagecheck.model.arrays import Floats

_RATE_WORD = re.compile(
    r"rates?|ratio|share|pct|percent(?:age)?|proportion|per|mean|avg|average|median|index|density|score|rank|price"
    r"|lat(?:itude)?|lon(?:gitude)?|lng|min|max|expectancy|quote|anteil|taux|tasa|tasso"
)
_AMOUNT_WORD = re.compile(r"total|sum|count|amount|area|gdp|sales|revenue|spending")
_SIZE_NAME = re.compile(r"(?i)(?:^|[^a-z]|tot)pop|person|people|resident|inhabitant|einwohner|household")

MIN_SAMPLE_SIZE = 12
"""Fewer rows cannot show whether a column grows with the size of a row."""
MIN_AMOUNT_CORRELATION = 0.7
"""From this rank correlation with the size column, a column with decimals is an amount."""
MAX_RATE_CORRELATION = 0.5
MAX_RATE_SPREAD = 0.5
"""Positive whole numbers are a rate below both limits; the spread is a share of that of the size column."""
SPREAD_QUANTILES = (0.1, 0.9)


@dataclass(frozen=True)
class Additivity:
    additive: frozenset[str]
    size_column: str | None
    """The count that best measures the size of a row, such as its population."""


def infer_additivity(samples: Mapping[str, Floats]) -> Additivity:
    """`samples` holds the values of each numeric column in the same rows, with NaN for a missing one."""
    finite = {name: values[np.isfinite(values)] for name, values in samples.items() if not _has_rate_name(name)}
    whole = {name for name, values in finite.items() if (values == np.rint(values)).all()}
    spreads = {name: _compute_spread(values) for name, values in finite.items() if (values >= 0).all() and values.any()}
    counts = [name for name in spreads if name in whole]
    min_spread = MAX_RATE_SPREAD * max((spreads[name] for name in counts), default=0)
    candidates = [name for name in counts if _SIZE_NAME.search(name)] or [
        name for name in counts if spreads[name] >= min_spread
    ]
    size_column = max(candidates, key=lambda name: float(finite[name].sum()), default=None)

    def is_additive(name: str) -> bool:
        if name == size_column or any(map(_AMOUNT_WORD.fullmatch, _split_words(name))):
            return True
        correlation = _correlate_ranks(samples[name], samples[size_column]) if size_column else np.nan
        if name not in whole:
            return correlation >= MIN_AMOUNT_CORRELATION
        is_narrow = bool(size_column) and spreads.get(name, np.inf) < MAX_RATE_SPREAD * spreads[str(size_column)]
        return not (correlation < MAX_RATE_CORRELATION and is_narrow and finite[name].all())

    return Additivity(frozenset(filter(is_additive, finite)), size_column)


def _split_words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def _has_rate_name(name: str) -> bool:
    return "%" in name or any(map(_RATE_WORD.fullmatch, _split_words(name)))


def _compute_spread(values: Floats) -> float:
    low, high = np.quantile(np.log(values[values > 0]), SPREAD_QUANTILES)
    return float(high - low)


def _correlate_ranks(values: Floats, sizes: Floats) -> float:
    """Return NaN if there are too few rows, and 0 for a constant."""
    is_known = np.isfinite(values) & np.isfinite(sizes)
    if is_known.sum() < MIN_SAMPLE_SIZE:
        return np.nan
    ranks = [np.unique(np.abs(column[is_known]), return_inverse=True)[1] for column in (values, sizes)]
    return float(np.asarray(np.corrcoef(ranks))[0, 1]) if all(column.any() for column in ranks) else 0.0
