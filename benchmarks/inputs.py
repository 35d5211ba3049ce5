"""Writers of benchmark inputs. Each writes into the working directory, and returns the inputs' sources."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import tomlkit

from benchmarks.census import EDGES, census_pair, generate_census_columns
from benchmarks.formats import write_inputs

SEED = 31
_VARIABLES = pl.exclude("CODE", "GEO")
CENSUS_VARIANTS: dict[str, Callable[[pl.DataFrame, int], pl.DataFrame]] = {
    "all floats": lambda frame, side: frame.with_columns(_VARIABLES * np.pi),
    "half missing": lambda frame, side: frame.with_columns(
        pl.when(pl.col("CODE").hash() % 2 == 0).then(_VARIABLES).name.keep()
    ),
    "long text keys, shuffled": lambda frame, side: frame.with_columns(CODE="place-" * 8 + pl.col("CODE")).sample(
        fraction=1, shuffle=True, seed=side
    ),
    "text columns": lambda frame, side: frame.with_columns((_VARIABLES // 200 % 9).cast(pl.String) + " kind"),
    "every variable fails": lambda frame, side: frame.with_columns(_VARIABLES * 1000**side),
}
"""Transformations of the old (side 0) and the new (side 1) table."""


def _write_census_pair(frames: list[pl.DataFrame], file_format: str = "csv") -> list[str]:
    Path("hierarchy.csv").write_text("Parent,Child\n" + "".join(f"{parent},{child}\n" for parent, child in EDGES))
    return write_inputs(file_format, frames)


def write_census(row_count: int, variable_count: int, file_format: str = "csv") -> list[str]:
    return _write_census_pair(list(census_pair(row_count, variable_count, SEED)), file_format)


def write_census_variant(row_count: int, variable_count: int, variant: str) -> list[str]:
    frames = census_pair(row_count, variable_count, SEED)
    return _write_census_pair([CENSUS_VARIANTS[variant](frame, side) for side, frame in enumerate(frames)])


def write_census_with_levels(row_count: int, level_count: int) -> list[str]:
    level = (pl.col("CODE").hash() % level_count).cast(pl.String)
    return write_inputs("csv", [frame.with_columns(GEO=level) for frame in census_pair(row_count, 100, SEED)])


def write_mostly_unchanged_census(row_count: int, variable_count: int) -> list[str]:
    """Only every tenth variable is revised."""
    old, new = census_pair(row_count, variable_count, SEED)
    return _write_census_pair([old, old.with_columns(new.select(new.columns[2::10]))])


def write_renamed_census(row_count: int, variable_count: int) -> list[str]:
    """Every variable is revised, and has a new name that does not resemble the old one."""
    old, new = census_pair(row_count, variable_count, SEED)
    new.columns = ["CODE", "GEO", *(f"v{number}" for number in np.random.default_rng(SEED).permutation(variable_count))]
    return _write_census_pair([old, new])


def write_huge_census(row_count: int, variable_count: int, file_format: str) -> list[str]:
    """The columns are memory-mapped, so the pair need not fit in memory."""
    old, new = {}, {}
    with TemporaryDirectory(dir=".") as directory:
        for name, *sides in generate_census_columns(row_count, variable_count, SEED):
            for side, (columns, values) in enumerate(zip((old, new), sides, strict=True)):
                columns[name] = values
                if isinstance(values, np.ndarray):
                    np.save(path := Path(directory, f"{side}-{name}.npy"), values)
                    columns[name] = pl.Series(np.load(path, mmap_mode="r"))
        return write_inputs(file_format, [pl.DataFrame(old), pl.DataFrame(new)])


def write_messy_csv(row_count: int) -> list[str]:
    names = write_census(row_count, 100)
    for name in names:
        text = pl.read_csv(name, infer_schema=False).select(
            pl.all().str.replace(".", ",", literal=True).replace("7", "..")
        )
        Path(name).write_bytes(
            ("Région\n\n" + text.write_csv(separator=";", line_terminator="\r\n") + "\nSource: none\n").encode("cp1252")
        )
    return names


def write_r_style_csv(row_count: int) -> list[str]:
    names = write_census(row_count, 100)
    for name in names:
        frame = pl.read_csv(name, schema_overrides={"CODE": pl.String})
        values_with_nulls = pl.when(pl.int_range(pl.len()) % 50 != 7).then(pl.exclude("CODE", "GEO")).name.keep()
        frame.with_columns(values_with_nulls).write_csv(name, null_value="NA", quote_style="non_numeric")
    return names


def write_feed(row_count: int, file_format: str) -> list[str]:
    random = np.random.default_rng(SEED)
    columns = {"id": pl.Series(range(row_count)).cast(pl.String)}
    column_specs = {"id": {"type": "text"}}
    for index in range(39):
        if index % 4 == 0:
            columns[f"c{index}"] = pl.Series(["GB", "US", "FR"]).gather(random.integers(0, 3, row_count))
            column_specs[f"c{index}"] = {"type": "text", "allowed": ["GB", "US", "FR"]}
        else:
            columns[f"c{index}"] = (
                random.integers(1, 6, row_count) if index % 2 else random.uniform(1, 5, row_count).round(3)
            )
            column_specs[f"c{index}"] = {
                "type": "integer" if index % 2 else "number",
                "min": 1,
                "max": 5,
                "max_null_rate": 0,
            }
    Path("contract.toml").write_text(
        tomlkit.dumps({"key": ["id"], "columns": column_specs, "rules": [{"holds": "c1 + c3 <= 10"}]})
    )
    return write_inputs(file_format, [pl.DataFrame(columns)])


def write_events(
    row_count: int, input_count: int = 2, shuffled: bool = False, file_format: str = "parquet"
) -> list[str]:
    random = np.random.default_rng(SEED)
    timestamps = pl.Series(np.sort(random.integers(0, 30 * 86_400, row_count)) * 10**6 + 1_704_067_200 * 10**6).cast(
        pl.Datetime("us", "UTC")
    )
    events = pl.DataFrame(
        {
            "id": range(row_count),
            "at": timestamps,
            "amount": random.gamma(9, 5, row_count).round(2),
            "units": random.integers(1, 9, row_count),
        }
    )
    events = events.with_columns(
        shop=pl.Series([f"shop {number}" for number in range(200)]).gather(random.integers(0, 200, row_count)),
        day=pl.col("at").dt.date(),
    )
    target = events.filter(pl.col("id") != 777)
    return write_inputs(
        file_format, [events, target.sample(fraction=1, shuffle=True, seed=1) if shuffled else target][:input_count]
    )


def write_load(row_count: int, column_count: int, file_format: str) -> list[str]:
    """The target is the source in another order, with 10 rows missing and every 1,000th row's amounts changed."""
    random = np.random.default_rng(SEED)
    source = pl.DataFrame({"id": np.arange(row_count)}).with_columns(
        pl.Series(f"c{index}", random.integers(0, 10**6, row_count) if index % 2 else random.gamma(9, 50, row_count))
        for index in range(column_count)
    )
    source = source.with_columns(pl.col(pl.Float64).round(2))
    target = source.with_columns(pl.col(pl.Float64) + (pl.col("id") % 1000 == 0))
    return write_inputs(file_format, [source, target[10:].sample(fraction=1, shuffle=True, seed=SEED)])
