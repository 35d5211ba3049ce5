"""Times whole processes side by side, and prints the table of docs/performance.md."""

import compileall
import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import runner
from benchmarks.runner import ENVIRONMENT, PROGRAM, PROJECT_DIRECTORY, Scenario
from benchmarks.scenarios import build_scenarios

BENCHMARK_DIRECTORY = PROJECT_DIRECTORY / "benchmarks"
RIVAL_ENVIRONMENT = PROJECT_DIRECTORY / "build" / "rivals"
API_SCRIPT = """
import json, sys, vintagecheck
sources, keywords, reports = json.loads(sys.argv[1])
result = vintagecheck.compare(*sources, **keywords)
for report in reports:
    result.write(report)
"""
HEADINGS = ["seconds", "times the reading", "others take, in multiples of ours"]
DEFAULT_REPEAT_COUNT = 3
RIVAL_TIMEOUT_SECONDS = 150


def time_command(command: list, timeout: float | None = None) -> float:
    start = time.perf_counter()
    process = subprocess.run(command, capture_output=True, timeout=timeout, env=ENVIRONMENT)
    runner.check_exit_code(process.returncode, process.stderr)
    return time.perf_counter() - start


def install_datacompy() -> Path:
    """Return the interpreter of the virtual environment that has datacompy, after creating it if it is absent."""
    python = RIVAL_ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", RIVAL_ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "datacompy", "pyarrow"], check=True)
    return python


def measure_rival(rival: str, sources: list[str], product_seconds: float, repeat_count: int) -> str:
    """The plain script takes up to a minute, so it runs once."""
    if rival == "plain":
        command, repeat_count = [sys.executable, BENCHMARK_DIRECTORY / "plain.py"], 1
    else:
        command = [install_datacompy(), BENCHMARK_DIRECTORY / "run_datacompy.py"]
    try:
        timings = [
            time_command([*command, *sources, "CODE", "GEO"], RIVAL_TIMEOUT_SECONDS) for _ in range(repeat_count)
        ]
    except subprocess.TimeoutExpired:
        return f"{rival} over {RIVAL_TIMEOUT_SECONDS / product_seconds:.0f}"
    return f"{rival} {median(timings) / product_seconds:.1f}"


def build_product_command(scenario: Scenario, sources: list[str]) -> list[str]:
    if scenario.keywords is not None:
        return [sys.executable, "-c", API_SCRIPT, json.dumps([sources, scenario.keywords, scenario.reports])]
    report_options = [argument for report in scenario.reports for argument in ("-o", report)]
    return [*PROGRAM, scenario.command, *sources, *scenario.options, *report_options]


def measure_scenario(scenario: Scenario, sources: list[str], skips_rivals: bool, repeat_count: int) -> list[str]:
    if scenario.setup_command:
        time_command([*PROGRAM, *scenario.setup_command])
    sources = sources if scenario.reads_inputs else []
    read_command = [sys.executable, BENCHMARK_DIRECTORY / "read_only.py", *sources, *scenario.option_paths]
    # Otherwise the first process alone would pay for loading the inputs into the page cache.
    for path in filter(Path.is_file, map(Path, sources)):
        with path.open("rb") as file:
            while file.read(2**20):
                pass
    timings = []
    for _ in range(repeat_count):
        Path("generated.toml").unlink(missing_ok=True)
        read_seconds = time_command(read_command) if sources else 0
        timings.append((read_seconds, time_command(build_product_command(scenario, sources))))
    read_seconds, product_seconds = map(median, zip(*timings, strict=True))
    rivals = () if skips_rivals else scenario.rivals
    return [
        f"{product_seconds:.2f}",
        f"{product_seconds / read_seconds:.1f}" if sources else "",
        ", ".join(measure_rival(rival, sources, product_seconds, repeat_count) for rival in rivals),
    ]


def main(command_line: list[str] | None = None) -> int:
    parser = runner.build_parser("speed", __doc__)
    parser.add_argument("--alone", action="store_true", help="omit the other tools")
    parser.add_argument(
        "--repeat",
        type=runner.parse_positive_integer,
        default=DEFAULT_REPEAT_COUNT,
        metavar="N",
        help="report the median of N runs (default: %(default)s)",
    )
    arguments = parser.parse_args(command_line)
    compileall.compile_dir(PROJECT_DIRECTORY / "vintagecheck", quiet=1)  # As pip does on installing.
    measure = partial(measure_scenario, skips_rivals=arguments.alone, repeat_count=arguments.repeat)
    return runner.run_scenarios(build_scenarios(arguments.divisor), arguments, HEADINGS, measure)


if __name__ == "__main__":
    sys.exit(main())
