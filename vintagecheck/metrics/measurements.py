"""Running the measuring function over every batch of columns, and the record of its results."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import batched
from typing import Any

import numpy as np
import polars as pl

from vintagecheck.metrics.batch import BatchResult, measure_batch
from vintagecheck.metrics.cluster import measure_on_cluster
from vintagecheck.metrics.level_statistics import LevelStatistics, StatisticArrays, allocate_arrays
from vintagecheck.metrics.parallel import THREAD_COUNT, map_parallel
from vintagecheck.metrics.summary import ColumnSummary
from vintagecheck.model.arrays import SIDE_NAMES
from vintagecheck.numerics.kolmogorov import compute_ks_p_values
from vintagecheck.pairing.join import Pairing
from vintagecheck.pairing.schema import Variable
from vintagecheck.readers.table import Table

type Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the completed count and the total count."""

MAX_BATCH_CELLS = 1_500_000
WORKING_BYTES_PER_PAIR = 200
"""The peak memory of measuring one pair of cells."""
WORKING_MEMORY_SHARE = 0.5
METRIC_NAMES = [
    "n",
    *(f"{name}_{side}" for name in ("sum", "min", "max", "mean", "median") for side in SIDE_NAMES),
    *("mre", "mae", "smape", "scaled_error", "pearson", "spearman", "ks_statistic", "ks_p_value"),
    *("changed", "nulls_old", "nulls_new"),
]
_COUNT_METRICS = ("n", "changed", "nulls_old", "nulls_new")


@dataclass(frozen=True)
class Measurements:
    summaries: dict[str, ColumnSummary]
    levels: list[str | None]
    arrays: StatisticArrays

    @cached_property
    def statistics(self) -> LevelStatistics:
        return LevelStatistics.from_arrays(self.arrays)

    @cached_property
    def numeric_variables(self) -> list[str]:
        return [name for name, summary in self.summaries.items() if summary.is_numeric]

    @cached_property
    def variable_indexes(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.numeric_variables)}

    @cached_property
    def metrics(self) -> pl.DataFrame:
        """The `metrics` of the report: a row for each numeric variable and level."""
        names = self.numeric_variables
        labels = {
            "variable": pl.Series(names, dtype=pl.String).gather(np.repeat(np.arange(len(names)), len(self.levels))),
            "level": pl.Series(self.levels * len(names), dtype=pl.String),
        }
        arrays = {name: self.arrays[name].ravel() for name in METRIC_NAMES}
        values = {
            name: array.astype(np.int64) if name in _COUNT_METRICS else np.where(np.isfinite(array), array, np.nan)
            for name, array in arrays.items()
        }
        return pl.DataFrame(labels | values, nan_to_null=True)


def count_workers(table: Table, row_count: int) -> int:
    """How many columns of `row_count` rows can be processed at once within `--memory`."""
    return max(1, min(int(_count_affordable_pairs(table) / max(row_count, 1)), THREAD_COUNT))


def _count_affordable_pairs(table: Table) -> float:
    return WORKING_MEMORY_SHARE * table.options.memory_bytes / WORKING_BYTES_PER_PAIR


def measure_variables(
    old: Table,
    new: Table,
    pairing: Pairing,
    variables: Sequence[Variable],
    progress: Progress = lambda *_: None,
    batch_size: int | None = None,
    cluster: Any = None,
) -> Measurements:
    row_count = max(old.height, new.height, 1)
    worker_count = count_workers(new, row_count)
    batch_cells = min(MAX_BATCH_CELLS, _count_affordable_pairs(new) / worker_count)
    batches = list(batched(variables, batch_size or max(1, int(batch_cells // row_count)), strict=False))
    if cluster is None:
        results = map_parallel(partial(measure_batch, old, new, pairing.index), batches, worker_count)
    else:
        results = measure_on_cluster(cluster, old, new, pairing.index, batches)
    return _assemble_measurements(variables, pairing, results, progress)


def update_measurements(
    old: Table, new: Table, pairing: Pairing, variables: Sequence[Variable], previous: Measurements
) -> Measurements:
    """`previous` with the numeric `variables` measured again."""
    update = measure_variables(old, new, pairing, variables)
    indexes = [previous.variable_indexes[name] for name in update.numeric_variables]
    arrays = {name: array.copy() for name, array in previous.arrays.items()}
    for name, array in arrays.items():
        array[indexes] = update.arrays[name]
    summaries = {name: update.summaries[name] for name in update.numeric_variables}
    return Measurements(previous.summaries | summaries, previous.levels, arrays)


def _assemble_measurements(
    variables: Sequence[Variable], pairing: Pairing, results: Iterable[BatchResult], progress: Progress
) -> Measurements:
    summaries: list[ColumnSummary] = []
    parts = [allocate_arrays(0, len(pairing.levels))]
    for batch_summaries, batch_arrays in results:
        summaries += batch_summaries
        # By batch, so that importing scipy overlaps the measuring of later batches.
        distances, sizes = batch_arrays["ks_statistic"], batch_arrays["n"]
        batch_arrays["ks_p_value"] = compute_ks_p_values(distances.ravel(), sizes.ravel()).reshape(sizes.shape)
        parts.append(batch_arrays)
        progress("Measuring", len(summaries), len(variables))
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    shape = arrays["n"].shape
    for side, side_name in enumerate(SIDE_NAMES):
        sides = [summary.sides[side] for summary in summaries if summary.is_numeric]
        arrays[f"nulls_{side_name}"] = np.array([side.missing_by_level for side in sides], float).reshape(shape)
        arrays[f"total_{side_name}"] += np.array([side.unpaired_sums for side in sides], float).reshape(shape)
    names = (variable.name for variable in variables)
    return Measurements(dict(zip(names, summaries, strict=True)), pairing.levels, arrays)
