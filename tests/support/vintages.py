"""A small sound pair of vintages, with variants."""

import numpy as np
import polars as pl

ROWS = 300
random = np.random.default_rng(7)
SIZE = random.lognormal(8, 1, ROWS)
OLD = pl.DataFrame(
    {
        "id": [f"{row // 30 + 10}{row % 30:02}" for row in range(ROWS)],
        "region": [f"Région {row // 30}" for row in range(ROWS)],
    }
    | {name: np.rint(SIZE * random.uniform(0.3, 1, ROWS)) for name in "vabc"}
)
NEW = OLD.with_columns((pl.col(name) * random.normal(1.02, 0.01, ROWS)).round() for name in "vabc")
LARGEST = pl.col("v") == pl.col("v").max()


def add_totals(frame):
    totals = frame.group_by("region", id=pl.col("id").str.head(2)).agg(pl.col(*"vabc").sum()).sort("id")
    return pl.concat(
        [totals.with_columns(level=pl.lit("region")), frame.with_columns(level=pl.lit("town"))], how="diagonal"
    )


PANEL = pl.concat(
    OLD.head(120).with_columns(year=year, v=(pl.col("v") * 1.03 ** (year - 1950)).round(1))
    for year in range(1950, 2020)
)
