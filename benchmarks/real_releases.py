"""Sound pairs of real vintages, read with polars so that the planted frames do not depend on the product's readers."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import polars as pl

from benchmarks.census import EDGES
from benchmarks.releases import Release
from benchmarks.series import Step

DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "data"
NULL_TOKENS = ["", "NA", ".", "NaN"]
# The files of `DATA_DIRECTORY` that are not UTF-8.
ENCODINGS = {
    DATA_DIRECTORY / name: "cp1252"
    for name in ("ers-population-csv/new.csv", "census-county/old.csv", "census-county/new.csv")
}


def parse_numbers(column: pl.Series, decimal_comma: bool) -> pl.Series | None:
    """Return a text `column` as numbers, or None if a cell is not a number or is zero-padded."""
    text = column.str.strip_chars().replace(NULL_TOKENS, None).str.replace_all(",", "." if decimal_comma else "")
    if text.str.contains(r"^0\d").any():
        return None
    candidates = (text.cast(dtype, strict=False) for dtype in (pl.Int64, pl.Float64))
    return next((numbers for numbers in candidates if numbers.null_count() == text.null_count()), None)


def load_pair(name: str, paths: Sequence[Path], key: list[str], options: dict, separator: str = ",") -> Release:
    """Read both `paths`. A variable is numeric only if it parses as numbers in each file that has it."""
    frames = [
        pl.read_csv(
            path,
            separator=separator,
            infer_schema=False,
            encoding=ENCODINGS.get(path, "utf8-lossy"),
            truncate_ragged_lines=True,
        )
        for path in paths
    ]
    if key == ["FIPStxt"]:  # The publisher renamed the key between the two vintages.
        frames = [frame.rename({"FIPS": "FIPStxt"}, strict=False) for frame in frames]
    parsed = [{column.name: parse_numbers(column, separator == ";") for column in frame} for frame in frames]
    text_names = {*key, options.get("level")}
    text_names |= {name for columns in parsed for name, numbers in columns.items() if numbers is None}
    old, new = (
        frame.with_columns(numbers for name, numbers in columns.items() if name not in text_names)
        for frame, columns in zip(frames, parsed, strict=True)
    )
    return Release(name, old, new, key, options)


def load_step(step: Step) -> Release:
    separator = "\t" if step.new_path.suffix == ".tsv" else ","
    options = {"level": step.level} if step.level else {}
    return load_pair(step.name, (step.old_path, step.new_path), step.key, options, separator)


def load_real_releases() -> Iterator[Release]:
    """Yield the sound pairs in `DATA_DIRECTORY`, or nothing if it is absent."""
    day_pairs = [*pairwise(range(1, 7)), *pairwise(range(8, 13))]
    pairs = [
        ("canada-census", "old", "new", ["CODE"], {"level": "GEO", "hierarchy": EDGES}),
        ("census-county", "old", "new", ["STATE", "COUNTY"], {"level": "SUMLEV"}),
        ("austria-semicolon", "old", "new", ["Time", "BundeslandID"], {}),
        ("ers-population-csv", "old", "new", ["FIPStxt"], {}),
        ("italy-regions-x10", "old", "fixed", ["codice_regione"], {}),
        ("italy-repeated-header", "old", "fixed", ["data", "codice_provincia"], {}),
        *(
            ("italy-province-series", f"2020-10-{old:02}", f"2020-10-{new:02}", ["codice_provincia"], {})
            for old, new in day_pairs
        ),
    ]
    for directory, old, new, key, options in pairs if DATA_DIRECTORY.is_dir() else ():
        paths = [DATA_DIRECTORY / directory / f"{stem}.csv" for stem in (old, new)]
        yield load_pair(f"{directory}/{new}", paths, key, options, ";" if directory == "austria-semicolon" else ",")
