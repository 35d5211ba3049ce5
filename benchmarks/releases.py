"""Generated sound pairs of vintages: flat tables, panels and census-like hierarchies."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
import polars as pl

from benchmarks.census import EDGES, census_pair


@dataclass
class Release:
    name: str
    old: pl.DataFrame
    new: pl.DataFrame
    key: list[str]
    options: dict = field(default_factory=dict)


def _generate_flat_pair(row_count: int, random: np.random.Generator) -> Release:
    """Counts, rates, signed and volatile series, with heavy-tailed revisions and a few boundary changes."""
    size = random.lognormal(random.uniform(7, 10), random.uniform(0.6, 1.5), row_count)
    boundary_factors = np.where(random.random(row_count) < 0.01, random.lognormal(0, 0.7, row_count), 1)
    noise = random.choice([0.003, 0.02, 0.05])
    shares, rate, trend = (
        random.beta(4, 12, (2, row_count)),
        random.gamma(9, 2, row_count),
        random.normal(0, 1, row_count),
    )
    region = [f"R{number}" for number in np.sort(random.integers(0, max(3, row_count // 60), row_count))]
    kind = random.choice(["rural", "town", "city"], row_count)

    def build_vintage(population: np.ndarray) -> pl.DataFrame:
        def add_revision_noise(values: np.ndarray) -> np.ndarray:
            return values * np.exp(noise * random.standard_t(4, row_count))

        young, old = (np.rint(add_revision_noise(population * share)) for share in shares)
        rest = np.rint(add_revision_noise(population / 2))
        columns = {
            "total": young + old + rest,
            "young": young,
            "old": old,
            "rest": rest,
            "rare": random.poisson(population / np.median(size) * 3),
            "daily": random.poisson(population / 50 * random.lognormal(random.normal(0, 0.25), 0.4, row_count)),
            "net": np.rint(np.sqrt(population) * (trend + random.normal(0, 0.4, row_count))),
            "residual": np.rint(np.sqrt(population) * random.normal(0, 0.1, row_count)),
        }
        frame = pl.DataFrame({"id": [f"{row:05}" for row in range(row_count)], "region": region, "kind": kind})
        frame = frame.with_columns(pl.Series(name, values).cast(pl.Int64) for name, values in columns.items())
        return frame.with_columns(
            rate=np.round(add_revision_noise(rate), 2),
            income=add_revision_noise(size**0.1 * 9000 * rate**0.3),
            area=np.round(size**0.5 * rate, 1),
        )

    return Release(f"flat {row_count}", build_vintage(size), build_vintage(size * boundary_factors * 1.02), ["id"])


def _generate_panel_pair(series_count: int, period_count: int, random: np.random.Generator) -> Release:
    """Series by period. The new vintage adds one, and revises the last seven and a few entire series."""
    shape = (series_count, period_count + 1)
    level = random.lognormal(6, 1.2, (series_count, 1)) * np.exp(np.cumsum(random.normal(0.01, 0.05, shape), axis=1))
    price = random.uniform(20, 90, (series_count, 1)) * np.exp(np.cumsum(random.normal(0, 0.03, shape), axis=1))
    daily = random.poisson(level / 10 * random.lognormal(0, 0.3, shape))
    recent = np.arange(period_count + 1) >= period_count - 6
    rebased = np.where(random.random((series_count, 1)) < 0.1, random.lognormal(0, 0.15, (series_count, 1)), 1)
    days = [str(date(2024, 1, 1) + timedelta(days=day)) for day in range(period_count + 1)]

    def build_vintage(level: np.ndarray, price: np.ndarray, daily: np.ndarray) -> pl.DataFrame:
        columns = {
            "output": np.round(level, 1),
            "price": np.round(price, 2),
            "value": np.round(level * price),
            "daily": daily,
            "cumulative": np.cumsum(daily, axis=1),
            "growth": np.round(100 * np.diff(np.log(level), prepend=np.log(level[:, :1])), 2),
        }
        keys = {
            "place": np.repeat([f"P{number:03}" for number in range(series_count)], period_count + 1),
            "day": days * series_count,
        }
        return pl.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})

    old = build_vintage(level, price, daily).filter(pl.col("day") != days[-1])
    revision = np.exp(recent * random.normal(0, 0.02, (2, *shape)))
    new = build_vintage(
        level * rebased * revision[0], price * revision[1], daily + random.poisson(daily * 0.1 * recent)
    )
    order = ["day", "place"] if random.random() < 0.5 else ["place", "day"]
    return Release(f"panel {series_count}x{period_count}", old.sort(order), new.sort(order), ["place", "day"])


def generated_releases(seed: int) -> Iterator[Release]:
    random = np.random.default_rng(seed)
    for row_count in (21, 50, 200, 3000, 16_000):
        yield _generate_flat_pair(row_count, random)
    for series_count, period_count in ((10, 30), (150, 40)):
        yield _generate_panel_pair(series_count, period_count, random)
    for row_count in (400, 8000):
        yield Release(
            f"census {row_count}", *census_pair(row_count, 12, seed), ["CODE"], {"level": "GEO", "hierarchy": EDGES}
        )
