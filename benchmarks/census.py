"""Census-like pairs: five levels that add up, three quarters counts and one quarter rates."""

from itertools import pairwise

import numpy as np
import polars as pl

LEVELS = ["CAN", "PR", "PRCD", "PRCDCSD", "PRCDDA"]
EDGES = list(pairwise(LEVELS))


class Geography:
    """The rows, top level first. A child's code starts with its parent's."""

    def __init__(self, row_count: int, random: np.random.Generator) -> None:
        province_count = min(13, max(2, row_count // 40))
        sizes = [1, province_count, max(province_count, row_count // 250), max(province_count, row_count // 12)]
        self.sizes = [*sizes, row_count - sum(sizes)]
        self.parents = [
            np.sort(
                np.concatenate([np.arange(parent_count), random.integers(0, parent_count, child_count - parent_count)])
            )
            for parent_count, child_count in zip(self.sizes, self.sizes[1:], strict=False)
        ]
        codes = [pl.Series(["1"])]
        for parents in self.parents:
            sibling_indexes = np.arange(len(parents)) - np.searchsorted(parents, parents) + 1
            suffixes = pl.Series(sibling_indexes).cast(pl.String).str.zfill(len(str(sibling_indexes.max())))
            codes.append(codes[-1].gather(parents) + suffixes)
        self.keys = {"CODE": pl.concat(codes), "GEO": pl.Series(LEVELS).gather(np.repeat(range(5), self.sizes))}

    def compute_totals(self, leaf_values: np.ndarray) -> np.ndarray:
        levels = [leaf_values]
        for parents in reversed(self.parents):
            levels.append(np.bincount(parents, levels[-1]).astype(leaf_values.dtype))
        return np.concatenate(levels[::-1])


def generate_census_columns(row_count: int, variable_count: int, seed: int = 0):
    """Yield each column's name, old values and new values, one column at a time to bound peak memory."""
    random = np.random.default_rng(seed)
    geography = Geography(row_count, random)
    leaf_count = geography.sizes[-1]
    leaf_populations = [np.rint(random.lognormal(6.2, 0.6, leaf_count)) + 20]
    leaf_populations.append(np.rint(leaf_populations[0] * random.lognormal(0.03, 0.04, leaf_count)))
    populations = [geography.compute_totals(side) for side in leaf_populations]
    for name, column in geography.keys.items():
        yield name, column, column
    for index in range(variable_count):
        share = random.uniform(0.01, 0.5) * random.lognormal(0, 0.4, leaf_count)
        old = np.rint(leaf_populations[0] * share)
        new = np.rint(np.maximum(leaf_populations[1] * share + np.sqrt(old) * random.normal(0, 0.6, leaf_count), 0))
        counts = [geography.compute_totals(side.astype(np.int64)) for side in (old, new)]
        if index % 4 == 3:
            yield (
                f"RATE{index}",
                *(
                    np.round(100 * numerator / denominator, 4)
                    for numerator, denominator in zip(counts, populations, strict=True)
                ),
            )
        else:
            yield f"COUNT{index}", *counts


def census_pair(row_count: int, variable_count: int, seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    columns = list(generate_census_columns(row_count, variable_count, seed))
    return pl.DataFrame({name: old for name, old, _ in columns}), pl.DataFrame({name: new for name, _, new in columns})
