"""Generated sound pairs with what `generated_releases` lacks: period columns, seasons, codes, dates and coordinates."""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
import polars as pl

from benchmarks.releases import Release


def generate_wide_pair(row_count: int, random: np.random.Generator) -> Release:
    """One column for each year. The new vintage revises the last year and adds the next."""
    years = range(2016, 2025)
    growth = np.cumsum(random.normal(0.01, 0.02, (len(years), row_count)), axis=0)
    counts = np.rint(random.lognormal(9, 1.2, row_count) * np.exp(growth)).astype(np.int64)
    columns = {f"POP{year}": values for year, values in zip(years, counts, strict=True)}
    new = pl.DataFrame({"area": [f"A{index:04}" for index in range(row_count)]} | columns)
    provisional = np.rint(counts[-2] * random.lognormal(0, 0.004, row_count)).astype(np.int64)
    return Release(f"wide {row_count}", new.drop("POP2024").with_columns(POP2023=provisional), new, ["area"])


def generate_seasonal_pair(series_count: int, month_count: int, random: np.random.Generator) -> Release:
    """Monthly series keyed by year and month. The new vintage adds a month and revises nothing."""
    series, months = np.divmod(np.arange(series_count * month_count), month_count)
    means = random.lognormal(8, 1, series_count)[series] * (1 + 0.2 * np.sin(months * np.pi / 6)) * 1.002**months
    visits = random.poisson(means * random.lognormal(0, 0.02, len(means)))
    new = pl.DataFrame(
        {
            "branch": [f"Branch {index}" for index in series],
            "year": 2019 + months // 12,
            "month": months % 12 + 1,
            "district": [f"District {index % 4}" for index in series],
            "visits": visits,
            "orders": random.binomial(visits, 0.2),
            "revenue": np.round(visits * random.lognormal(2.5, 0.03, len(means)), 2),
        }
    )
    name = f"seasonal {series_count}x{month_count}"
    return Release(name, new.filter(months < month_count - 1), new, ["branch", "year", "month"])


def generate_register_pair(row_count: int, random: np.random.Generator) -> Release:
    """A register of facilities. The new vintage appends 3% more rows and revises one measure."""
    capacity = np.rint(random.lognormal(5, 1.3, row_count)).astype(np.int64) + 5
    new = pl.DataFrame(
        {
            "facility": [f"F{index:05}" for index in range(row_count)],
            "name": [f"Dépôt {index}" for index in random.permutation(row_count)],
            "postcode": [f"{code:05}" for code in random.integers(1000, 30_000, row_count)],
            "plot": [f"{block}-{lot}" for block, lot in random.integers(1, 25, (row_count, 2))],
            "opened": [str(date(1985, 1, 1) + timedelta(int(days))) for days in random.integers(0, 14_000, row_count)],
            "latitude": random.uniform(43, 51, row_count).round(5),
            "longitude": random.uniform(-4, 8, row_count).round(5),
            "capacity": capacity,
            "staff": random.poisson(capacity / 4) + 1,
        }
    )
    old = new.with_columns(pl.col("staff") + random.binomial(2, 0.1, row_count)).head(int(row_count * 0.97))
    return Release(f"register {row_count}", old, new, ["facility"])


def generate_structured_releases(seed: int) -> Iterator[Release]:
    random = np.random.default_rng([seed, 1])
    for row_count in (60, 1500):
        yield generate_wide_pair(row_count, random)
        yield generate_register_pair(row_count, random)
    for series_count, month_count in ((1, 80), (25, 50)):
        yield generate_seasonal_pair(series_count, month_count, random)
