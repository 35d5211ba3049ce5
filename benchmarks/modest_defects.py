"""Plants modest defects in the sound steps that have a history, and scores three gates on the same trials.

The variable is any measure, however much it is revised. The cell is any paired one from the upper half by magnitude.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from benchmarks.layout import Damage, Layout, NotApplicableError, choose_item, require
from benchmarks.planting import MAX_DRAW_COUNT, compare_with_old, get_signature, run_trial
from benchmarks.real_releases import load_step
from benchmarks.series import Step, calibrate_step, read_statistics
from benchmarks.three_sigma import compute_statistics, find_alarms
from vintagecheck.profile.history.model import MIN_STEP_COUNT

GATES = ("two files", "with history", "3 sigma")
MIN_BLOCK_LENGTH = 5


def scale_rows(layout: Layout, name: str, rows: np.ndarray, factor: float) -> Damage:
    values = layout.get_values(name)[rows]
    require(np.mean(np.abs(values) > 0) > 0.5)
    return layout.replace_values(rows, {name: values * factor})


def scale_cell(layout: Layout, random: np.random.Generator) -> Damage:
    name = choose_item(layout.measures, random)
    magnitudes = np.where(np.isnan(layout.get_old_values(name)), 0, np.nan_to_num(np.abs(layout.get_values(name))))
    require(magnitudes.any())
    row = choose_item(np.flatnonzero(magnitudes >= np.median(magnitudes[magnitudes > 0])), random)
    return scale_rows(layout, name, np.array([row]), 3)


def scale_block(layout: Layout, random: np.random.Generator) -> Damage:
    row_count = layout.new.height
    length = max(MIN_BLOCK_LENGTH, int(row_count * random.uniform(0.1, 0.3)))
    require(length < row_count)
    rows = np.arange(length) + random.integers(row_count - length + 1)
    return scale_rows(layout, choose_item(layout.measures, random), rows, 0.75)


def scale_column(layout: Layout, random: np.random.Generator) -> Damage:
    return scale_rows(layout, choose_item(layout.measures, random), np.arange(layout.new.height), 1.25)


MODEST_DEFECTS: dict[str, Callable[[Layout, np.random.Generator], Damage]] = {
    "one cell x3": scale_cell,
    "a block x0.75": scale_block,
    "a column x1.25": scale_column,
}


def iter_damages(layout: Layout, step_name: str, seeds: Sequence[int]) -> Iterator[tuple[str, Damage]]:
    for seed in seeds:
        for kind, plant in MODEST_DEFECTS.items():
            random = np.random.default_rng([seed, zlib.crc32(f"{step_name}/{kind}".encode())])
            for _ in range(MAX_DRAW_COUNT):
                with suppress(NotApplicableError):
                    yield kind, plant(layout, random)
                    break


def score_step(step: Step, seeds: Sequence[int]) -> Iterator[tuple[str, str, list[bool]]]:
    """Yield the kind, the variable and whether each of GATES caught it. An alarm of the sound step does not count."""
    release = load_step(step)
    past = list(map(read_statistics, [*step.earlier_paths, step.old_path]))
    sound_alarms = find_alarms(past, compute_statistics(release.new))
    with calibrate_step(step) as profile_path:
        releases = [release, replace(release, options=release.options | {"profile": profile_path})]
        signatures = [set(map(get_signature, compare_with_old(item, item.new).findings)) for item in releases]
        for kind, damage in iter_damages(Layout(release), step.name, seeds):
            caught = [
                run_trial(item, kind, damage, sound).caught for item, sound in zip(releases, signatures, strict=True)
            ]
            alarms = find_alarms(past, compute_statistics(damage.frame)) - sound_alarms
            yield kind, damage.variables[0], [*caught, any(name in damage.variables for name, _ in alarms)]


def has_enough_history(step: Step) -> bool:
    return len(step.earlier_paths) >= MIN_STEP_COUNT


def report_modest_defects(steps: Sequence[Step], seeds: Sequence[int], show_misses: bool) -> None:
    trials = defaultdict(list)
    for step in steps:
        for kind, variable, caught in score_step(step, seeds):
            trials[kind].append(caught)
            if show_misses and not caught[GATES.index("with history")]:
                print(f"missed: {step.name}: {kind}: {variable}", flush=True)
    trials["**total**"] = [caught for group in trials.values() for caught in group]
    print(f"| | planted | {' | '.join(GATES)} |\n" + "|---" * (len(GATES) + 2) + "|")
    for kind, group in trials.items():
        if group:
            print(f"| {kind} | {len(group)} | {' | '.join(f'{share:.1%}' for share in np.mean(group, axis=0))} |")
