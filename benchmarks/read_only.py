"""The lower bound on run time: reads the inputs and exits. Usage: read_only.py INPUT..."""

import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import polars as pl


def read_input(source: str) -> pl.DataFrame:
    if "://" in source:
        import sqlalchemy

        url, table = source.split("#")
        return pl.read_database(f"SELECT * FROM {table}", sqlalchemy.create_engine(url))
    if source.startswith("git:"):
        import subprocess

        return pl.read_csv(subprocess.check_output(["git", "show", source.removeprefix("git:")]))
    readers = {
        ".xlsx": pl.read_excel,
        ".ods": pl.read_ods,
        ".parquet": pl.read_parquet,
        ".parts": pl.read_parquet,
        ".delta": pl.read_delta,
        ".json": lambda path: pl.DataFrame({"content": [Path(path).read_bytes()]}),
        ".zip": read_zip,
        ".xz": partial(read_compressed, "lzma"),
        ".bz2": partial(read_compressed, "bz2"),
        ".dta": partial(read_statistical, "read_dta"),
        ".sav": partial(read_statistical, "read_sav"),
        ".xpt": partial(read_statistical, "read_xport"),
    }
    return readers.get(Path(source).suffix, read_csv)(source)


def read_zip(path: str) -> pl.DataFrame:
    import zipfile

    with zipfile.ZipFile(path) as archive:
        return pl.read_csv(archive.read(archive.namelist()[0]))


def read_compressed(module_name: str, path: str) -> pl.DataFrame:
    return pl.read_csv(import_module(module_name).decompress(Path(path).read_bytes()))


def read_statistical(function_name: str, path: str) -> pl.DataFrame:
    return getattr(import_module("pyreadstat"), function_name)(path, output_format="polars")[0]


def read_csv(source: str) -> pl.DataFrame:
    """Polars decompresses zstd itself."""
    with Path(source).open("rb") as file:
        prefix = file.read(2)
    # The first two bytes identify the scenarios whose CSV dialect needs explicit options.
    messy_options = {
        "encoding": "cp1252",
        "separator": ";",
        "skip_lines": 2,
        "decimal_comma": True,
        "null_values": "..",
    }
    options_by_prefix = {"Ré".encode("cp1252"): messy_options | {"ignore_errors": True}, b'"C': {"null_values": "NA"}}
    return pl.read_csv(source, **options_by_prefix.get(prefix, {}))


def list_tables(source: str) -> list[str]:
    is_release = Path(source).is_dir() and not Path(source).suffix
    return sorted(map(str, Path(source).iterdir())) if is_release else [source]


print([read_input(table).shape for source in sys.argv[1:] for table in list_tables(source)])
