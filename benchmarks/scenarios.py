"""The inputs that are timed, each with the command that is timed on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from benchmarks import inputs, structured_inputs
from benchmarks.inputs import write_census
from benchmarks.real_releases import DATA_DIRECTORY
from benchmarks.runner import Keywords, Scenario

CENSUS = ["--key", "CODE", "--level", "GEO"]
CENSUS_WITH_HIERARCHY = [*CENSUS, "--hierarchy", "hierarchy.csv"]
CENSUS_KEYWORDS = {"key": "CODE", "level": "GEO"}
REPORTS = ["report.xlsx", "report.json"]
FORMAT_SUFFIXES = {
    "zip": "zip",
    "zstd": "csv.zst",
    "xz": "csv.xz",
    "bzip2": "csv.bz2",
    "Stata": "dta",
    "SPSS": "sav",
    "SAS transport": "xpt",
    "Delta": "delta",
    "partitioned Parquet": "parts",
    "git revision": "git",
}


def build_scenarios(divisor: int = 1) -> Iterator[Scenario]:
    """`divisor` divides the size of the large inputs, for a quick check that every scenario runs."""
    yield Scenario("", (), command="--help")
    yield from _build_census_scenarios(divisor)
    yield from _build_feature_scenarios(divisor)
    yield from _build_format_scenarios(divisor)
    yield from _build_command_scenarios(divisor)
    yield from _build_load_scenarios(divisor)


def _build_variants(
    divisor: int, name: str, write: Callable[..., list[str]], sizes: Sequence[tuple], keywords: Keywords, **fields
) -> Iterator[Scenario]:
    """Yield `compare` through the CLI and through Python for each of `sizes`, the arguments of `write`."""
    options = [
        argument
        for keyword, values in keywords.items()
        for value in ([values] if isinstance(values, str) else values)
        for argument in (f"--{keyword.replace('_', '-')}", value)
    ]
    min_size = sizes[0][0]
    for size, *arguments in sizes:
        writer = partial(write, max(size // divisor, min_size), *arguments)
        scenario = Scenario(name.format(size, *arguments), writer, options, **fields)
        yield replace(scenario, reports=scenario.reports or REPORTS)
        yield replace(scenario, name=f"{scenario.name}, Python API", keywords=keywords)


def _build_census_scenarios(divisor: int) -> Iterator[Scenario]:
    build = partial(Scenario, options=CENSUS_WITH_HIERARCHY, reports=REPORTS)
    row_count = 67_000 // divisor
    yield build("67,000 x 600, CSV", partial(write_census, row_count, 600), rivals=["plain"])
    yield build(
        "1.5 million x 40, Parquet", partial(write_census, 1_500_000 // divisor, 40, "parquet"), rivals=["plain"]
    )
    if (canada := DATA_DIRECTORY / "canada-census").is_dir():
        sources = [str(canada / "old.csv"), str(canada / "new.csv")]
        options = [*CENSUS, "--hierarchy", str(canada / "geo_pairs.csv")]
        yield build("canada-census", sources, options=options, rivals=["datacompy"])
    yield build("67,000 x 100, CSV", partial(write_census, row_count, 100))
    for variant in inputs.CENSUS_VARIANTS:
        yield build(f"67,000 x 100, CSV, {variant}", partial(inputs.write_census_variant, row_count, 100, variant))
    yield build("67,000 x 100, CSV with quotes and NA", partial(inputs.write_r_style_csv, row_count))
    yield build("67,000 x 100, messy CSV", partial(inputs.write_messy_csv, row_count))
    yield build("20,000 x 40, XLSX", partial(write_census, 20_000 // divisor, 40, "xlsx"))
    yield build("67,000 x 40, SQLite", partial(write_census, row_count, 40, "db"))
    yield Scenario("67,000 x 100, CSV, unpaired", partial(write_census, row_count, 100), [*CENSUS, "--unpaired"])


def _build_feature_scenarios(divisor: int) -> Iterator[Scenario]:
    build = partial(_build_variants, divisor)
    name, keywords = "{:,} x {}, CSV, 90% of columns unchanged", CENSUS_KEYWORDS | {"hierarchy": "hierarchy.csv"}
    yield from build(name, inputs.write_mostly_unchanged_census, [(1_000, 20), (67_000, 600)], keywords)
    name, sizes = "{:,} x 100, CSV, {:,} levels", [(1_000, 50), (67_000, 2_000)]
    yield from build(name, inputs.write_census_with_levels, sizes, CENSUS_KEYWORDS)
    yield from build("{} x {} renamed columns", inputs.write_renamed_census, [(100, 20), (100, 600)], CENSUS_KEYWORDS)
    panel, code = {"key": ["area", "date"]}, {"key": "code"}
    write = structured_inputs.write_panel
    yield from build("panel, {:,} short series x {:,} months", write, [(200, 12), (50_000, 12)], panel)
    yield from build("panel, {:,} long series x {:,} days", write, [(3, 800, "1d"), (30, 20_000, "1d")], panel)
    yield from build(
        "{:,} x {} period columns", structured_inputs.write_period_columns, [(200, 12), (50_000, 120)], code
    )
    write, sizes = structured_inputs.write_releases, [(100,), (5_000,)]
    name, keywords = "panel, {:,} series, `--history` of 8 releases", panel | {"history": ["releases"]}
    yield from build(name, write, sizes, keywords, option_paths=["releases"])
    calibrate = ["calibrate", "releases", "old.csv", "--key", "area", "--key", "date", "-o", "profile.json"]
    name, keywords = "panel, {:,} series, `--profile`", panel | {"profile": "profile.json"}
    yield from build(name, write, sizes, keywords, setup_command=calibrate, option_paths=["profile.json"])
    keywords = code | {"names_from": "indicator", "values_from": "value"}
    sizes = [(5_000,), (2_000_000,), (20_000_000,)]
    yield from build("long format, {:,} rows", structured_inputs.write_long_format, sizes, keywords)
    name, sizes, keywords = "{:,} x {}, crosswalk", [(500, 10), (67_000, 100)], code | {"crosswalk": "crosswalk.csv"}
    yield from build(name, structured_inputs.write_crosswalk, sizes, keywords, option_paths=["crosswalk.csv"])
    yield from build("a release of {} small tables", structured_inputs.write_tables, [(5,), (200,)], code)


def _build_format_scenarios(divisor: int) -> Iterator[Scenario]:
    build = partial(_build_variants, divisor, write=write_census, keywords=CENSUS_KEYWORDS)
    for label, suffix in FORMAT_SUFFIXES.items():
        yield from build(f"{{:,}} x {{}}, {label} input", sizes=[(1_000, 20, suffix), (67_000, 40, suffix)])
    yield from build("{:,} x {}, ODS input", sizes=[(1_000, 20, "ods"), (10_000, 40, "ods")])
    for suffix in ("html", "md", "xml", "csv", "parquet"):
        name = f"{{:,}} x {{}}, CSV, .{suffix} report"
        yield from build(name, sizes=[(1_000, 20), (67_000, 100)], reports=[f"report.{suffix}"])


def _build_command_scenarios(divisor: int) -> Iterator[Scenario]:
    name, writer = "67,000 x 100, CSV", partial(write_census, 67_000 // divisor, 100)
    yield Scenario("1,000 x 20, CSV", partial(write_census, 1_000, 20), CENSUS, "changes", ["notes.md"])
    yield Scenario(name, writer, CENSUS, "changes", ["notes.md"])
    yield Scenario(name, writer, ["-o", "generated.toml"], "init")
    yield Scenario(name, writer, ["COUNT1", *CENSUS], "explain")
    compare = ["compare", "old.csv", "new.csv", *CENSUS, "-o", "saved.json"]
    writer = partial(inputs.write_census_variant, 67_000 // divisor, 100, "every variable fails")
    build = partial(Scenario, "a report on 100 failing variables", writer, setup_command=compare, reads_inputs=False)
    yield build(["saved.json", "-o", "report.html"], "report")
    yield build(["saved.json", "saved.json"], "diff-runs")
    yield build(["saved.json", "--reason", "sound", "--accepted", "generated.toml"], "accept")


def _build_load_scenarios(divisor: int) -> Iterator[Scenario]:
    for file_format in ("csv", "parquet"):
        writer = partial(inputs.write_feed, 1_500_000 // divisor, file_format)
        yield Scenario(f"1.5 million x 40, {file_format}", writer, ["--contract", "contract.toml"], "validate")
    write_pair = partial(inputs.write_events, 5_000_000 // divisor)
    by_hour, by_key = ["--time", "at", "--sum", "amount"], ["--key", "id"]
    yield Scenario("5 million a side, by hour", write_pair, by_hour, "reconcile")
    yield Scenario("5 million a side, by key", write_pair, by_key, "reconcile")
    yield Scenario("5 million a side, by key, shuffled", partial(write_pair, shuffled=True), by_key, "reconcile")
    write_table = partial(write_pair, input_count=1)
    options = ["--name", "n", "--by", "day", "--detail", "shop", "--sum", "amount", "--store", "store.db"]
    yield Scenario("5 million rows", write_table, options, "snapshot")
    yield Scenario("5 million rows", write_table, ["--partition", "day", "--measure", "sum:amount"], "trend")
    reconcile = ["reconcile", "old.parquet", "new.parquet", *by_hour, "--store", "hours.db"]
    options = ["--store", "hours.db", "-o", "history.html"]
    yield Scenario("720 hours", write_pair, options, "history", setup_command=reconcile, reads_inputs=False)
