"""The baseline: hand-written statistics with polars and scipy. Usage: plain.py OLD NEW KEY LEVEL"""

import sys
import warnings

import numpy as np
import polars as pl
from scipy import stats

warnings.simplefilter("ignore")
old_path, new_path, key, level = sys.argv[1:]
old, new = (pl.read_parquet(path) if path.endswith(".parquet") else pl.read_csv(path) for path in (old_path, new_path))
joined = old.join(new, on=[key, level], suffix="_new")
variables = [name for name in old.columns if name not in (key, level) and old[name].dtype.is_numeric()]
results = []
for _, rows in joined.group_by(level):
    for name in variables:
        old_values, new_values = rows[name].cast(pl.Float64).to_numpy(), rows[f"{name}_new"].cast(pl.Float64).to_numpy()
        finite = np.isfinite(old_values) & np.isfinite(new_values)
        old_values, new_values = old_values[finite], new_values[finite]
        if len(old_values) == 0:
            continue
        statistics = [
            summary(values) for values in (old_values, new_values) for summary in (np.min, np.max, np.sum, np.median)
        ]
        statistics.append(
            np.mean(np.abs(old_values - new_values)[old_values != 0] / np.abs(old_values[old_values != 0]))
        )
        if len(old_values) > 1:
            statistics += [
                stats.pearsonr(old_values, new_values)[0],
                stats.spearmanr(old_values, new_values)[0],
                stats.ks_2samp(old_values, new_values, method="asymp")[1],
            ]
        results.append(statistics)
print(len(results), "rows of statistics")
