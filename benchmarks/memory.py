"""Measures the peak memory of whole processes, and prints the table of docs/performance.md. Needs a POSIX system."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks import runner
from benchmarks.inputs import write_census, write_feed, write_huge_census, write_load
from benchmarks.runner import ENVIRONMENT, PROGRAM, Scenario
from benchmarks.structured_inputs import write_long_format

HEADINGS = ["CPU seconds", "peak memory"]
BUDGET = ["--memory", "200MB"]


def build_scenarios(divisor: int, includes_all: bool) -> Iterator[Scenario]:
    sizes = [(150_000, 60, "parquet"), (1_500_000, 600, "parquet")]
    if includes_all:
        sizes += [(1_500_000, 60, "parquet"), (150_000, 600, "parquet"), (1_500_000, 600, "csv")]
    for row_count, variable_count, file_format in sizes:
        yield Scenario(
            f"{row_count:,} x {variable_count}, {file_format}",
            partial(write_huge_census, row_count // divisor, variable_count, file_format),
            ["--key", "CODE", "--level", "GEO", "-o", "report.json", "-o", "report.xlsx"],
        )
    long_options = ["--key", "code", "--names-from", "indicator", "--values-from", "value"]
    yield Scenario("long format, 20,000,000 rows, csv", partial(write_long_format, 20_000_000 // divisor), long_options)
    # As CSV, the tables have about 200 MB and 600 MB.
    for file_format in ("csv", "parquet"):
        for row_count in (1_500_000, 4_500_000):
            yield Scenario(
                f"{row_count:,} x 40, {file_format}, `--clean`, `{' '.join(BUDGET)}`",
                partial(write_feed, row_count // divisor, file_format),
                ["--contract", "contract.toml", "--clean", f"clean.{file_format}", *BUDGET],
                "validate",
            )
        for row_count in (500_000, 1_500_000):
            yield Scenario(
                f"{row_count:,} x 60 a side, {file_format}, `--key`, `{' '.join(BUDGET)}`",
                partial(write_load, row_count // divisor, 60, file_format),
                ["--key", "id", *BUDGET],
                "reconcile",
            )
    name, writer = f"400,000 x 40, SQLite, `{' '.join(BUDGET)}`", partial(write_census, 400_000 // divisor, 40, "db")
    yield Scenario(name, writer, ["--key", "CODE", "--level", "GEO", *BUDGET])
    yield Scenario(name, writer, ["--key", "CODE", *BUDGET], "reconcile")


def measure_scenario(scenario: Scenario, sources: list[str]) -> list[str]:
    command = [*PROGRAM, scenario.command, *sources, *scenario.options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=ENVIRONMENT) as process:
        standard_error = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    runner.check_exit_code(process.returncode, standard_error)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return [f"{usage.ru_utime + usage.ru_stime:.1f}", f"{peak_bytes / 2**20:,.0f} MB"]


def main(command_line: list[str] | None = None) -> int:
    parser = runner.build_parser("memory", __doc__)
    parser.add_argument("--all", action="store_true", help="add three sizes of compare, which need 25 GB of disk")
    arguments = parser.parse_args(command_line)
    scenarios = build_scenarios(arguments.divisor, arguments.all)
    return runner.run_scenarios(scenarios, arguments, HEADINGS, measure_scenario)


if __name__ == "__main__":
    sys.exit(main())
