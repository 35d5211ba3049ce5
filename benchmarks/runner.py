"""What the speed and memory benchmarks share: scenarios, their cached inputs, and the command line."""

import argparse
import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

PROJECT_DIRECTORY = Path(__file__).resolve().parents[1]
INPUT_DIRECTORY = PROJECT_DIRECTORY / "build" / "benchmarks"
PROGRAM = [sys.executable, "-m", "vintagecheck"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(PROJECT_DIRECTORY)}
MAX_ERROR_LENGTH = 2000

type Keywords = Mapping[str, list[str] | str]


@dataclass(frozen=True)
class Scenario:
    name: str
    inputs: partial[list[str]] | Sequence[str]
    """A writer, whose name and arguments identify its output in the cache, or the paths of existing files."""
    options: Sequence[str] = ()
    command: str = "compare"
    reports: Sequence[str] = ()
    rivals: Sequence[str] = ()
    setup_command: Sequence[str] = ()
    """A command to run first, which is not timed."""
    keywords: Keywords | None = None
    """If set, the Python function is timed with these in place of `options`."""
    option_paths: Sequence[str] = ()
    """The data that options name, which the reading baseline reads with the inputs."""
    reads_inputs: bool = True
    """False if the timed command reads only the output of `setup_command`."""

    @property
    def label(self) -> str:
        return f"{self.command} {self.name}"


class CommandError(Exception):
    """A measured process ended without a verdict."""


def check_exit_code(exit_code: int, standard_error: bytes) -> None:
    # A failed gate exits 1 and writes nothing to standard error.
    if exit_code not in (0, 1) or (exit_code == 1 and standard_error):
        raise CommandError(f"exit code {exit_code}: {standard_error.decode()[-MAX_ERROR_LENGTH:]}")


def generate_inputs(writer: partial[list[str]], input_directory: Path) -> tuple[Path, list[str]]:
    """Return the directory with the output of `writer`, and its sources. `writer` runs only on a cache miss."""
    arguments = [*writer.args, *(f"{name}-{value}" for name, value in writer.keywords.items())]
    key = re.sub(r"\W+", "-", f"{writer.func.__name__.removeprefix('write_')} {' '.join(map(str, arguments))}")
    directory, sources_path = input_directory / key, input_directory / f"{key}.json"
    if not (sources_path.exists() and directory.exists()):
        sources_path.unlink(missing_ok=True)
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        # In a subprocess, because a measured process inherits the peak memory of its parent.
        with ProcessPoolExecutor(1, get_context("spawn"), os.chdir, (directory,)) as pool:
            sources_path.write_text(json.dumps(pool.submit(writer).result()))
    return directory, json.loads(sources_path.read_text())


@contextmanager
def enter_inputs(scenario: Scenario, input_directory: Path) -> Iterator[list[str]]:
    """Change to a temporary directory with hard links to the scenario's inputs, and yield their sources."""
    input_directory.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=input_directory) as working_directory:
        if isinstance(scenario.inputs, partial):
            directory, sources = generate_inputs(scenario.inputs, input_directory)
            shutil.copytree(directory, working_directory, copy_function=os.link, dirs_exist_ok=True)
        else:
            sources = list(scenario.inputs)
        with chdir(working_directory):
            yield sources


def parse_positive_integer(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} must be at least 1")
    return int(text)


def build_parser(module_name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{module_name}", description=description)
    add_option = parser.add_argument
    add_option("words", nargs="*", metavar="WORD", help="select the scenarios whose command and name contain a WORD")
    add_option("--skip", action="append", default=[], metavar="WORD", help="omit those that contain WORD")
    add_option("--list", action="store_true", help="print the selected scenarios, and run none")
    add_option("--generate", action="store_true", help="generate the selected scenarios' inputs, and run none")
    add_option("--divisor", type=parse_positive_integer, default=1, metavar="N", help="shrink large inputs N times")
    add_option(
        "--inputs",
        type=lambda text: Path(text).resolve(),
        default=INPUT_DIRECTORY,
        metavar="DIRECTORY",
        help="the cache of generated inputs, to delete after changing a generator (default: build/benchmarks)",
    )
    return parser


def run_scenarios(
    scenarios: Iterable[Scenario],
    arguments: argparse.Namespace,
    headings: Sequence[str],
    measure_scenario: Callable[[Scenario, list[str]], Sequence[str]],
) -> int:
    """Print a Markdown table with a row for each selected scenario. Return 1 if any had no verdict, and otherwise 0."""
    selected = [
        scenario
        for scenario in scenarios
        if any(word in scenario.label for word in arguments.words or [""])
        and not any(word in scenario.label for word in arguments.skip)
    ]
    if not selected:
        sys.exit(f"No scenario matches {arguments.words}. --list prints their names.")
    if arguments.list or arguments.generate:
        for scenario in selected:
            print(scenario.label, flush=True)
            if arguments.generate and isinstance(scenario.inputs, partial):
                generate_inputs(scenario.inputs, arguments.inputs)
        return 0
    if arguments.divisor > 1:
        print(f"The large inputs are {arguments.divisor} times smaller than their names state.\n")
    print(f"| command | input | {' | '.join(headings)} |\n|---|---|{'---|' * len(headings)}", flush=True)
    exit_code = 0
    for scenario in selected:
        try:
            with enter_inputs(scenario, arguments.inputs) as sources:
                cells = measure_scenario(scenario, sources)
        except CommandError as error:
            print(f"{scenario.label}: {error}", file=sys.stderr)
            cells, exit_code = ["error", *[""] * (len(headings) - 1)], 1
        print(f"| `{scenario.command}` | {scenario.name} | {' | '.join(cells)} |", flush=True)
    return exit_code
