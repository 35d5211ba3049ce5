"""Stepping through releases, so that each is read once and at most two are in memory."""

import gc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.config.options.gating import GatingOptions
from vintagecheck.config.options.two_inputs import OneSidedOptions
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.diagnostics.step_findings import record_comparison
from vintagecheck.model.check import NOTHING_COMPARED
from vintagecheck.model.errors import InputError
from vintagecheck.model.option import to_list
from vintagecheck.profile.history.model import History
from vintagecheck.profile.history.step import StepRecord
from vintagecheck.readers.cached_source import CachedSource
from vintagecheck.readers.names import match_names
from vintagecheck.readers.opening import Source, is_api

type Observer = Callable[[Comparison], None]
type Evaluator = Callable[[CompareOptions, History | None, Observer], object]
"""`compare.evaluate_options`, which is passed in because `compare` imports this module."""


@dataclass(frozen=True)
class Replay:
    records: list[StepRecord]
    failures: list[str]
    """For each step that could not be compared, its releases and the reason."""


def iter_release_pairs(releases: Sequence[Source]) -> Iterator[tuple[CachedSource, CachedSource]]:
    previous = None
    for number, release in enumerate(releases, start=1):
        current = release if isinstance(release, CachedSource) else CachedSource(release, f"release {number}")
        if previous is not None:
            yield previous, current
            previous.discard_table()
            gc.collect()  # The command line disables automatic collection, and a comparison has reference cycles.
        previous = current


def record_step_into(records: list[StepRecord], comparison: Comparison) -> None:
    """A step in which no row pairs shows nothing about the table."""
    if len(comparison.index):
        records.append(record_comparison(comparison))


def replay_releases(releases: Sequence[Source], options: CompareOptions, evaluate: Evaluator) -> Replay:
    """Record each step of `releases`, which are read and matched as `options` read and match the old vintage."""
    step_options, replay = _build_step_options(options), Replay([], [])
    for index, (old, new) in enumerate(iter_release_pairs(releases)):
        options.progress("Learning", index, len(releases) - 1)
        try:
            evaluate(replace(step_options, old=old, new=new), None, lambda step: record_step_into(replay.records, step))
        except InputError as error:
            replay.failures.append(f"{old.name} -> {new.name}: {error}")
    return replay


def _build_step_options(options: CompareOptions) -> CompareOptions:
    old_names = {new_name: old_name for old_name, new_name in (options.rename or {}).items()}

    def get_old_name(name: str) -> str:
        return old_names.get(match_names([name], old_names).get(name, name), name)

    changes: dict[str, Any] = {field.name: field.default for field in fields(GatingOptions)}
    for name in (field.name for field in fields(OneSidedOptions) if field.name.startswith("new_")):
        changes[name] = getattr(options, name.replace("new_", "old_", 1))
    for name in ("key", "parent", "period", "include", "exclude"):
        changes[name] = list(map(get_old_name, to_list(getattr(options, name))))
    # With an API among the inputs, the shared token is for that API alone.
    token_env = None if is_api(options.new) else options.token_env
    return replace(
        options,
        **changes,
        level=options.level and get_old_name(options.level),
        token_env=token_env,
        rename=None,
        # The releases up to OLD share its row keys, so only the step to NEW needs the crosswalk.
        crosswalk=None,
        carry=None,
        write_crosswalk=None,
        label=None,
        plot=(),
        # A record has the findings of the default gate, so the user's own need not run.
        check=[NOTHING_COMPARED],
        skip_check=(),
        progress=lambda *_: None,
    )
