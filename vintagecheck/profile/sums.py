"""Columns that are the sum of others in every paired old row. A difference is a sum with its terms rearranged."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.model.arrays import Floats, Ints
from vintagecheck.profile.profile import Profile, cache_in_profile


@dataclass(frozen=True)
class SumParameters:
    max_variable_count: int = 2_000  # The search for two parts is quadratic in the number of variables.
    max_triple_variable_count: int = 200  # The search for three parts has that many targets too.
    max_run_length: int = 120  # Single years of age are the longest usual run of parts.
    min_nonzero_count: int = 5  # Nearly empty columns add up by chance.
    checksum_tolerance: float = 1e-11  # Relative; the accumulated error of float64 checksums.
    sample_tolerance: float = 1e-9
    subset_count: int = 4  # A sum with exceptions is looked for in this many subsets of the sample...
    subset_size: int = 12  # ...of which one is free of exceptions in 19 of 20 tables, if 5% of rows are.
    min_usual_row_count: int = 50
    max_exception_share: float = 0.1
    max_matches_per_total: int = 8  # Bounds the work where many columns are linearly dependent.


PARAMETERS = SumParameters()


@dataclass(frozen=True)
class ColumnSum:
    total: str
    parts: tuple[str, ...]
    support: int
    """The number of sampled rows in which at least two parts are not zero."""

    @property
    def members(self) -> tuple[str, ...]:
        return self.total, *self.parts


@cache_in_profile
def get_column_sums(profile: Profile) -> list[ColumnSum] | None:
    """None if the table has more than `max_variable_count` usable variables."""
    names, samples = profile.old.numeric_variables, np.nan_to_num(profile.old.samples)
    checksums = np.array([profile.old.summaries[name].checksum for name in names])
    usable = _select_usable_variables(checksums, samples)
    if len(usable) > PARAMETERS.max_variable_count:
        return None
    sums = []
    for total_index, part_indexes in _iter_checksum_matches(checksums[usable]):
        total, parts = usable[total_index], usable[part_indexes]
        if np.allclose(samples[parts].sum(axis=0), samples[total], rtol=PARAMETERS.sample_tolerance, atol=0):
            sums.append(_build_sum(names, samples, total, parts))
    return sums


@cache_in_profile
def get_usual_sums(profile: Profile) -> list[ColumnSum]:
    """Sums that hold in nearly all old rows, as in a table that is typed in."""
    names, samples = profile.old.numeric_variables, np.nan_to_num(profile.old.samples)
    if len(names) > PARAMETERS.max_triple_variable_count or samples.shape[1] < PARAMETERS.min_usual_row_count:
        return []
    known_totals, sums = {column_sum.total for column_sum in get_column_sums(profile) or ()}, []
    random = np.random.default_rng(0)
    for _ in range(PARAMETERS.subset_count):
        subset = samples[:, random.choice(samples.shape[1], PARAMETERS.subset_size, replace=False)]
        checksums = subset @ random.uniform(1, 2, PARAMETERS.subset_size)
        usable = _select_usable_variables(checksums, subset)
        for total_index, part_indexes in _iter_checksum_matches(checksums[usable]):
            total, parts = usable[total_index], usable[part_indexes]
            if names[total] in known_totals:
                continue
            holds = np.isclose(samples[parts].sum(axis=0), samples[total], rtol=PARAMETERS.sample_tolerance, atol=0)
            if 1 - holds[samples[total] != 0].mean() <= PARAMETERS.max_exception_share:
                sums.append(_build_sum(names, samples, total, parts))
                known_totals.add(names[total])
    return sums


def _select_usable_variables(checksums: Floats, samples: Floats) -> Ints:
    """The indexes of the variables that are not nearly empty, without copies."""
    distinct = np.sort(np.unique(checksums, return_index=True)[1])
    return distinct[np.count_nonzero(samples[distinct], axis=1) >= PARAMETERS.min_nonzero_count]


def _build_sum(names: list[str], samples: Floats, total: int, parts: Ints) -> ColumnSum:
    support = int(np.count_nonzero(np.count_nonzero(samples[parts], axis=0) > 1))
    return ColumnSum(names[total], tuple(names[part] for part in parts), support)


def _iter_checksum_matches(checksums: Floats) -> Iterator[tuple[int, Ints]]:
    """Yield the indexes of a total and its parts: any two or three columns, or a run of adjacent ones."""
    first, second = np.triu_indices(len(checksums), 1)
    pair_sums = checksums[first] + checksums[second]
    for pair, total in _iter_equal_values(pair_sums, checksums):
        yield total, np.array([first[pair], second[pair]])
    prefix_sums = np.concatenate([[0], np.cumsum(checksums, dtype=np.longdouble)])
    runs = np.flatnonzero((second - first > 1) & (second - first < PARAMETERS.max_run_length))
    run_sums = (prefix_sums[second[runs] + 1] - prefix_sums[first[runs]]).astype(float)
    for run, total in _iter_equal_values(run_sums, checksums):
        yield total, np.arange(first[runs[run]], second[runs[run]] + 1)
    if len(checksums) <= PARAMETERS.max_triple_variable_count:
        for pair, difference in _iter_equal_values(pair_sums, np.subtract.outer(checksums, checksums).ravel()):
            total, third = divmod(difference, len(checksums))
            if third > second[pair] and total not in (first[pair], second[pair], third):
                yield total, np.array([first[pair], second[pair], third])


def _iter_equal_values(sums: Floats, targets: Floats) -> Iterator[tuple[int, int]]:
    """Yield the indexes of each sum and target that agree within `checksum_tolerance`."""
    order = np.argsort(sums)
    ordered, tolerances = sums[order], PARAMETERS.checksum_tolerance * np.abs(targets)
    starts = np.searchsorted(ordered, targets - tolerances)
    stops = np.searchsorted(ordered, targets + tolerances, "right")
    for target in np.flatnonzero(stops > starts).tolist():
        matches = np.sort(order[starts[target] : stops[target]])[: PARAMETERS.max_matches_per_total]
        yield from ((int(match), target) for match in matches)
