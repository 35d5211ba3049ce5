"""Writers of benchmark inputs with time, a long format, changed boundaries or many tables. None has a defect."""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.formats import write_inputs
from benchmarks.inputs import SEED

PANEL_VARIABLE_COUNT = 8
REVISED_PERIOD_COUNT = 3
EARLIER_RELEASE_COUNT = 8
INDICATOR_COUNT = 50


def _build_codes(count: int, prefix: str = "A") -> pl.Series:
    return prefix + pl.int_range(count, eager=True).cast(pl.String).str.zfill(7)


def _build_dates(count: int, interval: str) -> pl.Series:
    start = pl.select(pl.lit(date(2025, 1, 1)).dt.offset_by(f"-{count}{interval.removeprefix('1')}")).item()
    return pl.date_range(start, date(2025, 1, 1), interval, closed="left", eager=True)


def _generate_series(random: np.random.Generator, series_count: int, period_count: int) -> np.ndarray:
    """Return a row for each series: a random walk with a 12-period season and noise."""
    shape = series_count, period_count
    walk = random.normal(0, 0.1 / np.sqrt(period_count), shape).cumsum(axis=1)
    season = 0.05 * np.sin(2 * np.pi * np.arange(period_count) / 12)
    return np.exp(random.normal(7, 1, (series_count, 1)) + walk + season + random.normal(0, 0.02, shape))


def _publish_series(random: np.random.Generator, values: np.ndarray, period_count: int) -> np.ndarray:
    """Return the first `period_count` periods, of which the latest are provisional."""
    published = values[:, :period_count].copy()
    published[:, -REVISED_PERIOD_COUNT:] *= random.lognormal(0, 0.01, (len(values), REVISED_PERIOD_COUNT))
    return published


def _round_values(values: np.ndarray, index: int) -> np.ndarray:
    """Every fourth variable is an amount with two decimals, and the others are counts."""
    return values.round(2) if index % 4 == 3 else np.rint(values).astype(np.int64)


def _generate_panels(series_count: int, period_count: int, release_count: int, interval: str) -> list[pl.DataFrame]:
    """The first release has `period_count` periods, and each later one adds a period."""
    random, dates = np.random.default_rng(SEED), _build_dates(period_count + release_count - 1, interval)
    variables = [_generate_series(random, series_count, len(dates)) for _ in range(PANEL_VARIABLE_COUNT)]
    areas = _build_codes(series_count).to_frame("area")
    return [
        areas.join(dates.head(count).to_frame("date"), how="cross", maintain_order="left_right").with_columns(
            pl.Series(
                f"measure_{chr(ord('a') + index)}", _round_values(_publish_series(random, values, count).ravel(), index)
            )
            for index, values in enumerate(variables)
        )
        for count in range(period_count, len(dates) + 1)
    ]


def write_panel(series_count: int, period_count: int, interval: str = "1mo") -> list[str]:
    return write_inputs("csv", _generate_panels(series_count, period_count, 2, interval))


def write_releases(series_count: int) -> list[str]:
    """Also writes the releases before the old one into the directory `releases`."""
    panels = _generate_panels(series_count, 24, EARLIER_RELEASE_COUNT + 2, "1mo")
    Path("releases").mkdir()
    for index, panel in enumerate(panels[:-2]):
        panel.write_csv(f"releases/v{index}.csv")
    return write_inputs("csv", panels[-2:])


def write_period_columns(row_count: int, period_count: int) -> list[str]:
    random, names = np.random.default_rng(SEED), _build_dates(period_count + 1, "1mo").dt.strftime("%Y-%m").to_list()
    values = _generate_series(random, row_count, period_count + 1)
    frames = [
        pl.DataFrame(_round_values(_publish_series(random, values, count), 0), names[:count], orient="row")
        for count in (period_count, period_count + 1)
    ]
    return write_inputs("csv", [frame.insert_column(0, _build_codes(row_count).alias("code")) for frame in frames])


def _generate_pair(random: np.random.Generator, row_count: int, variable_count: int) -> list[pl.DataFrame]:
    """Return two vintages of variables that grow with the size of a row, each revised by about 2%."""
    sizes, codes = random.lognormal(7, 0.8, row_count), _build_codes(row_count)
    old, new = {"code": codes}, {"code": codes}
    for index in range(variable_count):
        values = sizes * random.uniform(0.1, 2) * random.lognormal(0, 0.3, row_count)
        old[f"item{index}"] = _round_values(values, index)
        new[f"item{index}"] = _round_values(values * random.lognormal(0.005, 0.02, row_count), index)
    return [pl.DataFrame(old), pl.DataFrame(new)]


def write_long_format(row_count: int) -> list[str]:
    frames = _generate_pair(np.random.default_rng(SEED), row_count // INDICATOR_COUNT, INDICATOR_COUNT)
    return write_inputs("csv", [frame.unpivot(index="code", variable_name="indicator") for frame in frames])


def write_crosswalk(row_count: int, variable_count: int) -> list[str]:
    """Of each 20 old rows, one is renumbered, two are merged and one is split. Also writes crosswalk.csv."""
    old, revised = _generate_pair(np.random.default_rng(SEED), row_count, variable_count)
    links = []
    for index in range(0, row_count - 3, 20):
        renumbered, first, second, divided = old["code"][index : index + 4]
        links += [(renumbered, f"R{index}", 1.0), (first, f"M{index}", 1.0), (second, f"M{index}", 1.0)]
        links += [(divided, f"S{index}", 0.7), (divided, f"T{index}", 0.3)]
    crosswalk = pl.DataFrame(links, ["old", "new", "weight"], orient="row")
    crosswalk.write_csv("crosswalk.csv")
    linked = revised.join(crosswalk, left_on="code", right_on="old", how="left", maintain_order="left")
    new = linked.group_by(code=pl.coalesce("new", "code"), maintain_order=True).agg(
        (pl.col(name) * pl.col("weight").fill_null(1)).sum().round(2 * dtype.is_float()).cast(dtype)
        for name, dtype in revised.drop("code").schema.items()
    )
    return write_inputs("csv", [old, new])


def write_tables(table_count: int) -> list[str]:
    """Write two directories of tables with 50 to 2,000 rows and 3 to 20 variables."""
    random, directories = np.random.default_rng(SEED), ["old", "new"]
    for index in range(table_count):
        frames = _generate_pair(random, int(random.integers(50, 2_001)), int(random.integers(3, 21)))
        for directory, frame in zip(directories, frames, strict=True):
            Path(directory).mkdir(exist_ok=True)
            frame.write_csv(f"{directory}/topic{index}.csv")
    return directories
