"""Measures how many defects the default gate catches, and how often it fails a sound release.

With --series, replays labelled release series. Otherwise, or with --plant or --modest, plants defects in sound pairs.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from benchmarks.modest_defects import has_enough_history, report_modest_defects
from benchmarks.planting import ALL_DEFECTS, format_misses, format_table, score_pair
from benchmarks.real_releases import load_real_releases, load_step
from benchmarks.releases import Release, generated_releases
from benchmarks.series import Step, calibrate_step, load_steps, replay_baseline, replay_steps, report_outcomes
from benchmarks.structured_releases import generate_structured_releases

DEFAULT_SEEDS = (2001, 2002, 2003)
DEFAULT_STEP_COUNT = 30


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.detection", description=__doc__)
    add_option = parser.add_argument
    add_option("names", nargs="*", metavar="NAME", help="only these series, or the pairs whose name starts with NAME")
    add_option("--series", type=Path, metavar="DIR", help="replay the labelled series in DIR")
    add_option("--misses", action="store_true", help="list each miss and false alarm with its error messages")
    add_option("--dump", type=Path, metavar="FILE", help="write each replayed step's outcome as a JSON line")
    add_option("--plant", action="store_true", help="with --series, plant defects in a sample of the sound steps")
    add_option("--history", action="store_true", help="with --series, judge each step with all earlier releases")
    add_option("--baseline", action="store_true", help="replay --series with the 3-sigma baseline as the gate")
    add_option("--modest", action="store_true", help="with --series, score modest defects with and without history")
    add_option("--kind", action="append", metavar="GLOB", help="plant only these kinds, such as 'period*'; repeatable")
    add_option(
        "--sample", type=int, metavar="N", help=f"pairs for each seed; default all, or {DEFAULT_STEP_COUNT} steps"
    )
    add_option("--seed", type=int, action="append", help=f"repeatable; default {DEFAULT_SEEDS}")
    return parser


def sample_items[T](items: Sequence[T], count: int | None, seed: int) -> list[T]:
    return [items[index] for index in sorted(np.random.default_rng(seed).permutation(len(items))[:count])]


def list_sound_steps(options: argparse.Namespace) -> list[Step]:
    """With --history or --modest, only those that have enough earlier releases."""
    steps = [step for step in load_steps(options.series, options.names) if step.label == "sound"]
    return list(filter(has_enough_history, steps)) if options.history or options.modest else steps


def select_pairs(options: argparse.Namespace, seed: int) -> Iterator[tuple[str, Release]]:
    """Yield each selected sound pair with the name of its source."""
    if options.series:
        for step in sample_items(list_sound_steps(options), options.sample or DEFAULT_STEP_COUNT, seed):
            release = load_step(step)
            if options.history:
                with calibrate_step(step) as profile_path:
                    yield "series", replace(release, options=release.options | {"profile": profile_path})
            else:
                yield "series", release
        return
    pairs = [("real", release) for release in load_real_releases()]
    pairs += [("generated", release) for release in (*generated_releases(seed), *generate_structured_releases(seed))]
    prefixes = tuple(options.names or [""])
    yield from sample_items([pair for pair in pairs if pair[1].name.startswith(prefixes)], options.sample, seed)


def report_planted(options: argparse.Namespace, kinds: Sequence[str]) -> None:
    scores = []
    for seed in options.seed or DEFAULT_SEEDS:
        for source, release in select_pairs(options, seed):
            scores.append(score_pair(release, kinds, seed, source))
            for line in format_misses(scores[-1]) if options.misses else ():
                print(line, flush=True)
    if not scores:
        raise SystemExit(f"No sound pair matches names={options.names}.")
    print(*format_table(scores), sep="\n")


def validate_modes(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if (options.history or options.baseline or options.modest) and not options.series:
        parser.error("--history, --baseline and --modest need --series")
    if options.baseline + options.modest + (options.history or options.plant) > 1:
        parser.error("--baseline and --modest each exclude the other, --history and --plant")
    if options.modest and (options.kind or options.dump):
        parser.error("--modest takes neither --kind nor --dump")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = build_parser()
    options = parser.parse_intermixed_args(arguments)
    validate_modes(parser, options)
    if options.modest:
        seeds = options.seed or DEFAULT_SEEDS
        report_modest_defects(sample_items(list_sound_steps(options), options.sample, seeds[0]), seeds, options.misses)
        return
    if options.series and not options.plant:
        if options.kind or options.sample or options.seed:
            parser.error("--kind, --sample and --seed need --plant when --series is given")
        if not (steps := list(load_steps(options.series, options.names))):
            parser.error(f"{options.series} has no */series.json with two or more releases")
        outcomes = list(map(replay_baseline, steps)) if options.baseline else replay_steps(steps, options.history)
        report_outcomes(outcomes, options.misses, options.dump)
        return
    if options.dump:
        parser.error("--dump needs --series without --plant")
    patterns = options.kind or ["*"]
    for pattern in patterns:
        if not any(fnmatchcase(kind, pattern) for kind in ALL_DEFECTS):
            parser.error(f"--kind {pattern!r} matches none of: {', '.join(ALL_DEFECTS)}")
    report_planted(options, [kind for kind in ALL_DEFECTS if any(fnmatchcase(kind, pattern) for pattern in patterns)])


if __name__ == "__main__":
    main()
